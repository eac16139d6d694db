"""The admin site: its navigation, and an index page that counts the open curation tasks."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse

from papers.admin.filters import MISSING_VALUES, filter_special_case
from papers.admin.idempotency import make_idempotent
from papers.admin.utils import get_admin_url
from papers.admin.views.duplicates import count_open_suggestions
from papers.models import Batch, ImportProblem

_SECTIONS = {
    "paper": "Papers",
    "author": "Authors",
    "venue": "Venues",
    "suggestion": "Duplicates",
    "batch": "History",
}
Task = tuple[int, str, str]  # A count, its label, and the URL of the list.


class CurationSite(AdminSite):
    site_header = site_title = settings.CATALOGUE_NAME
    index_title = "Curation"
    index_template = "admin/curation/index.html"
    enable_nav_sidebar = False
    empty_value_display = ""

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        return super().admin_view(make_idempotent(view), cacheable)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        add_urls = [get_admin_url("paper", view) for view in ("upload", "lookup", "add")]
        is_adding = request.path in add_urls
        sections = [
            (label, url := get_admin_url(name), request.path.startswith(url) and not is_adding)
            for name, label in _SECTIONS.items()
            if request.user.has_perm(f"papers.view_{name}")
        ]
        if request.user.has_perms(["papers.add_paper", "papers.change_paper"]):
            sections.append(("Add papers", add_urls[0], is_adding))
        return {**super().each_context(request), "sections": sections}

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        context: dict[str, Any] = {"task_groups": {}, "section_models": list(_SECTIONS)}
        if request.user.has_perm("papers.view_paper"):
            context["task_groups"]["Papers to complete"] = _get_completion_tasks()
        if request.user.has_perm("papers.view_suggestion"):
            context["task_groups"]["Suspected duplicates"] = _get_duplicate_tasks()
        if request.user.has_perms(["papers.view_importproblem", "papers.view_paper"]):
            context["task_groups"]["To review"] = _get_review_tasks()
        if request.user.has_perm("papers.view_batch"):
            context["batches"] = Batch.objects.order_by("-id")[:8]
        return super().index(request, context | (extra_context or {}))


def _get_completion_tasks() -> list[Task]:
    url = get_admin_url("paper")
    return [
        (filter_special_case(case).count(), label.lower(), f"{url}?missing={name}")
        for name, (case, label) in MISSING_VALUES.items()
    ]


def _get_duplicate_tasks() -> list[Task]:
    return [
        (count, f"pair{pluralize(count)} of {name}s", f"{get_admin_url('suggestion')}?type={name}")
        for name, count in count_open_suggestions().items()
    ]


def _get_review_tasks() -> list[Task]:
    problem_count = ImportProblem.objects.open().count()
    tasks = [(problem_count, "import problem", get_admin_url("importproblem"))]
    for case, noun in (("pdf_waiting", "unpublished PDF"), ("hidden", "hidden paper")):
        url = f"{get_admin_url('paper')}?state={case}"
        tasks.append((filter_special_case(case).count(), noun, url))
    return [(count, f"{noun}{pluralize(count)}", url) for count, noun, url in tasks]
