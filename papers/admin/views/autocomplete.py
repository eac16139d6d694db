"""The JSON view behind the autocomplete widget."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, JsonResponse

from papers.admin.autocomplete import filter_by_text, get_summary, get_top_matches
from papers.admin.forms.fields import format_editable_name
from papers.admin.utils import require_permissions
from papers.models import Author
from papers.search import InvalidQuery, SearchUnavailable

MAX_RESULTS = 8


def autocomplete_view(request: HttpRequest, model: Any) -> JsonResponse:
    require_permissions(request, f"view_{model._meta.model_name}")
    matches: list[Any] = []
    with suppress(InvalidQuery, SearchUnavailable):
        if query := request.GET.get("q", "").strip():
            matches = get_top_matches(filter_by_text(model.objects.all(), query), MAX_RESULTS)
    results = [
        {
            "id": entity.pk,
            "label": str(entity),
            "detail": get_summary(entity),
            "typed": format_editable_name(entity.name_parts) if model is Author else str(entity),
        }
        for entity in matches
    ]
    return JsonResponse({"results": results})
