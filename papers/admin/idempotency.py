"""Runs an admin POST once, however often the browser sends it.

Django masks the CSRF token anew for each rendered page, so two POSTs with the same token, URL and
values are one submission. The first inserts a `FormSubmission` row, whose unique key excludes
other workers and hosts. A duplicate waits for that row's redirect and messages, and repeats them.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.db import DatabaseError
from django.db.models import Exists, Max, OuterRef
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from papers.admin.utils import get_actor
from papers.models import Batch, Change, FormSubmission

RETENTION = timedelta(hours=1)
WAIT_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.05

View = Callable[..., HttpResponse]


def make_idempotent(view: View) -> View:
    @wraps(view)
    def handle_request(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        call_view = partial(view, request, *args, **kwargs)
        if request.method != "POST" or "csrfmiddlewaretoken" not in request.POST:
            return call_view()
        return _run_once(request, call_view)

    return handle_request


def _run_once(request: HttpRequest, call_view: View) -> HttpResponse:
    key = _compute_key(request)
    FormSubmission.objects.filter(started_at__lt=timezone.now() - RETENTION).delete()
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        submission, is_new = FormSubmission.objects.get_or_create(key=key, actor=get_actor(request))
        if is_new:
            return _run_and_record(request, call_view, submission)
        if not submission.redirect_url:
            time.sleep(POLL_INTERVAL_SECONDS)
        elif _is_superseded(submission):
            submission.delete()
        else:
            return _replay_response(request, submission)
    messages.warning(
        request,
        "You already submitted this form, and that request has not finished. "
        "Check History for its result before you try again.",
    )
    return redirect("admin:index")


def _compute_key(request: HttpRequest) -> str:
    """Return an HMAC of the submission, not a plain hash: its values can include a password."""
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append((name, upload.name, digest.hexdigest()))
    content = [get_actor(request), request.get_full_path(), sorted(request.POST.lists()), files]
    return salted_hmac(__name__, json.dumps(content), algorithm="sha256").hexdigest()


def _run_and_record(
    request: HttpRequest, call_view: View, submission: FormSubmission
) -> HttpResponse:
    """Record a successful redirect. Any other response wrote nothing, so its POST can rerun."""
    is_recorded = False
    try:
        last_batch_id = Batch.objects.aggregate(id=Max("id"))["id"] or 0
        earlier_count = len(_peek_messages(request))
        response = call_view()
        if response.status_code != 302:
            return response
        added = _peek_messages(request)[earlier_count:]
        if added and all(message.level == messages.ERROR for message in added):
            return response
        # The operation is committed, so a failure to record it must not hide its response.
        with suppress(DatabaseError):
            batches = Batch.objects.filter(pk__gt=last_batch_id, actor=submission.actor)
            submission.batch_ids = list(batches.values_list("pk", flat=True))
            submission.redirect_url = response["Location"]
            submission.messages = json.dumps(added, cls=MessageEncoder)
            submission.save(force_update=True)
            is_recorded = True
        return response
    finally:
        if not is_recorded:
            with suppress(DatabaseError):
                submission.delete()


def _is_superseded(submission: FormSubmission) -> bool:
    """Whether a later operation may have reversed `submission`, so that repeating it is new."""
    if not submission.batch_ids:
        return FormSubmission.objects.filter(actor=submission.actor, pk__gt=submission.pk).exists()
    changes = Change.objects.exclude(action="changed")
    later = changes.filter(
        type=OuterRef("type"), entry_id=OuterRef("entry_id"), seq__gt=OuterRef("seq")
    ).exclude(batch_id__in=submission.batch_ids)
    return changes.filter(Exists(later), batch_id__in=submission.batch_ids).exists()


def _replay_response(request: HttpRequest, submission: FormSubmission) -> HttpResponse:
    # The browser may have kept the first response's message cookie without displaying it.
    pending = _peek_messages(request)
    for message in json.loads(submission.messages, cls=MessageDecoder):
        if message not in pending:
            messages.add_message(request, message.level, message.message, message.extra_tags or "")
    return HttpResponseRedirect(submission.redirect_url)


def _peek_messages(request: HttpRequest) -> list[Message]:
    """Return the pending messages without consuming them."""
    storage: Any = messages.get_messages(request)
    pending = list(storage)
    storage.used = False
    return pending
