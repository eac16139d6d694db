"""Search parameters and results."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from django.utils.safestring import SafeString

from papers.db.bulk import Row

FACETS = ("year", "venue", "author", "keyword", "kind", "decision")
_SORTABLE = ("year", "title", "citation_count", "id")
ORDERINGS = ("relevance", *(sign + name for name in _SORTABLE for sign in ("", "-")))


@dataclass(frozen=True)
class SearchRequest:
    """A tuple matches any of its values. An empty tuple does not filter."""

    q: str = ""
    match: str = ""  # "all" or "any". The default is "all", except for a passage question.
    ids: tuple[int, ...] = ()
    authors: tuple[int, ...] = ()
    venues: tuple[int, ...] = ()
    years: tuple[int, ...] = ()
    year_min: int | None = None
    year_max: int | None = None
    keywords: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    has_full_text: bool | None = None
    has_pdf: bool | None = None
    ordering: str = "relevance"  # Without query words, this means -year.
    include_hidden: bool = False  # For curators. No parameter sets it.


HitT = TypeVar("HitT")
_EMPTY_HTML = SafeString("")


@dataclass(slots=True)
class PassageHit:
    chunk: Row  # id, paper_id, index, section, text, start_char, end_char, excerpt
    paper: Row
    snippet: SafeString = _EMPTY_HTML  # The best excerpt of the text, with <mark> around matches.
    score: float | None = None  # Comparable only within one search.


@dataclass(slots=True)
class Hit:
    """A paper's row and, with `highlight=True`, HTML with <mark> around matches."""

    paper: Row
    title: SafeString = _EMPTY_HTML
    snippet: SafeString = _EMPTY_HTML  # From the abstract. Empty when nothing in it matched.
    passage: PassageHit | None = None  # Set if a query word occurs only in the full text.


@dataclass(slots=True)
class FacetValue:
    value: int | str  # The value for the facet's query parameter.
    label: str
    count: int
    selected: bool = False


@dataclass(slots=True)
class Results(Generic[HitT]):
    total: int
    hits: list[HitT]
    facets: dict[str, list[FacetValue]] = field(default_factory=dict)
    next: str | None = None  # Cursors.
    previous: str | None = None


@dataclass(slots=True)
class Fallback:
    """An alternative to a search without hits. Exactly one field is set."""

    correction: str = ""  # A query with corrected spelling that finds papers.
    closest: bool = False  # `match=any` finds papers.


@dataclass(slots=True)
class Suggestions:
    papers: list[Row]
    authors: list[Row]  # id, name, paper_count
    venues: list[Row]  # id, slug, name, full_name, paper_count
