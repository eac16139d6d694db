from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from papers.admin.actions import PAPER_ACTIONS
from papers.admin.autocomplete import format_short_byline, get_summary
from papers.admin.entity import EntityAdmin
from papers.admin.filters import AuthorFilter, MissingFilter, PaperStateFilter, VenueFilter
from papers.admin.forms.base import EditForm, Values
from papers.admin.forms.paper import PaperForm
from papers.admin.provenance import get_provenance
from papers.admin.views import imports, papers
from papers.models import Paper, Status
from papers.models.base import LIVE
from papers.selectors.versions import get_other_versions
from papers.services.papers import create_paper, delete_paper, edit_paper, get_paper_values


@admin.register(Paper)
class PaperAdmin(EntityAdmin):
    form_class = PaperForm
    editor_template = "paper"
    values_service = staticmethod(get_paper_values)
    create_service = staticmethod(create_paper)
    edit_service = staticmethod(edit_paper)
    delete_service = staticmethod(delete_paper)
    extra_views = {
        "upload": imports.upload_view,
        "lookup": imports.lookup_view,
        "confirm": imports.confirm_view,
        "<int:object_id>/sources": papers.sources_view,
        "<int:object_id>/pdf": papers.pdf_view,
        "<int:object_id>/download": papers.download_view,
    }
    list_display = ["title", "byline_text", "venue", "year", "state"]
    list_filter = [AuthorFilter, VenueFilter, MissingFilter, PaperStateFilter]
    list_select_related = ["venue"]
    sortable_by = []  # These columns have no index.
    search_help_text = "Words, author:name, year:2020, a DOI or arXiv id, or #id."
    actions: Any = [*PAPER_ACTIONS, "merge_selected"]

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        # `MissingFilter` uses a partial index on (status, id). Its order avoids a sort.
        return ["-status", "-id"] if "missing" in request.GET else ["-id"]

    @admin.display(description="Authors")
    def byline_text(self, paper: Paper) -> str:
        return format_short_byline(paper)

    @admin.display
    def state(self, paper: Paper) -> str:
        flags = {
            paper.status: paper.status != Status.PUBLIC,
            "text hidden": paper.text_hidden,
            "retracted": paper.retracted,
        }
        text = ", ".join(flag for flag, is_set in flags.items() if is_set)
        return text and format_html('<span class="flag">{}</span>', text)

    def get_extra_context(self, obj: Any, form: EditForm) -> Values:
        if obj is None or obj.status not in LIVE:
            return {}
        form.provenance = get_provenance(obj, form.values)
        versions = get_other_versions(obj.pk, include_hidden=True).select_related("venue")
        return super().get_extra_context(obj, form) | {
            "chunk_count": obj.chunks.count(),
            "review_count": obj.reviews.count(),
            "reference_count": obj.references.count(),
            "versions": [(version, get_summary(version)) for version in versions],
        }
