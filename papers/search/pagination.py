"""Offset and cursor pagination of a plan's matches."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from papers.search.backends.base import Matches, Reader, Sort, Value, find_all
from papers.search.exceptions import InvalidQuery
from papers.search.index.manager import Snapshot
from papers.search.index.schema import Collection, FieldKind
from papers.search.query.clauses import MATCH_ALL, After, Clause, Range, exclude, match_all_of
from papers.search.query.planner import Plan

_DEEP_OFFSET = 500  # From this offset on, counting the matches first is faster.
_MIN_BATCH_SIZE = 10_000
_RANKED_CURSOR = re.compile(r"rank ([0-9]{1,15}) ([0-9]{1,18})")
_SORTED_CURSOR = re.compile(r"(after|before) (-?\w+) ([0-9a-f]{1,4000})")
_INVALID_CURSOR_MESSAGE = "This cursor is not from this list. Start again from its first page."


class Page(NamedTuple):
    total: int
    ids: list[int]
    next: str | None = None
    previous: str | None = None
    scores: Sequence[float] = ()


def find_page(snapshot: Snapshot, plan: Plan, limit: int, offset: int, cursor: str | None) -> Page:
    if limit <= 0:
        return Page(plan.count_matches(snapshot.reader), [])
    if plan.sort is None:
        return _find_ranked_page(snapshot, plan, limit, offset, cursor)
    if cursor:
        return _find_page_at_cursor(snapshot.reader, plan, plan.sort, limit, cursor)
    matches = _find_at_offset(snapshot.reader, plan, plan.sort, limit, offset)
    return _build_sorted_page(matches, plan.sort, offset + limit < matches.total, offset > 0)


def _find_at_offset(reader: Reader, plan: Plan, sort: Sort, limit: int, offset: int) -> Matches:
    collection, clause = plan.collection, plan.apply_filters(plan.match_clause)
    if offset < _DEEP_OFFSET:
        return reader.find(collection, clause, sort, limit, offset)
    total = reader.count(collection, clause)
    if offset >= total:
        return Matches(total, [], [])
    if offset <= total // 2:
        return Matches(total, *_seek(reader, collection, clause, sort, limit, offset))
    # Read a page of the second half in reverse order, where its offset is smaller.
    reverse_offset = max(total - offset - limit, 0)
    size = total - offset - reverse_offset
    ids, keys = _seek(reader, collection, clause, sort.reverse(), size, reverse_offset)
    return Matches(total, ids[::-1], keys[::-1])


def _seek(
    reader: Reader, collection: Collection, clause: Clause, sort: Sort, limit: int, offset: int
) -> tuple[list[int], list[Value]]:
    """Return ids and sort keys. Titles are skipped by `title_start`, which is 100 times faster."""
    if sort.field == "by_title" and offset >= _DEEP_OFFSET:
        numeric_sort = Sort("title_start", sort.descending)
        for start in reader.find(collection, clause, numeric_sort, 1, offset).keys:
            earlier = After(numeric_sort.field, start, not sort.descending)
            offset = max(offset - reader.count(collection, match_all_of([clause, earlier])), 0)
            clause = exclude(clause, [earlier])
    return reader.find(collection, clause, sort, limit, offset)[1:]


def _find_page_at_cursor(reader: Reader, plan: Plan, sort: Sort, limit: int, cursor: str) -> Page:
    direction, sort_name, key = _decode_cursor(cursor, _SORTED_CURSOR)
    is_text = plan.collection.fields[sort.field] is FieldKind.SORT_TEXT
    if sort_name != str(sort) or not (is_text or (key.isdigit() and int(key) < 2**63 - 1)):
        raise InvalidQuery(_INVALID_CURSOR_MESSAGE)
    order = sort if direction == "after" else sort.reverse()
    clause = plan.apply_filters(plan.match_clause)
    after = After(order.field, key if is_text else int(key), order.descending)
    remaining, ids, keys = reader.find(plan.collection, match_all_of([clause, after]), order, limit)
    total = reader.count(plan.collection, clause)
    has_more, has_skipped = remaining > limit, total > remaining
    if direction == "after":
        return _build_sorted_page(Matches(total, ids, keys), sort, has_more, has_skipped)
    return _build_sorted_page(Matches(total, ids[::-1], keys[::-1]), sort, has_skipped, has_more)


def _build_sorted_page(matches: Matches, sort: Sort, has_next: bool, has_previous: bool) -> Page:
    total, ids, keys = matches
    next_cursor = _encode_cursor("after", sort, keys[-1]) if ids and has_next else None
    previous_cursor = _encode_cursor("before", sort, keys[0]) if ids and has_previous else None
    return Page(total, ids, next_cursor, previous_cursor)


def _find_ranked_page(
    snapshot: Snapshot, plan: Plan, limit: int, offset: int, cursor: str | None
) -> Page:
    """Scores change with every commit, so a relevance cursor holds an offset.

    It also holds the highest id as of the first page, since newer documents would shift offsets.
    """
    reader, collection = snapshot.reader, plan.collection
    clause = plan.apply_filters(plan.score_clause)
    max_id = current_max_id = snapshot.get_or_compute(
        ("max_id", collection),
        lambda: max(reader.find(collection, MATCH_ALL, Sort("id", True), 1).ids, default=0),
    )
    if cursor:
        offset, max_id = map(int, _decode_cursor(cursor, _RANKED_CURSOR))
    if max_id < current_max_id:
        clause = match_all_of([clause, Range("id", None, max_id)])
    if offset >= _DEEP_OFFSET and offset >= (total := reader.count(collection, clause)):
        return Page(total, [])
    total, ids, scores = reader.find(collection, clause, None, limit, offset)
    next_cursor = _encode_cursor("rank", offset + limit, max_id) if offset + limit < total else None
    previous_cursor = _encode_cursor("rank", max(offset - limit, 0), max_id) if offset else None
    return Page(total, ids, next_cursor, previous_cursor, scores)


def _encode_cursor(*values: object) -> str:
    return urlsafe_b64encode(" ".join(map(str, values)).encode()).decode().rstrip("=")


def _decode_cursor(cursor: str, pattern: re.Pattern[str]) -> tuple[str, ...]:
    with suppress(ValueError):
        if match := pattern.fullmatch(urlsafe_b64decode(cursor + "==").decode("ascii")):
            return match.groups()
    raise InvalidQuery(_INVALID_CURSOR_MESSAGE)


def iter_match_batches(
    reader: Reader, collection: Collection, clause: Clause, sort: Sort
) -> Iterator[Matches]:
    batch = reader.find(collection, clause, sort, _MIN_BATCH_SIZE)
    # Each batch scans all matches, so the batch count must not grow with the catalogue.
    size = max(_MIN_BATCH_SIZE, batch.total // 20)
    yield batch
    while len(batch.ids) < batch.total:
        after = After(sort.field, batch.keys[-1], sort.descending)
        batch = reader.find(collection, match_all_of([clause, after]), sort, size)
        yield batch


def find_all_ids(reader: Reader, plan: Plan) -> list[int]:
    clause = plan.apply_filters(plan.score_clause)
    if plan.sort is None:
        return find_all(reader, plan.collection, clause, None).ids
    batches = iter_match_batches(reader, plan.collection, clause, plan.sort)
    return [pk for batch in batches for pk in batch.ids]
