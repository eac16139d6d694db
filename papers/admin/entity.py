"""The base class of the paper, author and venue admins."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from papers.admin.autocomplete import search_or_report_error
from papers.admin.base import ServiceModelAdmin
from papers.admin.forms.base import EditForm, Values
from papers.admin.unsaved_input import find_unsaved_input
from papers.admin.utils import get_admin_url, get_viewable, render_link
from papers.admin.views.autocomplete import autocomplete_view
from papers.admin.views.duplicates import get_suspected_duplicates
from papers.admin.views.history import entity_history_view
from papers.admin.views.merge import merge_view
from papers.bibliography.text.pluralization import format_count
from papers.changelog.registry import ENTITY_SPECS
from papers.models.base import LIVE


class EntityAdmin(ServiceModelAdmin):
    search_fields = ["id"]  # Only enables the search box.
    search_help_text = "The beginnings of a name's words, in any order, or #id."
    sortable_by = ["paper_list_link"]
    actions = ["merge_selected"]

    def __init__(self, model: Any, admin_site: admin.AdminSite) -> None:
        super().__init__(model, admin_site)
        self.extra_views = self.extra_views | {"suggest": partial(autocomplete_view, model=model)}
        if ENTITY_SPECS[model._meta.model_name].merge:
            self.extra_views["<int:object_id>/merge"] = partial(merge_view, model=model)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if search_term.strip():
            queryset = search_or_report_error(request, queryset, search_term)
        return queryset, False

    def get_extra_context(self, obj: Any, form: EditForm) -> Values:
        return {"suspected_duplicates": get_suspected_duplicates(obj)} if obj else {}

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        """Redirect to the history of a merged or deleted entity, unless there is input to keep."""
        if request.method != "POST" and find_unsaved_input(request) is None:
            entity = get_viewable(request, self.model, object_id)
            if entity.status not in LIVE:
                return redirect(get_admin_url(self.opts.model_name, "history", entity.pk))
        return super().change_view(request, object_id, *args, **kwargs)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        return entity_history_view(request, get_viewable(request, self.model, object_id))

    @admin.display(description="Public papers", ordering="-paper_count")
    def paper_list_link(self, entity: Any) -> str:
        url = f"{get_admin_url('paper')}?{self.opts.model_name}={entity.pk}"
        return render_link(url, format_count(entity.paper_count, "paper"))

    @admin.action(description="Compare and merge two…", permissions=["change"])
    def merge_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        ids = sorted(queryset.values_list("pk", flat=True)[:3])
        if len(ids) != 2:
            messages.error(request, f"Choose exactly two {self.opts.model_name}s to merge.")
            return None
        return redirect(f"{get_admin_url(self.opts.model_name, 'merge', ids[0])}?with={ids[1]}")
