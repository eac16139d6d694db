"""The state of one undo or undo preview: the batch, its changes and the conflicts so far."""

from functools import cached_property

from papers.changelog.operations import get_label
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.models import Batch, Change
from papers.undo.batch_chain import get_root_batch
from papers.undo.conflicts import MAX_CONFLICTS, ConflictError, UndoConflict
from papers.undo.reversal import Reversal
from papers.undo.subsequent_changes import SubsequentChanges

Conflicts = dict[TrackedEntity, ConflictError]


class UndoAttempt:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.root, self.is_redo = get_root_batch(batch)
        self.subsequent_changes = SubsequentChanges(batch)
        self.changes = batch.changes.exclude(action=Change.Action.CHANGED).order_by("-seq")
        self.conflicts: list[UndoConflict] = []
        self.skipped: set[tuple[str, int]] = set()
        # An earlier undo of `batch` skipped entities, or was interrupted.
        earlier_undos = Batch.objects.filter(kind="undo", details__undoes=batch.pk, undone_by=None)
        self.is_out_of_order = earlier_undos.exists()

    def create_reversal(self, unit_of_work: UnitOfWork) -> Reversal:
        return Reversal(unit_of_work, self.subsequent_changes, is_out_of_order=self.is_out_of_order)

    @cached_property
    def _creates_explicitly(self) -> bool:
        """Whether the batch's new authors or venues were requested, not created with a paper."""
        return self.root.kind == "split" or (
            self.root.kind == "create" and not self.batch.changes.filter(type="paper").exists()
        )

    def get_blocking_conflicts(self, reversal: Reversal) -> Conflicts:
        """An author or venue created with a paper is kept silently if later changes use it."""
        conflicts = {
            entity: error
            for entity, error in reversal.conflicts.items()
            if not (entity.spec.paper_count_relation and entity in reversal.created_entities)
            or self._creates_explicitly
        }
        return _get_root_causes(conflicts) if self.root.kind == "merge" else conflicts

    def record_conflicts(self, reversal: Reversal) -> None:
        errors = self.get_blocking_conflicts(reversal)
        entities = [entity for entity in errors if entity.key not in self.skipped]
        self.skipped.update(entity.key for entity in entities)
        del entities[MAX_CONFLICTS - len(self.conflicts) :]
        causes = self.subsequent_changes.find_causes([errors[entity] for entity in entities])
        for entity, batches in zip(entities, causes, strict=True):
            error = errors[entity]
            batch_ids = [*error.batch_ids] or [batch.pk for batch in batches if batch]
            self.conflicts.append(
                UndoConflict(*entity.key, get_label(entity), error.reason, batch_ids)
            )
        self.conflicts.sort()


def _get_root_causes(conflicts: Conflicts) -> Conflicts:
    """Drop the conflicts that arise only because another entity has a conflict of its own."""
    causes = {entity: (error.type, error.entity_id) for entity, error in conflicts.items()}
    root_keys = {cause for entity, cause in causes.items() if cause == entity.key}
    return {
        entity: error
        for entity, error in conflicts.items()
        if causes[entity] == entity.key or causes[entity] not in root_keys
    }
