"""Declares each entity type once: its model, child relations, references and unique keys."""

import builtins
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

from django.db.models import Model

from papers import models
from papers.bibliography.record import get_name
from papers.changelog import denormalization
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row, select_rows

# A change to these fields alone is logged without a public event.
INTERNAL_FIELDS = frozenset({"sources", "origins", "derived", "curated", "split_guessed"})


def _get_defaults(model: type[Model], exclude: set[str]) -> Row:
    fields = model._meta.concrete_fields
    return {field.attname: field.get_default() for field in fields if field.attname not in exclude}


@dataclass(frozen=True, eq=False)
class ChildRelation:
    """A child table, loaded as a list of dicts without their id, owner or position."""

    model: type[Model]
    owner: str  # The column with the entity's id.
    positioned: bool = False  # The list's order is stored in a `position` column.
    # For rows with a public id: the column that orders them. A row keeps its id while this value
    # is unchanged, and a positioned row also keeps it when it only moves.
    stable_key: str = ""

    @cached_property
    def defaults(self) -> Row:
        return _get_defaults(self.model, {"id", self.owner, "position"})

    def make_row(self, **values: Any) -> Any:
        """Complete `values` with defaults, so that the row equals its stored form."""
        return self.defaults | values


@dataclass(frozen=True, eq=False)
class ForeignKeySpec:
    """A column, or a column of a child relation, that contains ids of `target_type`."""

    field: str
    column: str
    target_type: str
    role: str  # Completes "it needs author 7 …" in an undo conflict.

    def get_ids(self, value: Any) -> list[int]:
        """Return the ids in `value`, a value of `field`."""
        if self.field != self.column:
            return [row[self.column] for row in value]
        return [] if value is None else [value]


@dataclass(frozen=True, eq=False)
class UniqueKeySpec:
    """Values of `field` that at most one entity may have. The first of `columns` is indexed."""

    field: str
    columns: tuple[str, ...]
    label: str
    condition: Callable[[Row], bool] = lambda row: True

    def get_keys(self, value: Any) -> set[tuple[Any, ...]]:
        """Return the keys in `value`, a value of `field`."""
        if self.columns == (self.field,):
            return {(value,)}
        return {tuple(row[name] for name in self.columns) for row in value if self.condition(row)}


@dataclass(eq=False, kw_only=True)
class EntitySpec:
    """What the unit of work, the history and undo know about one entity type."""

    type: str
    model: builtins.type[models.Entity]
    save_order: int  # Ascending, so that the feed lists an entity before one that refers to it.
    children: dict[str, ChildRelation]
    label_column: str  # The stored title or name.
    get_label: Callable[[Any], str]  # The same from values that are not denormalized yet.
    denormalize: Callable[[list[TrackedEntity]], None]
    denormalized_fields: tuple[str, ...]  # Set on every write: never by callers, never logged.
    denormalization_inputs: frozenset[str] | None = None  # What `denormalize` reads; None for all.
    foreign_keys: tuple[ForeignKeySpec, ...] = ()  # `merged_into_id` is added for every type.
    unique_keys: tuple[UniqueKeySpec, ...] = ()
    # For a type with `paper_count`: how papers refer to it, and whether a change alters their data.
    paper_count_relation: ForeignKeySpec | None = None
    is_renamed: Callable[[TrackedEntity], bool] = lambda entity: False
    # Registered by `papers.services.merge` and `papers.duplicates`, which are in a higher layer.
    merge: Callable[..., Any] | None = field(default=None, init=False)
    find_duplicates: Callable[[], Iterable[Any]] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        column, role = "merged_into_id", "as what it was merged into"
        self.foreign_keys += (ForeignKeySpec(column, column, self.type, role),)

    @cached_property
    def defaults(self) -> Row:
        return _get_defaults(self.model, {"id", "revision", "changed_at"})

    def is_public(self, get_value: Callable[[str], Any]) -> bool:
        """A type with `paper_count` is public only while it has a public paper."""
        if get_value("status") != models.Status.PUBLIC:
            return False
        return self.paper_count_relation is None or get_value("paper_count") > 0

    def select_values(
        self, field: str, columns: Sequence[str], keys: Iterable[Any]
    ) -> list[Sequence[Any]]:
        """Return `columns` and the entity's id for rows of `field` with `columns[0]` in `keys`."""
        child = self.children.get(field)
        model, owner = (child.model, child.owner) if child else (self.model, "id")
        return select_rows(model, [*columns, owner], columns[0], keys)


_PAPER_AUTHORS = ForeignKeySpec("authors", "author_id", "author", "as an author")
_PAPER_VENUE = ForeignKeySpec("venue_id", "venue_id", "venue", "as its venue")

PAPER = EntitySpec(
    type="paper",
    model=models.Paper,
    save_order=3,
    children={
        "authors": ChildRelation(models.Authorship, "paper_id", positioned=True),
        "identifiers": ChildRelation(models.Identifier, "paper_id"),
        "chunks": ChildRelation(models.Chunk, "paper_id", stable_key="index"),
        "reviews": ChildRelation(models.Review, "paper_id", positioned=True, stable_key="position"),
        "references": ChildRelation(
            models.Citation, "paper_id", positioned=True, stable_key="position"
        ),
        "versions": ChildRelation(models.VersionLink, "paper_id"),
        "sources": ChildRelation(models.SourceRecord, "paper_id"),
    },
    label_column="title",
    get_label=itemgetter("title"),
    denormalize=denormalization.denormalize_papers,
    denormalized_fields=denormalization.PAPER_OUTPUTS,
    denormalization_inputs=denormalization.PAPER_INPUTS,
    foreign_keys=(
        _PAPER_AUTHORS,
        _PAPER_VENUE,
        ForeignKeySpec("versions", "other_id", "paper", "as a version"),
    ),
    unique_keys=(
        UniqueKeySpec(
            "identifiers",
            ("value", "scheme", "role"),
            "identifier",
            lambda row: row["role"] == models.Identifier.Role.OWN,
        ),
        UniqueKeySpec("sources", ("key", "source"), "source record"),
        UniqueKeySpec("cite_key", ("cite_key",), "cite key"),
    ),
)
AUTHOR = EntitySpec(
    type="author",
    model=models.Author,
    save_order=2,
    children={
        "aliases": ChildRelation(models.AuthorAlias, "author_id"),
        "identifiers": ChildRelation(models.AuthorIdentifier, "author_id"),
    },
    label_column="name",
    get_label=lambda values: str(get_name(values)),
    denormalize=denormalization.denormalize_authors,
    denormalized_fields=("name", "name_key", "sort_key", "paper_count"),
    unique_keys=(UniqueKeySpec("identifiers", ("value", "scheme"), "identifier"),),
    paper_count_relation=_PAPER_AUTHORS,
    is_renamed=lambda author: author.spec.get_label(author) != author["name"],
)
VENUE = EntitySpec(
    type="venue",
    model=models.Venue,
    save_order=1,
    children={"aliases": ChildRelation(models.VenueAlias, "venue_id")},
    label_column="name",
    get_label=itemgetter("name"),
    denormalize=denormalization.denormalize_venues,
    denormalized_fields=("name_key", "paper_count"),
    unique_keys=(
        UniqueKeySpec("aliases", ("key",), "name"),
        UniqueKeySpec("slug", ("slug",), "slug"),
    ),
    paper_count_relation=_PAPER_VENUE,
    is_renamed=lambda venue: bool({"name", "full_name", "slug"} & {*venue.get_changed_fields()}),
)
ENTITY_SPECS = {spec.type: spec for spec in (PAPER, AUTHOR, VENUE)}
