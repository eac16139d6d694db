"""Keeps an editor's input in the session when its POST fails the login or CSRF check.

The input is only displayed again, never saved. A signed token in the form proves that the form
was served to a curator, so other clients cannot store data or prefill an editor.
"""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.core import signing
from django.http import HttpRequest, HttpResponseRedirect, QueryDict
from django.http.response import HttpResponseBase

from papers.admin.middleware import View

MAX_FORMS = 10
TOKEN_MAX_AGE = timedelta(days=30)

_SESSION_KEY = "unsaved_input"
_SALT = "papers.admin.editor_token"


def create_editor_token(request: HttpRequest) -> str:
    return signing.dumps(request.user.pk, salt=_SALT)


def keep_unsaved_input(get_response: View) -> View:
    """Middleware. Redirects to the editor, which asks for a login first if it needs one."""

    def handle_request(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if not _is_rejected_admin_post(request, response):
            return response
        try:
            token = request.POST.get("editor_token", "")
            user_id = signing.loads(token, salt=_SALT, max_age=TOKEN_MAX_AGE)
        except signing.BadSignature:
            return response
        if request.user.is_staff and request.user.pk != user_id:
            return response
        form = {
            "user_id": user_id,
            "url": request.get_full_path(),
            "data": request.POST.urlencode(),
        }
        others = [other for other in request.session.get(_SESSION_KEY, []) if other != form]
        request.session[_SESSION_KEY] = [*others, form][-MAX_FORMS:]
        return HttpResponseRedirect(request.get_full_path())

    return handle_request


def _is_rejected_admin_post(request: HttpRequest, response: HttpResponseBase) -> bool:
    match = request.resolver_match
    if request.method != "POST" or not match or match.app_name != "admin":
        return False
    if response.status_code not in (302, 403):
        return False
    passed_csrf_check = getattr(request, "csrf_processing_done", False)
    return not (admin.site.has_permission(request) and passed_csrf_check)


def find_unsaved_input(request: HttpRequest) -> dict[str, Any] | None:
    for form in reversed(request.session.get(_SESSION_KEY, [])):
        if (form["user_id"], form["url"]) == (request.user.pk, request.get_full_path()):
            return form
    return None


def pop_unsaved_input(request: HttpRequest) -> QueryDict | None:
    """Remove and return the latest input that this user posted to the requested URL."""
    if (form := find_unsaved_input(request)) is None:
        return None
    request.session[_SESSION_KEY] = [item for item in request.session[_SESSION_KEY] if item != form]
    return QueryDict(form["data"])
