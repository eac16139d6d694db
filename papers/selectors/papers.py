"""Loads rows for lists and search hits. The database, not the index, decides visibility."""

from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import TypeVar

import msgspec
from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

from papers.db.bulk import Row, select_dicts, select_rows
from papers.models import Entity, Paper, Status, Venue
from papers.models.base import LIVE

LIST_COLUMNS = (
    *("id", "title", "year", "kind", "byline", "doi", "arxiv_id", "decision", "citation_count"),
    *("retracted", "has_full_text", "has_pdf", "status"),
)
VENUE_COLUMNS = ("id", "slug", "name", "full_name")

ModelT = TypeVar("ModelT", bound=Model)


def load_papers(
    ids: Iterable[int], columns: Sequence[str] = LIST_COLUMNS, *, include_hidden: bool = False
) -> list[Row]:
    """Return the visible papers in the order of `ids`, each with `venue` as a dict or None."""
    ids = list(ids)
    visible_statuses = LIVE if include_hidden else (Status.PUBLIC,)
    columns = tuple(dict.fromkeys(("id", "status", "venue_id", *columns)))
    rows = {
        row["id"]: row
        for row in select_dicts(Paper, columns, "id", ids)
        if row["status"] in visible_statuses
    }
    venue_ids = {row["venue_id"] for row in rows.values()} - {None}
    venues = {venue["id"]: venue for venue in select_dicts(Venue, VENUE_COLUMNS, "id", venue_ids)}
    for row in rows.values():
        row["venue"] = venues.get(row["venue_id"])
        if "changed_at" in row and not row["changed_at"].tzinfo:  # SQLite stores naive UTC.
            row["changed_at"] = row["changed_at"].replace(tzinfo=UTC)
    return [rows[paper_id] for paper_id in ids if paper_id in rows]


def load_public_entities(
    model: type[Entity], columns: Sequence[str], ids: Iterable[int]
) -> list[Row]:
    """Return `columns` and `paper_count` of the public authors or venues in `ids`."""
    rows = select_dicts(model, (*columns, "paper_count", "status"), "id", ids)
    return [row for row in rows if row.pop("status") == Status.PUBLIC and row["paper_count"]]


def get_surviving_ids(
    model: type[Entity], keys: Iterable[object], where: str = "id"
) -> tuple[int, ...]:
    """Return the ids of the entities with `where` in `keys`, or of their merge survivors."""
    rows = select_rows(model, ["id", "merged_into_id"], where, keys)
    return tuple(dict.fromkeys(merged_into or own_id for own_id, merged_into in rows))


def filter_by_ids(queryset: QuerySet[ModelT], ids: Iterable[int]) -> QuerySet[ModelT]:
    """`pk__in` for any number of ids, passed as one SQL parameter."""
    json_ids = msgspec.json.encode(list(ids)).decode()
    if connection.vendor == "postgresql":
        return queryset.filter(
            pk__in=RawSQL("SELECT unnest(%s::bigint[])", [f"{{{json_ids[1:-1]}}}"])
        )
    return queryset.filter(pk__in=RawSQL("SELECT value FROM json_each(%s)", [json_ids]))
