"""The views that import records: upload, paste or look up; display a dry run; confirm."""

import json
import time
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.core.files.base import ContentFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from papers.admin.forms.imports import MAX_UPLOAD_BYTES, UPLOAD_TOO_LARGE, LookupForm, UploadForm
from papers.admin.messages import add_success_message
from papers.admin.utils import get_actor, render_admin_view, require_permissions
from papers.bibliography.record import Identifier
from papers.bibliography.text.pluralization import format_count
from papers.importers import ImportReport, doi
from papers.importers.fulltext.publishing import format_publish_command
from papers.importers.uploads import Upload, delete_expired_uploads
from papers.templatetags.import_messages import format_for_admin

IMPORT_PERMISSIONS = ("add_paper", "change_paper")  # A record can update an existing paper.
LOOKUP_TIMEOUT_SECONDS = 30  # For all identifiers of one request.
MAX_LISTED_ROWS = 200


def upload_view(request: HttpRequest) -> HttpResponse:
    require_permissions(request, *IMPORT_PERMISSIONS)
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        data = form.cleaned_data
        upload = Upload(get_actor(request), data["source"], data["format"], publish=data["publish"])
        for file in data["files"]:
            upload.encoding = data["encoding"]
            upload.add(file.name, file)
        if data["text"]:
            upload.add("pasted text", ContentFile(data["text"].encode()))
        if upload.is_unpacked_size_over(MAX_UPLOAD_BYTES):
            form.add_error("files", UPLOAD_TOO_LARGE)
        if not form.errors and (response := _render_dry_run(request, upload, form)):
            return response
        upload.discard()
    return render_admin_view(request, "upload", "Add papers", form=form)


def lookup_view(request: HttpRequest) -> HttpResponse:
    require_permissions(request, *IMPORT_PERMISSIONS)
    form, is_enabled = LookupForm(request.POST or None), doi.is_enabled()
    if is_enabled and form.is_valid():
        items, failures = _fetch_csl_items(form.cleaned_data["identifiers"])
        if items:
            upload = Upload(get_actor(request), source="DOI look-up")
            for identifier, item in items.items():
                upload.add(str(identifier), ContentFile(json.dumps([item]).encode()))
            if response := _render_dry_run(request, upload, form, failures):
                return response
            upload.discard()
        for failure in failures:
            form.add_error("identifiers", failure)
    return render_admin_view(request, "lookup", "Add papers", form=form, is_enabled=is_enabled)


def _fetch_csl_items(identifiers: list[Identifier]) -> tuple[dict[Identifier, Any], list[str]]:
    """Return the CSL-JSON items by identifier, and a message for each failed lookup."""
    items, failures = {}, []
    deadline = time.monotonic() + LOOKUP_TIMEOUT_SECONDS
    for identifier in identifiers:
        if time.monotonic() >= deadline:
            failures.append(f"{identifier}: Not looked up. Try it again later.")
            continue
        try:
            items[identifier] = doi.fetch_csl_item(identifier)
        except doi.LookupFailed as error:
            failures.append(f"{identifier}: {error}")
            if isinstance(error, doi.ResolverUnavailable):
                deadline = 0
    return items, failures


def _render_dry_run(
    request: HttpRequest, upload: Upload, form: forms.Form, failures: list[str] | None = None
) -> HttpResponse | None:
    """If there is nothing to import, add the reasons to `form` and return None instead."""
    delete_expired_uploads()
    report = upload.run(dry_run=True)
    if report.read == report.counts["skipped"] and not report.venues_described:
        issues = [replace(issue, message=format_for_admin(issue)) for issue in report.problems[:10]]
        form.add_error(None, list(map(str, issues)) or "The input contains no records.")
        return None
    outcomes = [outcome for outcome in report.outcomes if outcome.action != "skipped"]
    outcomes.sort(key=lambda outcome: outcome.action == "unchanged")
    return render_admin_view(
        request,
        "dry_run",
        "Check before importing",
        counts=report.counts,
        failures=failures,
        problems=report.problems[:MAX_LISTED_ROWS],
        unlisted_problem_count=max(0, report.problem_count - MAX_LISTED_ROWS),
        outcomes=outcomes[:MAX_LISTED_ROWS],
        unlisted_outcome_count=max(0, report.read - report.counts["skipped"] - MAX_LISTED_ROWS),
        private_notice=_render_private_notice(report, upload),
        upload_token=upload.to_token(),
    )


def _render_private_notice(report: ImportReport, upload: Upload) -> str:
    if not report.private_file_count:
        return ""
    options = [("source", upload.source), ("format", upload.format), ("encoding", upload.encoding)]
    context = {"report": report, "command": format_publish_command(report.private_files, options)}
    return render_to_string("admin/curation/includes/private_text_notice.html", context)


def confirm_view(request: HttpRequest) -> HttpResponse:
    require_permissions(request, *IMPORT_PERMISSIONS)
    upload = Upload.from_token(request.POST.get("upload_token", ""), get_actor(request))
    if upload is None:
        messages.error(request, "That upload has been imported already, or has expired.")
        return redirect("admin:papers_paper_upload")
    if "cancel" in request.POST:
        upload.discard()
        messages.info(request, "Nothing was imported.")
        return redirect("admin:papers_paper_upload")
    report = upload.run(dry_run=False)
    upload.discard()
    added, updated = format_count(report.counts["created"], "paper"), report.counts["updated"]
    add_success_message(request, report.batch, f"Added {added} and updated {updated:,}.")
    if notice := _render_private_notice(report, upload):
        messages.warning(request, notice)
    if report.batch and request.user.has_perm("papers.view_batch"):
        return redirect("admin:papers_batch_change", report.batch.pk)
    return redirect("admin:papers_paper_changelist")
