"""The backend-independent query tree. Its terms are already analyzed."""

from collections.abc import Iterable, Sequence

from msgspec import Struct


class Phrase(Struct, frozen=True):
    """One term, or several consecutive ones, scored by BM25."""

    field: str
    terms: tuple[str, ...]


class Prefix(Struct, frozen=True):
    """Any term that starts with `prefix`. Scores 1."""

    field: str
    prefix: str


class Fuzzy(Struct, frozen=True):
    """Any term within `max_edits` of `term`, counting a transposition as one. Scores 1."""

    field: str
    term: str
    max_edits: int


class Terms(Struct, frozen=True):
    """Any of these exact values. Scores 0."""

    field: str
    values: Sequence[int | str]


class Range(Struct, frozen=True):
    """An inclusive range, in which one bound may be None. Scores 0."""

    field: str
    low: int | None
    high: int | None


class After(Struct, frozen=True):
    """The documents that follow `value` when sorted by `field`. Scores 0."""

    field: str
    value: int | str
    descending: bool


class Boolean(Struct, frozen=True):
    """Sums its scores. Without `must`, one `should` must match; without both, all documents do."""

    must: Sequence["Clause"] = ()
    should: Sequence["Clause"] = ()
    must_not: Sequence["Clause"] = ()


class Boost(Struct, frozen=True):
    clause: "Clause"
    factor: float


class ConstantScore(Struct, frozen=True):
    clause: "Clause"
    score: float


Clause = Phrase | Prefix | Fuzzy | Terms | Range | After | Boolean | Boost | ConstantScore

MATCH_ALL = Boolean()
MATCH_NONE = Terms("id", ())


def match_all_of(clauses: Iterable[Clause]) -> Clause:
    must = [clause for clause in clauses if clause is not MATCH_ALL]
    return Boolean(must=must) if len(must) > 1 else next(iter(must), MATCH_ALL)


def match_any_of(clauses: Iterable[Clause]) -> Clause:
    should = [clause for clause in clauses if clause is not MATCH_NONE]
    return Boolean(should=should) if len(should) > 1 else next(iter(should), MATCH_NONE)


def exclude(clause: Clause, excluded: Sequence[Clause]) -> Clause:
    if not excluded:
        return clause
    return Boolean(must=[] if clause is MATCH_ALL else [clause], must_not=excluded)
