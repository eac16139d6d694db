"""Reverts one change in a value that may have changed again since."""

from collections.abc import Callable, Hashable
from typing import Any

# Lists whose items are added and removed independently, with each item's key function.
_ITEM_KEYS: dict[str, Callable[[Any], Hashable]] = {
    "identifiers": lambda row: (row["scheme"], row["value"]),
    "aliases": lambda row: row["key"],
    "sources": lambda row: (row["source"], row["key"]),
    "versions": lambda row: row["other_id"],
    "links": lambda row: (row["kind"], row["url"]),
    "keywords": str.casefold,
    "curated": str,
    "derived": str,
}
_ORDERED_FIELDS = ("authors", "editors", "chunks", "reviews", "references")


class MergeConflict(Exception):
    """A later change depends on the change that is being reverted."""


def are_values_equal(field: str, value: Any, other: Any) -> bool:
    if field in _ITEM_KEYS and value != other:
        return _index_items(field, value) == _index_items(field, other)
    return bool(value == other)


def revert_value(field: str, before: Any, after: Any, current: Any) -> Any:
    """Return `current` without the change from `before` to `after`."""
    if current in (after, before):
        return before
    if field == "origins":
        keys = [key for key in before | after if current.get(key) == after.get(key)]
        kept = {key: source for key, source in current.items() if key not in keys}
        return kept | {key: before[key] for key in keys if key in before}
    if field in _ITEM_KEYS:
        return _revert_items(*(_index_items(field, items) for items in (before, after, current)))
    if field in _ORDERED_FIELDS and len(before) == len(after):
        return _revert_rows(before, after, current)
    raise MergeConflict


def _index_items(field: str, items: list[Any]) -> dict[Hashable, Any]:
    return {_ITEM_KEYS[field](item): item for item in items}


def _revert_items(
    before: dict[Any, Any], after: dict[Any, Any], current: dict[Any, Any]
) -> list[Any]:
    for key in before | after:
        if before.get(key) != after.get(key):
            if current.get(key) not in (before.get(key), after.get(key)):
                raise MergeConflict
            current[key] = before.get(key)
    return [item for item in current.values() if item is not None]


def _revert_rows(before: list[Any], after: list[Any], current: list[Any]) -> list[Any]:
    """Revert rows that were edited in place, locating them in `current` by their content."""
    rows = list(current)
    for old, new in zip(before, after, strict=True):
        if old != new:
            # A row that only moved cannot be restored once adjacent rows have changed.
            if current.count(new) != 1 or old in after:
                raise MergeConflict
            rows[current.index(new)] = old
    return rows
