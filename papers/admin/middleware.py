"""Size limits for admin URLs and searches."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from papers.views.errors import render_error_page

MAX_ADMIN_PARAMETERS = 100
MAX_ADMIN_QUERY_LENGTH = 8000
MAX_SEARCH_WORDS = 500

SEARCH_TOO_LONG = (
    f"A search in this list can have at most {MAX_SEARCH_WORDS} words and "
    f"{MAX_ADMIN_QUERY_LENGTH:,} characters. Shorten the search."
)
_URL_TOO_LONG = (
    f"An admin URL can have at most {MAX_ADMIN_PARAMETERS} parameters and "
    f"{MAX_ADMIN_QUERY_LENGTH:,} characters. Shorten the search or remove filters."
)

View = Callable[[HttpRequest], HttpResponseBase]


def limit_admin_query_string(get_response: View) -> View:
    """Admin lists repeat the query string in each row, and add an SQL condition per parameter."""

    def handle_request(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/admin/") and (error := _get_limit_error(request)):
            return render_error_page(400, "That request cannot be answered", error)
        return get_response(request)

    return handle_request


def is_search_too_long(text: str) -> bool:
    """Each word adds an SQL condition, and SQLite limits their depth and a pattern's length."""
    return len(text) > MAX_ADMIN_QUERY_LENGTH or len(text.split()) > MAX_SEARCH_WORDS


def _get_limit_error(request: HttpRequest) -> str:
    """Check `q` only in the lists of other apps: those of `papers` report it on their own page."""
    parameters = request.META.get("QUERY_STRING", "").split("&")
    length = sum(len(parameter) for parameter in parameters if not parameter.startswith("q="))
    if len(parameters) > MAX_ADMIN_PARAMETERS or length > MAX_ADMIN_QUERY_LENGTH:
        return _URL_TOO_LONG
    is_other_app = not request.path_info.startswith("/admin/papers/")
    return SEARCH_TOO_LONG if is_other_app and is_search_too_long(request.GET.get("q", "")) else ""
