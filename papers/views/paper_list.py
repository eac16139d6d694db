"""The filtered list of papers on the search, author and venue pages."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict

from papers.db.bulk import Row
from papers.filters import PARAMETERS, PaperFilterSet
from papers.presentation import facets
from papers.presentation.query_string import QueryString
from papers.search import find_fallback, search_papers
from papers.search.types import Hit, Results, SearchRequest
from papers.selectors.papers import LIST_COLUMNS
from papers.views.pagination import RequestedPage

PAGE_SIZE = 20


def get_error_messages(filter_set: PaperFilterSet) -> dict[str, str]:
    return {name: " ".join(messages) for name, messages in filter_set.errors.items()}


class RequestFilters:
    """A request's validated filters. `scope` has those that its path implies, such as an author."""

    def __init__(self, request: HttpRequest, scope: dict[str, object] | None = None) -> None:
        self.scope = [(name, str(value)) for name, value in (scope or {}).items()]
        self.query_string = QueryString.from_request(request, PARAMETERS.keys() - (scope or {}))
        # Not part of `query_string`, so following any link collapses the facet again.
        self.expanded_facet = request.GET.get("more", "")
        self.facet_size = facets.EXPANDED_FACET_SIZE if self.expanded_facet else facets.FACET_SIZE
        filter_set = self._build_filter_set(self.query_string)
        self.errors = get_error_messages(filter_set)
        self._raw_query = self.query_string.get("q")
        if self.errors:
            # The valid parameters still produce the facets, beside which the errors are shown.
            valid_parameters = self.query_string.exclude(*self.errors)
            filter_set = self._build_filter_set(valid_parameters)
            if self.query_string.is_long:  # Do not repeat oversized input in links and inputs.
                self.query_string = valid_parameters
        self.search = filter_set.search_request if filter_set.is_valid() else SearchRequest()

    def _build_filter_set(self, query_string: QueryString) -> PaperFilterSet:
        data: MultiValueDict[str, str] = MultiValueDict()
        for name, value in (*self.scope, *query_string.pairs):
            data.appendlist(name, value)
        return PaperFilterSet(data)

    def get_context(self, facet_values: facets.Facets, noun: str = "paper") -> dict[str, Any]:
        """Return the context of the filter controls. `noun` names what the facets count."""
        query_string = self.query_string
        controls = facets.FilterControls(query_string, self.search, facet_values)
        unknown_entities = controls.get_unknown_entity_errors()
        errors = unknown_entities | self.errors
        filter_pairs = query_string.exclude(*facets.NON_FILTER_PARAMETERS).pairs
        return {
            "status": 400 if self.errors else 200,
            "q": self._raw_query,
            "noun": noun,
            "query_string": query_string,
            "filter_pairs": filter_pairs,
            "year_filter": controls.get_year_filter(errors),
            "facet_sections": list(controls.iter_facet_sections(errors, self.expanded_facet)),
            "search": self.search,
            "full_text_url": controls.build_toggle_url("has_full_text"),
            "pdf_url": controls.build_toggle_url("has_pdf"),
            "boolean_errors": {n: errors[n] for n in facets.BOOLEAN_PARAMETERS if n in errors},
            # On a phone, the open panel pushes the error messages off the screen. Only the year
            # filter, which is first, has an input in which to correct the value.
            "is_panel_open": self.expanded_facet or self.errors.keys() & facets.YEAR_PARAMETERS,
            "chips": list(controls.iter_chips()),
            "clear_all_url": query_string.keep("q", "ordering").url,
            "unfiltered_url": filter_pairs and query_string.keep(*facets.NON_FILTER_PARAMETERS).url,
            "errors": self._describe_errors(self.errors),
            "warnings": [] if self.errors else self._describe_errors(unknown_entities),
            # Crawlers index whole lists and single years, not the unbounded combinations.
            "noindex": [name for name, _ in query_string.pairs] not in ([], ["year"]),
        }

    def _describe_errors(self, errors: facets.Errors) -> list[tuple[str, str, str]]:
        """Return each filter's label, its message and the list's URL without it."""
        return [
            (facets.LABELS.get(name, "Filters"), text, self.query_string.exclude(name).url)
            for name, text in errors.items()
        ]


class PaperList:
    """Runs a request's search. `ordering` applies if the request has no ordering and no query."""

    def __init__(
        self,
        request: HttpRequest,
        facet_names: Sequence[str],
        *,
        scope: dict[str, object] | None = None,
        ordering: str = "-year",
        page_size: int = PAGE_SIZE,
        columns: Sequence[str] = LIST_COLUMNS,
    ) -> None:
        self.filters = filters = RequestFilters(request, scope)
        self.page = RequestedPage(request, page_size)
        self._default_ordering = ordering
        self._fallback_context: dict[str, Any] = {}
        if not (filters.search.q or filters.query_string.get("ordering")):
            filters.search = replace(filters.search, ordering=ordering)

        def run_search() -> Results[Hit]:
            return search_papers(
                filters.search,
                limit=0 if filters.errors else page_size,
                offset=self.page.offset,
                facets=facet_names,
                facet_size=filters.facet_size,
                columns=columns,
                highlight=bool(filters.search.q),
            )

        self.results = run_search()
        if filters.search.q and not self.results.total and not filters.errors:
            fallback = find_fallback(filters.search)
            if fallback and fallback.correction:
                url = filters.query_string.replace("q", fallback.correction).url
                self._fallback_context = {"correction": fallback.correction, "correction_url": url}
            elif fallback and fallback.closest:
                # Also in the URL, so that pagination, facets and exports use this result set.
                filters.query_string = filters.query_string.replace("match", "any")
                filters.search = replace(filters.search, match="any")
                self._fallback_context = {"shows_closest": True}
                self.results = run_search()
        self.is_overview = not filters.query_string.pairs and self.page.number == 1

    def get_context(
        self, get_heading: Callable[[Row], str] | None = None, omitted_facet: str = ""
    ) -> dict[str, Any]:
        """Return the context of `list.html`. In the default ordering, `get_heading` groups rows."""
        filters, results, hits = self.filters, self.results, self.results.hits
        query_string, search = filters.query_string, filters.search
        facet_values = {name: v for name, v in results.facets.items() if name != omitted_facet}
        context = filters.get_context(facet_values) | self._fallback_context
        if filters.errors:
            return context
        result_set = QueryString(query_string.path, [*filters.scope, *query_string.pairs])
        is_unranked = search.ordering == "relevance" and not search.q
        is_grouped = search.ordering == self._default_ordering
        return {
            **context,
            **self.page.get_context(query_string, results.total),
            "hits": hits,
            "headings": [get_heading(hit.paper) for hit in hits if get_heading and is_grouped],
            "ordering": "-year" if is_unranked else search.ordering,
            "ordering_prefix": query_string.exclude("ordering").prefix,
            "has_citations": any(hit.paper["citation_count"] for hit in hits),
            "export_query": result_set.query,
            "feed_query": result_set.exclude("ordering").query,
            "has_feed": True,
        }
