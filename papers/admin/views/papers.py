"""The views of a paper's source records and attached PDF."""

import json

from django.core.exceptions import BadRequest
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from papers.admin.autocomplete import get_posted_revision
from papers.admin.forms.base import Values
from papers.admin.forms.paper import PdfForm
from papers.admin.messages import add_success_message, report_errors
from papers.admin.provenance import get_source_rows
from papers.admin.utils import get_actor, get_viewable, render_admin_view, require_permissions
from papers.models import Paper
from papers.services.papers import edit_paper
from papers.services.pdfs import attach_pdf, detach_pdf

# The values that each button of the PDF view sets, and its success message.
_VISIBILITY_ACTIONS: dict[str, tuple[Values, str]] = {
    "publish": ({"pdf_public": True, "text_hidden": False}, "Published the PDF."),
    "withdraw": ({"pdf_public": False}, "The PDF is private."),
    "show_text": ({"pdf_public": False, "text_hidden": False}, "Published the text."),
    "hide_text": ({"pdf_public": False, "text_hidden": True}, "The PDF and the text are private."),
}


def sources_view(request: HttpRequest, object_id: int) -> HttpResponse:
    paper = get_viewable(request, Paper, object_id)
    rows = [
        row | {"text": json.dumps(row["data"], indent=2, ensure_ascii=False)}
        for row in get_source_rows(paper)
    ]
    return render_admin_view(request, "sources", f"Sources of {paper}", paper, rows=rows)


def pdf_view(request: HttpRequest, object_id: int) -> HttpResponse:
    require_permissions(request, "change_paper")
    paper = get_viewable(request, Paper, object_id)
    options: Values = {"actor": get_actor(request), "revision": get_posted_revision(request)}
    if "action" in request.POST:
        with report_errors(request):
            _run_pdf_action(request, paper, request.POST["action"], options)
        return redirect(request.path)
    if request.method == "POST":
        form = PdfForm(request.POST, request.FILES)
    else:
        has_public_text = paper.chunks.public().filter(excerpt=False).exists()
        form = PdfForm(initial={"public": "text" if has_public_text else "nothing"})
    if form.is_valid():
        public = form.cleaned_data["public"]
        options |= {"publish": public == "both", "text_hidden": public == "nothing"}
        with report_errors(request, form):
            result = attach_pdf(paper.pk, form.cleaned_data["pdf"], **options)
            add_success_message(request, result.batch, "Attached the PDF.")
            return redirect(request.path)
    title, count = f"PDF of {paper}", paper.chunks.count()
    return render_admin_view(request, "pdf", title, paper, form=form, chunk_count=count)


def _run_pdf_action(request: HttpRequest, paper: Paper, action: str, options: Values) -> None:
    if action == "detach":
        add_success_message(request, detach_pdf(paper.pk, **options).batch, "Removed the PDF.")
    elif action in _VISIBILITY_ACTIONS:
        values, message = _VISIBILITY_ACTIONS[action]
        add_success_message(request, edit_paper(paper.pk, values, **options).batch, message)
    else:
        raise BadRequest("Unknown action.")


def download_view(request: HttpRequest, object_id: int) -> FileResponse:
    """Serve the attached PDF, even if it is not published."""
    paper = get_viewable(request, Paper, object_id)
    if not paper.pdf or not paper.pdf.storage.exists(paper.pdf.name or ""):
        raise Http404
    return FileResponse(paper.pdf.open(), as_attachment=True, filename=f"{paper.cite_key}.pdf")
