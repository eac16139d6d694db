"""The API's index, its OpenAPI document, the interactive docs, and the 404 for unknown paths."""

from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.shortcuts import render
from django.urls import resolve
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from papers.api.conditional import ETagMixin
from papers.api.exceptions import ApiError, serialize_error
from papers.api.renderers import JSONRenderer
from papers.api.viewsets import ApiViewSet

_PATHS = {
    **{name: f"/api/v1/{name}/" for name in ("papers", "chunks", "authors", "venues", "changes")},
    **{"schema": "/api/schema/", "docs": "/api/docs/", "oai": "/oai/"},
}


class IndexViewSet(ApiViewSet):
    serializer_class: Any = dict[str, str]  # For the schema only.

    @extend_schema(tags=["index"])
    def get_index(self, request: Request) -> Response:
        """List the API's URLs."""
        return Response({name: self.origin + path for name, path in _PATHS.items()})


class SchemaView(ETagMixin, SpectacularAPIView):
    """Generates the document once in each process, and ignores tokens and the rate limit."""

    authentication_classes = throttle_classes = []
    renderer_classes = [JSONRenderer]
    metadata_class = schema = None

    @classmethod
    @cache
    def generate_schema(cls) -> dict[str, Any]:
        return cls.generator_class(urlconf=cls.urlconf).get_schema(public=True)

    def get(self, request: Request) -> Response:
        return Response(self.generate_schema())


@require_safe
def render_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html", {"site_name": settings.CATALOGUE_NAME})


@csrf_exempt
def handle_unknown_path(request: HttpRequest) -> HttpResponse:
    """Append a missing slash, keeping the method and body, or else return a JSON 404."""
    if request.path[-1] != "/" and resolve(f"{request.path_info}/").func is not handle_unknown_path:
        return HttpResponsePermanentRedirect(
            request.get_full_path(force_append_slash=True),
            preserve_request=request.method not in ("GET", "HEAD"),
        )
    detail = "There is nothing at this address. /api/v1/ lists those that exist."
    content = JSONRenderer().render(serialize_error(ApiError(404, "not_found", detail)))
    return HttpResponse(content, "application/json", 404, headers={"Cache-Control": "no-cache"})
