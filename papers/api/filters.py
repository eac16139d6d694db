"""Filter sets and backends. `PaperFilterSet`, which the site also uses, is in `papers.filters`."""

from dataclasses import replace
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django_filters import Filter, FilterSet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.request import Request

from papers.api.lookups import resolve_paper_ids
from papers.api.parameters import ID, ChoiceParameter, ListParameter, Parameters, TextParameter
from papers.bibliography.record import VenueKind
from papers.search import InvalidQuery, SearchRequest, filter_by_name

_NO_MATCH = (0,)  # No paper has the id 0, whereas an empty tuple would not filter.


class NameFilter(Filter):
    field_class = TextParameter

    def filter(self, queryset: QuerySet[Any], value: str) -> QuerySet[Any]:
        try:
            return filter_by_name(queryset, value)
        except InvalidQuery as error:
            raise ValidationError({self.field_name: str(error)}) from None


class ListFilter(Filter):
    field_class = ListParameter


class AuthorFilterSet(FilterSet):
    q = NameFilter(max_length=500, help_text="The starts of words in a name or alias.")
    id = ListFilter(lookup_expr="in", child=ID, max_length=1000, help_text="Any of these ids.")


class VenueFilterSet(AuthorFilterSet):
    kind = ListFilter(
        lookup_expr="in", child=ChoiceParameter(VenueKind), help_text="Any of these kinds."
    )


@cache
def get_filter_fields(filterset_class: type[FilterSet]) -> Parameters:
    return {name: declared.field for name, declared in filterset_class.base_filters.items()}


class DatabaseFilterBackend(DjangoFilterBackend):
    """Filters a queryset by the values in `view.query`."""

    def get_filterset(self, request: Request, queryset: Any, view: Any) -> FilterSet | None:
        names = view.filterset_class.base_filters
        data = {name: view.query[name] for name in names if view.query[name]}
        return view.filterset_class(data, queryset) if data else None


class SearchFilterBackend(DjangoFilterBackend):
    """Returns a `SearchRequest` in place of a queryset, since the index applies the filters."""

    def filter_queryset(self, request: Request, queryset: None, view: Any) -> SearchRequest:
        filterset = view.filterset_class(request.query_params)
        if not filterset.is_valid():
            raise ValidationError(filterset.errors.as_data())
        return filterset.search_request


class ChunkFilterBackend(SearchFilterBackend):
    """Also restricts the search to the papers in the `paper` parameter."""

    def filter_queryset(self, request: Request, queryset: None, view: Any) -> SearchRequest:
        search = super().filter_queryset(request, queryset, view)
        if not view.query["paper"]:
            return search
        ids = set(filter(None, resolve_paper_ids([str(key) for key in view.query["paper"]])))
        return replace(search, ids=tuple(ids.intersection(search.ids or ids)) or _NO_MATCH)
