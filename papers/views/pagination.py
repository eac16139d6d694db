"""Numbered pages of results that the search backend slices."""

from typing import Any

from django.core.paginator import EmptyPage, Paginator
from django.http import HttpRequest

from papers.presentation.query_string import QueryString
from papers.search.exceptions import InvalidQuery


class RequestedPage:
    """The `page` parameter. A search needs its offset before the result count is known."""

    def __init__(self, request: HttpRequest, size: int) -> None:
        value = request.GET.get("page", "").strip() or "1"
        if not (value.isascii() and value.isdigit() and len(value) < 9 and int(value)):
            raise InvalidQuery("The page must be a whole number from 1 to 99,999,999.")
        self.number, self.size, self.offset = int(value), size, (int(value) - 1) * size

    def get_context(self, query_string: QueryString, count: int) -> dict[str, Any]:
        """Return the page among `count` results, or status 404 if it is beyond the last one."""
        paginator = Paginator(range(count), self.size)
        try:
            page = paginator.page(self.number)
        except EmptyPage:
            last_page_url = query_string.build_page_url(paginator.num_pages)
            return {"count": count, "status": 404, "last_page_url": last_page_url, "noindex": True}
        path = query_string.build_page_url(page.number)
        return {"count": count, "page": page, "page_number": page.number, "canonical_path": path}
