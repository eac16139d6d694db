"""Cleaners for the editable values of a paper. None of them queries the database."""

from typing import Any

import msgspec
from django.core.exceptions import ValidationError

from papers.bibliography.dates import trim_to_valid_date
from papers.bibliography.fields import (
    MAX_ABSTRACT,
    MAX_AUTHORS,
    MAX_COUNT,
    MAX_TITLE,
    MAX_URL,
    PAPER_FIELDS,
)
from papers.bibliography.fulltext.chunking import PARAGRAPH_BREAK
from papers.bibliography.identifiers import normalize_identifier, parse_identifier
from papers.bibliography.match_keys import make_citable_title_key
from papers.bibliography.normalization import normalize_record
from papers.bibliography.record import Link, Record
from papers.bibliography.text.sanitization import sanitize_keeping_length, sanitize_lines
from papers.changelog.operations import MAX_ID, quote_label
from papers.changelog.registry import PAPER
from papers.changelog.rows import ChunkRow
from papers.db.bulk import Row
from papers.exceptions import make_validation_error
from papers.models import Identifier, Paper, Review
from papers.services.validation.fields import (
    IDENTIFIER_CLEANERS,
    NAME_CLEANERS,
    Cleaner,
    clean_boolean,
    clean_orcid,
    clean_text,
    clean_values,
    extract_name,
    make_field_cleaner,
    make_integer_cleaner,
    make_list_cleaner,
    make_text_cleaner,
)

MAX_CHUNKS = 50_000

_clean_id = make_integer_cleaner(1, MAX_ID)
_clean_year = make_integer_cleaner(1, 9999)
_clean_long_text = make_text_cleaner(MAX_TITLE)

_LINK_CLEANERS = {"kind": make_text_cleaner(30), "url": make_text_cleaner(MAX_URL)}
_AUTHOR_CLEANERS = NAME_CLEANERS | {
    "id": _clean_id,
    "affiliation": _clean_long_text,
    "orcid": clean_orcid,
}
_CHUNK_CLEANERS = {
    # Offsets count characters, so only a browser's CRLF line endings may change the length.
    "text": make_text_cleaner(
        MAX_ABSTRACT, lambda text: sanitize_keeping_length(text.replace("\r\n", "\n"))
    ),
    "section": _clean_long_text,
    **dict.fromkeys(("index", "start_char", "end_char"), make_integer_cleaner()),
    "excerpt": clean_boolean,
}
REVIEW_CLEANERS: dict[str, Cleaner] = {
    name: make_field_cleaner(Review, name, MAX_TITLE) for name in PAPER.children["reviews"].defaults
} | {
    "key": clean_text,
    "kind": lambda value: clean_text(value) or "review",
    "text": make_text_cleaner(MAX_ABSTRACT, sanitize_lines),
}
REFERENCE_CLEANERS = IDENTIFIER_CLEANERS | {
    "title": _clean_long_text,
    "year": _clean_year,
    "text": make_text_cleaner(MAX_ABSTRACT),
    "incoming": clean_boolean,
}


def _normalize_values(**values: Any) -> Record:
    """Apply the normalization of imports to `values`."""
    return normalize_record(Record(title="-", **values))


def _clean_keywords(value: Any) -> list[str]:
    return _normalize_values(keywords=make_list_cleaner(clean_text, "Keyword")(value)).keywords


def _clean_link(value: Any) -> Row:
    cleaned = clean_values(value, _LINK_CLEANERS)
    url = cleaned.get("url", "")
    if links := _normalize_values(links=[Link(cleaned.get("kind", ""), url)]).links:
        return {"kind": links[0].kind, "url": links[0].url}
    label = quote_label(url)
    if url.lower().startswith(("http://", "https://")) and url.count("/") > 2:
        raise ValidationError(f"{label} is a local, signed or proxy URL. Give a public one.")
    raise ValidationError(f"{label} is not a URL that starts with http or https.")


def _clean_links(value: Any) -> list[Row]:
    links = make_list_cleaner(_clean_link, "Link")(value)
    return list({link["url"]: link for link in links}.values())


def _normalize_identifier_row(row: Row) -> Row:
    scheme, value = row.get("scheme", ""), row.get("value", "")
    identifier = normalize_identifier(scheme, value) if scheme else parse_identifier(value)
    if not identifier:
        raise ValidationError(f"{quote_label(value)} is not a well-formed {scheme or 'paper'} id.")
    return {"scheme": identifier.scheme, "value": identifier.value}


def _clean_identifier(value: Any) -> Row:
    cleaners = IDENTIFIER_CLEANERS | {"role": make_field_cleaner(Identifier, "role")}
    cleaned = clean_values(value, cleaners)
    return _normalize_identifier_row(cleaned) | {"role": cleaned.get("role", "")}


def _clean_author(value: Any) -> Row:
    cleaned = clean_values({"name": value} if isinstance(value, str) else value, _AUTHOR_CLEANERS)
    cleaned["name"] = extract_name(cleaned)
    if not (cleaned["name"] or cleaned.get("id")):
        raise ValidationError("Give an author's id or a name.")
    return cleaned


def _clean_editor(value: Any) -> Row:
    cleaned = clean_values({"name": value} if isinstance(value, str) else value, NAME_CLEANERS)
    if not (name := extract_name(cleaned)):
        raise ValidationError("The name cannot be empty.")
    return msgspec.to_builtins(msgspec.structs.replace(name, guessed=False))


def _clean_venue(value: Any) -> int | str | None:
    return (clean_text(value) or None) if isinstance(value, str) else _clean_id(value)


def clean_chunk_values(values: Any) -> Row:
    """Clean the values of one chunk. None counts as omitted."""
    cleaned = clean_values(values, _CHUNK_CLEANERS)
    return {name: value for name, value in cleaned.items() if value is not None}


def build_chunk_row(cleaned: Row, previous: ChunkRow | None) -> ChunkRow:
    """Build a chunk row. An omitted index or offset continues from the chunk `previous`."""
    defaults = {
        "index": previous["index"] + 1 if previous else 0,
        "start_char": previous["end_char"] + len(PARAGRAPH_BREAK) if previous else 0,
    }
    chunk = PAPER.children["chunks"].make_row(**defaults | cleaned)
    chunk["end_char"] = cleaned.get("end_char", chunk["start_char"] + len(chunk["text"]))
    return chunk


def _clean_chunks(value: Any) -> list[ChunkRow]:
    chunks: dict[int, ChunkRow] = {}
    chunk = None
    for cleaned in make_list_cleaner(clean_chunk_values, "Chunk", MAX_CHUNKS)(value):
        chunk = build_chunk_row(cleaned, chunk)
        check_chunk(chunk)
        if chunks.setdefault(chunk["index"], chunk) is not chunk:
            raise ValidationError(f"Two chunks have the index {chunk['index']}.")
    return [chunks[index] for index in sorted(chunks)]


def check_chunk(chunk: ChunkRow) -> None:
    if not chunk["text"].strip():
        raise make_validation_error("A chunk cannot be empty.", "text")
    if chunk["end_char"] < chunk["start_char"]:
        raise make_validation_error("A chunk cannot end before it starts.", "end_char")
    if max(chunk["end_char"], chunk["index"]) > MAX_COUNT:
        raise make_validation_error(f"A chunk cannot lie past {MAX_COUNT:,}.", "end_char")


def build_review_row(cleaned: Row) -> Row:
    return PAPER.children["reviews"].make_row(**cleaned)


def build_reference_row(cleaned: Row) -> Row:
    row = PAPER.children["references"].make_row(**cleaned)
    if not (row["value"] or row["title"] or row["text"]):
        raise ValidationError("Give an identifier, a title or the printed text.")
    identifier = _normalize_identifier_row(row) if row["value"] else {"scheme": ""}
    return row | identifier | {"title_key": make_citable_title_key(row["title"])}


# The fields whose rules the model field does not express.
_CUSTOM_CLEANERS: dict[str, Cleaner] = {
    "authors": make_list_cleaner(_clean_author, "Author", MAX_AUTHORS),
    "editors": make_list_cleaner(_clean_editor, "Editor", MAX_AUTHORS),
    "year": _clean_year,
    "month": make_integer_cleaner(1, 12),
    "day": make_integer_cleaner(1, 31),
    "venue": _clean_venue,
    "pages": lambda value: _normalize_values(pages=clean_text(value)).pages,
    "keywords": _clean_keywords,
    "links": _clean_links,
    "identifiers": make_list_cleaner(_clean_identifier, "Identifier"),
    "chunks": _clean_chunks,
    "reviews": make_list_cleaner(
        lambda value: build_review_row(clean_values(value, REVIEW_CLEANERS)), "Review"
    ),
    "references": make_list_cleaner(
        lambda value: build_reference_row(clean_values(value, REFERENCE_CLEANERS)),
        "Reference",
        MAX_CHUNKS,
    ),
}
PAPER_CLEANERS: dict[str, Cleaner] = {
    field.name: _CUSTOM_CLEANERS.get(field.name)
    or make_field_cleaner(Paper, field.name, field.max_length, multiline=field.multiline)
    for field in PAPER_FIELDS
    if field.editable
} | dict.fromkeys(("hidden", "text_hidden", "pdf_public"), clean_boolean)


def check_date(year: int | None, month: int | None, day: int | None) -> None:
    if month and not year:
        raise make_validation_error("A month needs a year.", "month")
    if day and not month:
        raise make_validation_error("A day needs a month.", "day")
    if trim_to_valid_date(year, month, day) != (year, month, day):
        raise make_validation_error(f"Month {month} of {year} has no day {day}.", "day")
