"""The reader: a paper's full text, with an outline and search."""

from operator import itemgetter
from typing import Any
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from papers.db.bulk import select_dicts
from papers.models import Chunk
from papers.presentation.citation_styles import format_short_citation
from papers.presentation.latex_placeholders import replace_placeholders_in_text
from papers.presentation.passage_links import PassageLink
from papers.presentation.passage_locator import PassageMatch, mark_passage
from papers.presentation.reader_layout import Line, build_lines, prepend_abstract
from papers.presentation.urls import build_absolute_url
from papers.search import Highlighter, search_passages
from papers.search.exceptions import InvalidQuery, SearchUnavailable
from papers.search.types import SearchRequest
from papers.selectors.entities import get_public_paper
from papers.views.decorators import public_view
from papers.views.rendering import render_page

_MAX_MATCHES = 5


@public_view
def paper_text(request: HttpRequest, paper_id: int) -> HttpResponse:
    paper = get_public_paper(paper_id)
    columns = ("index", "section", "text", "start_char", "end_char", "excerpt")
    chunks = [] if paper.text_hidden else select_dicts(Chunk, columns, "paper_id", [paper.pk])
    lines = prepend_abstract(build_lines(sorted(chunks, key=itemgetter("index"))), paper.abstract)
    passage, q = request.GET.get("passage"), request.GET.get("q", "").strip()
    context: dict[str, Any] = {"paper": paper, "passage": passage, "canonical_path": request.path}
    if not lines:
        return render_page(request, "site/no_text.html", context | {"noindex": True, "status": 404})

    venue_name = paper.venue.name if paper.venue else ""
    citation = format_short_citation(paper.title, paper.byline, paper.year, venue_name)
    context |= {
        "q": q,
        "citation": citation,
        "lines": lines,
        "outline": [line.heading for line in lines if line.is_heading],
        "has_excerpts": any(line.is_truncated for line in lines),
    }
    if q:
        try:
            search = SearchRequest(q=q, ids=(paper.pk,))
            results = search_passages(search, limit=_MAX_MATCHES, highlight=True)
            context |= {"results": results, "highlighter": Highlighter(q)}
            context["passage_query"] = urlencode({"q": q, "id": paper.pk})
        except (InvalidQuery, SearchUnavailable) as error:
            status = 400 if isinstance(error, InvalidQuery) else 503
            context |= {"search_error": str(error), "status": status}
    if passage is not None:
        link = PassageLink.parse(passage)
        match = mark_passage(lines, link, paper.title) if link else PassageMatch.NONE
        context |= {"is_passage_missing": match is PassageMatch.NONE, "link": link}
        if match is PassageMatch.FULL:
            context["quotation_html"] = _render_quotation(request, lines, citation)
        elif match is PassageMatch.OPENING:
            context["quotation_html"] = render_to_string("site/includes/changed_passage.html")
    return render_page(request, "site/reader.html", context)


def _render_quotation(request: HttpRequest, lines: list[Line], citation: str) -> str:
    linked = [(line, line.text[slice(*line.linked_range)]) for line in lines if line.linked_range]
    if not linked:
        return ""
    path = f"{request.path}?passage={quote(request.GET['passage'])}#passage"
    context = {
        "text": replace_placeholders_in_text(" ".join(text for _, text in linked)),
        "citation": citation,
        "section": linked[0][0].chunk["section"],
        "url": build_absolute_url(request, path),
    }
    return render_to_string("site/includes/quotation.html", context)
