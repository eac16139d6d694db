from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from papers.admin.base import ReadOnlyModelAdmin
from papers.admin.views.duplicates import queue_view
from papers.models import Suggestion


@admin.register(Suggestion)
class SuggestionAdmin(ReadOnlyModelAdmin):
    """Has one URL, the change list, which displays the queue of suspected duplicates."""

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if url.name == "papers_suggestion_changelist"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return queue_view(request)
