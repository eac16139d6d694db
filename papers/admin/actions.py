"""Bulk actions on papers. Each runs as one batch, so one undo reverts it."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from papers.admin.forms.base import Values
from papers.admin.forms.paper import BulkDeleteForm, BulkEditForm, BulkRetractForm
from papers.admin.messages import add_success_message, report_errors
from papers.admin.utils import get_actor, render_admin_view
from papers.bibliography.text.pluralization import format_count
from papers.models import Paper
from papers.services.papers import edit_papers

MAX_PAPERS = 10_000


def _get_selected_ids(request: HttpRequest, papers: QuerySet[Paper]) -> list[int]:
    ids = list(papers.values_list("pk", flat=True)[: MAX_PAPERS + 1])
    if len(ids) > MAX_PAPERS:
        messages.error(request, f"An action takes up to {MAX_PAPERS:,} papers. Narrow the list.")
        return []
    return ids


def _warn_of_hidden_text(request: HttpRequest, ids: list[int]) -> None:
    if count := Paper.objects.filter(pk__in=ids, text_hidden=True).count():
        messages.warning(
            request,
            f"The full text of {format_count(count, 'paper')} is hidden, and the PDF with it. "
            "To serve it, choose “Show the full text” too.",
        )


def _make_action(name: str, description: str, values: Values, summary_format: str) -> Any:
    """Build an action that sets `values` without a confirmation page."""

    def run_action(model_admin: Any, request: HttpRequest, papers: QuerySet[Paper]) -> None:
        if ids := _get_selected_ids(request, papers):
            summary = summary_format.format(format_count(len(ids), "paper"))
            with report_errors(request):
                result = edit_papers(ids, values, summary=summary, actor=get_actor(request))
                add_success_message(request, result.batch, f"{summary}.")
                if values.get("pdf_public"):
                    _warn_of_hidden_text(request, ids)

    run_action.__name__ = name
    return admin.action(run_action, description=description, permissions=["change"])


def _make_form_action(name: str, description: str, form_class: Any, permission: str) -> Any:
    """Build an action that displays `form_class` on a confirmation page, and then saves it."""

    def run_action(model_admin: Any, request: HttpRequest, papers: QuerySet[Paper]) -> Any:
        if not (ids := _get_selected_ids(request, papers)):
            return None
        form = form_class(request.POST if "confirmed" in request.POST else None)
        count = format_count(len(ids), "paper")
        if form.is_valid():
            with report_errors(request, form):
                batch = form.save(ids, get_actor(request)).batch
                add_success_message(request, batch, form.success_message.format(count))
                return None
        context: Values = {"form": form, "action": name, "ids": ids, "papers": papers[:10]}
        return render_admin_view(request, "bulk_action", form.heading.format(count), **context)

    run_action.__name__ = name
    return admin.action(run_action, description=description, permissions=[permission])


PAPER_ACTIONS = [
    _make_form_action("fill", "Set venue, year, keywords…", BulkEditForm, "change"),
    _make_action("hide", "Hide", {"hidden": True}, "Hid {}"),
    _make_action("show", "Make public", {"hidden": False}, "Made {} public"),
    _make_action("hide_text", "Hide the full text", {"text_hidden": True}, "Hid the text of {}"),
    _make_action(
        "show_text", "Show the full text", {"text_hidden": False}, "Showed the text of {}"
    ),
    _make_action("publish_pdf", "Publish the PDF", {"pdf_public": True}, "Published the PDF of {}"),
    _make_form_action("retract", "Retract…", BulkRetractForm, "change"),
    _make_form_action("delete", "Delete…", BulkDeleteForm, "delete"),
]
