"""Blocking: comparing only entities that share a key keeps the cost linear."""

import math
from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from papers.db.bulk import iter_id_batches, select_rows
from papers.models import Author, Paper

Member = TypeVar("Member")
IdPair = tuple[int, int]

MIN_WEIGHT = -1.0  # A pair of papers or authors with less is not suggested.
MAX_BLOCK_SIZE = 40  # A larger block is not compared pair by pair.
_WINDOW_SIZE = 5
_BUCKET_COUNT = 256
_ROW_BATCH_SIZE = 10_000


class Pair(NamedTuple):
    score: float
    first_id: int
    second_id: int
    reasons: list[str]


def make_pair(ids: IdPair, weight: float, reasons: list[str]) -> Pair:
    """`weight` is the sum of the evidence; a logistic function maps it to a score from 0 to 1."""
    score = round(1 / (1 + math.exp(-weight / 2)), 4)
    return Pair(score, min(ids), max(ids), reasons)


def iter_live_rows(model: type[Paper | Author], *columns: str) -> Iterator[Sequence[Any]]:
    for ids in iter_id_batches(model.objects.all(), _ROW_BATCH_SIZE):
        yield from select_rows(model, columns, "id", ids)


def iter_blocks(keyed_members: Iterable[tuple[Hashable, Any]]) -> Iterator[tuple[int, list[Any]]]:
    """Yield the hash and the sorted members of each key that several members share."""
    # Most keys occur once. As hashes in buckets they take 16 bytes each, a tenth of a dict's.
    buckets: list[tuple[array[int], list[Any]]] = [(array("q"), []) for _ in range(_BUCKET_COUNT)]
    for key, member in keyed_members:
        key_hash = hash(key)
        hashes, members = buckets[key_hash % _BUCKET_COUNT]
        hashes.append(key_hash)
        members.append(member)
    while buckets:
        grouped: dict[int, list[Any]] = {}
        for key_hash, member in zip(*buckets.pop(), strict=True):
            grouped.setdefault(key_hash, []).append(member)
        for key_hash, members in grouped.items():
            if len(members) > 1 and len(members := sorted(set(members))) > 1:
                yield key_hash, members


def iter_pairs(members: Sequence[Member]) -> Iterable[tuple[Member, Member]]:
    """Yield every pair; above MAX_BLOCK_SIZE, each member with the next few."""
    if len(members) <= MAX_BLOCK_SIZE:
        return combinations(members, 2)
    return (
        (member, second)
        for index, member in enumerate(members)
        for second in members[index + 1 : index + 1 + _WINDOW_SIZE]
    )
