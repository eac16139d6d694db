"""The changes logged after a batch, excluding its own undos and redos."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from operator import itemgetter
from typing import Any

from django.db.models import Min, Q, QuerySet

from papers.changelog.tracking import TrackedEntity
from papers.models import Batch, Change, EntityType
from papers.undo.batch_chain import get_batch_chain, get_root_batch_id
from papers.undo.conflicts import ConflictError
from papers.undo.three_way_merge import are_values_equal

DIRECT_WRITE = "*"  # Represents the unknown fields of a `save()` outside the services.
_ID_BATCH_SIZE = 5000

_Transition = tuple[object, object]  # A field's value before and after.


def filter_in_batches(
    changes: QuerySet[Change], entity_type: str, ids: Iterable[int]
) -> Iterator[QuerySet[Change]]:
    ids = list(ids)
    for start in range(0, len(ids), _ID_BATCH_SIZE):
        yield changes.filter(type=entity_type, entry_id__in=ids[start : start + _ID_BATCH_SIZE])


def iter_entity_changes(
    changes: QuerySet[Change], keys: Collection[tuple[str, int]]
) -> Iterator[Change]:
    """Yield the `changes` of the entities whose type and id are in `keys`."""
    for entity_type in EntityType.values:
        ids = [entity_id for key_type, entity_id in keys if key_type == entity_type]
        for queryset in filter_in_batches(changes, entity_type, ids):
            yield from queryset


class SubsequentChanges:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.first_seq = batch.changes.aggregate(seq=Min("seq"))["seq"]

    def get_queryset(self) -> QuerySet[Change]:
        by_others = ~Q(batch__in=get_batch_chain(self.batch)) & ~Q(action=Change.Action.CHANGED)
        return Change.objects.filter(by_others | Q(batch=None), seq__gt=self.first_seq)

    def get_imports(self) -> QuerySet[Change]:
        return self.get_queryset().filter(batch__kind="import", batch__undone_by=None)

    def get_changed_fields(
        self, entity_type: str, min_seqs: dict[int, int], created_ids: Container[int] = ()
    ) -> dict[int, set[str]]:
        """Map each id in `min_seqs` to the fields changed from that `seq` on and not changed back.

        For `created_ids`, it ignores undos of operations that precede the entity's creation.
        """
        own_root = get_root_batch_id(self.batch)
        transitions: dict[tuple[int, str], list[_Transition]] = defaultdict(list)
        fields = defaultdict(set)
        for changes in filter_in_batches(self.get_queryset(), entity_type, min_seqs):
            rows = changes.values_list(
                "seq", "entry_id", "batch_id", "batch__details__root", "before", "after"
            )
            for seq, entity_id, batch_id, root, before, after in sorted(rows, key=itemgetter(0)):
                undoes_earlier_batch = root and root < own_root
                if seq < min_seqs[entity_id] or (undoes_earlier_batch and entity_id in created_ids):
                    continue
                if batch_id is None:
                    fields[entity_id].add(DIRECT_WRITE)
                for field, value in (after or {}).items():
                    previous = (before or {})[field]
                    _add_transition(transitions[entity_id, field], field, previous, value)
        for (entity_id, field), remaining in transitions.items():
            if remaining:
                fields[entity_id].add(field)
        return fields

    def get_imported_values(self, entity: TrackedEntity, field: str) -> list[tuple[int, Any, Any]]:
        """Return the batch id, old value and new value for each later import that set `field`."""
        changes = self.get_imports().filter(
            type=entity.spec.type, entry_id=entity.id, after__has_key=field
        )
        rows: Any = changes.order_by("seq").values_list("batch_id", "before", "after")
        return [(batch_id, before[field], after[field]) for batch_id, before, after in rows]

    def get_created_or_changed_ids(self, entity_type: str, ids: list[int]) -> set[int]:
        creations = self.get_queryset().filter(type=entity_type, action=Change.Action.CREATED)
        changed = self.get_changed_fields(entity_type, dict.fromkeys(ids, 0))
        return {*changed, *creations.filter(entry_id__in=ids).values_list("entry_id", flat=True)}

    def find_causes(self, errors: list[ConflictError]) -> list[list[Batch | None]]:
        """Return the batches that cause each error, newest first. None is a direct ORM write."""
        queryset = self.get_queryset().select_related("batch").defer("before")
        changes = iter_entity_changes(queryset, {(error.type, error.entity_id) for error in errors})
        by_entity = defaultdict(list)
        for change in sorted(changes, key=lambda change: -change.seq):
            by_entity[change.type, change.entry_id].append(change)
        return [
            self._get_batches(error, by_entity[error.type, error.entity_id]) for error in errors
        ]

    def _get_batches(self, error: ConflictError, changes: list[Change]) -> list[Batch | None]:
        edits = [change.batch for change in changes if set(error.fields) & set(change.after or ())]
        # Without an edit of the field, the value came from the creation or a direct ORM write.
        others = [change.batch for change in changes if change.after is None]
        active = list(filter(self._is_active, edits)) or list(filter(self._is_active, others))
        return list(dict.fromkeys(active or edits or others))

    def _is_active(self, batch: Batch | None) -> bool:
        if batch is None:
            return True
        undoes_later_batch = batch.kind == "undo" and get_root_batch_id(batch) > self.batch.pk
        return not batch.undone_by_id and not undoes_later_batch


def _add_transition(
    transitions: list[_Transition], field: str, before: object, after: object
) -> None:
    """Join a transition to the previous one if it continues it, and drop both if they cancel out.

    Not all of them join, because the batch's own undos and redos occur between them.
    """
    if transitions and are_values_equal(field, transitions[-1][1], before):
        before = transitions.pop()[0]
    if not are_values_equal(field, before, after):
        transitions.append((before, after))
