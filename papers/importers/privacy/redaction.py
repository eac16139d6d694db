"""Applies a record's redactions to its paper, which an earlier import may have filled."""

from typing import Any

import msgspec

from papers.bibliography.record import Name, Record, get_name, to_name_columns
from papers.bibliography.redaction import (
    ORIGINALS_KEY,
    PERSONAL_KEY,
    get_unredacted_record,
    is_key_from_email,
    redact_name,
    remove_emails,
)
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row
from papers.importers.incoming_record import IncomingRecord
from papers.importers.report import Warn
from papers.models import Status


def apply_redactions(
    unit_of_work: UnitOfWork,
    paper: TrackedEntity,
    incoming: IncomingRecord,
    previous: Row,
    warn: Warn,
) -> None:
    """Call after `incoming` is stored as a source of `paper`; `previous` is its earlier data."""
    record, key = incoming.record, incoming.key
    # Hide it only once, so that a curator can publish it.
    is_personal = PERSONAL_KEY in record.extra and PERSONAL_KEY not in previous.get("extra", ())
    if is_personal and paper["status"] == Status.PUBLIC:
        paper["status"] = Status.HIDDEN.value
        message = "the paper is hidden, because the record is a personal communication or a note"
        warn("personal_communication", message)
    original = get_unredacted_record(record)
    if ORIGINALS_KEY not in record.extra or original is record:
        return
    fields = [name for name in Record.__struct_fields__ if name in record.extra[ORIGINALS_KEY]]
    public = msgspec.to_builtins(msgspec.structs.replace(record, chunks=[]))
    private = msgspec.to_builtins(msgspec.structs.replace(original, chunks=[]))
    # The same record can be stored under several file names.
    sources = {row["source"] for row in paper.sources if row["key"] == key}
    paper.sources = [
        row | {"data": _redact_source_data(row["data"], fields, public, private)}
        if row["key"] == key
        else row
        for row in paper.sources
    ]
    if paper.is_new:
        return
    for field in fields:
        if field in ("authors", "editors"):
            _redact_names(unit_of_work, paper, original)
        elif field in ("links", "identifiers"):
            _redact_rows(paper, field, public.get(field, []), private[field])
        elif field == "venue":
            _redact_venue(unit_of_work, paper, record, original)
        elif paper["origins"].get(field) not in sources:
            continue
        elif field == "keywords":
            tags = set(original.keywords) - set(record.keywords)
            paper["keywords"] = [word for word in paper["keywords"] if word not in tags]
        elif paper[field] == private[field]:
            paper[field] = getattr(record, field)
    if changed := [field for field in paper.get_changed_fields() if field in (*fields, "cite_key")]:
        template = "removed private values from the paper's public fields: {}"
        warn("private_values_removed", template, ", ".join(changed))


def _redact_source_data(data: Row, fields: list[str], public: Row, private: Row) -> Row:
    """A source record keeps earlier values, which resetting a field to its source would publish."""
    encode = msgspec.json.Encoder(order="sorted").encode
    stale = [name for name in fields if encode(data.get(name)) == encode(private.get(name))]
    kept = {name: value for name, value in data.items() if name not in stale}
    return kept | {name: public[name] for name in stale if name in public}


def _redact_rows(paper: TrackedEntity, field: str, public: list[Row], private: list[Row]) -> None:
    def contains(rows: list[Row], row: Row) -> bool:
        column = "url" if field == "links" else "value"
        return any(other[column] == row[column] for other in rows)

    kept = [row for row in paper[field] if contains(public, row) or not contains(private, row)]
    if field == "links" and kept != paper[field]:
        kept += [row for row in public if not contains(kept, row) and not contains(private, row)]
    paper[field] = kept


def _redact_venue(
    unit_of_work: UnitOfWork, paper: TrackedEntity, record: Record, original: Record
) -> None:
    if not (paper["venue_id"] and original.venue):
        return
    if unit_of_work.venues[paper["venue_id"]]["name"] == original.venue.name and not record.venue:
        paper["venue_id"] = None


def _redact_names(unit_of_work: UnitOfWork, paper: TrackedEntity, original: Record) -> None:
    rows: list[Any] = []
    for row in paper.authors:
        if name := redact_name(get_name(row)):
            _redact_author(unit_of_work.authors[row["author_id"]], name)
            affiliation = remove_emails(row["affiliation"])
            rows.append(row | to_name_columns(name) | {"affiliation": affiliation})
    paper.authors = rows
    editors: list[Any] = [redact_name(Name(**editor)) for editor in paper["editors"]]
    paper["editors"] = msgspec.to_builtins(list(filter(None, editors)))
    if is_key_from_email(paper["cite_key"], [author.name for author in original.authors]):
        paper["cite_key"] = ""  # The unit of work assigns another.


def _redact_author(author: TrackedEntity, printed_name: Name) -> None:
    """An author who was matched by an id keeps the name and aliases of the earlier import."""
    if redact_name(get_name(author)) != get_name(author):
        author.update(to_name_columns(redact_name(get_name(author)) or printed_name))
    aliases = [row for row in author.aliases if remove_emails(row["name"]) == row["name"]]
    if aliases != author.aliases:
        author.aliases = aliases
