"""The admins of chunks, reviews and references. Each write is logged as a change to the paper."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.forms import model_to_dict
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from papers.admin.autocomplete import parse_id, search_or_report_error
from papers.admin.base import CappedPaginator, ServiceModelAdmin
from papers.admin.filters import PaperFilter
from papers.admin.forms.base import Values
from papers.admin.forms.paper_children import ChunkForm, ReferenceForm, ReviewForm
from papers.admin.middleware import is_search_too_long
from papers.admin.utils import get_admin_url, render_link
from papers.models import Chunk, Citation, Paper, Review
from papers.models.base import LIVE
from papers.services import chunks, references, reviews


def _get_requested_paper(request: HttpRequest) -> Paper | None:
    paper_id = parse_id(request.GET.get("paper", ""))
    return Paper.objects.filter(pk=paper_id).first() if paper_id else None


class PaperChildAdmin(ServiceModelAdmin):
    editor_template = "paper_child"
    change_list_template = "admin/curation/paper_child_list.html"
    list_filter = [PaperFilter]
    list_select_related = ["paper"]
    list_display_links = ["text_preview"]
    paginator = CappedPaginator
    sortable_by = ()
    search_fields = ["text"]
    search_help_text = "Finds papers; within one paper, finds text."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(paper__status__in=LIVE)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if not search_term.strip() or is_search_too_long(search_term):
            return super().get_search_results(request, queryset, search_term)
        if request.GET.get("paper"):
            return queryset.filter(text__icontains=search_term.strip()), False
        papers = search_or_report_error(request, Paper.objects.all(), search_term)
        return queryset.filter(paper__in=papers), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"paper": _get_requested_paper(request)})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        paper = _get_requested_paper(request) if request.method == "POST" else None
        if paper and not self.get_object(request, object_id):
            # The row was deleted. The add view finds the form stale, and displays its input.
            url = f"{get_admin_url(self.opts.model_name, 'add')}?paper={paper.pk}"
            return redirect(url, preserve_request=True)
        return super().change_view(request, object_id, *args, **kwargs)

    @admin.display(description="Text")
    def text_preview(self, obj: Any) -> str:
        return Truncator(obj.text).chars(200) or "(No text)"

    @admin.display(description="Paper")
    def paper_link(self, obj: Any) -> str:
        url = get_admin_url("paper", "change", obj.paper_id)
        return render_link(url, Truncator(obj.paper).chars(60))

    def get_entity(self, request: HttpRequest, obj: Any) -> Paper:
        if paper := obj.paper if obj else _get_requested_paper(request):
            return paper
        raise Http404(f"Add a {self.opts.verbose_name} from its paper's page.")

    def get_values(self, obj: Any) -> Values:
        return model_to_dict(obj, list(self.form_class.base_fields))

    def get_service_key(self, obj: Any) -> tuple[int, ...]:
        return obj.paper_id, obj.position

    def get_changelist_url(self, request: HttpRequest, obj: Any) -> str:
        return f"{get_admin_url(self.opts.model_name)}?paper={obj.paper_id}"

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        return redirect(self.get_changelist_url(request, obj))


@admin.register(Chunk)
class ChunkAdmin(PaperChildAdmin):
    form_class = ChunkForm
    create_service = staticmethod(chunks.add_chunk)
    edit_service = staticmethod(chunks.edit_chunk)
    delete_service = staticmethod(chunks.delete_chunk)
    list_display = ["index", "text_preview", "section", "paper_link"]

    def get_service_key(self, obj: Any) -> tuple[int, ...]:
        return obj.paper_id, obj.index


@admin.register(Review)
class ReviewAdmin(PaperChildAdmin):
    form_class = ReviewForm
    create_service = staticmethod(reviews.add_review)
    edit_service = staticmethod(reviews.edit_review)
    delete_service = staticmethod(reviews.delete_review)
    list_display = ["kind", "text_preview", "reviewer", "rating", "paper_link"]


@admin.register(Citation)
class ReferenceAdmin(PaperChildAdmin):
    form_class = ReferenceForm
    create_service = staticmethod(references.add_reference)
    edit_service = staticmethod(references.edit_reference)
    delete_service = staticmethod(references.delete_reference)
    list_display = ["text_preview", "year", "paper_link"]

    @admin.display(description="Reference")
    def text_preview(self, obj: Any) -> str:
        return Truncator(obj).chars(200)
