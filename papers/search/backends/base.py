"""The interface of a search backend.

Its methods raise `InvalidIndexError` if the index is missing or damaged, and `SearchUnavailable` if
the backend is unreachable.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from papers.search.index.schema import Collection, Document
from papers.search.query.clauses import Clause

Value = int | str


class IndexState(Struct, frozen=True):
    """The active generation and its position in the change log. The field names are stored."""

    generation: str
    layout: int
    seq: int
    stamp: str  # Identifies change `seq`, to distinguish this database's log from any other.


class Sort(NamedTuple):
    field: str
    descending: bool = False

    def __str__(self) -> str:
        return "-" * self.descending + self.field

    def reverse(self) -> "Sort":
        return Sort(self.field, not self.descending)


class Matches(NamedTuple):
    total: int
    ids: list[int]
    keys: list[Any]  # Each document's value of the sort field, or its score.


class Reader(Protocol):
    def find(
        self, collection: Collection, clause: Clause, sort: Sort | None, limit: int, offset: int = 0
    ) -> Matches:
        """Without `sort`, order by descending score, then by descending id."""

    def find_top_ids(self, collection: Collection, clause: Clause, limit: int) -> list[int]:
        """A faster `find` by score, with no total and with ties in any order."""

    def count(self, collection: Collection, clause: Clause) -> int: ...

    def count_values(
        self, collection: Collection, clause: Clause, sizes: Mapping[str, int]
    ) -> dict[str, dict[Value, int]]:
        """Return exact counts of the `sizes[field]` most frequent values of each field."""

    def get_frequencies(self, collection: Collection, field: str, terms: list[str]) -> list[int]:
        """Return the approximate document frequency of each term."""


def find_all(reader: Reader, collection: Collection, clause: Clause, sort: Sort | None) -> Matches:
    total = reader.count(collection, clause)
    return reader.find(collection, clause, sort, total) if total else Matches(0, [], [])


class Writer(Protocol):
    def remove(self, collection: Collection, owner_ids: Sequence[int]) -> None:
        """Remove the documents of these entities, except those added afterwards."""

    def add(self, collection: Collection, document: Document) -> None: ...

    def commit(self) -> None:
        """Make all writes durable, and visible to new readers."""

    def close(self) -> None: ...


class Backend(Protocol):
    def lock(self, name: str, timeout: float) -> AbstractContextManager[object]:
        """Exclude every other process that shares the index, or raise `LockTimeout`."""

    def read_state(self) -> IndexState | None: ...

    def write_state(self, state: IndexState) -> None: ...

    def create_generation(self, generation: str) -> None:
        """Create an empty index alongside the active one."""

    def drop_other_generations(self, generation: str) -> None: ...

    def is_intact(self, generation: str) -> bool: ...

    def open_reader(self, generation: str) -> Reader: ...

    def open_writer(self, generation: str, version: int) -> Writer:
        """`version` is the `seq` of a change that every document to be written already reflects."""
