"""The paper parameters, declared once for pages, the API, exports and feeds."""

from functools import cached_property, lru_cache
from typing import Any

import django_filters
from django import forms
from django.core.exceptions import ValidationError
from django.utils.datastructures import MultiValueDict

from papers.bibliography.record import Kind
from papers.models import Author, Entity, Paper, Venue
from papers.search import ORDERINGS, InvalidQuery, SearchRequest, iter_paper_ids
from papers.search.query.parser import parse
from papers.selectors.papers import filter_by_ids, get_surviving_ids

MAX_VALUES = 1000
MAX_REPORTED_PARAMETERS = 20  # An error response names at most this many.
_NONEXISTENT_IDS = (0,)  # An empty tuple would disable the filter.


class _MultipleValueField(forms.Field):
    """A repeatable parameter. Empty values, which a blank form submits, are dropped."""

    widget = forms.SelectMultiple

    def __init__(self, *, each: forms.Field, **options: Any) -> None:
        self.each = each
        super().__init__(**options)

    def clean(self, value: Any) -> tuple[Any, ...]:
        values = value if isinstance(value, list | tuple) else [value]
        if len(values) > MAX_VALUES:
            raise ValidationError(f"Give at most {MAX_VALUES:,} values.")
        return tuple(dict.fromkeys(self.each.clean(v) for v in values if v not in ("", None)))


class MultipleValueFilter(django_filters.Filter):
    """`extra["each"]` is the form field that validates one value."""

    field_class = _MultipleValueField


class YearFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField


class _StrictBooleanField(forms.Field):
    """Unlike `NullBooleanField`, this rejects an unknown value."""

    booleans = {"true": True, "1": True, "on": True, "yes": True}
    booleans |= {"false": False, "0": False, "off": False, "no": False}

    def to_python(self, value: Any) -> bool | None:
        if value in self.empty_values:
            return None
        if str(value).lower() not in self.booleans:
            raise ValidationError("Enter true or false.")
        return self.booleans[str(value).lower()]


class StrictBooleanFilter(django_filters.BooleanFilter):
    field_class = _StrictBooleanField


class _ParameterForm(forms.Form):
    """Rejects `q=a&q=b`, of which Django would silently use the last value."""

    def clean(self) -> None:
        if not isinstance(self.data, MultiValueDict):
            return
        for name, field in self.fields.items():
            if not isinstance(field, _MultipleValueField) and len(set(self.data.getlist(name))) > 1:
                self.add_error(name, "Give this parameter only once.")


def _validate_query(query: str) -> None:
    try:
        parse(query)
    except InvalidQuery as error:
        raise ValidationError(str(error)) from error


def _build_choices(values: Any) -> dict[str, Any]:
    message = f"Choose from {', '.join(values)}."
    return {"choices": [(v, v) for v in values], "error_messages": {"invalid_choice": message}}


_ID = forms.IntegerField(min_value=0, max_value=2**63 - 1)
_YEAR_LIMITS: dict[str, Any] = {"min_value": 0, "max_value": 9999}
_TEXT = forms.CharField(max_length=1000)


class PaperFilterSet(django_filters.FilterSet):
    """Validates the parameters and builds `search_request`. The index does the filtering."""

    q = django_filters.CharFilter(
        validators=[_validate_query],
        help_text='Words, "phrases", -exclusions, OR, parentheses, prefix*, and title:, author:, '
        "venue:, keyword:, year:2015..2020. Or a DOI, an arXiv id or a paper's address.",
    )
    match = django_filters.ChoiceFilter(
        **_build_choices(("all", "any")),
        help_text="Whether all words must match (the default), or any.",
    )
    id = MultipleValueFilter(each=_ID, help_text="A paper's id.")
    author = MultipleValueFilter(each=_ID, help_text="An author's id.")
    venue = MultipleValueFilter(each=_TEXT, help_text="A venue's slug.")
    year = MultipleValueFilter(each=forms.IntegerField(**_YEAR_LIMITS), help_text="A year.")
    year_min = YearFilter(**_YEAR_LIMITS, help_text="The earliest year.")
    year_max = YearFilter(**_YEAR_LIMITS, help_text="The latest year.")
    keyword = MultipleValueFilter(each=_TEXT, help_text="A whole keyword, in any case.")
    kind = MultipleValueFilter(
        each=forms.ChoiceField(**_build_choices([kind.value for kind in Kind])),
        help_text="A kind of publication.",
    )
    decision = MultipleValueFilter(each=_TEXT, help_text="A whole review decision, in any case.")
    has_full_text = StrictBooleanFilter(help_text="Whether the paper's text can be read here.")
    has_pdf = StrictBooleanFilter(help_text="Whether there is a PDF, here or by link.")
    ordering = django_filters.ChoiceFilter(
        **_build_choices(ORDERINGS),
        help_text="A leading - means descending. By default relevance or, without words, -year.",
    )

    class Meta:
        model = Paper
        fields: list[str] = []

    def __init__(self, data: Any = None, queryset: Any = None, **options: Any) -> None:
        # django-filter would deep-copy every filter, which takes longer than most searches.
        self.base_filters: dict[str, django_filters.Filter] = {}
        super().__init__(data, _PUBLIC_PAPERS if queryset is None else queryset, **options)
        self.filters = {n: PARAMETERS[n] for n in PARAMETERS if data is None or n in data}

    def get_form_class(self) -> type[forms.Form]:
        return _build_form_class(tuple(self.filters))

    @cached_property
    def search_request(self) -> SearchRequest:
        """The request for the valid parameters. Call `is_valid()` first to detect invalid ones."""
        self.is_valid()
        values = self.form.cleaned_data if self.is_bound else {}
        slugs = [slug.lower() for slug in values.get("venue", ())]
        return SearchRequest(
            q=values.get("q", ""),
            match=values.get("match", ""),
            ids=_resolve_ids(Paper, values.get("id", ())),
            authors=_resolve_ids(Author, values.get("author", ())),
            venues=_resolve_ids(Venue, {*slugs, *values.get("venue", ())}, "slug"),
            years=values.get("year", ()),
            year_min=values.get("year_min"),
            year_max=values.get("year_max"),
            keywords=values.get("keyword", ()),
            kinds=values.get("kind", ()),
            decisions=values.get("decision", ()),
            has_full_text=values.get("has_full_text"),
            has_pdf=values.get("has_pdf"),
            ordering=values.get("ordering") or "relevance",
        )

    def filter_queryset(self, queryset: Any) -> Any:
        """Restrict `queryset` to the matching public papers, keeping its order."""
        return filter_by_ids(queryset, iter_paper_ids(self.search_request))


PARAMETERS: dict[str, django_filters.Filter] = PaperFilterSet.declared_filters
_PUBLIC_PAPERS = Paper.objects.public()


@lru_cache(maxsize=256)
def _build_form_class(names: tuple[str, ...]) -> type[forms.Form]:
    """Cached, since django-filter would create the class for each request."""
    return type("PaperForm", (_ParameterForm,), {name: PARAMETERS[name].field for name in names})


def _resolve_ids(model: type[Entity], keys: Any, where: str = "id") -> tuple[int, ...]:
    return (get_surviving_ids(model, keys, where) or _NONEXISTENT_IDS) if keys else ()
