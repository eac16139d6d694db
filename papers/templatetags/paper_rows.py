"""Result rows, with every value escaped. 20 rows take 0.25 ms here, and 5.7 ms in a template."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from urllib.parse import quote_plus

from django import template
from django.utils.safestring import SafeString

from papers.bibliography.match_keys import fold_text, make_name_key
from papers.bibliography.text.mathml import render_text_html
from papers.bibliography.text.pluralization import format_count
from papers.db.bulk import Row
from papers.presentation import urls
from papers.presentation.latex_placeholders import replace_placeholders_in_html
from papers.presentation.passage_links import build_passage_url
from papers.search.analysis import FUNCTION_WORDS
from papers.search.types import Hit, PassageHit
from papers.templatetags.formatting import format_section

_MAX_NAMES = 8

Words = frozenset[str]

register = template.Library()


@register.simple_tag
def render_papers(papers: Iterable[Row]) -> SafeString:
    """Render a secondary list, which has no unAPI markers for Zotero."""
    rows = "".join(f"<li>{_render_paper(paper)}</li>" for paper in papers)
    return SafeString(f'<ol class="papers compact">{rows}</ol>')


@register.simple_tag
def render_hits(hits: Sequence[Hit], q: str = "", headings: Sequence[str] = ()) -> SafeString:
    """Render search results. `headings`, if any, has the group heading of each hit."""
    query_words = frozenset(fold_text(q).split()) - FUNCTION_WORDS
    pairs = zip(headings or [""] * len(hits), hits, strict=True)
    parts = []
    for heading, group in groupby(pairs, lambda pair: pair[0]):
        group_hits = [hit for _, hit in group]
        if heading:
            anchor = f"from-{group_hits[0].paper['id']}"
            parts.append(f'<h3 class="group" id="{anchor}">{render_text_html(heading)}</h3>')
        rows = "".join(_render_hit(hit, q, query_words) for hit in group_hits)
        parts.append(f'<ol class="papers">{rows}</ol>')
    return SafeString("".join(parts))


@register.simple_tag
def render_passage_groups(groups: Iterable[tuple[Row, Sequence[PassageHit]]], q: str) -> SafeString:
    rows = "".join(
        f"<li>{_render_unapi_id(paper)}{_render_paper(paper)}{render_passages(hits, q)}</li>"
        for paper, hits in groups
    )
    return SafeString(f'<ol class="papers">{rows}</ol>')


@register.simple_tag
def render_passages(hits: Iterable[PassageHit], q: str) -> SafeString:
    rows = []
    for hit in hits:
        chunk = hit.chunk
        url = build_passage_url(chunk["paper_id"], chunk["text"], chunk["start_char"])
        if q:
            url = url.replace("#", f"&q={quote_plus(q)}#")
        label = format_section(chunk["section"]) or f"Passage {chunk['index'] + 1}"
        rows.append(
            f'<div class="hit"><p class="snippet">{replace_placeholders_in_html(hit.snippet)}</p>'
            f'<a href="{escape(url)}" rel="nofollow">Read in context: {escape(label)}</a></div>'
        )
    return SafeString("".join(rows))


@register.simple_tag
def render_byline(
    byline: Sequence[tuple[int, str]], query_words: Words = frozenset()
) -> SafeString:
    """Render the first names. A name with one of `query_words` is marked, at any position."""
    limit = len(byline) if len(byline) <= _MAX_NAMES else _MAX_NAMES - 2
    links: list[str] = []
    for index, (author_id, name) in enumerate(byline if query_words else byline[:limit]):
        is_match = query_words and not query_words.isdisjoint(make_name_key(name).split())
        is_marked = is_match and len(links) < _MAX_NAMES
        if is_marked or index < limit:
            label = f"<mark>{escape(name)}</mark>" if is_marked else escape(name)
            links.append(f'<a href="{urls.build_author_path(author_id)}">{label}</a>')
    omitted_count = len(byline) - len(links)
    suffix = f" and {format_count(omitted_count, 'other')}" if omitted_count else ""
    return SafeString(", ".join(links) + suffix)


def _render_hit(hit: Hit, q: str, query_words: Words) -> str:
    snippet = f'<p class="snippet">{hit.snippet}</p>' if hit.snippet else ""
    passage = render_passages([hit.passage], q) if hit.passage else ""
    paper = _render_paper(hit.paper, hit.title, query_words)
    return f"<li>{_render_unapi_id(hit.paper)}{paper}{snippet}{passage}</li>\n"


def _render_unapi_id(paper: Row) -> str:
    return f'<abbr class="unapi-id" title="{paper["id"]}"></abbr>'


def _render_paper(paper: Row, title_html: str = "", query_words: Words = frozenset()) -> str:
    flag = '<span class="retracted">Retracted</span> ' if paper["retracted"] else ""
    title_html = title_html or render_text_html(paper["title"])
    link = f'{flag}<a class="title" href="{urls.build_paper_path(paper["id"])}">{title_html}</a>'
    details = [render_byline(paper["byline"], query_words), _render_edition(paper)]
    if paper["citation_count"]:
        details.append(format_count(paper["citation_count"], "citation"))
    if paper["has_full_text"]:
        path = urls.build_paper_text_path(paper["id"])
        details.append(f'<a class="at" href="{path}">Full text</a>')
    line = " · ".join(filter(None, details))
    return f'{link}<p class="by">{line}</p>' if line else link


def _render_edition(paper: Row) -> str:
    venue, year = paper["venue"], paper["year"]
    if not venue:
        return str(year or "")
    slug, name = escape(venue["slug"]), escape(venue["name"])
    if year:
        return f'<a class="at" href="{urls.build_edition_path(slug, year)}">{name} {year}</a>'
    return f'<a class="at" href="{urls.build_venue_path(slug)}">{name}</a>'
