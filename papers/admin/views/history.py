"""Views of the change log: an entity's history, a batch's changes, and undo."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from papers import undo
from papers.admin.diff import format_changes
from papers.admin.messages import add_success_message, report_errors
from papers.admin.utils import get_actor, get_viewable, render_admin_view, require_permissions
from papers.bibliography.text.pluralization import format_count
from papers.changelog.diff import get_entity_changes
from papers.models import Batch, Change
from papers.undo.conflicts import MAX_CONFLICTS

HISTORY_PAGE_SIZE = 25
BATCH_PAGE_SIZE = 50
PREVIEW_SIZE = 10


def entity_history_view(request: HttpRequest, entity: Any) -> HttpResponse:
    """List the changes of `entity`. A POST restores it after a deletion."""
    entity_type = entity._meta.model_name
    if request.method == "POST":
        require_permissions(request, f"delete_{entity_type}")
        with report_errors(request):
            result = undo.restore_entity(entity_type, entity.pk, actor=get_actor(request))
            add_success_message(request, result.batch, f"Restored the {entity_type}.")
        return redirect(f"admin:papers_{entity_type}_change", entity.pk)
    context = _paginate(request, get_entity_changes(entity_type, entity.pk), HISTORY_PAGE_SIZE)
    return render_admin_view(request, "history", f"History of {entity}", entity, **context)


def batch_view(request: HttpRequest, object_id: str) -> HttpResponse:
    batch = get_viewable(request, Batch, object_id)
    context = _paginate(request, _get_ordered_changes(batch), BATCH_PAGE_SIZE) | {
        "problems": batch.problems.order_by("id")[:PREVIEW_SIZE],
        "problem_count": batch.problems.count(),
    }
    return render_admin_view(request, "batch", str(batch), batch=batch, **context)


def undo_view(request: HttpRequest, object_id: int) -> HttpResponse:
    require_permissions(request, "change_batch")
    batch = get_viewable(request, Batch, object_id)
    with report_errors(request):
        try:
            if request.method != "POST":
                return _render_undo_preview(request, batch, undo.preview_undo(batch.pk))
            partly = "partly" in request.POST
            result = undo.undo_batch(batch.pk, partly=partly, actor=get_actor(request))
        except undo.UndoBlocked as error:
            messages.error(request, "Nothing was undone.")
            preview = undo.UndoPreview(error.conflicts, is_complete=True)
            return _render_undo_preview(request, batch, preview)
        text = "Undone."
        if skipped_count := result.batch.details["left"]:
            text += f" Skipped because of later changes: {format_count(skipped_count, 'record')}."
        add_success_message(request, result.batch, text)
        return _redirect_after_undo(batch)
    return redirect("admin:papers_batch_change", batch.pk)


def _paginate(request: HttpRequest, changes: QuerySet[Change], page_size: int) -> dict[str, Any]:
    page = Paginator(changes, page_size).get_page(request.GET.get("page"))
    return {"page": page, "changes": format_changes(page.object_list)}


def _render_undo_preview(request: HttpRequest, batch: Batch, preview: undo.UndoPreview) -> Any:
    batch_ids = {batch_id for conflict in preview.conflicts for batch_id in conflict.batch_ids}
    direct_changes = _get_ordered_changes(batch).exclude(action="changed")
    return render_admin_view(
        request,
        "undo",
        f"Undo: {batch}",
        batch=batch,
        conflicts=preview.conflicts,
        is_incomplete=not preview.is_complete or len(preview.conflicts) == MAX_CONFLICTS,
        conflicting_batches=Batch.objects.filter(pk__in=batch_ids).order_by("-id"),
        can_undo_partly=undo.can_undo_partly(batch),
        is_long_import=undo.is_long_import(batch),
        changes=format_changes(direct_changes[:PREVIEW_SIZE], reverse=True),
        unlisted_count=max(0, direct_changes.count() - PREVIEW_SIZE),
    )


def _get_ordered_changes(batch: Batch) -> QuerySet[Change]:
    """Return the changes in log order, but an import's papers before its venues and authors."""
    ordering = ("-is_paper", "seq") if batch.kind == "import" else ("seq",)
    return batch.changes.alias(is_paper=Q(type="paper")).order_by(*ordering)


def _redirect_after_undo(batch: Batch) -> HttpResponse:
    """Redirect to the editor if `batch` only updated one entity, or else to the batch."""
    changes = list(batch.changes.exclude(action="changed")[:2])
    if len(changes) == 1 and changes[0].action == "updated":
        return redirect(f"admin:papers_{changes[0].type}_change", changes[0].entry_id)
    return redirect("admin:papers_batch_change", batch.pk)
