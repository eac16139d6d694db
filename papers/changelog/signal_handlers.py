"""Updates denormalized columns, counts and the log after a direct ORM write or `loaddata`."""

from typing import Any

from django.db import connection
from django.db.models import Model, signals

from papers.bibliography.match_keys import make_citable_title_key, make_name_key
from papers.bibliography.record import NAME_PARTS
from papers.changelog.recomputation import update_paper_counts
from papers.changelog.registry import ENTITY_SPECS, PAPER, EntitySpec
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, write_transaction
from papers.db.bulk import Row
from papers.db.locks import acquire_write_lock
from papers.models import AuthorAlias, Authorship, Citation, SourceRecord, Status, VenueAlias

_SPECS: dict[type[Model], EntitySpec] = {spec.model: spec for spec in ENTITY_SPECS.values()}
# For each child model: its owner's spec, and the column with the owner's id.
_OWNERS = {
    child.model: (spec, child.owner)
    for spec in ENTITY_SPECS.values()
    for child in spec.children.values()
    if child.model is not SourceRecord
}


def connect() -> None:
    for model in (*_SPECS, *_OWNERS):
        signals.pre_save.connect(_prepare_save, model)
        signals.pre_delete.connect(_prepare_delete, model)
        signals.post_save.connect(_log_save, model)
        signals.post_delete.connect(_log_delete, model)
    signals.m2m_changed.connect(_log_added_authors, Authorship)


def _get_stored_row(spec: EntitySpec, entity_id: int | None) -> Row | None:
    return spec.model._base_manager.filter(pk=entity_id).values(*spec.defaults).first()


def _prepare_save(sender: type[Model], instance: Any, **_: Any) -> None:
    if connection.in_atomic_block:
        acquire_write_lock()
    if isinstance(instance, AuthorAlias | VenueAlias):
        instance.key = make_name_key(instance.name)
    elif isinstance(instance, Citation):
        instance.title_key = make_citable_title_key(instance.title)
    if spec := _SPECS.get(sender):
        instance._before = before = _get_stored_row(spec, instance.pk) if instance.pk else None
        values = {name: getattr(instance, name) for name in spec.defaults}
        entity = TrackedEntity(spec, instance.pk or 0, values, is_new=before is None)
        spec.denormalize([entity])
        unique_columns = [key.field for key in spec.unique_keys if key.field in spec.defaults]
        for name in (*spec.denormalized_fields, *unique_columns):
            setattr(instance, name, entity[name])
        if spec.paper_count_relation:  # The instance's count may be stale.
            instance.paper_count = before["paper_count"] if before else 0


def _prepare_delete(sender: type[Model], instance: Any, **_: Any) -> None:
    acquire_write_lock()
    if spec := _SPECS.get(sender):
        instance._before = _get_stored_row(spec, instance.pk)


def _log_save(sender: type[Model], instance: Any, **_: Any) -> None:
    with write_transaction(None) as unit_of_work:
        if spec := _SPECS.get(sender):
            _log_entity(unit_of_work, spec, instance.pk, instance._before)
        else:
            spec, owner_column = _OWNERS[sender]
            _log_owner(unit_of_work, spec, getattr(instance, owner_column))


def _log_delete(sender: type[Model], instance: Any, origin: Any, **_: Any) -> None:
    is_cascade = getattr(origin, "model", type(origin)) in _SPECS  # The owner is deleted too.
    if instance._before if sender in _SPECS else not is_cascade:
        _log_save(sender, instance)


def _log_added_authors(
    instance: Any, action: str, pk_set: set[int], reverse: bool, **_: Any
) -> None:
    """`paper.authors.add()` inserts in bulk, without calling `save()`."""
    if action == "pre_add":
        acquire_write_lock()
    elif action == "post_add":
        with write_transaction(None) as unit_of_work:
            for paper_id in pk_set if reverse else [instance.pk]:
                _log_owner(unit_of_work, PAPER, paper_id)


def _log_owner(unit_of_work: UnitOfWork, spec: EntitySpec, owner_id: int) -> None:
    if before := _get_stored_row(spec, owner_id):  # A fixture may list a row before its owner.
        _log_entity(unit_of_work, spec, owner_id, before)


def _log_entity(
    unit_of_work: UnitOfWork, spec: EntitySpec, entity_id: int, before: Row | None
) -> None:
    """Register a change that is already stored. `before` is the entity's previous row."""
    identity_map = unit_of_work.get_identity_map(spec.type)
    if not identity_map.load([entity_id]):
        values = dict(before or {})
        identity_map.loaded[entity_id] = TrackedEntity(spec, entity_id, values, is_new=False)
        identity_map[entity_id].removed = True
    entity = identity_map[entity_id]
    entity.touched = True
    entity.original_values["status"] = before["status"] if before else Status.DELETED
    unit_of_work.updates_counts = False
    update_paper_counts(identity_map, [entity_id])
    if spec is PAPER:
        _update_paper_relations(unit_of_work, entity, before or {"byline": [], "venue_id": None})


def _update_paper_relations(unit_of_work: UnitOfWork, paper: TrackedEntity, before: Row) -> None:
    """Fill empty printed names from the authors, and recount old and new authors and venues."""
    rows = paper["authors"]
    author_ids = [row["author_id"] for row in rows]
    authors = {author.id: author for author in unit_of_work.authors.load(author_ids)}
    paper["authors"] = [
        row | {part: authors[row["author_id"]][part] for part in NAME_PARTS}
        if row["author_id"] in authors and not any(row[part] for part in NAME_PARTS)
        else row
        for row in rows
    ]
    previous_author_ids = [author_id for author_id, _ in before["byline"]]
    update_paper_counts(unit_of_work.authors, [*authors, *previous_author_ids])
    update_paper_counts(unit_of_work.venues, filter(None, [paper["venue_id"], before["venue_id"]]))
