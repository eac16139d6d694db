"""Marks the fields that a curator has set, so that imports keep them."""

from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row


def get_field_name(column: str) -> str:
    """Return the name that `curated` and `origins` use for `column`."""
    return column.removesuffix("_id")


def mark_curated(entity: TrackedEntity, *fields: str) -> None:
    """Prevent imports from overwriting `fields`."""
    entity["curated"] = sorted({*entity["curated"], *fields})
    if "derived" in entity.values:
        entity["derived"] = [name for name in entity["derived"] if name not in fields]


def set_curated_values(entity: TrackedEntity, columns: Row) -> list[str]:
    """Assign `columns`, mark the changed ones as curated, and return their field names."""
    changed = {name: value for name, value in columns.items() if entity[name] != value}
    entity.update(changed)
    fields = [get_field_name(name) for name in changed]
    mark_curated(entity, *fields)
    return fields
