from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from papers.admin.base import CappedPaginator, ReadOnlyModelAdmin
from papers.admin.filters import ChoiceFilter, ImportFilter
from papers.admin.utils import get_admin_url, render_link
from papers.bibliography.text.pluralization import format_count
from papers.importers.problems import set_dismissed
from papers.models import ImportProblem
from papers.templatetags.import_messages import format_for_admin


class DismissedFilter(ChoiceFilter):
    title = parameter_name = "state"
    options = {"dismissed": (Q(dismissed=True) | Q(repeats__dismissed=True), "Dismissed")}

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet[Any]:
        """With `ImportFilter`, list all problems of that import, including repeated ones."""
        if not request.GET.get(ImportFilter.parameter_name):
            queryset = queryset.listed() if self.value() else queryset.open()
        return super().queryset(request, queryset)

    def choices(self, changelist: Any) -> Iterator[Any]:
        unfiltered, *others = super().choices(changelist)
        is_full_report = ImportFilter.parameter_name in changelist.params
        yield unfiltered if is_full_report else {**unfiltered, "display": "Open"}
        yield from others


class OutcomeFilter(ChoiceFilter):
    title = parameter_name = "record"
    options = {"skipped": (Q(skipped=True), "Skipped"), "kept": (Q(skipped=False), "Imported")}


@admin.register(ImportProblem)
class ImportProblemAdmin(ReadOnlyModelAdmin):
    list_display = ["problem", "location", "record", "import_link", "state"]
    list_display_links = None
    list_filter = [ImportFilter, DismissedFilter, OutcomeFilter]
    list_select_related = ["batch", "repeats"]
    ordering = ["-batch_id", "id"]
    paginator = CappedPaginator
    sortable_by = ()
    search_fields = ["message", "file"]
    actions = ["dismiss", "reopen"]

    def has_dismiss_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("papers.delete_importproblem")

    @admin.action(description="Dismiss", permissions=["dismiss"])
    def dismiss(self, request: HttpRequest, problems: QuerySet[ImportProblem]) -> None:
        count = format_count(set_dismissed(problems, True), "problem")
        url = f"{get_admin_url('importproblem')}?state=dismissed"
        link = render_link(url, "See the dismissed ones")
        messages.success(request, format_html("Dismissed {}. {}", count, link))

    @admin.action(description="Reopen", permissions=["dismiss"])
    def reopen(self, request: HttpRequest, problems: QuerySet[ImportProblem]) -> None:
        count = format_count(set_dismissed(problems, False), "problem")
        messages.success(request, f"Reopened {count}.")

    @admin.display
    def state(self, problem: ImportProblem) -> str:
        return "Dismissed" if (problem.repeats or problem).dismissed else "Open"

    @admin.display
    def problem(self, problem: ImportProblem) -> str:
        return format_for_admin(problem)

    @admin.display
    def location(self, problem: ImportProblem) -> str:
        return ", ".join(filter(None, (problem.file, problem.place)))

    @admin.display
    def record(self, problem: ImportProblem) -> str:
        if problem.paper_id:
            url = get_admin_url("paper", "change", problem.paper_id)
            return render_link(url, f"#{problem.paper_id}")
        return "Skipped" if problem.skipped else ""

    @admin.display(description="Import")
    def import_link(self, problem: ImportProblem) -> str:
        started_at = f"{problem.batch.started_at:%Y-%m-%d %H:%M}"
        return render_link(get_admin_url("batch", "change", problem.batch_id), started_at)
