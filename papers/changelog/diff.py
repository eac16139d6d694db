"""Formats `Change` rows as labelled before and after values."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.text import Truncator, capfirst

from papers.bibliography.names import format_inverted_name
from papers.bibliography.record import Name, get_name
from papers.changelog.curated_fields import get_field_name
from papers.changelog.registry import ENTITY_SPECS, EntitySpec
from papers.changelog.rows import ChunkRow, IdentifierRow
from papers.db.bulk import Row, select_rows
from papers.models import Change

Labels = dict[tuple[str, int], str]

MAX_ITEMS = 50
_OMITTED_FIELDS = ("origins", "derived", "split_guessed")
_INTERNAL_FIELD_LABELS = {"curated": "Kept from imports", "sources": "Source records"}
# Long lists, of which only the items that differ are shown.
_ITEM_DIFF_FIELDS = ("chunks", "reviews", "references", "sources")


class Difference(NamedTuple):
    field: str
    label: str
    before: str
    after: str


class ChangeDescription(NamedTuple):
    change: Change
    label: str  # The entity's title or name.
    differences: list[Difference]  # Empty for a creation or removal.


def get_entity_changes(entity_type: str, entity_id: int) -> QuerySet[Change]:
    """Return an entity's changes, newest first, except consequences of another entity's."""
    own = ~Q(action=Change.Action.CHANGED) | Q(batch=None)
    changes = Change.objects.filter(own, type=entity_type, entry_id=entity_id)
    return changes.select_related("batch").order_by("-seq")


def describe_changes(changes: Iterable[Change]) -> list[ChangeDescription]:
    changes = list(changes)
    labels = _load_labels(changes)
    descriptions = []
    for change in changes:
        before, after = change.before or {}, change.after or {}
        spec = ENTITY_SPECS[change.type]
        differences = [
            _build_difference(spec, column, before[column], after[column], labels)
            for column in after
            if column not in _OMITTED_FIELDS
        ]
        differences.sort(key=lambda difference: difference.field in _INTERNAL_FIELD_LABELS)
        label = labels.get((change.type, change.entry_id)) or _get_removed_label(change)
        descriptions.append(ChangeDescription(change, label, differences))
    return descriptions


def _get_removed_label(change: Change) -> str:
    is_removal = change.action == Change.Action.REMOVED and change.before
    label = ENTITY_SPECS[change.type].get_label(change.before) if is_removal else ""
    return label or f"Removed {change.type} {change.entry_id}"


def _load_labels(changes: list[Change]) -> Labels:
    ids: dict[str, set[int]] = defaultdict(set)
    for change in changes:
        ids[change.type].add(change.entry_id)
        for values in (change.before, change.after) if change.before and change.after else ():
            for key in ENTITY_SPECS[change.type].foreign_keys:
                if key.field in values and key.field not in _ITEM_FORMATTERS:
                    ids[key.target_type].update(key.get_ids(values[key.field]))
    return {
        (name, entity_id): label
        for name, spec in ENTITY_SPECS.items()
        for entity_id, label in select_rows(spec.model, ["id", spec.label_column], "id", ids[name])
    }


def _build_difference(
    spec: EntitySpec, column: str, before: Any, after: Any, labels: Labels
) -> Difference:
    def format_entity(entity_type: str, entity_id: int) -> str:
        return f"{labels.get((entity_type, entity_id), 'Removed')} ({entity_type} {entity_id})"

    def format_value(value: Any, other: Any) -> str:
        for key in spec.foreign_keys:
            if key.field == column and column not in _ITEM_FORMATTERS:
                ids = key.get_ids(value)
                return _format_list([format_entity(key.target_type, pk) for pk in ids])
        if isinstance(value, list):
            if column in _ITEM_DIFF_FIELDS:
                value = _get_differing_rows(value, other)
            return _format_list([_ITEM_FORMATTERS.get(column, str)(item) for item in value])
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "" if value is None else str(value)

    field = get_field_name(column)
    if field in _INTERNAL_FIELD_LABELS or field in spec.children:
        label = _INTERNAL_FIELD_LABELS.get(field, field)
    else:
        label = getattr(spec.model._meta.get_field(field), "verbose_name", field)
    old_text, new_text = format_value(before, after), format_value(after, before)
    return Difference(field, str(capfirst(label)), old_text, new_text)


def _get_differing_rows(rows: list[Row], others: list[Row]) -> list[Row]:
    """Return the `rows` not in `others`, ignoring chunk offsets unless only they differ."""

    def get_content(row: Row) -> str:
        return repr(sorted(item for item in row.items() if not item[0].endswith("_char")))

    other_contents = set(map(get_content, others))
    if other_contents == set(map(get_content, rows)):
        return [row for row in rows if row not in others]
    return [row for row in rows if get_content(row) not in other_contents]


def _format_list(items: list[str]) -> str:
    more = [f"and {len(items) - MAX_ITEMS:,} more"] if len(items) > MAX_ITEMS else []
    return "\n".join(items[:MAX_ITEMS] + more)


def _join_values(*parts: Any) -> str:
    return ", ".join(str(part) for part in parts if part not in (None, ""))


def _format_identifier(row: IdentifierRow) -> str:
    role = row.get("role", "own")
    return f"{row['scheme']}:{row['value']}" + ("" if role == "own" else f" ({role})")


def _format_chunk(row: ChunkRow) -> str:
    location = f"Chunk {row['index']}, characters {row['start_char']}–{row['end_char']}"
    heading = _join_values(location, row["section"], "excerpt" if row["excerpt"] else "")
    return f"{heading}: {Truncator(row['text']).chars(2000)}"


def _format_review(row: Row) -> str:
    scores = [
        f"{name} {_join_values(row[name], row[f'{name}_label'])}"
        for name in ("rating", "confidence")
        if row[name] is not None or row[f"{name}_label"]
    ]
    return f"{_join_values(row['kind'], row['title'], row['reviewer'], *scores)}: {row['text']}"


_ITEM_FORMATTERS: dict[str, Callable[[Any], str]] = {
    "authors": lambda row: _join_values(
        f"{format_inverted_name(get_name(row))} (author {row['author_id']})", row["affiliation"]
    ),
    "editors": lambda name: format_inverted_name(Name(**name)),
    "identifiers": _format_identifier,
    "aliases": lambda row: row["name"] + (" (private)" if row.get("private") else ""),
    "links": lambda link: f"{link['kind']}: {link['url']}",
    "chunks": _format_chunk,
    "reviews": _format_review,
    "references": lambda row: _join_values(row["text"] or row["title"], row["value"], row["year"]),
    "sources": lambda row: _join_values(row["source"], row["file"], row["place"] or row["key"]),
}
