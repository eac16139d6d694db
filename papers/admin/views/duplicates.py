"""The queue of suspected duplicates, and the verdicts that a curator can apply to a pair."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import get_text_list

from papers.admin.autocomplete import get_summary, parse_id
from papers.admin.messages import add_success_message, report_errors
from papers.admin.utils import get_actor, render_admin_view, require_permissions
from papers.bibliography.text.pluralization import format_count
from papers.changelog.registry import ENTITY_SPECS
from papers.duplicates import find_duplicates, get_different_pairs, mark_different, reopen
from papers.exceptions import make_validation_error
from papers.models import EntityType, Paper, Suggestion
from papers.services.versions import link_versions, unlink_versions

PAGE_SIZE = 25
MAX_PAPERS_TO_SEARCH = 200_000


class Pair(NamedTuple):
    suggestion: Suggestion
    sides: list[tuple[Any, str]]  # (entity, summary), with the likelier survivor first.


def count_open_suggestions() -> dict[str, int]:
    return {name: Suggestion.objects.count_open(name) for name in EntityType.values}


def _load_pairs(entity_type: str, suggestions: Sequence[Suggestion]) -> list[Pair]:
    queryset: QuerySet[Any] = ENTITY_SPECS[entity_type].model._default_manager.all()
    entities = (queryset.select_related("venue") if queryset.model is Paper else queryset).in_bulk(
        [pk for suggestion in suggestions for pk in (suggestion.first_id, suggestion.second_id)]
    )
    pairs = []
    for suggestion in suggestions:
        sides = [entities.get(pk) for pk in (suggestion.first_id, suggestion.second_id)]
        if all(sides):
            sides.sort(key=lambda entity: -getattr(entity, "paper_count", 0))
            pairs.append(Pair(suggestion, [(side, get_summary(side)) for side in sides if side]))
    return pairs


def get_suspected_duplicates(entity: Any) -> list[tuple[Any, str]]:
    """Return (other entity, summary) for up to five open suggestions that include `entity`."""
    entity_type, condition = entity._meta.model_name, Q(first_id=entity.pk) | Q(second_id=entity.pk)
    pairs = _load_pairs(
        entity_type, list(Suggestion.objects.open(entity_type).filter(condition)[:5])
    )
    return [side for pair in pairs for side in pair.sides if side[0] != entity]


def _run_verdict(request: HttpRequest, verdict: str, entity_type: str, ids: Sequence[int]) -> None:
    """Apply `verdict` to a pair. "different" changes no entity, and the caller reports it."""
    actor, (first_id, second_id) = get_actor(request), ids
    merge = ENTITY_SPECS[entity_type].merge
    if verdict == "different":
        require_permissions(request, "change_suggestion")
        mark_different(entity_type, first_id, second_id, actor=actor)
        return
    if verdict in ("link", "unlink") and entity_type == "paper":
        require_permissions(request, "change_paper")
        service = link_versions if verdict == "link" else unlink_versions
        result = service(first_id, second_id, actor=actor)
    elif verdict == "merge" and merge and entity_type != "paper":  # Papers need chosen values.
        require_permissions(request, f"change_{entity_type}", f"delete_{entity_type}")
        # A stale page, or the merge of an earlier pair, can submit a pair that is known to differ.
        if (min(ids), max(ids)) in get_different_pairs(entity_type):
            raise make_validation_error(
                f"The {entity_type}s {first_id} and {second_id} are known to differ. "
                "To merge them anyway, compare them."
            )
        result = merge(first_id, second_id, actor=actor)
    else:
        raise BadRequest("Unknown verdict.")
    add_success_message(request, result.batch, f"{result.batch}.")


def apply_verdict(request: HttpRequest, verdict: str, entity_type: str, ids: Sequence[int]) -> None:
    _run_verdict(request, verdict, entity_type, ids)
    if verdict == "different":
        messages.success(request, f"These {entity_type}s differ, and will not be suggested again.")


def _apply_verdict_to_selected(request: HttpRequest, verdict: str, entity_type: str) -> None:
    """Run one operation per selected pair, so that each can be undone separately."""
    pairs = request.POST.getlist("pairs")[:PAGE_SIZE]
    if not pairs:
        messages.warning(request, "Tick some pairs first.")
    count = 0
    for pair in pairs:
        ids = [parse_id(text) or 0 for text in pair.partition(" ")[::2]]
        with report_errors(request):
            _run_verdict(request, verdict, entity_type, ids)
            count += 1
    if count and verdict == "different":
        messages.success(request, f"{format_count(count, 'pair')} will not be suggested again.")


def _search_for_duplicates(request: HttpRequest, entity_types: list[str]) -> None:
    if Paper.all_objects.count() > MAX_PAPERS_TO_SEARCH:
        messages.error(
            request,
            f"With more than {MAX_PAPERS_TO_SEARCH:,} papers this takes too long for a page. "
            "On the server, run: paper-catalogue find_duplicates",
        )
        return
    counts = find_duplicates(entity_types)
    texts = [f"{format_count(count, 'pair')} of {name}s" for name, count in counts.items()]
    messages.success(request, f"Found {get_text_list(texts, 'and')}.")


def _handle_post(request: HttpRequest, entity_type: str) -> None:
    require_permissions(request, "change_suggestion")
    verdict, _, suggestion_id = request.POST.get("verdict", "").partition(" ")
    if "find" in request.POST:
        entity_types = EntityType.values if request.POST["find"] == "all" else [entity_type]
        _search_for_duplicates(request, entity_types)
    elif "ticked" in request.POST:
        _apply_verdict_to_selected(request, request.POST["ticked"], entity_type)
    elif (pair := Suggestion.objects.filter(pk=parse_id(suggestion_id) or 0).first()) is None:
        messages.warning(request, "That pair is no longer in the queue.")
    elif verdict == "reopen":
        reopen(pair.pk)
        messages.success(request, "The pair is back in the queue.")
    else:
        apply_verdict(request, verdict, pair.type, (pair.first_id, pair.second_id))


def queue_view(request: HttpRequest) -> HttpResponse:
    require_permissions(request, "view_suggestion")
    counts = count_open_suggestions()
    entity_type = request.GET.get("type", "")
    if entity_type not in counts:
        entity_type = next((name for name, count in counts.items() if count), "paper")
    if request.method == "POST":
        with report_errors(request):
            _handle_post(request, entity_type)
        return redirect(request.get_full_path())

    if show_decided := "decided" in request.GET:
        decided = Suggestion.objects.filter(type=entity_type).exclude(verdict="")
        paginator = Paginator(decided.order_by("-decided_at", "-id"), PAGE_SIZE)
    else:
        paginator = Paginator(Suggestion.objects.open(entity_type), PAGE_SIZE)
        paginator.count = counts[entity_type]
    page = paginator.get_page(request.GET.get("page"))
    can_compare = request.user.has_perm(f"papers.change_{entity_type}")
    return render_admin_view(
        request,
        "duplicates",
        "Suspected duplicates",
        opts=ENTITY_SPECS[entity_type].model._meta,
        counts=counts,
        show_decided=show_decided,
        can_decide=not show_decided and request.user.has_perm("papers.change_suggestion"),
        can_compare=can_compare,
        can_merge=can_compare and request.user.has_perm(f"papers.delete_{entity_type}"),
        page=page,
        pairs=_load_pairs(entity_type, list(page)),
    )
