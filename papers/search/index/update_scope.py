"""Determines which index documents the logged changes invalidate.

Only papers with full text are examined: rewriting any other costs less than reading its changes.
"""

from collections import defaultdict
from enum import IntEnum
from typing import Any

from papers.bibliography.record import NAME_PARTS
from papers.db.bulk import Row, iter_batches, select_dicts
from papers.models import Change, Paper
from papers.search.index.documents import PAPER_COLUMNS

# `chunks`, and the inputs of the denormalized `byline`, `has_full_text` and `has_pdf`.
_INDEXED_FIELDS = {*PAPER_COLUMNS, "chunks", "authors", "text_hidden", "pdf", "pdf_public"}
_FIELDS_NOT_IN_CHUNKS = {"abstract", "month", "citation_count", "cite_key"}
_BYLINE_KEYS = ("author_id", *NAME_PARTS)
_ID_BATCH_SIZE = 500


class UpdateScope(IntEnum):
    """The documents to rewrite. Each scope includes the lower ones."""

    NONE = 0
    PAPER = 1
    PAPER_AND_CHUNKS = 2


def get_changed_ids(after: int, up_to: int) -> dict[str, set[int]]:
    """Return the ids of the entities changed in `after` < seq <= `up_to`, by entity type."""
    changed = defaultdict(set)
    rows = Change.objects.filter(seq__gt=after, seq__lte=up_to).values_list("type", "entry_id")
    for entity_type, entity_id in rows:
        changed[entity_type].add(entity_id)
    return changed


def get_update_scopes(paper_ids: set[int], after: int, up_to: int) -> dict[UpdateScope, set[int]]:
    """Group `paper_ids` by the widest scope of their changes with `after` < seq <= `up_to`."""
    changes = Change.objects.filter(seq__gt=after, seq__lte=up_to)
    scopes = dict.fromkeys(paper_ids, UpdateScope.PAPER_AND_CHUNKS)
    rows = select_dicts(Paper, ("id", "has_full_text"), "id", paper_ids)
    if ids_with_text := [row["id"] for row in rows if row["has_full_text"]]:
        # A rename is not among a paper's own changed fields when one operation edits both.
        names = changes.exclude(type="paper").exclude(action=Change.Action.CREATED)
        renamed = set(names.values_list("type", "entry_id"))
        rows = select_dicts(Paper, ("id", "byline", "venue_id"), "id", ids_with_text)
        candidate_ids = [row["id"] for row in rows if renamed.isdisjoint(_get_named_entities(row))]
        scopes |= dict.fromkeys(candidate_ids, UpdateScope.NONE)
        for ids in iter_batches(candidate_ids, _ID_BATCH_SIZE):
            for change in changes.filter(type="paper", entry_id__in=ids).iterator(chunk_size=20):
                scopes[change.entry_id] = max(scopes[change.entry_id], _get_change_scope(change))
    ids_by_scope = defaultdict(set)
    for paper_id, scope in scopes.items():
        ids_by_scope[scope].add(paper_id)
    return ids_by_scope


def is_indexed_revision_current(paper_id: int, indexed_revision: int, revision: int) -> bool:
    """Whether `revision` is `indexed_revision`, or follows it by changes of unindexed fields."""
    if indexed_revision == revision:
        return True
    later = Change.objects.filter(type="paper", entry_id=paper_id, seq__gt=indexed_revision)
    scopes = {change.seq: _get_change_scope(change) for change in later}
    return revision in scopes and max(scopes.values()) is UpdateScope.NONE


def _get_named_entities(paper: Row) -> list[tuple[str, int]]:
    return [("venue", paper["venue_id"]), *(("author", pk) for pk, _ in paper["byline"])]


def _get_change_scope(change: Change) -> UpdateScope:
    if change.action != Change.Action.UPDATED or not (change.before and change.after):
        return UpdateScope.PAPER_AND_CHUNKS  # The log does not say which fields changed.
    return max(
        _get_field_scope(field, change.before.get(field), new_value)
        for field, new_value in change.after.items()
    )


def _get_field_scope(field: str, old_value: Any, new_value: Any) -> UpdateScope:
    if field not in _INDEXED_FIELDS:
        return UpdateScope.NONE
    if field == "authors" and _get_byline(old_value) == _get_byline(new_value):
        return UpdateScope.NONE
    if field == "links" and _has_pdf_link(old_value) == _has_pdf_link(new_value):
        return UpdateScope.PAPER
    return UpdateScope.PAPER if field in _FIELDS_NOT_IN_CHUNKS else UpdateScope.PAPER_AND_CHUNKS


def _get_byline(authorships: list[Row]) -> list[list[Any]]:
    return [[row[key] for key in _BYLINE_KEYS] for row in authorships]


def _has_pdf_link(links: list[Row]) -> bool:
    return any(link["kind"] == "pdf" for link in links)
