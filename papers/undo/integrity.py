"""Checks reverted entities against foreign keys, unique keys and paper rules before saving."""

from collections.abc import Iterator
from typing import Any, TypeVar

from django.core.exceptions import ValidationError

from papers.changelog.operations import get_label
from papers.changelog.registry import ENTITY_SPECS, PAPER, EntitySpec, ForeignKeySpec, UniqueKeySpec
from papers.changelog.tracking import IdentityMap, TrackedEntity, load_children
from papers.changelog.unit_of_work import UnitOfWork
from papers.models import Status
from papers.models.base import LIVE
from papers.services.validation.paper import check_date
from papers.undo.conflicts import ConflictError

Violations = Iterator[tuple[TrackedEntity, ConflictError]]
Key = tuple[Any, ...]
T = TypeVar("T")


class IntegrityChecker:
    """Loads the related rows once, then checks any subset of `reverted` without a query."""

    def __init__(self, unit_of_work: UnitOfWork, reverted: list[TrackedEntity]) -> None:
        specs = ENTITY_SPECS.values()
        self.checks: list[_ForeignKeyCheck | _UniqueKeyCheck] = [
            _ForeignKeyCheck(unit_of_work, spec, key, reverted)
            for spec in specs
            for key in spec.foreign_keys
        ]
        self.checks += [
            _UniqueKeyCheck(unit_of_work, spec, key, reverted)
            for spec in specs
            for key in spec.unique_keys
        ]

    def find_violations(self, reverted: list[TrackedEntity]) -> Violations:
        for check in self.checks:
            yield from check.find_violations(reverted)
        for paper in reverted:
            if paper.spec is PAPER:
                yield from _find_invalid_values(paper)


class _ForeignKeyCheck:
    """`key` of `spec` must not refer to an entity that is removed, merged or deleted."""

    def __init__(
        self,
        unit_of_work: UnitOfWork,
        spec: EntitySpec,
        key: ForeignKeySpec,
        reverted: list[TrackedEntity],
    ) -> None:
        self.spec, self.key = spec, key
        self.targets = unit_of_work.get_identity_map(key.target_type)
        self.targets.load(set().union(*self._get_added_ids(reverted).values()))
        identity_map = unit_of_work.get_identity_map(spec.type)
        retired = self._get_retired_targets(reverted)
        rows, blocked_ids = [], set()
        for target_id, referrer_id in spec.select_values(key.field, [key.column], retired):
            if target_id not in blocked_ids:
                rows.append((target_id, referrer_id))
                # One referrer outside the undo blocks it, and a venue can have 100,000.
                if referrer_id not in identity_map.loaded and _is_gone(retired[target_id]):
                    blocked_ids.add(target_id)
        self.referrers = _load_owners(identity_map, rows)

    def _get_retired_targets(self, reverted: list[TrackedEntity]) -> dict[int, TrackedEntity]:
        """Return, by id, the targets that the undo removes, merges or deletes."""
        return {
            entity.id: entity
            for entity in reverted
            if entity.spec is self.targets.spec
            and (entity.removed or (_has_new_status(entity) and entity["status"] not in LIVE))
        }

    def _get_added_ids(self, reverted: list[TrackedEntity]) -> dict[TrackedEntity, set[int]]:
        """Return the target ids that each entity would newly refer to."""
        field, get_ids = self.key.field, self.key.get_ids
        kept = [entity for entity in reverted if entity.spec is self.spec and not entity.removed]
        load_children(filter(_has_new_status, kept), field)
        added_ids = {}
        for entity in kept:
            if entity.is_new or _has_new_status(entity):
                added_ids[entity] = {*get_ids(entity[field])}
            elif field in entity.original_values:
                added_ids[entity] = {*get_ids(entity[field])} - {*get_ids(entity.get_stored(field))}
        return added_ids

    def find_violations(self, reverted: list[TrackedEntity]) -> Violations:
        field, target_type, role = self.key.field, self.key.target_type, self.key.role
        for entity, ids in self._get_added_ids(reverted).items():
            for target_id in sorted(ids):
                target = self.targets.loaded.get(target_id)
                if target is None or not _can_refer_to(entity, target):
                    status = "removed" if target is None or target.removed else target["status"]
                    reason = f"it needs {target_type} {target_id} {role}, now {status}"
                    yield entity, ConflictError(reason, target_type, target_id, ["status"])

        retired = self._get_retired_targets(reverted)
        for target_id, referrer in self.referrers:
            target = retired.get(target_id)
            if target is None or referrer.removed or _can_refer_to(referrer, target):
                continue
            is_reverted = field in referrer.original_values
            if not is_reverted or target_id in self.key.get_ids(referrer[field]):
                reason = f"{self.spec.type} {referrer.id} {get_label(referrer)} has it {role}"
                yield (
                    retired.pop(target_id),
                    ConflictError(reason, *referrer.key, [field, "status"]),
                )


class _UniqueKeyCheck:
    """A value of `key` that the undo restores must not belong to another entity."""

    def __init__(
        self,
        unit_of_work: UnitOfWork,
        spec: EntitySpec,
        key: UniqueKeySpec,
        reverted: list[TrackedEntity],
    ) -> None:
        self.spec, self.key = spec, key
        added = self._get_added_values(reverted)
        rows = spec.select_values(key.field, key.columns, {value[0] for value in added})
        stored = [(tuple(row[:-1]), row[-1]) for row in rows]
        collisions = [
            (value, pk) for value, pk in stored if value in added and added[value].id != pk
        ]
        self.owners = _load_owners(unit_of_work.get_identity_map(spec.type), collisions)
        load_children([owner for _, owner in self.owners], key.field)

    def _get_added_values(self, reverted: list[TrackedEntity]) -> dict[Key, TrackedEntity]:
        """Map each value that an entity would newly have to that entity."""
        field, get_keys = self.key.field, self.key.get_keys
        added: dict[Key, TrackedEntity] = {}
        for entity in (entity for entity in reverted if entity.spec is self.spec):
            if field in entity.original_values:
                values = get_keys(entity[field]) - get_keys(entity.get_stored(field))
                added |= dict.fromkeys(values, entity)
            # A recreated entity's cite key or slug needs no check: it is suffixed on collision.
            elif entity.is_new and field in self.spec.children:
                added |= dict.fromkeys(get_keys(entity[field]), entity)
        return added

    def find_violations(self, reverted: list[TrackedEntity]) -> Violations:
        field, added = self.key.field, self._get_added_values(reverted)
        for value, owner in self.owners:
            entity = added.get(value, owner)
            if entity is owner or owner.removed or value not in self.key.get_keys(owner[field]):
                continue
            # A source record's key may be a hash, so the message names its source.
            text = f"from {value[1]}" if field == "sources" else value[0]
            owner_label = f"{self.spec.type} {owner.id} {get_label(owner)}"
            reason = f"its {self.key.label} {text} now belongs to {owner_label}"
            yield entity, ConflictError(reason, *owner.key, [field])


def _load_owners(
    identity_map: IdentityMap, rows: list[tuple[T, int]]
) -> list[tuple[T, TrackedEntity]]:
    """Replace the id in each row with its entity."""
    owners = {entity.id: entity for entity in identity_map.load(row[1] for row in rows)}
    return [(value, owners[owner_id]) for value, owner_id in rows if owner_id in owners]


def _has_new_status(entity: TrackedEntity) -> bool:
    return "status" in entity.original_values


def _is_gone(entity: TrackedEntity) -> bool:
    return entity.removed or entity["status"] == Status.MERGED


def _can_refer_to(referrer: TrackedEntity, target: TrackedEntity) -> bool:
    if _is_gone(target):
        return False
    return (
        target["status"] in LIVE or target.spec is referrer.spec or referrer["status"] not in LIVE
    )


def _find_invalid_values(paper: TrackedEntity) -> Violations:
    if paper.original_values.keys() & {"year", "month", "day"}:
        try:
            check_date(paper["year"], paper["month"], paper["day"])
        except ValidationError:
            reason = "its date was changed later, and would become invalid"
            yield paper, ConflictError(reason, *paper.key, ["year", "month", "day"])
    if "authors" in paper.original_values:
        author_ids = [row["author_id"] for row in paper.authors]
        if len(set(author_ids)) < len(author_ids):
            yield paper, ConflictError("it would list an author twice", *paper.key, ["authors"])
