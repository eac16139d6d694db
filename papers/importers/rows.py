"""Helpers for a tracked paper's `sources` and `identifiers` rows and its per-field state."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from papers.bibliography.record import Identifier
from papers.changelog.registry import PAPER
from papers.changelog.rows import IdentifierRow, SourceRecordRow
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row

SourceKey = tuple[str, str]  # The `source` and `key` of a source record.


def get_source_key(row: SourceRecordRow) -> SourceKey:
    return row["source"], row["key"]


def has_text(row: SourceRecordRow) -> bool:
    return "chunk_span" in row["data"]


def expire_text(row: SourceRecordRow) -> SourceRecordRow:
    """Reset the `digest` of a source record with text, which only its file can supply again."""
    return row | {"digest": 0} if has_text(row) else row


def to_identifiers(rows: Iterable[IdentifierRow]) -> list[Identifier]:
    return [Identifier(row["scheme"], row["value"]) for row in rows]


def to_rows(structs: Iterable[Struct]) -> list[Any]:
    """Convert chunks or reviews to child rows, which have the same fields."""
    return list(map(asdict, structs))


def get_column_name(field: str) -> str:
    return "venue_id" if field == "venue" else field


def get_values(paper: TrackedEntity, fields: Iterable[str]) -> Row:
    return {field: paper[get_column_name(field)] for field in fields}


def find_changed_fields(paper: TrackedEntity, previous: Row) -> list[str]:
    """Return the fields that differ from `previous`, a result of `get_values`."""
    return [field for field, value in previous.items() if paper[get_column_name(field)] != value]


def clear_value(paper: TrackedEntity, field: str) -> None:
    column = get_column_name(field)
    paper[column] = [] if field in PAPER.children else PAPER.defaults[column]


def clear_origin(paper: TrackedEntity, field: str) -> None:
    paper["origins"] = {name: source for name, source in paper["origins"].items() if name != field}


def unmark_field(paper: TrackedEntity, field: str, *columns: str) -> None:
    """Remove `field` from the lists in `columns`: "curated", "derived" or both."""
    for column in columns:
        paper[column] = [name for name in paper[column] if name != field]
