from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from papers.admin.entity import EntityAdmin
from papers.admin.filters import StateFilter
from papers.admin.forms.author import AuthorForm
from papers.admin.forms.base import EditForm, Values
from papers.admin.views.authors import get_authorships, rename_view, split_view
from papers.models import Author
from papers.services.authors import create_author, delete_author, edit_author, get_author_values

MAX_LATEST_PAPERS = 8


@admin.register(Author)
class AuthorAdmin(EntityAdmin):
    form_class = AuthorForm
    editor_template = "author"
    values_service = staticmethod(get_author_values)
    create_service = staticmethod(create_author)
    edit_service = staticmethod(edit_author)
    delete_service = staticmethod(delete_author)
    extra_views = {"<int:object_id>/split": split_view, "<int:object_id>/rename": rename_view}
    list_display = ["name", "id", "orcid", "paper_list_link"]
    list_filter = [StateFilter]
    ordering = ["sort_key", "id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Author]:
        return super().get_queryset(request).prefetch_related("identifiers")

    @admin.display(description="ORCID")
    def orcid(self, author: Author) -> str:
        return ", ".join(row.value for row in author.identifiers.all() if row.scheme == "orcid")

    def get_extra_context(self, obj: Any, form: EditForm) -> Values:
        authorships = obj and get_authorships(obj)[:MAX_LATEST_PAPERS]
        return super().get_extra_context(obj, form) | {"authorships": authorships}
