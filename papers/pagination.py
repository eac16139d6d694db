"""Keyset pagination: a page's cost does not grow with its depth, and inserts do not shift it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from papers.db.bulk import Row


@dataclass(frozen=True)
class KeysetPage:
    rows: list[Row]
    has_next: bool
    has_previous: bool


def get_keyset_page(
    rows: QuerySet[Any, Row],
    ordering: str,
    page_size: int,
    *,
    position: Sequence[Any] | None = None,
    backwards: bool = False,
) -> KeysetPage:
    """Return one page of a `values()` queryset, sorted by `ordering` and then by id.

    `ordering` is a column name, prefixed with `-` for descending order. `position` is the
    `(column value, id)` of the row that the page follows, or precedes if `backwards` is true.
    """
    column = ordering.lstrip("-")
    sign, lookup = ("-", "lt") if ordering.startswith("-") != backwards else ("", "gt")
    rows = rows.order_by(*dict.fromkeys((sign + column, sign + "id")))
    limit = page_size + 1
    results: list[Row] = []
    if position:
        value, row_id = position
        # Two queries: a single one with OR would scan a long run of equal values from its start.
        if column != "id":
            results += rows.filter(**{column: value, f"id__{lookup}": row_id})[:limit]
        rows = rows.filter(**{f"{column}__{lookup}": value})
    if len(results) < limit:
        results += rows[: limit - len(results)]
    if not results:
        return KeysetPage([], has_next=False, has_previous=False)
    has_more, results = len(results) > page_size, results[:page_size]
    if backwards:
        return KeysetPage(results[::-1], has_next=bool(position), has_previous=has_more)
    return KeysetPage(results, has_next=has_more, has_previous=bool(position))
