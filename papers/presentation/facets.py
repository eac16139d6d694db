"""Template data for the controls of a list: facets, the year filter and chips.

Each link repeats the query string, so the number of links must not grow with the request.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from papers.presentation.query_string import QueryString
from papers.search.types import FACETS, FacetValue, SearchRequest

Facets = Mapping[str, Sequence[FacetValue]]
Errors = dict[str, str]

LABELS = {
    "q": "Search",
    "match": "Matching",
    "id": "Paper",
    "year": "Year",
    "year_min": "From year",
    "year_max": "Up to year",
    "venue": "Venue",
    "author": "Author",
    "keyword": "Keyword",
    "kind": "Kind",
    "decision": "Decision",
    "has_full_text": "Full text",
    "has_pdf": "PDF",
    "ordering": "Order",
}
NON_FILTER_PARAMETERS = ("q", "match", "ordering")
YEAR_PARAMETERS = ("year", "year_min", "year_max")
BOOLEAN_PARAMETERS = ("has_full_text", "has_pdf")
FACET_SIZE, EXPANDED_FACET_SIZE = 8, 100  # The "More" link expands a facet.
_MAX_CHIPS, _MAX_CHIPS_IN_LONG_QUERY = 20, 3  # Per filter.


class FacetSection(NamedTuple):
    name: str
    values: Sequence[FacetValue]
    error: str
    is_collapsed: bool  # Its filter has too many values for a removal link each.
    has_more: bool


@dataclass(frozen=True)
class FilterControls:
    query_string: QueryString
    search: SearchRequest
    facets: Facets

    def iter_facet_sections(self, errors: Errors, expanded_name: str) -> Iterator[FacetSection]:
        """Yield each facet other than `year` that has values or an error."""
        collapsed_filters = self._get_collapsed_filters()
        for name in (name for name in FACETS if name != "year"):
            values = self.facets.get(name, ())
            is_expanded, is_collapsed = name == expanded_name, name in collapsed_filters
            if name == "kind" and len(values) == 1 and not values[0].selected:
                values = ()  # Nearly every paper has a kind, so a single kind filters nothing.
            if expanded_name and not is_expanded:
                values = [*values[:FACET_SIZE], *(v for v in values[FACET_SIZE:] if v.selected)]
            if is_collapsed:
                values = values[: EXPANDED_FACET_SIZE if is_expanded else FACET_SIZE]
            if values or name in errors:
                has_more = not is_expanded and name != "kind" and len(values) >= FACET_SIZE
                yield FacetSection(name, values, errors.get(name, ""), is_collapsed, has_more)

    def build_toggle_url(self, name: str) -> str:
        """Return the URL that removes boolean filter `name` if it is true, and else sets it."""
        value = getattr(self.search, name)
        others = self.query_string if value is None else self.query_string.exclude(name)
        return others.url if value else f"{others.prefix}{name}=true"

    def get_year_filter(self, errors: Errors) -> dict[str, Any] | None:
        """Return the year chart and range form, or None if there are no years and no filter."""
        query_string, search, years = self.query_string, self.search, self.facets.get("year")
        others = query_string.exclude(*YEAR_PARAMETERS)
        if years is None or (not years and others.pairs == query_string.pairs):
            return None

        def is_selected(year: int) -> bool:
            in_range = (search.year_min or 0) <= year <= (search.year_max or year)
            return in_range and (not search.years or year in search.years)

        is_filtered = search.years or search.year_min or search.year_max
        links = [(f"{others.prefix}year={year.value}", year.label, year.count) for year in years]
        return {
            "links": () if others.is_long else links,
            "selected": {int(y.value) for y in years if is_filtered and is_selected(int(y.value))},
            "pairs": others.pairs,
            "min": query_string.get("year_min"),
            "max": query_string.get("year_max"),
            "first": years[0].label if years else "",
            "last": years[-1].label if years else "",
            "errors": {name: errors[name] for name in YEAR_PARAMETERS if name in errors},
        }

    def get_unknown_entity_errors(self) -> Errors:
        return {
            name: f"The catalogue has no such {name}."
            for name in ("venue", "author")
            if name in self.facets
            if self.query_string.get(name) and not any(v.selected for v in self.facets[name])
        }

    def get_filter_labels(self) -> dict[tuple[str, str | None], str]:
        """Label each active filter by `(name, value)`, and a collapsed one by `(name, None)`."""
        labels: dict[tuple[str, str | None], str] = {}
        collapsed_filters = self._get_collapsed_filters()
        for name, value in self.query_string.pairs:
            if name in collapsed_filters:
                labels[name, None] = f"{LABELS[name]}: {collapsed_filters[name]:,} values"
            elif name in BOOLEAN_PARAMETERS and (state := getattr(self.search, name)) is not None:
                labels[name, value] = f"{LABELS[name]}: {'yes' if state else 'no'}"
            elif (name, value) == ("match", "any"):
                labels[name, value] = "Any of the words"
            elif name not in NON_FILTER_PARAMETERS:
                matches = (v.label for v in self.facets.get(name, ()) if str(v.value) == value)
                labels[name, value] = f"{LABELS[name]}: {next(matches, value)}"
        return labels

    def iter_chips(self) -> Iterator[tuple[str, str]]:
        """Yield the label of each active filter, and the URL that removes it."""
        query = self.query_string
        for (name, value), label in self.get_filter_labels().items():
            others = query.exclude(name) if value is None else query.exclude_value(name, value)
            yield label, others.url

    def _get_collapsed_filters(self) -> dict[str, int]:
        """Return the value count of each filter with too many values for a removal link each."""
        limit = _MAX_CHIPS_IN_LONG_QUERY if self.query_string.is_long else _MAX_CHIPS
        value_counts = Counter(name for name, _ in self.query_string.pairs)
        return {name: count for name, count in value_counts.items() if count > limit}
