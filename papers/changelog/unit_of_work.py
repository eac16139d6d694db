"""The write path: saves tracked entities with their denormalized columns, counts and log rows.

    with begin_operation("edit", actor="ada", summary="Corrected a title") as unit_of_work:
        unit_of_work.papers[7]["title"] = "…"

Callers validate values and mark fields as curated; a unit of work does neither.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from papers.changelog.denormalization import needs_denormalizing
from papers.changelog.persistence import write_entities
from papers.changelog.registry import (
    AUTHOR,
    ENTITY_SPECS,
    INTERNAL_FIELDS,
    PAPER,
    VENUE,
    EntitySpec,
)
from papers.changelog.tracking import IdentityMap, TrackedEntity, load_children
from papers.db import bulk
from papers.db.locks import acquire_write_lock
from papers.models import Batch, Change, Paper, Status
from papers.signals import changes_committed

_LOG_COLUMNS = ("seq", "batch_id", "at", "type", "entry_id")
_CHANGE_COLUMNS = ("action", "announced", "merged_into", "before", "after")


class UnitOfWork:
    """Entities that are saved together. One that is never saved is a dry run."""

    def __init__(self, batch: Batch | None = None, *, bulk: bool = False) -> None:
        self.batch = batch
        self.bulk = bulk
        self.updates_counts = True  # False if the caller has recomputed `paper_count`.
        self._clear()

    def _clear(self) -> None:
        self._identity_maps = {
            name: self.create_identity_map(spec) for name, spec in ENTITY_SPECS.items()
        }
        self.papers = self.get_identity_map(PAPER.type)
        self.authors = self.get_identity_map(AUTHOR.type)
        self.venues = self.get_identity_map(VENUE.type)

    def create_identity_map(self, spec: EntitySpec) -> IdentityMap:
        return IdentityMap(spec)

    def get_identity_map(self, entity_type: str) -> IdentityMap:
        return self._identity_maps[entity_type]

    def save(self) -> None:
        """Write and log the changes, then clear the identity maps. Requires the write lock."""
        dependent_papers = self._find_dependent_papers()
        unlogged_deltas = self._update_paper_counts() if self.updates_counts else {}
        at = connection.ops.adapt_datetimefield_value(timezone.now())
        last_seq = Change.objects.aggregate(seq=Max("seq"))["seq"] or 0
        log: list[tuple[Any, ...]] = []
        for spec in sorted(ENTITY_SPECS.values(), key=lambda spec: spec.save_order):
            identity_map = self.get_identity_map(spec.type)
            if not (dirty := identity_map.get_dirty()):
                continue
            if self.batch and not self.batch.pk:
                self.batch.save()
            batch_id = self.batch.pk if self.batch else None
            spec.denormalize(list(filter(needs_denormalizing, dirty)))
            load_children([entity for entity in dirty if entity.removed], *spec.children)
            revisions = {entity: seq for seq, entity in enumerate(dirty, last_seq + len(log) + 1)}
            log += [
                (seq, batch_id, at, spec.type, entity.id, *_describe_change(entity, batch_id))
                for entity, seq in revisions.items()
            ]
            write_entities(spec, revisions, at)
            if identity_map.last_id:
                bulk.advance_sequence(spec.model, identity_map.last_id)
        # These are updated without loading them: a venue can have 100,000 papers.
        revision_rows = []
        for seq, (paper_id, status) in enumerate(dependent_papers.items(), last_seq + len(log) + 1):
            change = ("changed", "updated" if status == Status.PUBLIC else "", None, None, None)
            log.append((seq, self.batch and self.batch.pk, at, PAPER.type, paper_id, *change))
            revision_rows.append((seq, at, paper_id))
        bulk.update_rows(Paper, ["revision", "changed_at"], revision_rows)
        for (identity_map, delta), ids in unlogged_deltas.items():
            bulk.increment_column(identity_map.spec.model, "paper_count", delta, ids)
        bulk.insert_rows(Change, (*_LOG_COLUMNS, *_CHANGE_COLUMNS), log)
        self._clear()
        if log:
            transaction.on_commit(lambda: changes_committed.send_robust(UnitOfWork, bulk=self.bulk))

    def _find_dependent_papers(self) -> dict[int, str]:
        """Touch the loaded papers of renamed entities, and return the others' status by id."""
        rows: list[Sequence[Any]] = []
        for identity_map in self._identity_maps.values():
            if not (relation := identity_map.spec.paper_count_relation):
                continue
            renamed_ids = [
                entity.id
                for entity in identity_map.get_dirty()
                if not entity.is_new and (entity.touched or entity.spec.is_renamed(entity))
            ]
            references = PAPER.select_values(relation.field, [relation.column], renamed_ids)
            rows += bulk.select_rows(Paper, ["id", "status"], "id", {row[1] for row in references})
        for paper_id, _ in rows:
            if paper_id in self.papers.loaded:
                self.papers[paper_id].touched = True
        return {row[0]: row[1] for row in rows if row[0] not in self.papers.loaded}

    def _update_paper_counts(self) -> dict[tuple[IdentityMap, int], list[int]]:
        """Set `paper_count`, or for a delta that needs no `Change` row, return the entity's id."""
        states = [
            (paper, paper.was_public(), paper.is_public()) for paper in self.papers.get_dirty()
        ]
        unlogged_deltas = defaultdict(list)
        for identity_map in self._identity_maps.values():
            if not (relation := identity_map.spec.paper_count_relation):
                continue
            affected = {
                paper: (was_public, is_public)
                for paper, was_public, is_public in states
                if was_public != is_public or relation.field in paper.original_values
            }
            load_children(affected, relation.field)
            deltas: Counter[int] = Counter()
            for paper, (was_public, is_public) in affected.items():
                if was_public:
                    deltas.subtract(relation.get_ids(paper.get_stored(relation.field)))
                if is_public:
                    deltas.update(relation.get_ids(paper[relation.field]))
            for entity in identity_map.load(key for key, delta in deltas.items() if delta):
                count, delta = entity["paper_count"], deltas[entity.id]
                if entity.is_new or entity.original_values or not count or not count + delta:
                    entity["paper_count"] = count + delta
                else:
                    unlogged_deltas[identity_map, delta].append(entity.id)
        return unlogged_deltas


def _describe_change(entity: TrackedEntity, batch_id: int | None) -> tuple[Any, ...]:
    """Return the values of `_CHANGE_COLUMNS` for `entity`."""
    before = after = merged_into = None
    changed_fields = entity.get_changed_fields()
    logged_fields = [name for name in changed_fields if name not in entity.spec.denormalized_fields]
    if entity.is_new:
        action = "created"
    elif entity.removed:
        action, before = "removed", {name: entity.get_stored(name) for name in entity.get_state()}
    elif batch_id and logged_fields:
        action = "updated"
        before = {name: entity.original_values[name] for name in logged_fields}
        after = {name: entity.values[name] for name in logged_fields}
    else:
        action = "changed"

    was_public, is_public = entity.was_public(), entity.is_public()
    if was_public and is_public:
        is_visible = entity.touched or not INTERNAL_FIELDS.issuperset(changed_fields)
        public_event = "updated" if is_visible else ""
    elif was_public:
        merged_into = None if entity.removed else entity["merged_into_id"]
        public_event = "merged" if merged_into else "deleted"
    else:
        public_event = "created" if is_public else ""
    return action, public_event, merged_into, before, after


@contextmanager
def write_transaction(batch: Batch | None, *, bulk: bool = False) -> Iterator[UnitOfWork]:
    """Open a transaction with the write lock. A long job opens many for the same `batch`."""
    with transaction.atomic():
        acquire_write_lock()
        unit_of_work = UnitOfWork(batch, bulk=bulk)
        yield unit_of_work
        unit_of_work.save()


@contextmanager
def begin_operation(kind: str, *, actor: str = "", summary: str = "") -> Iterator[UnitOfWork]:
    """Run one operation in one transaction. Its `Batch` is stored only if something changed."""
    now = timezone.now()
    batch = Batch(kind=kind, actor=actor, summary=summary, started_at=now, finished_at=now)
    with write_transaction(batch) as unit_of_work:
        yield unit_of_work
