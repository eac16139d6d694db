"""The paper data set: OpenReview records with `metadata`, `paper` and `review` columns."""

from typing import Any

from papers.bibliography.dates import parse_date
from papers.bibliography.fulltext.extraction import extract_chunks
from papers.bibliography.identifiers import format_arxiv_number, parse_identifier
from papers.bibliography.record import Identifier, Link, Record, Reference, Review
from papers.formats.base import Fields, InvalidEntry
from papers.formats.coercion import (
    as_integer,
    as_list,
    as_number,
    as_text,
    get_unused_fields,
    parse_keywords,
)
from papers.formats.providers.openreview_fields import (
    PROVIDER,
    REVIEW_FIELDS,
    build_review,
    clean_form_text,
    get_public_content,
    infer_kind_from_outcome,
    is_public,
    list_withheld_names,
    make_public_row_reader,
    parse_authors,
)

# The mapped keys of each object. The others go to `Record.extra`.
_COLUMNS = {"metadata", "paper", "review", "citation_count", "normalized_citation_count"}
_METADATA = {"id", "year", "venue", "pdf_link", "forum_link", "arxiv_id", "doi"}
_PAPER = {"title", "authors", "abstract", "keywords", "raw_extracted_content", "main_paper_content"}
_CITATION_COLUMNS = {"cited_papers": False, "citing_papers": True}
_REFERENCE = {"doi", "arxiv_id", "id", "forum", "url", "link", "title", "year"}


def _get_identifiers(fields: Fields) -> list[Identifier]:
    arxiv_id = fields.get("arxiv_id")
    values = {
        "doi": fields.get("doi"),
        "arxiv": format_arxiv_number(arxiv_id) if isinstance(arxiv_id, float) else arxiv_id,
        "openreview": fields.get("forum") or fields.get("id"),
    }
    return [Identifier(scheme, as_text(value)) for scheme, value in values.items() if value]


def _to_review(item: Any, unmapped: list[Fields]) -> Review | None:
    if not isinstance(item, dict):
        return Review(text=as_text(item))
    if not is_public(item):
        return None
    nested = [name for name in ("content", "review") if isinstance(item.get(name), dict)]
    fields = get_public_content(item)
    for name in nested:
        if "value" not in item[name] and is_public(item[name]):
            fields |= {name: None} | get_public_content(item[name])
    key = as_text(fields.pop("id", "") or fields.pop("review_id", ""))
    reviewer = as_text(fields.pop("reviewer", ""))
    if unused := get_unused_fields(fields, REVIEW_FIELDS):
        unmapped.append({"id": key, **unused} if key else unused)
    mapped = {name: value for name, value in fields.items() if name in REVIEW_FIELDS}
    review = build_review(mapped, key, reviewer=reviewer)
    return review if review != Review(key, reviewer=reviewer) else None


def _to_reference(item: Any, incoming: bool, unmapped: list[Fields]) -> Reference:
    if not isinstance(item, dict):
        text = as_text(item).strip()
        identifier = parse_identifier(text)
        if not identifier and 9 <= len(text) <= 14 and " " not in text and not text[1:].islower():
            identifier = Identifier("openreview", text)
        return Reference(identifier, title="" if identifier else text, incoming=incoming)
    if get_unused_fields(item, _REFERENCE):
        unmapped.append(item)
    url_identifier = parse_identifier(as_text(item.get("url") or item.get("link")))
    identifier = next(iter(_get_identifiers(item)), url_identifier)
    year = parse_date(item.get("year"))[0]
    return Reference(identifier, as_text(item.get("title")), year, incoming=incoming)


def _find_private_forum(row: Fields) -> str | None:
    metadata, paper, review = (row.get(name) for name in ("metadata", "paper", "review"))
    if all(is_public(item) for item in (row, metadata, paper, review) if isinstance(item, dict)):
        return None
    if not isinstance(metadata, dict):
        return ""
    return str(metadata.get("forum") or metadata.get("id") or "")


def _list_withheld(items: list[Any]) -> list[str]:
    """Return `Record.withheld` for a row's reviews. One without an id is identified by its text."""
    names = []
    for item in items:
        if not isinstance(item, dict):
            continue
        nested = [item[name] for name in ("content", "review") if isinstance(item.get(name), dict)]
        content = item | {name: field for fields in nested for name, field in fields.items()}
        key = as_text(item.get("id") or item.get("review_id"))
        unrestricted = item | {"readers": "everyone", "nonreaders": None, "ddate": None}
        if key:
            names += list_withheld_names(Review(key), item, content)
        elif not is_public(item) and (review := _to_review(unrestricted, [])) and review.text:
            names += list_withheld_names(review, item, content)
    return names


def _to_record(row: Fields) -> Record:
    metadata, paper, review = (row.get(name) or {} for name in ("metadata", "paper", "review"))
    if not as_text(paper.get("title")).strip():
        row_id = as_text(metadata.get("id"))
        raise InvalidEntry("the row {id} has no title", id=row_id, code="missing_title")
    unmapped: dict[str, list[Fields]] = {name: [] for name in ("reviews", *_CITATION_COLUMNS)}
    text = as_text(paper.get("raw_extracted_content") or paper.get("main_paper_content"))
    reviews = [_to_review(item, unmapped["reviews"]) for item in as_list(review.get("reviews"))]
    references = [
        _to_reference(item, incoming, unmapped[column])
        for column, incoming in _CITATION_COLUMNS.items()
        for item in as_list(row.get(column))
    ]
    return Record(
        title=clean_form_text(paper["title"]),
        authors=parse_authors(paper.get("authors")),
        abstract=clean_form_text(paper.get("abstract")),
        keywords=parse_keywords(paper.get("keywords")),
        kind=infer_kind_from_outcome(as_text(review.get("decision"))),
        year=parse_date(metadata.get("year"))[0],
        container=as_text(metadata.get("venue")),
        identifiers=_get_identifiers(metadata),
        links=[
            Link("page", as_text(metadata.get("forum_link"))),
            Link("pdf", as_text(metadata.get("pdf_link"))),
        ],
        decision=as_text(review.get("decision")),
        citation_count=as_integer(row.get("citation_count")),
        normalized_citation_count=as_number(row.get("normalized_citation_count")),
        chunks=extract_chunks(text) if text else [],
        reviews=list(filter(None, reviews)),
        references=references,
        extra={
            **get_unused_fields(row, _COLUMNS | set(_CITATION_COLUMNS)),
            **get_unused_fields(metadata, _METADATA),
            **get_unused_fields(paper, _PAPER),
            **get_unused_fields(review, {"decision", "reviews"}),
            **get_unused_fields(unmapped, ()),
        },
        withheld=_list_withheld(as_list(review.get("reviews"))),
        provider=PROVIDER,
        provider_id=as_text(metadata.get("id")),
    )


def can_read(row: Fields) -> bool:
    return "metadata" in row and "paper" in row


read = make_public_row_reader(_to_record, _find_private_forum)
