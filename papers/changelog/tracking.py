"""Entities loaded into memory, with change tracking."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from papers.changelog import rows
from papers.db.bulk import Row, get_last_id, select_rows

if TYPE_CHECKING:
    from papers.changelog.registry import EntitySpec


RowT = TypeVar("RowT")


class _ChildRows(Generic[RowT]):
    """Typed access to a child relation: `paper.authors` is `paper["authors"]`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, entity: "TrackedEntity", owner: type) -> list[RowT]:
        try:
            return entity.values[self.name]
        except KeyError:
            return entity[self.name]

    def __set__(self, entity: "TrackedEntity", value: list[RowT]) -> None:
        entity[self.name] = value


class TrackedEntity:
    """One entity. Its fields are read and written like a dict's: `paper["title"]`.

    Assign new values: changing a list or row in place is not detected. A child relation is loaded
    on first access.
    """

    __slots__ = ("id", "is_new", "original_values", "removed", "spec", "touched", "values")

    aliases = _ChildRows[rows.AliasRow]()
    authors = _ChildRows[rows.AuthorshipRow]()
    chunks = _ChildRows[rows.ChunkRow]()
    identifiers = _ChildRows[rows.IdentifierRow]()
    references = _ChildRows[rows.ReferenceRow]()
    reviews = _ChildRows[rows.ReviewRow]()
    sources = _ChildRows[rows.SourceRecordRow]()
    versions = _ChildRows[rows.VersionRow]()

    def __init__(self, spec: "EntitySpec", entity_id: int, values: Row, *, is_new: bool) -> None:
        self.spec = spec
        self.id = entity_id
        self.values = values
        self.is_new = is_new
        self.original_values: Row = {}  # The stored value of each assigned field.
        self.removed = False
        self.touched = False  # Log a change even if none of its own values differ.

    @property
    def key(self) -> tuple[str, int]:
        return self.spec.type, self.id

    def __getitem__(self, name: str) -> Any:
        try:
            return self.values[name]
        except KeyError:
            load_children([self], name)
            return self.values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if not self.is_new and name not in self.original_values:
            self.original_values[name] = self[name]
        self.values[name] = value

    def update(self, values: Row) -> None:
        for name, value in values.items():
            self[name] = value

    def get_stored(self, name: str) -> Any:
        return self.original_values[name] if name in self.original_values else self[name]

    def get_changed_fields(self) -> list[str]:
        return [name for name, value in self.original_values.items() if value != self.values[name]]

    def get_state(self) -> Row:
        """Return the values from which `IdentityMap.create` can recreate the entity."""
        names = (*self.spec.defaults, *self.spec.children)
        return {name: self[name] for name in names if name not in self.spec.denormalized_fields}

    def is_public(self) -> bool:
        return not self.removed and self.spec.is_public(self.__getitem__)

    def was_public(self) -> bool:
        return not self.is_new and self.spec.is_public(self.get_stored)


def load_children(entities: Iterable[TrackedEntity], *names: str) -> None:
    """Load the child relations `names` for `entities` of one type, in one query per relation."""
    entities = list(entities)
    for name in names:
        unloaded = {entity.id: entity for entity in entities if name not in entity.values}
        if not unloaded:
            continue
        child = entities[0].spec.children[name]
        columns = list(child.defaults)
        order = "position" if child.positioned else child.stable_key or "id"
        stored = select_rows(child.model, [*columns, order, child.owner], child.owner, unloaded)
        if order != "id":
            stored.sort(key=lambda row: row[-2])
        rows_by_owner = defaultdict(list)
        for row in stored:
            rows_by_owner[row[-1]].append(dict(zip(columns, row, strict=False)))
        for entity in unloaded.values():
            entity.values[name] = rows_by_owner[entity.id]


class IdentityMap:
    """The entities of one type that a unit of work has loaded, each at most once."""

    def __init__(self, spec: "EntitySpec") -> None:
        self.spec = spec
        self.loaded: dict[int, TrackedEntity] = {}
        self.last_id: int | None = None

    def load(self, ids: Iterable[int], *children: str) -> list[TrackedEntity]:
        """Return the existing entities in the order of `ids`, deleted and merged ones included."""
        ids = list(dict.fromkeys(ids))
        columns = list(self.spec.defaults)
        unloaded_ids = [entity_id for entity_id in ids if entity_id not in self.loaded]
        for row in select_rows(self.spec.model, [*columns, "id"], "id", unloaded_ids):
            values = dict(zip(columns, row, strict=False))
            self.loaded[row[-1]] = TrackedEntity(self.spec, row[-1], values, is_new=False)
        entities = [self.loaded[entity_id] for entity_id in ids if entity_id in self.loaded]
        load_children(entities, *children)
        return entities

    def __getitem__(self, entity_id: int) -> TrackedEntity:
        """Raise KeyError if `entity_id` does not exist."""
        if entity_id not in self.loaded:
            self.load([entity_id])
        return self.loaded[entity_id]

    def get_survivor(self, entity_id: int) -> TrackedEntity:
        """Return the entity, or the one that it was merged into."""
        entity = self[entity_id]
        return self[survivor_id] if (survivor_id := entity.values["merged_into_id"]) else entity

    def create(self, values: Row, entity_id: int | None = None) -> TrackedEntity:
        """Add a new entity. Only undo passes `entity_id`, to recreate a removed one."""
        if self.last_id is None:
            self.last_id = get_last_id(self.spec.model, self.spec.type)
        if entity_id is None:
            entity_id = self.last_id = self.last_id + 1
        empty_children: Row = {name: [] for name in self.spec.children}
        values = self.spec.defaults | empty_children | values
        entity = self.loaded[entity_id] = TrackedEntity(self.spec, entity_id, values, is_new=True)
        return entity

    def get_dirty(self) -> list[TrackedEntity]:
        return [
            entity
            for entity in self.loaded.values()
            if (not entity.removed if entity.is_new else entity.removed or entity.touched)
            or (entity.original_values and entity.get_changed_fields())
        ]
