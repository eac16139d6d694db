"""Permission checks, object lookup, URLs and rendering for the admin's views."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString


def require_permissions(request: HttpRequest, *codenames: str) -> None:
    if not request.user.has_perms([f"papers.{codename}" for codename in codenames]):
        raise PermissionDenied


def get_viewable(request: HttpRequest, model: type[Model], object_id: Any) -> Any:
    """Return an object of the model's admin queryset, or raise `PermissionDenied` or `Http404`."""
    model_admin = admin.site.get_model_admin(model)
    if not model_admin.has_view_permission(request):
        raise PermissionDenied
    if (obj := model_admin.get_object(request, str(object_id))) is None:
        raise Http404
    return obj


def get_actor(request: HttpRequest) -> str:
    return request.user.get_username()


def get_admin_url(model_name: str | None, view: str = "changelist", *arguments: Any) -> str:
    return reverse(f"admin:papers_{model_name}_{view}", args=arguments)


def render_link(url: str, text: Any) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)


def render_admin_view(
    request: HttpRequest, template: str, title: str, original: Any = None, **context: Any
) -> HttpResponse:
    """Render `admin/curation/<template>.html`. `original` is the object that the page is about."""
    if original is not None:
        context |= {"original": original, "opts": original._meta}
    context = {**admin.site.each_context(request), "title": title, **context}
    return TemplateResponse(request, f"admin/curation/{template}.html", context)
