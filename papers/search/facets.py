"""Exact facet counts, with labels from the database."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from papers.models import Author, Venue
from papers.models.paper import KIND_LABELS
from papers.search.analysis import make_label_key
from papers.search.backends.base import Reader, Value
from papers.search.index.manager import Snapshot
from papers.search.index.schema import MIN_PROLIFIC_PAPERS, PAPERS, Collection
from papers.search.query.clauses import Clause, Terms, exclude, match_all_of
from papers.search.query.planner import HIDDEN, Plan, get_selected_values, has_year_range
from papers.search.types import FacetValue
from papers.selectors.papers import load_papers, load_public_entities

_MAX_YEARS = 10_000
_MAX_BUCKETS = 30_000  # Both backends reject an aggregation with over about 65,000 buckets.
_MAX_SINGLE_COUNTS = 8
_LARGE_HIT_COUNT = 5000  # With fewer hits, prolific authors seldom fill the author facet.
# Backends release the GIL while they count. These threads never use the database.
_EXECUTOR = ThreadPoolExecutor(4, "facets")

Counts = dict[str, dict[Value, int]]
Labels = dict[Any, tuple[Value, str]]  # Indexed value → (parameter value, label).


def start_facet_count(
    snapshot: Snapshot, plan: Plan, names: Sequence[str], size: int
) -> Callable[[], dict[str, list[FacetValue]]]:
    """Count the facets `names` in a thread. Return a function that waits for their values."""
    if not names:
        return dict
    future = _EXECUTOR.submit(_get_counts, snapshot, plan, tuple(names), size)
    return lambda: {name: _build_facet(snapshot, plan, name, future.result()) for name in names}


def _get_counts(snapshot: Snapshot, plan: Plan, names: tuple[str, ...], size: int) -> Counts:
    is_large = not plan.request.q or plan.count_matches(snapshot.reader) >= _LARGE_HIT_COUNT
    count = partial(_count_facets, snapshot.reader, plan, names, size, is_large)
    if not is_large:
        return count()
    # Expensive to count, and identical for every page and ordering.
    key = plan.collection, replace(plan.request, ordering=""), names, size
    return snapshot.get_or_compute(key, count)


def _count_facets(
    reader: Reader, plan: Plan, names: Sequence[str], size: int, is_large: bool
) -> Counts:
    """Count each facet without its own filter, so that its other values remain selectable."""
    selected = get_selected_values(plan.request)
    sizes_by_ignored: dict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        has_filter = selected[name] or (name == "year" and has_year_range(plan.request))
        sizes_by_ignored[name if has_filter else ""][name] = _MAX_YEARS if name == "year" else size
    counts: Counts = {}
    for ignored, sizes in sizes_by_ignored.items():
        clause = plan.apply_filters(plan.match_clause, ignored)
        if plan.collection is PAPERS and "author" in sizes and (is_large or ignored):
            counts |= _count_prolific_first(reader, clause, sizes)
        else:
            counts |= reader.count_values(plan.collection, clause, sizes)
        if uncounted := [v for v in selected.get(ignored, ()) if v not in counts[ignored]]:
            counts[ignored] |= _count_selected(reader, plan.collection, clause, ignored, uncounted)
    return counts


def _count_selected(
    reader: Reader, collection: Collection, clause: Clause, field: str, values: list[Value]
) -> dict[Value, int]:
    """Count `values` exactly. A query for each would repeat `clause`, which may be as long."""

    def restrict_to(terms: list[Value]) -> Clause:
        return match_all_of([clause, Terms(field, terms)])

    if len(values) <= _MAX_SINGLE_COUNTS:
        return {value: reader.count(collection, restrict_to([value])) for value in values}
    buckets = reader.count_values(collection, restrict_to(values), {field: _MAX_BUCKETS})[field]
    counts = {value: buckets.get(value, 0) for value in values}
    if len(buckets) == _MAX_BUCKETS:  # Truncated by the other values of the matching documents.
        omitted = [value for value in values if value not in buckets]
        for half in (omitted[::2], omitted[1::2]):
            counts |= _count_selected(reader, collection, clause, field, half)
    return counts


def _count_prolific_first(reader: Reader, clause: Clause, sizes: dict[str, int]) -> Counts:
    size = sizes["author"]
    other_sizes = {name: sizes[name] for name in sizes if name != "author"}
    counts = reader.count_values(PAPERS, clause, other_sizes | {"prolific_author": size})
    authors = counts.pop("prolific_author")
    # Every other author has fewer than MIN_PROLIFIC_PAPERS in total, so cannot outrank these.
    if len(authors) == size and min(authors.values()) >= MIN_PROLIFIC_PAPERS:
        return counts | {"author": authors}
    return counts | reader.count_values(PAPERS, clause, {"author": size})


def _build_facet(snapshot: Snapshot, plan: Plan, name: str, counts: Counts) -> list[FacetValue]:
    labels = _get_labels(snapshot, plan, name, counts[name])
    selected = set(get_selected_values(plan.request)[name])
    values = [
        FacetValue(*labels[key], count, key in selected)
        for key, count in counts[name].items()
        if key in labels
    ]
    return sorted(values, key=lambda v: v.value if name == "year" else (-v.count, v.label))


def _get_labels(snapshot: Snapshot, plan: Plan, name: str, keys: Iterable[Any]) -> Labels:
    match name:
        case "year":
            return {year: (year, str(year)) for year in keys}
        case "kind":
            return {kind: (kind, KIND_LABELS.get(kind, kind)) for kind in keys}
        case "author":
            rows = load_public_entities(Author, ("id", "name"), keys)
            return {row["id"]: (row["id"], row["name"]) for row in rows}
        case "venue":
            rows = load_public_entities(Venue, ("id", "slug", "name"), keys)
            return {row["id"]: (row["slug"], row["name"]) for row in rows}
    # A selected keyword or decision that no paper has keeps the request's spelling.
    requested = plan.request.keywords if name == "keyword" else plan.request.decisions
    labels: Labels = {make_label_key(label): (label, label) for label in requested}
    return labels | _load_spellings(snapshot, name, keys)


def _load_spellings(snapshot: Snapshot, field: str, keys: Iterable[str]) -> Labels:
    """Label case-folded keywords or decisions with their spelling on one public paper each."""
    paper_ids = []
    for key in keys:
        clause = exclude(Terms(field, [key]), [HIDDEN])
        find_example = partial(snapshot.reader.find_top_ids, PAPERS, clause, 1)
        paper_ids += snapshot.get_or_compute((field, key), find_example)
    labels: Labels = {}
    for row in load_papers(paper_ids, ["keywords", "decision"]) if paper_ids else ():
        for label in row["keywords"] if field == "keyword" else [row["decision"]]:
            labels.setdefault(make_label_key(label), (label, label))
    return labels
