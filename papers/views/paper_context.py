"""The template context of a paper's page."""

import calendar
from collections.abc import Iterator
from operator import attrgetter, itemgetter
from statistics import fmean
from typing import Any
from urllib.parse import urlsplit

from django.conf.locale import LANG_INFO
from django.urls import reverse
from django.utils.text import capfirst
from msgspec.structs import replace

from papers.bibliography.fields import get_field_names
from papers.bibliography.identifiers import get_identifier_url, parse_identifier
from papers.bibliography.record import Identifier, Kind, Record
from papers.db.bulk import Row, select_dicts
from papers.formats.registry import WRITERS
from papers.models import Citation, Paper, Review
from papers.presentation import metadata
from papers.presentation.citation_styles import STYLES, format_citation
from papers.presentation.urls import build_author_path, build_paper_path, is_http_url
from papers.search import SearchUnavailable, find_related_papers
from papers.selectors.citations import get_citation_targets, get_citing_paper_ids
from papers.selectors.papers import load_papers
from papers.selectors.versions import get_version_ids

_SCHEME_LABELS = {
    "doi": "DOI",
    "arxiv": "arXiv",
    "acl": "ACL Anthology",
    "openreview": "OpenReview",
    "dblp": "dblp",
    "openalex": "OpenAlex",
    "pmid": "PubMed",
    "pmcid": "PubMed Central",
}
_LINK_LABELS = {"pdf": "PDF", "page": ""}
_LANGUAGES = {code: str(info["name"]) for code, info in LANG_INFO.items() if "name" in info}
_FIELD_LABELS = {field.name: str(capfirst(field.verbose_name)) for field in Paper._meta.fields}
_FIELD_LABELS |= {"container": "Published in", "date": "Date", "citation_count": "Citations"}
_MAX_AUTHORS, _TRUNCATED_AUTHOR_COUNT = 20, 10
_MAX_CITING_PAPERS = 10
_CITATION_COLUMNS = [field.attname for field in Citation._meta.concrete_fields]
_REVIEW_COLUMNS = [field.attname for field in Review._meta.concrete_fields]


def get_paper_context(paper: Paper, record: Record, url: str, pdf_url: str) -> dict[str, Any]:
    """`url` is the page's absolute URL, and `pdf_url` that of the stored PDF if it is public."""
    short_record = replace(record, abstract="", keywords=[])  # The download includes both.
    # Google Scholar only follows a PDF on this site, but Zotero saves one from any host.
    pdf_link = next((link.url for link in record.links if link.kind == "pdf"), "")
    any_pdf_url = pdf_url or (pdf_link if is_http_url(pdf_link) else "")
    return {
        "paper": paper,
        "kind": "" if paper.kind == Kind.OTHER else paper.get_kind_display(),
        "details": _get_details(record),
        "identifiers": [
            (_SCHEME_LABELS.get(item.scheme, item.scheme), item.value, get_identifier_url(item))
            for item in metadata.get_public_identifiers(record)
        ],
        "buttons": _get_buttons(paper, record, pdf_url),
        "bibtex": "".join(WRITERS["bibtex"].write([short_record])).strip(),
        "citations": [(key, name, format_citation(record, key)) for key, name in STYLES.items()],
        "summary": metadata.build_summary(record),
        "citation_tags": metadata.get_citation_tags(record, url, any_pdf_url),
        "json_ld": metadata.serialize_json_ld(metadata.describe_paper(record, url, pdf_url)),
        **_get_author_context(paper, record),
        **_get_review_context(paper),
        **_get_linked_paper_context(paper, record),
    }


def _get_author_context(paper: Paper, record: Record) -> dict[str, Any]:
    """Number the affiliations, unless all authors have the same one. Truncate a long byline."""
    affiliations = [author.affiliation for author in record.authors]
    is_numbered = len(set(affiliations)) > 1
    distinct = dict.fromkeys(filter(None, affiliations))
    numbers = {name: str(number) if is_numbered else "" for number, name in enumerate(distinct, 1)}
    affiliations += [""] * (len(paper.byline) - len(affiliations))
    authors = [
        (build_author_path(author_id), name, numbers.get(affiliation))
        for (author_id, name), affiliation in zip(paper.byline, affiliations, strict=False)
    ]
    count = len(authors) if len(authors) <= _MAX_AUTHORS else _TRUNCATED_AUTHOR_COUNT
    first, others = authors[:count], authors[count:]
    return {"authors": first, "more_authors": others, "affiliations": list(numbers.items())}


def _get_details(record: Record) -> list[tuple[str, str]]:
    """Return the label and text of each non-empty field that is declared `in_details`."""
    names = get_field_names(plain=True, public=True, in_details=True)
    # These come first. The other fields follow in the order of `PAPER_FIELDS`.
    order = ("container", "date", "volume", "issue", "pages", "editors", "publisher", "language")
    values = dict.fromkeys(order) | {name: getattr(record, name) for name in names}
    month = calendar.month_name[record.month] if record.month else None
    values["date"] = " ".join(str(part) for part in (record.day, month, record.year) if part)
    values["editors"] = ", ".join(map(str, record.editors))
    values["language"] = _LANGUAGES.get(values["language"] or "", values["language"])
    if citation_count := values.get("citation_count"):
        values["citation_count"] = f"{citation_count:,}, by the source’s count"
    return [(_FIELD_LABELS[name], str(value)) for name, value in values.items() if value]


def _get_buttons(paper: Paper, record: Record, pdf_url: str) -> list[tuple[str, str]]:
    """Return the label and URL of each link to the paper's content, this site's first."""
    buttons = []
    if paper.has_full_text:
        buttons.append(("Read the full text", reverse("papers:paper-text", args=[paper.pk])))
    if pdf_url:
        buttons.append(("PDF", pdf_url))
    links = [link for link in record.links if is_http_url(link.url)]
    for link in sorted(links, key=lambda link: (link.kind != "pdf", link.kind != "page")):
        label = _LINK_LABELS.get(link.kind, link.kind.capitalize())
        if not label or label in dict(buttons):
            label = f"{label} at {_get_host(link.url)}" if label else _get_page_label(link.url)
        buttons.append((label, link.url))
    if not any(link.kind == "page" for link in links):
        for identifier in metadata.get_public_identifiers(record)[:1]:
            buttons.append((_get_provider_name(identifier), get_identifier_url(identifier)))
    return buttons


def _get_host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or url).removeprefix("www.")
    except ValueError:
        return "Web page"


def _get_provider_name(identifier: Identifier) -> str:
    scheme = identifier.scheme
    return "Publisher" if scheme == "doi" else _SCHEME_LABELS.get(scheme, scheme)


def _get_page_label(url: str) -> str:
    """Return the provider's name if `url` is its page for an identifier, else the host."""
    identifier, host = parse_identifier(url), _get_host(url)
    if identifier and _get_host(get_identifier_url(identifier)) == host:
        return _get_provider_name(identifier)
    return host


def _get_review_context(paper: Paper) -> dict[str, Any]:
    reviews = select_dicts(Review, _REVIEW_COLUMNS, "paper_id", [paper.pk])
    reviews.sort(key=itemgetter("position"))
    for review in reviews:
        review["rating_text"] = _format_score(review["rating"], review["rating_label"])
        review["confidence_text"] = _format_score(review["confidence"], review["confidence_label"])
    ratings = [r["rating"] for r in reviews if r["kind"] == "review" and r["rating"] is not None]
    return {
        "reviews": reviews,
        "ratings": ", ".join(f"{rating:g}" for rating in ratings),
        "mean_rating": f"{fmean(ratings):.3g}" if len(ratings) > 1 else "",
    }


def _format_score(score: float | None, label: str) -> str:
    number = "" if score is None else f"{score:g}"
    return label if label.startswith(number) else f"{number}: {label}".removesuffix(": ")


def _get_linked_paper_context(paper: Paper, record: Record) -> dict[str, Any]:
    """Return the references, other versions, citing papers and related papers."""
    rows = select_dicts(Citation, _CITATION_COLUMNS, "paper_id", [paper.pk])
    citations = sorted((Citation(**row) for row in rows), key=attrgetter("position"))
    version_ids = get_version_ids(paper.pk)
    may_be_cited = any(c.incoming for c in citations) or _has_matching_citation(paper, record)
    citing_ids = get_citing_paper_ids(paper.pk)[::-1] if may_be_cited else []
    try:
        related_papers = find_related_papers(paper.pk)
    except SearchUnavailable:
        related_papers = []
    references = list(_iter_references([c for c in citations if not c.incoming]))
    return {
        "reference_count": len(references),
        "references": [reference for reference in references if reference["text"]],
        # OpenAlex supplies hundreds of references that have only an id.
        "bare_references": [reference for reference in references if not reference["text"]],
        "versions": load_papers(version_ids),
        "citing_papers": load_papers(citing_ids[:_MAX_CITING_PAPERS]),
        "citing_count": len(citing_ids),
        "has_more_citing": len(citing_ids) > _MAX_CITING_PAPERS,
        "related_papers": [row for row in related_papers if row["id"] not in version_ids],
    }


def _has_matching_citation(paper: Paper, record: Record) -> bool:
    """Check two indexes, which saves most pages the cost of resolving citations."""
    values = [identifier.value for identifier in record.identifiers]
    by_identifier = select_dicts(Citation, ["id"], "value", values)
    return bool(by_identifier or select_dicts(Citation, ["id"], "title_key", [paper.title_key]))


def _iter_references(citations: list[Citation]) -> Iterator[Row]:
    """Yield each citation's source text, and the path of the cited paper if it is public."""
    target_ids = get_citation_targets(citations) if citations else {}
    targets = {row["id"]: row for row in load_papers(set(target_ids.values()), ("title", "year"))}
    for citation in citations:
        target = targets.get(target_ids.get(citation.pk))
        title = target["title"] if target else citation.title
        year = target["year"] if target else citation.year
        identifier = Identifier(citation.scheme, citation.value)
        yield {
            "text": citation.text or (f"{title} ({year})" if title and year else title),
            "paper_path": target and build_paper_path(target["id"]),
            "identifier": str(identifier),
            "identifier_url": citation.value and get_identifier_url(identifier),
        }
