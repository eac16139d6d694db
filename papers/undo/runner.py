"""Runs an undo: reverts the batch's saves one by one, in reverse order."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from papers.changelog.operations import (
    MAX_ID,
    OperationResult,
    build_result,
    get_label,
    set_summary,
)
from papers.changelog.registry import ENTITY_SPECS
from papers.changelog.tracking import load_children
from papers.changelog.unit_of_work import UnitOfWork, begin_operation, write_transaction
from papers.db.locks import acquire_write_lock
from papers.exceptions import EntityUnavailable, make_validation_error
from papers.models import Batch, Change, Status
from papers.signals import changes_committed
from papers.undo.attempt import UndoAttempt
from papers.undo.batch_chain import can_undo_partly, get_root_kind, get_undoable_batch, mark_undone
from papers.undo.conflicts import UndoBlocked, UndoConflict
from papers.undo.preview import find_long_import_conflicts
from papers.undo.privacy import restore_required_restrictions

# A larger import is undone in many transactions, so that other writers are not blocked.
MAX_ATOMIC_CHANGES = 10_000


class UndoResult(NamedTuple):
    batch: Batch
    conflicts: list[UndoConflict]  # The skipped entities, up to MAX_CONFLICTS.


def is_long_import(batch: Batch) -> bool:
    return get_root_kind(batch) == "import" and batch.changes.count() > MAX_ATOMIC_CHANGES


def undo_batch(batch_id: int, partly: bool = False, *, actor: str = "") -> UndoResult:
    """Undo a batch, or raise UndoBlocked and change nothing if later changes conflict with it.

    With `partly`, skip the conflicting entities and undo the others.
    """
    batch = get_undoable_batch(batch_id)
    if partly and not can_undo_partly(batch):
        raise make_validation_error("Only an import or a bulk action can be undone in part.")
    if is_long_import(batch):
        if not partly and (conflicts := find_long_import_conflicts(batch)):
            raise UndoBlocked(conflicts)
        result = _revert_batch(UndoAttempt(batch), actor, bulk=True)
        changes_committed.send_robust(UnitOfWork, bulk=False)
        return result
    with transaction.atomic():
        acquire_write_lock()
        attempt = UndoAttempt(get_undoable_batch(batch_id))  # Check again, under the lock.
        result = _revert_batch(attempt, actor)
        if result.conflicts and not partly:
            raise UndoBlocked(result.conflicts)
        # If it were marked as undone, undoing the later changes would restore it permanently.
        if not (result.conflicts or attempt.is_out_of_order or result.batch.changes.exists()):
            raise make_validation_error(
                "There is nothing to undo: later changes have reverted this, "
                "or still use what it added."
            )
        return result


def restore_entity(entity_type: str, entity_id: int, *, actor: str = "") -> OperationResult:
    """Restore one deleted entity, without the others that its batch deleted."""
    with begin_operation("restore", actor=actor) as unit_of_work:
        identity_map = unit_of_work.get_identity_map(entity_type)
        exists = 0 < entity_id <= MAX_ID and identity_map.load([entity_id])
        if not exists or identity_map[entity_id]["status"] != Status.DELETED:
            raise EntityUnavailable(f"There is no deleted {entity_type} {entity_id}.")
        label = get_label(identity_map[entity_id])
        set_summary(unit_of_work, f"Restored the {entity_type} {label}")
        deletions = Change.objects.filter(
            type=entity_type, entry_id=entity_id, after__status=Status.DELETED.value
        )
        deletion = deletions.order_by("seq").last()
        if deletion is None or deletion.batch is None:
            raise make_validation_error(
                "The history does not record this deletion, so it cannot be undone."
            )
        attempt = UndoAttempt(deletion.batch)
        _revert_save(attempt, unit_of_work, [deletion])
        if attempt.conflicts:
            raise UndoBlocked(attempt.conflicts)
    return build_result(unit_of_work, entity_id)


def _build_summary(batch: Batch) -> str:
    if batch.kind != "undo":
        return f"Undid: {batch}"
    verb, _, root_summary = batch.summary.partition(": ")
    return f"{'Redid' if verb == 'Undid' else 'Undid'}: {root_summary}"


def _revert_batch(attempt: UndoAttempt, actor: str, *, bulk: bool = False) -> UndoResult:
    batch = attempt.batch
    details = {"undoes": batch.pk, "root": attempt.root.pk}
    summary = _build_summary(batch)
    undo = Batch.objects.create(kind="undo", actor=actor, summary=summary, details=details)
    for changes in _iter_saves(attempt):
        with write_transaction(undo, bulk=bulk) as unit_of_work:
            _revert_save(attempt, unit_of_work, changes)
    with write_transaction(None):
        undo.finished_at = timezone.now()
        undo.details["left"] = len(attempt.skipped)
        undo.save()
        if not attempt.skipped:
            mark_undone(batch, undo)
    return UndoResult(undo, attempt.conflicts)


def _iter_saves(attempt: UndoAttempt) -> Iterator[list[Change]]:
    """Yield the changes of each save, which share `at`. A save is known to fit in memory."""
    remaining = attempt.changes
    while at := remaining.values_list("at", flat=True).first():
        changes = list(remaining.filter(at=at))
        yield changes
        remaining = attempt.changes.filter(seq__lt=changes[-1].seq)


def _revert_save(attempt: UndoAttempt, unit_of_work: UnitOfWork, changes: list[Change]) -> None:
    reversal = attempt.create_reversal(unit_of_work)
    reversal.revert(changes)
    if leftovers := _find_leftover_creations(attempt.batch, unit_of_work):
        reversal.revert(leftovers)
    reversal.reconcile()
    if attempt.is_redo:
        restore_required_restrictions(unit_of_work, attempt.root, attempt.subsequent_changes)
    attempt.record_conflicts(reversal)


def _find_leftover_creations(batch: Batch, unit_of_work: UnitOfWork) -> list[Change]:
    """Return the creations of authors and venues that an undo kept for the now removed papers."""
    undone_batches = Batch.objects.filter(undone_by__gt=batch.pk).exclude(kind="undo")
    papers = [paper for paper in unit_of_work.papers.loaded.values() if paper.removed]
    if not papers or not undone_batches.exists():
        return []
    creations = Change.objects.filter(action=Change.Action.CREATED, batch__in=undone_batches)
    leftovers: list[Change] = []
    for spec in ENTITY_SPECS.values():
        if relation := spec.paper_count_relation:
            load_children(papers, relation.field)
            ids = {pk for paper in papers for pk in relation.get_ids(paper[relation.field])}
            leftovers += creations.filter(type=spec.type, entry_id__in=ids)
    return leftovers
