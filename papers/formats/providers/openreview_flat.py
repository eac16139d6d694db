"""OpenReview submissions flattened by crawlers: a forum URL with lists of scores."""

from itertools import zip_longest

from papers.bibliography.identifiers import parse_identifier
from papers.bibliography.record import Identifier, Record
from papers.formats.base import Fields
from papers.formats.coercion import as_integer, as_list, as_text, get_unused_fields, parse_keywords
from papers.formats.providers import openreview_fields as shared

# Keys of parallel lists with one item per review, mapped to the review's field name.
_REVIEW_LISTS = {
    "ratings": "rating",
    "review scores": "rating",
    "confidences": "confidence",
    "strengths": "strengths",
    "weaknesses": "weaknesses",
}
_MAPPED = {"id", "url", "link", "title", "authors", "abstract", "keywords", "venue", "decision"}


def _get_forum(row: Fields) -> Identifier | None:
    identifier = parse_identifier(str(row.get("url") or row.get("link")))
    return identifier if identifier and identifier.scheme == "openreview" else None


def _find_private_forum(row: Fields) -> str | None:
    if shared.is_public(row):
        return None
    forum = _get_forum(row)
    return forum.value if forum else ""


def _to_record(row: Fields) -> Record:
    forum = _get_forum(row)
    lists = {
        field: row[name] for name, field in _REVIEW_LISTS.items() if isinstance(row.get(name), list)
    }
    reviews = [dict(zip(lists, values, strict=True)) for values in zip_longest(*lists.values())]
    return Record(
        title=shared.clean_form_text(row.get("title")),
        authors=shared.parse_authors(row.get("authors")),
        abstract=shared.clean_form_text(row.get("abstract")),
        keywords=parse_keywords(row.get("keywords")),
        container=as_text(row.get("venue")),
        kind=shared.infer_kind_from_outcome(as_text(row.get("decision"))),
        identifiers=as_list(forum),
        decision=as_text(row.get("decision")),
        citation_count=as_integer(row.get("citations")),
        reviews=[shared.build_review(review) for review in reviews],
        extra=get_unused_fields(row, {*_MAPPED, *_REVIEW_LISTS, "citations"}),
        provider=f"{shared.PROVIDER} summaries",
        provider_id=forum.value if forum else "",
    )


def can_read(row: Fields) -> bool:
    return "title" in row and bool(_get_forum(row) and {"decision", *_REVIEW_LISTS} & set(row))


read = shared.make_public_row_reader(_to_record, _find_private_forum)
