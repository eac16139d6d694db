"""The view that finds a second entity, compares the two, and merges or links them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from papers.admin import autocomplete
from papers.admin.comparison import compare_entities, describe_lost_visibility
from papers.admin.messages import add_success_message, report_errors
from papers.admin.utils import (
    get_actor,
    get_admin_url,
    get_viewable,
    render_admin_view,
    require_permissions,
)
from papers.admin.views.duplicates import apply_verdict, get_suspected_duplicates
from papers.changelog.registry import ENTITY_SPECS
from papers.models import Paper, VersionLink
from papers.services.merge import propose_duplicate_fields

MAX_CANDIDATES = 20


def merge_view(request: HttpRequest, object_id: int, model: Any) -> HttpResponse:
    survivor, entity_type = get_viewable(request, model, object_id), model._meta.model_name
    require_permissions(request, f"change_{entity_type}")
    query = request.GET.get("with", "")
    duplicate = model.all_objects.filter(pk=autocomplete.parse_entity_id(model, query)).first()
    if duplicate is None or duplicate == survivor:
        return _render_candidates(request, survivor, query, is_itself=duplicate == survivor)

    ids, next_url = [survivor.pk, duplicate.pk], _get_next_url(request)
    if request.method == "POST":
        with report_errors(request):
            if (verdict := request.POST.get("verdict", "merge")) == "merge":
                _merge(request, survivor, duplicate)
            else:
                apply_verdict(request, verdict, entity_type, ids)
            return redirect(next_url or get_admin_url(entity_type, "change", survivor.pk))
    context = {
        "duplicate": duplicate,
        "rows": compare_entities(survivor, duplicate),
        "can_merge": request.user.has_perm(f"papers.delete_{entity_type}"),
        "next_url": next_url,
    }
    if model is Paper:
        proposed = propose_duplicate_fields(*ids) - _get_chosen_fields(request, "kept")
        context |= {
            "duplicate_fields": proposed | _get_chosen_fields(request, "other"),
            "lost_visibility": describe_lost_visibility(survivor, duplicate),
            "are_linked": VersionLink.objects.filter(paper__in=ids, other__in=ids).exists(),
        }
    return render_admin_view(request, "merge", f"Compare two {entity_type}s", survivor, **context)


def _get_next_url(request: HttpRequest) -> str:
    url = request.GET.get("next", "")
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, None) else ""


def _get_chosen_fields(request: HttpRequest, side: str) -> set[str]:
    """Return the fields whose radio button is `side`: "kept" (survivor) or "other" (duplicate)."""
    return {
        name.removeprefix("take-")
        for name, value in request.POST.items()
        if name.startswith("take-") and value == side
    }


def _merge(request: HttpRequest, survivor: Any, duplicate: Any) -> None:
    entity_type, ids = survivor._meta.model_name, (survivor.pk, duplicate.pk)
    require_permissions(request, f"delete_{entity_type}")
    options: dict[str, Any] = {
        name: autocomplete.get_posted_revision(request, name)
        for name in ("revision", "duplicate_revision")
    }
    if isinstance(survivor, Paper):
        options["take"] = _get_chosen_fields(request, "other")
        options["keep"] = _get_chosen_fields(request, "kept") & propose_duplicate_fields(*ids)
    merge: Any = ENTITY_SPECS[entity_type].merge
    result = merge(*ids, actor=get_actor(request), **options)
    add_success_message(request, result.batch, f"Merged the two {entity_type}s.")


def _render_candidates(request: HttpRequest, entity: Any, query: str, *, is_itself: bool) -> Any:
    """List the matches of `query`, or else of the entity's own title or name."""
    text = query if query.strip() and not is_itself else str(entity)[:200]
    others = type(entity).objects.exclude(pk=entity.pk)
    matches = autocomplete.search_or_report_error(request, others, text)
    return render_admin_view(
        request,
        "merge_candidates",
        f"Merge {entity} with…",
        entity,
        query=query,
        is_itself=is_itself,
        suspected_duplicates=get_suspected_duplicates(entity),
        candidates=[
            (match, autocomplete.get_summary(match))
            for match in autocomplete.get_top_matches(matches, MAX_CANDIDATES)
        ],
    )
