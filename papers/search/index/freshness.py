"""Compares the index's state with the change log."""

from enum import Enum, auto

from django.db import connection

from papers.models import Change
from papers.search.backends.base import IndexState
from papers.search.index.schema import LAYOUT

_TABLE = Change._meta.db_table


class IndexFreshness(Enum):
    CURRENT = auto()
    BEHIND = auto()
    UNUSABLE = auto()  # Missing, or built for another layout or database.


def _read_position(condition: str, parameters: list[int]) -> tuple[int, str]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT seq, at, type, entry_id FROM {_TABLE} {condition}", parameters)
        if not (row := cursor.fetchone()):
            return 0, ""
    seq, changed_at, entity_type, entity_id = row
    return seq, f"{changed_at.replace(tzinfo=None).isoformat()} {entity_type} {entity_id}"


def get_log_head() -> tuple[int, str]:
    """Return the `seq` and the stamp of the latest change."""
    return _read_position("ORDER BY seq DESC LIMIT 1", [])


def get_freshness(state: IndexState | None) -> IndexFreshness:
    if state is None or state.layout != LAYOUT:
        return IndexFreshness.UNUSABLE
    position = state.seq, state.stamp
    if position == get_log_head():
        return IndexFreshness.CURRENT
    is_in_log = position == _read_position("WHERE seq = %s", [state.seq])
    return IndexFreshness.BEHIND if is_in_log else IndexFreshness.UNUSABLE
