"""Finds an undo's conflicts in a unit of work that is never saved, without the write lock."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Q

from papers.changelog.unit_of_work import UnitOfWork
from papers.models import Batch, Change, EntityType, Paper, VersionLink
from papers.undo.attempt import UndoAttempt
from papers.undo.batch_chain import get_undoable_batch
from papers.undo.conflicts import MAX_CONFLICTS, UndoConflict
from papers.undo.reversal import Reversal
from papers.undo.subsequent_changes import iter_entity_changes

MAX_PREVIEW_SIZE = 1_000  # The changes that a preview reverts. It bounds time and memory.

_EntityKey = tuple[str, int]  # Type and id.


class UndoPreview(NamedTuple):
    conflicts: list[UndoConflict]
    is_complete: bool  # If false, the undo itself may find more conflicts.


def preview_undo(batch_id: int) -> UndoPreview:
    """Return the conflicts that would block `undo_batch`, in a constant number of queries."""
    attempt = UndoAttempt(get_undoable_batch(batch_id))
    if not attempt.subsequent_changes.get_queryset().exists():
        return UndoPreview([], is_complete=True)
    is_complete = not attempt.changes[MAX_PREVIEW_SIZE:].exists()
    attempt.is_out_of_order |= not is_complete
    reversal = attempt.create_reversal(UnitOfWork())
    if is_complete:
        reversal.revert(list(attempt.changes))
    else:
        # Integrity cannot be checked on a subset of the changes.
        reversal.revert_unchecked(_get_changes_of_modified_entities(attempt))
    attempt.record_conflicts(reversal)
    return UndoPreview(attempt.conflicts, is_complete)


def _get_changes_of_modified_entities(attempt: UndoAttempt) -> list[Change]:
    changes: list[Change] = []
    for entity_type in EntityType.values:
        later = attempt.subsequent_changes.get_queryset().filter(type=entity_type)
        own = attempt.changes.filter(type=entity_type, entry_id__in=later.values("entry_id"))
        # Ordered by `seq` alone, the query would scan all of the batch's changes.
        changes += own.order_by("-entry_id", "-seq")[: MAX_PREVIEW_SIZE - len(changes)]
    return changes


def find_long_import_conflicts(batch: Batch) -> list[UndoConflict]:
    """Run a complete preview, on one save's entities at a time so that it fits in memory."""
    attempt = UndoAttempt(batch)
    if attempt.subsequent_changes.get_queryset().exists():
        for keys in _iter_conflict_candidates(attempt):
            attempt.record_conflicts(_simulate_reversal(attempt, keys))
            if len(attempt.conflicts) == MAX_CONFLICTS:
                break
    return attempt.conflicts


def _iter_conflict_candidates(attempt: UndoAttempt) -> Iterator[set[_EntityKey]]:
    """Yield each save's entities, skipping creations unless a later change involves the paper."""
    later_ids = attempt.subsequent_changes.get_queryset().filter(type="paper").values("entry_id")
    involved = (
        Q(entry_id__in=later_ids)
        | Q(entry_id__in=VersionLink.objects.filter(paper__in=later_ids).values("other_id"))
        | Q(entry_id__in=Paper.all_objects.filter(pk__in=later_ids).values("merged_into_id"))
    )
    changes = attempt.changes.filter(~Q(action=Change.Action.CREATED) | Q(involved, type="paper"))
    rows = changes.values_list("at", "type", "entry_id").iterator()
    for _, save_rows in groupby(rows, key=itemgetter(0)):
        yield {row[1:] for row in save_rows}


def _simulate_reversal(attempt: UndoAttempt, keys: set[_EntityKey]) -> Reversal:
    """Revert `keys` in memory. Retry with the blocking entities that the undo also reverts."""
    changes = _get_changes(attempt, keys)
    while True:
        reversal = attempt.create_reversal(UnitOfWork())
        reversal.revert(sorted(changes, key=lambda change: -change.seq))
        blocked = attempt.get_blocking_conflicts(reversal)
        blocking_keys = {
            (error.type, error.entity_id)
            for entity, error in reversal.violations
            if entity in blocked
        }
        if not (blocking_changes := _get_changes(attempt, blocking_keys - keys)):
            return reversal
        changes, keys = changes + blocking_changes, keys | blocking_keys


def _get_changes(attempt: UndoAttempt, keys: set[_EntityKey]) -> list[Change]:
    return list(iter_entity_changes(attempt.changes.order_by(), keys))
