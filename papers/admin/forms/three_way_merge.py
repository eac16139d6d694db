"""Three-way merge of a submitted list with the stored list, item by item."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

Item = tuple[str, ...]  # The cells of one row. A line of text has one cell.
Items = dict[Hashable, Item]

_MAX_COMPARISONS = 2_500
_MIN_SIMILARITY = 0.8


class Conflict(NamedTuple):
    """Both versions of a value, as text. An empty string means that it was removed."""

    submitted: str
    stored: str


class MergeResult(NamedTuple):
    value: Any
    conflicts: list[Conflict]


class ListMerger:
    """Merges lines of text. Subclasses define the identity of other items."""

    def __init__(self, *, is_ordered: bool = False) -> None:
        self.is_ordered = is_ordered

    def get_key(self, item: Item) -> Hashable:
        return item[0].casefold()

    def is_correction(self, old: Item, new: Item) -> bool:
        """Whether the added item `new` is an edited version of the removed item `old`."""
        return SequenceMatcher(None, old[0][:200], new[0][:200]).ratio() >= _MIN_SIMILARITY

    def is_same_addition(self, stored: Item, submitted: Item) -> bool:
        """Whether two added items with different keys are the same item."""
        return False

    def normalize_addition(self, stored: Item, submitted: Item) -> Item:
        """Return `submitted` in the spelling of `stored`, an item that both sides added."""
        return stored if self.get_key(stored) == self.get_key(submitted) else submitted

    def format_item(self, item: Item) -> str:
        return item[0]

    def merge(
        self,
        base: Sequence[Item],
        submitted: Sequence[Item],
        stored: Sequence[Item],
        *,
        prefer_stored: bool,
    ) -> MergeResult:
        """Apply the changes from `base` to `submitted` to `stored`.

        A conflicting cell or order takes the submitted version unless `prefer_stored` is true.
        """
        old = self._index(base)
        ours = _match_keys(self._index(submitted), old, self.is_correction)
        theirs = _match_keys(self._index(stored), old, self.is_correction)
        additions = {key: item for key, item in theirs.items() if key not in old}
        ours = _match_keys(ours, additions, self.is_same_addition, fixed=old)
        for key in additions.keys() & ours.keys():
            ours[key] = self.normalize_addition(additions[key], ours[key])

        merged, conflicts = {}, []
        for key in ours | theirs:
            versions = ours.get(key), theirs.get(key)
            item, has_conflict = _merge_item(old.get(key), *versions, prefer_stored)
            if item:
                merged[key] = item
            if has_conflict:
                conflicts.append(Conflict(*(self.format_item(v) if v else "" for v in versions)))

        common = old.keys() & ours.keys() & theirs.keys()
        base_order, submitted_order, stored_order = (
            [key for key in items if key in common] for items in (old, ours, theirs)
        )
        order, has_conflict = _merge_value(base_order, submitted_order, stored_order, prefer_stored)
        if has_conflict and self.is_ordered:
            lists = ("; ".join(item[0] for item in items.values()) for items in (ours, theirs))
            conflicts.append(Conflict(*(f"In the order {text}" for text in lists)))
        keys = _merge_orders(theirs, ours) if order == stored_order else _merge_orders(ours, theirs)
        return MergeResult([merged[key] for key in keys if key in merged], conflicts)

    def _index(self, items: Sequence[Item]) -> Items:
        """Index `items` by key and occurrence, so that a repeated key loses no item."""
        counts: Counter[Hashable] = Counter()
        indexed: Items = {}
        for item in items:
            key = self.get_key(item)
            counts[key] += 1
            indexed[key, counts[key]] = item
        return indexed


def _match_keys(
    items: Items,
    reference: Items,
    is_match: Callable[[Item, Item], bool],
    fixed: Items | None = None,
) -> Items:
    """Rekey the `items` absent from `reference` and `fixed` to matching items of `reference`."""
    missing = [key for key in reference if key not in items]
    added = [key for key in items if key not in reference and key not in (fixed or ())]
    if len(missing) * len(added) > _MAX_COMPARISONS:
        return items
    new_keys = {}
    for key in added:
        if match := next((old for old in missing if is_match(reference[old], items[key])), None):
            new_keys[key] = match
            missing.remove(match)
    return {new_keys.get(key, key): item for key, item in items.items()}


def _merge_value(base: Any, submitted: Any, stored: Any, prefer_stored: bool) -> tuple[Any, bool]:
    """Return the merged value, and whether both sides changed it differently."""
    if submitted in (base, stored):
        return stored, False
    if stored == base:
        return submitted, False
    return stored if prefer_stored else submitted, True


def _merge_item(
    base: Item | None, submitted: Item | None, stored: Item | None, prefer_stored: bool
) -> tuple[Item | None, bool]:
    if not (submitted and stored):
        return _merge_value(base, submitted, stored, prefer_stored)
    rows = zip(base or ("",) * len(stored), submitted, stored, strict=True)
    cells, conflicts = zip(*(_merge_value(*row, prefer_stored) for row in rows), strict=True)
    return cells, any(conflicts)


def _merge_orders(primary: Items, secondary: Items) -> list[Hashable]:
    """Return the keys of `primary`, with each other key before its successor in `secondary`."""
    preceding: dict[Hashable, list[Hashable]] = defaultdict(list)
    pending: list[Hashable] = []
    for key in secondary:
        if key in primary:
            preceding[key], pending = pending, []
        else:
            pending.append(key)
    return [key for successor in primary for key in (*preceding[successor], successor)] + pending
