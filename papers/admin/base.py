"""Base classes for read-only models, and for models that are written through `papers.services`."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.templatetags.admin_urls import add_preserved_filters
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.functional import cached_property
from django.utils.text import Truncator, capfirst

from papers.admin.autocomplete import get_posted_revision
from papers.admin.diff import format_changes
from papers.admin.forms.base import EditForm, Values
from papers.admin.messages import add_success_message, report_errors
from papers.admin.middleware import SEARCH_TOO_LONG, is_search_too_long
from papers.admin.unsaved_input import create_editor_token, pop_unsaved_input
from papers.admin.utils import get_actor, get_admin_url, get_viewable, render_admin_view
from papers.changelog.operations import OperationResult
from papers.exceptions import StaleRevisionError

MAX_CONCURRENT_CHANGES = 10  # Listed above a stale form.


class CappedPaginator(Paginator):
    """Stops at `MAX_COUNT` rows, for a table that is too large to count or to page through."""

    MAX_COUNT = 10_000

    @cached_property
    def count(self) -> int:
        queryset: Any = self.object_list
        return queryset.order_by().values("pk")[: self.MAX_COUNT].count()


class BaseModelAdmin(admin.ModelAdmin):
    """A change list that runs one count query and one page query."""

    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    # Views by route. A route's last segment names its URL, as in `admin:papers_paper_merge`.
    extra_views: dict[str, Callable[..., Any]] = {}

    def get_urls(self) -> list[URLPattern]:
        return [
            path(
                f"{route}/",
                self.admin_site.admin_view(view),
                name=f"papers_{self.opts.model_name}_{route.rpartition('/')[2]}",
            )
            for route, view in self.extra_views.items()
        ] + super().get_urls()

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)  # It would bypass the services.
        return actions

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if is_search_too_long(search_term):
            messages.error(request, SEARCH_TOO_LONG)
            return queryset.none(), False
        return super().get_search_results(request, queryset, search_term)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"title": capfirst(self.opts.verbose_name_plural), **(extra_context or {})}
        return super().changelist_view(request, context)


class ReadOnlyModelAdmin(BaseModelAdmin):
    """For models that users cannot add, change or delete through a form."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission


class ServiceModelAdmin(BaseModelAdmin):
    """Adds, changes and deletes objects by calling the services that a subclass names."""

    form_class: type[EditForm]
    editor_template = "editor"
    values_service: Callable[[int], Values]
    create_service: Callable[..., OperationResult]
    edit_service: Callable[..., OperationResult]
    delete_service: Callable[..., OperationResult]

    def get_values(self, obj: Any) -> Values:
        """Return the stored values of `obj`, in the format that `edit_service` accepts."""
        return self.values_service(obj.pk)

    def get_service_key(self, obj: Any) -> tuple[int, ...]:
        """Return the positional arguments that identify `obj` to the edit and delete services."""
        return (obj.pk,)

    def get_entity(self, request: HttpRequest, obj: Any) -> Any:
        """Return the paper, author or venue whose revision guards the form, or None."""
        return obj

    def get_extra_context(self, obj: Any, form: EditForm) -> Values:
        return {}

    def get_changelist_url(self, request: HttpRequest, obj: Any) -> str:
        context: Any = {"preserved_filters": self.get_preserved_filters(request), "opts": self.opts}
        return add_preserved_filters(context, get_admin_url(self.opts.model_name))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """Call the service. For a new `obj`, set the key that `response_add` needs."""
        changes, actor, options = form.get_changes(), get_actor(request), form.get_service_options()
        if change:
            result = self.edit_service(*self.get_service_key(obj), changes, actor=actor, **options)
        elif form.entity:  # A child row.
            result = self.create_service(form.entity.pk, changes, actor=actor, **options)
            obj.paper_id = result.id
        else:
            result = self.create_service(changes, actor=actor)
            obj.pk = result.id
        text = f"{'Saved' if change else 'Added'} the {self.opts.verbose_name}."
        add_success_message(request, result.batch, text)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        return redirect(get_admin_url(self.opts.model_name, "change", obj.pk))

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if "_continue" in request.POST:
            return redirect(request.get_full_path())
        return redirect(self.get_changelist_url(request, obj))

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """Replaces Django's view, which cannot display an error that `save_model` raises."""
        obj = get_viewable(request, self.model, object_id) if object_id else None
        can_write = (self.has_change_permission if obj else self.has_add_permission)(request)
        is_post = request.method == "POST"
        if not can_write and (is_post or not obj):
            raise PermissionDenied
        unsaved_input = pop_unsaved_input(request) if can_write and not is_post else None
        form = self._build_form(request, obj, request.POST if is_post else unsaved_input)
        is_stale = form.is_stale()
        if is_post and not is_stale and form.is_valid():
            with report_errors(request, form):
                try:
                    instance = obj or self.model()
                    self.save_model(request, instance, form, change=obj is not None)
                    return (self.response_change if obj else self.response_add)(request, instance)
                except StaleRevisionError:
                    is_stale, obj = True, obj and get_viewable(request, self.model, object_id)
                    form = self._build_form(request, obj, request.POST)
        changes = form.get_concurrent_changes()[:MAX_CONCURRENT_CHANGES] if is_stale else []
        if is_stale or unsaved_input:
            form = form.merge_with_stored()
        return render_admin_view(
            request,
            self.editor_template,
            Truncator(obj).chars(160) if obj else f"New {self.opts.verbose_name}",
            obj,
            **self.get_extra_context(obj, form),
            opts=self.opts,
            form=form,
            can_write=can_write,
            is_stale=is_stale,
            is_restored=bool(unsaved_input),
            editor_token=create_editor_token(request),
            changes=format_changes(changes),
        )

    def _build_form(self, request: HttpRequest, obj: Any, data: QueryDict | None) -> EditForm:
        # The revision is read before the values, so a write in between only makes the form stale.
        entity = self.get_entity(request, obj)
        return self.form_class(data, self.get_values(obj) if obj else {}, entity)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        key, revision = self.get_service_key(obj), get_posted_revision(request)
        result = self.delete_service(*key, actor=get_actor(request), revision=revision)
        add_success_message(request, result.batch, f"Deleted “{Truncator(obj).chars(80)}”.")

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        """Replaces Django's view, which collects related rows that the services do not delete."""
        obj = get_viewable(request, self.model, object_id)
        if not self.has_delete_permission(request):
            raise PermissionDenied
        if request.method == "POST":
            with report_errors(request):
                self.delete_model(request, obj)
                return redirect(self.get_changelist_url(request, obj))
            return redirect(request.get_full_path())
        title, entity = f"Delete this {self.opts.verbose_name}?", self.get_entity(request, obj)
        return render_admin_view(request, "delete", title, obj, revision=entity.revision)
