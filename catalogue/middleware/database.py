"""503 responses during a database outage."""

import logging

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from papers.views.errors import render_error_page

logger = logging.getLogger(__name__)

_MESSAGE = "The catalogue cannot use its database just now. Please try again in a moment."


class DatabaseOutageMiddleware(MiddlewareMixin):
    """Respond 503 when the database is down, full or locked, so that clients retry."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        log_database_error(error)
        return build_unavailable_response(request.path)


def build_unavailable_response(path: str) -> HttpResponse:
    response: HttpResponse
    if path.startswith("/api/"):
        response = JsonResponse({"code": "database_unavailable", "detail": _MESSAGE, "errors": []})
    else:
        response = render_error_page(503, "The catalogue is unavailable", _MESSAGE)
    response.status_code = 503
    response["Retry-After"] = "5"
    return response


def log_database_error(error: Exception) -> None:
    logger.error("The database failed: %s", " ".join(str(error).split()))
