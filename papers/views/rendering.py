"""Template rendering for public pages."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse

from papers.models import Entity
from papers.presentation.urls import build_absolute_url

# A template takes five times as long to test a missing variable as an empty one.
_DEFAULT_CONTEXT = dict.fromkeys((
    "canonical_path", "edit_url", "feed_query", "has_feed", "highlighter", "hits",
    "is_passage_missing", "json_ld", "last_page_url", "noindex", "page_number", "quotation_html",
    "results", "search_error", "section", "shows_closest",
), "")  # fmt: skip


def render_page(
    request: HttpRequest | None,
    template_name: str,
    context: dict[str, Any],
    content_type: str | None = None,
) -> HttpResponse:
    """Render a response with the status `context["status"]`, by default 200.

    Context processors are skipped, because they read the session and so add `Vary: Cookie`.
    """
    origin = build_absolute_url(request) if request else ""
    context = _DEFAULT_CONTEXT | {"site_name": settings.CATALOGUE_NAME, "origin": origin} | context
    return HttpResponse(
        render_to_string(template_name, context), content_type, context.get("status")
    )


def get_edit_url(request: HttpRequest, entity: Entity) -> str:
    """Return the admin URL of `entity` if the user may change it, else an empty string."""
    if settings.SESSION_COOKIE_NAME not in request.COOKIES:
        return ""
    model_name = entity._meta.model_name
    is_allowed = request.user.is_staff and request.user.has_perm(f"papers.change_{model_name}")
    return reverse(f"admin:papers_{model_name}_change", args=[entity.pk]) if is_allowed else ""
