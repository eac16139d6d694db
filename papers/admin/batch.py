"""The history: a list of all batches."""

from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from papers.admin.base import ReadOnlyModelAdmin
from papers.admin.filters import ChoiceFilter
from papers.admin.views.history import batch_view, undo_view
from papers.bibliography.text.pluralization import format_count
from papers.models import Batch


class KindFilter(ChoiceFilter):
    title = parameter_name = "kind"
    options = {
        "import": (Q(kind="import"), "Imports"),
        "edit": (Q(kind__in=["create", "edit", "bulk edit", "rename", "link", "unlink"]), "Edits"),
        "merge": (Q(kind__in=["merge", "split"]), "Merges and splits"),
        "delete": (Q(kind__in=["delete", "restore"]), "Deletions"),
        "undo": (Q(kind="undo"), "Undos"),
    }


@admin.register(Batch)
class BatchAdmin(ReadOnlyModelAdmin):
    extra_views = {"<int:object_id>/undo": undo_view}
    list_display = ["operation", "actor_name", "started_at", "result"]
    list_filter = [KindFilter]
    ordering = ["-id"]
    sortable_by = ()
    search_fields = ["summary", "actor"]

    @admin.display
    def operation(self, batch: Batch) -> str:
        return str(batch)

    @admin.display(description="User")
    def actor_name(self, batch: Batch) -> str:
        return batch.actor or "a command"

    @admin.display
    def result(self, batch: Batch) -> str:
        if batch.undone_by_id:
            return "Undone"
        if batch.kind != "import":
            return ""
        if not batch.finished_at:
            return "Running or interrupted"
        counts = batch.details
        problems = format_count(counts.get("problem_count", 0), "problem")
        return f"{counts.get('created', 0):,} new, {counts.get('updated', 0):,} updated, {problems}"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "History"})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        return batch_view(request, object_id)
