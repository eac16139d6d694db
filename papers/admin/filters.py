"""List filters. None scans a whole table to list its choices or to apply one."""

from typing import Any

from django.contrib.admin import SimpleListFilter
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.http import HttpRequest

from papers.admin.autocomplete import parse_id
from papers.models import Author, Batch, Paper, SourceRecord, Status, Venue
from papers.models.base import LIVE
from papers.models.paper import SPECIAL_CASES

Choices = list[tuple[str, str]]

MISSING_VALUES = {
    "abstract": ("no_abstract", "Without an abstract"),
    "year": ("no_year", "Without a year"),
    "authors": ("no_authors", "Without authors"),
    "venue": ("no_venue", "Without a venue"),
}


def _build_condition(case: str) -> Q:
    """Repeat the condition of the partial index exactly, or SQLite does not use the index."""
    if case in Status.values:
        return SPECIAL_CASES["not_public"] & Q(status=case)
    return SPECIAL_CASES[case] & Q(status__in=LIVE)


def _build_imported_text_condition() -> Q:
    """Match the papers whose visible text may be that of an imported PDF or text file."""
    documents = SourceRecord.objects.filter(
        paper=OuterRef("pk"), data__has_keys=["supplement", "chunk_span"]
    ).exclude(data__has_any_keys=["provider", "title"])
    supplied_text = documents.alias(origin=KeyTextTransform("chunks", "paper__origins")).filter(
        Q(source=F("origin")) | Q(paper__curated__icontains='"chunks"')
    )
    return Q(Exists(supplied_text), status__in=LIVE, has_full_text=True)


def filter_special_case(case: str) -> QuerySet[Paper]:
    return Paper.all_objects.filter(_build_condition(case))


class ChoiceFilter(SimpleListFilter):
    """Filters by the condition of the chosen option, or by `default`."""

    options: dict[str, tuple[Q, str]]
    default = Q()

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(value, label) for value, (_, label) in self.options.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (value := self.value()):
            return queryset.filter(self.default)
        if value not in self.options:
            raise IncorrectLookupParameters
        return queryset.filter(self.options[value][0])


class MissingFilter(ChoiceFilter):
    title = "missing value"
    parameter_name = "missing"
    options = {name: (SPECIAL_CASES[case], label) for name, (case, label) in MISSING_VALUES.items()}


class StateFilter(ChoiceFilter):
    title = parameter_name = "state"
    default = Q(status__in=LIVE)
    options = {
        "unused": (Q(status__in=LIVE, paper_count=0), "Without a public paper"),
        "merged": (Q(status=Status.MERGED), "Merged"),
        "deleted": (Q(status=Status.DELETED), "Deleted"),
    }


class PaperStateFilter(StateFilter):
    options = {
        case: (_build_condition(case), label)
        for case, label in {
            "hidden": "Hidden",
            "text_hidden": "Text hidden",
            "pdf_waiting": "PDF not published",
            "retracted": "Retracted",
            "merged": "Merged",
            "deleted": "Deleted",
        }.items()
    } | {
        "text_unpublished": (
            _build_condition("text_hidden") & Q(origins__has_key="text_hidden"),
            "Imported text, not published",
        ),
        "text_published": (_build_imported_text_condition(), "Imported text, public"),
    }


class RelatedObjectFilter(SimpleListFilter):
    """Filters by a row of a table that is too large to list. Hidden while it has no value."""

    model: type[Model]
    lookup: str

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        if not (value := self.value()):
            return []
        obj = self.model._default_manager.filter(pk=parse_id(value)).first()
        return [(value, str(obj or "Unknown"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{self.lookup: parse_id(self.value() or "") or 0})


class AuthorFilter(RelatedObjectFilter):
    title = parameter_name = "author"
    model, lookup = Author, "authorships__author"


class VenueFilter(RelatedObjectFilter):
    title = parameter_name = "venue"
    model, lookup = Venue, "venue"


class PaperFilter(RelatedObjectFilter):
    title = parameter_name = "paper"
    model, lookup = Paper, "paper"


class ImportFilter(RelatedObjectFilter):
    title = parameter_name = "import"
    model, lookup = Batch, "batch"
