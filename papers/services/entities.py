"""Generic create, update and delete operations for entities and for a paper's child rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from papers.changelog.curated_fields import set_curated_values
from papers.changelog.operations import (
    OperationResult,
    build_result,
    get_label,
    get_live_entity,
    set_summary,
)
from papers.changelog.registry import PAPER, EntitySpec
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.db.bulk import Row
from papers.exceptions import EntityUnavailable
from papers.models import Status
from papers.services.validation.fields import Cleaner, Values, clean_values


@contextmanager
def begin_edit(
    spec: EntitySpec,
    entity_id: int,
    summary_prefix: str,
    actor: str,
    revision: int | None,
    kind: str = "edit",
) -> Iterator[tuple[UnitOfWork, TrackedEntity]]:
    """Begin an operation on one live entity. Its summary is `summary_prefix` and the label."""
    with begin_operation(kind, actor=actor) as unit_of_work:
        entity = get_live_entity(unit_of_work.get_identity_map(spec.type), entity_id, revision)
        set_summary(unit_of_work, f"{summary_prefix} {get_label(entity)}")
        yield unit_of_work, entity


@dataclass(frozen=True)
class EntityService:
    """The create, update and delete operations of an entity type."""

    spec: EntitySpec
    cleaners: Mapping[str, Cleaner]
    apply_values: Callable[[UnitOfWork, TrackedEntity, Row], None]
    check_deletable: Callable[[TrackedEntity], None]  # Raises ValidationError.
    initial_values: Values = field(default_factory=dict)  # Validated if `create` omits them.

    def create(self, values: Values, *, actor: str = "") -> OperationResult:
        cleaned = clean_values({**self.initial_values, **values}, self.cleaners)
        with begin_operation("create", actor=actor) as unit_of_work:
            entity = unit_of_work.get_identity_map(self.spec.type).create({})
            self.apply_values(unit_of_work, entity, cleaned)
            set_summary(unit_of_work, f"Added the {self.spec.type} {get_label(entity)}")
        return build_result(unit_of_work, entity.id)

    def update(
        self, entity_id: int, values: Values, *, actor: str = "", revision: int | None = None
    ) -> OperationResult:
        cleaned = clean_values(values, self.cleaners)
        prefix = f"Edited the {self.spec.type}"
        with begin_edit(self.spec, entity_id, prefix, actor, revision) as (unit_of_work, entity):
            self.apply_values(unit_of_work, entity, cleaned)
        return build_result(unit_of_work, entity_id)

    def delete(
        self, entity_id: int, *, actor: str = "", revision: int | None = None
    ) -> OperationResult:
        """Mark the entity as deleted and remove its child rows, which frees their unique keys."""
        prefix = f"Deleted the {self.spec.type}"
        operation = begin_edit(self.spec, entity_id, prefix, actor, revision, "delete")
        with operation as (unit_of_work, entity):
            self.check_deletable(entity)
            entity["status"] = Status.DELETED.value
            entity.update({name: [] for name in self.spec.children})
        return build_result(unit_of_work, entity_id)


@dataclass(frozen=True)
class ChildRowService:
    """The create, update and delete operations of a paper's child rows, addressed by position."""

    name: str  # The singular of the key in `PAPER.children`.
    cleaners: Mapping[str, Cleaner]
    build_row: Callable[[Row], Row]

    def create(
        self, paper_id: int, values: Values, *, actor: str = "", revision: int | None = None
    ) -> OperationResult:
        row = self.build_row(clean_values(values, self.cleaners))
        prefix, relation = f"Added a {self.name} to", f"{self.name}s"
        with begin_edit(PAPER, paper_id, prefix, actor, revision) as (unit_of_work, paper):
            set_curated_values(paper, {relation: [*paper[relation], row]})
        return build_result(unit_of_work, paper_id)

    def update(
        self,
        paper_id: int,
        position: int,
        values: Values,
        *,
        actor: str = "",
        revision: int | None = None,
    ) -> OperationResult:
        cleaned = clean_values(values, self.cleaners)
        prefix = f"Edited a {self.name} of"
        with begin_edit(PAPER, paper_id, prefix, actor, revision) as (unit_of_work, paper):
            self._replace_row(paper, position, lambda row: [self.build_row(row | cleaned)])
        return build_result(unit_of_work, paper_id)

    def delete(
        self, paper_id: int, position: int, *, actor: str = "", revision: int | None = None
    ) -> OperationResult:
        prefix = f"Deleted a {self.name} of"
        with begin_edit(PAPER, paper_id, prefix, actor, revision) as (unit_of_work, paper):
            self._replace_row(paper, position, lambda row: [])
        return build_result(unit_of_work, paper_id)

    def _replace_row(
        self, paper: TrackedEntity, position: int, get_replacements: Callable[[Row], list[Row]]
    ) -> None:
        rows = list(paper[f"{self.name}s"])
        if not 0 <= position < len(rows):
            raise EntityUnavailable(f"{get_label(paper)} has no {self.name} {position}.")
        rows[position : position + 1] = get_replacements(rows[position])
        set_curated_values(paper, {f"{self.name}s": rows})
