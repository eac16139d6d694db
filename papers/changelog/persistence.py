"""Writes tracked entities and their child rows to the database."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from papers.changelog.registry import ChildRelation, EntitySpec
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import delete_rows, insert_rows, select_rows, update_rows


def write_entities(spec: EntitySpec, revisions: dict[TrackedEntity, int], changed_at: Any) -> None:
    """Write the entities in `revisions`. Foreign keys are checked only at commit."""
    changes = {entity: entity.get_changed_fields() for entity in revisions}
    for name, child in spec.children.items():
        to_delete = [entity for entity, names in changes.items() if entity.removed or name in names]
        to_insert = [
            entity
            for entity, names in changes.items()
            if not entity.removed and (entity.is_new or name in names)
        ]
        _replace_rows(name, child, to_delete, to_insert)

    delete_rows(spec.model, "id", [entity.id for entity in revisions if entity.removed])

    updates = defaultdict(list)
    for entity, names in changes.items():
        if not entity.is_new and not entity.removed:
            columns = tuple(name for name in names if name not in spec.children)
            values = [entity.values[column] for column in columns]
            updates[columns].append((*values, revisions[entity], changed_at, entity.id))
    for columns, rows in updates.items():
        update_rows(spec.model, [*columns, "revision", "changed_at"], rows)

    get_values = itemgetter(*spec.defaults)
    rows = [
        (*get_values(entity.values), revision, changed_at, entity.id)
        for entity, revision in revisions.items()
        if entity.is_new
    ]
    insert_rows(spec.model, [*spec.defaults, "revision", "changed_at", "id"], rows)


def _replace_rows(
    name: str, child: ChildRelation, to_delete: list[TrackedEntity], to_insert: list[TrackedEntity]
) -> None:
    owner_ids = [entity.id for entity in to_delete]
    kept_ids = {}
    if child.stable_key:
        key_columns = [child.owner, child.stable_key, "id"]
        stored = select_rows(child.model, key_columns, child.owner, owner_ids)
        kept_ids = {(owner, key): row_id for owner, key, row_id in stored}
        if child.positioned:
            kept_ids = _match_existing_row_ids(name, to_delete, stored)
    delete_rows(child.model, child.owner, owner_ids)

    columns = [child.owner, *child.defaults, *(["position"] if child.positioned else [])]
    get_values = itemgetter(*columns)
    rows = [
        get_values({**row, child.owner: entity.id, "position": position})
        for entity in to_insert
        for position, row in enumerate(entity.values[name])
    ]
    if kept_ids:
        get_key = itemgetter(0, columns.index(child.stable_key))
        kept = [(*row, kept_ids[get_key(row)]) for row in rows if get_key(row) in kept_ids]
        insert_rows(child.model, [*columns, "id"], kept)
        rows = [row for row in rows if get_key(row) not in kept_ids]
    insert_rows(child.model, columns, rows)


def _match_existing_row_ids(
    name: str, entities: list[TrackedEntity], stored: list[Sequence[Any]]
) -> dict[tuple[int, int], int]:
    """Map each owner and position to an existing id. `stored` has owner, position and id.

    If ids kept their positions when a row is deleted, an open form would edit the next row.
    """
    ids_by_owner = defaultdict(list)
    for owner, _, row_id in sorted(stored, key=itemgetter(1, 2)):
        ids_by_owner[owner].append(row_id)
    kept = {}
    for entity in entities:
        ids, unmatched_ids = ids_by_owner[entity.id], defaultdict(list)
        for row, row_id in reversed(list(zip(entity.get_stored(name), ids, strict=False))):
            unmatched_ids[frozenset(row.items())].append(row_id)
        edited = []
        for position, row in enumerate(entity[name]):
            if equal_row_ids := unmatched_ids[frozenset(row.items())]:
                kept[entity.id, position] = equal_row_ids.pop()
            else:
                edited.append(position)
        free_ids = {row_id for equal_row_ids in unmatched_ids.values() for row_id in equal_row_ids}
        for position in edited:
            if position < len(ids) and ids[position] in free_ids:
                kept[entity.id, position] = ids[position]
    return kept
