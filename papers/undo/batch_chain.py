"""Determines whether a batch is active, from its chain of undos and redos."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from papers.exceptions import EntityUnavailable, make_validation_error
from papers.models import Batch

_PARTLY_UNDOABLE_KINDS = ("import", "bulk edit", "delete")  # Their papers are independent.
_RUNNING_BATCH_TIMEOUT = timedelta(minutes=1)


def get_root_batch_id(batch: Batch) -> int:
    """Return the id of the operation at the start of `batch`'s chain."""
    return batch.details["root"] if batch.kind == "undo" else batch.pk


def get_root_kind(batch: Batch) -> str:
    return get_root_batch(batch)[0].kind


def get_batch_chain(batch: Batch) -> QuerySet[Batch]:
    """Return the root of `batch`, with all its undos and redos."""
    root = get_root_batch_id(batch)
    return Batch.objects.filter(Q(pk=root) | Q(kind="undo", details__root=root))


def can_undo_partly(batch: Batch) -> bool:
    return get_root_kind(batch) in _PARTLY_UNDOABLE_KINDS


def get_undoable_batch(batch_id: int) -> Batch:
    batch = Batch.objects.filter(pk=batch_id).first()
    if batch is None:
        raise EntityUnavailable(f"There is no batch {batch_id}.")
    if undone_by := batch.undone_by_id or _get_cancelling_batch_id(batch):
        raise make_validation_error(f"This has already been undone, by batch {undone_by}.")
    last_change_at = batch.changes.order_by("seq").values_list("at", flat=True).last()
    if last_change_at is None:
        raise make_validation_error("This changed nothing, so there is nothing to undo.")
    if batch.finished_at is None and timezone.now() - last_change_at < _RUNNING_BATCH_TIMEOUT:
        raise make_validation_error(
            "This is still running. If it was interrupted, try again in a minute."
        )
    return batch


def get_root_batch(batch: Batch) -> tuple[Batch, bool]:
    """Return the operation at the start of the chain, and whether `batch` reverses it."""
    chain = get_batch_chain(batch).in_bulk() if batch.kind == "undo" else {}
    root, is_reversal = batch, False
    while root.kind == "undo":
        root, is_reversal = chain[root.details["undoes"]], not is_reversal
    return root, is_reversal


def _get_cancelling_batch_id(batch: Batch) -> int | None:
    """A redo is also cancelled by a later undo of its root."""
    root, is_reversal = get_root_batch(batch)
    return root.undone_by_id if not is_reversal and (root.undone_by_id or 0) > batch.pk else None


def mark_undone(batch: Batch, undo: Batch) -> None:
    """Set `undone_by` along the chain: undoing an undo reactivates its target, and so on."""
    is_cancelled = True
    while True:
        is_complete = not undo.details.get("left") and undo.finished_at
        batch.undone_by = undo if is_cancelled and is_complete else None
        batch.save(update_fields=["undone_by"])
        if batch.kind != "undo":
            return
        batch, undo = Batch.objects.get(pk=batch.details["undoes"]), batch
        is_cancelled = not is_cancelled
