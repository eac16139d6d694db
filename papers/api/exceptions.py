"""The exception handler, which gives every error the body `{code, detail, errors}`."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, SuspiciousOperation
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db import OperationalError
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response

from papers.search import SearchUnavailable

logger = logging.getLogger("django.request")


class ApiError(APIException):
    def __init__(self, status: int, code: str, detail: str, headers: Any = None) -> None:
        super().__init__(detail, code)
        self.status_code, self.headers = status, headers


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response:
    error = _to_api_exception(exception)
    headers = dict(getattr(error, "headers", None) or {})
    if auth_header := getattr(error, "auth_header", None):
        headers["WWW-Authenticate"] = auth_header
    if delay := getattr(error, "wait", None):
        headers["Retry-After"] = str(delay)
    return Response(serialize_error(error), error.status_code, headers=headers)


def serialize_error(exception: Exception) -> dict[str, Any]:
    error = _to_api_exception(exception)
    if not isinstance(error, ValidationError):
        return {"code": error.get_codes(), "detail": error.detail, "errors": []}
    messages = {_sanitize(path): _sanitize(text) for path, text in _flatten_errors(error.detail)}
    return {
        "code": "invalid",
        "detail": " ".join(f"{path}: {text}" if path else text for path, text in messages.items()),
        "errors": [{"field": path or None, "message": text} for path, text in messages.items()],
    }


def _flatten_errors(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield (path, message) pairs. A path is like `authors[0].name`, or "" for the request."""
    if not isinstance(detail, dict):
        yield path.lstrip("."), " ".join(detail) if isinstance(detail, list) else detail
        return
    for key, nested in detail.items():
        yield from _flatten_errors(nested, path + (f"[{key}]" if type(key) is int else f".{key}"))


def _sanitize(text: str) -> str:
    """Truncate text that quotes input, and replace lone surrogates, which JSON cannot encode."""
    return text[:1000].encode(errors="replace").decode()


def _to_api_exception(error: Exception) -> APIException:
    if isinstance(error, APIException):
        return error
    if isinstance(error, DjangoValidationError):
        fields = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        return ValidationError(
            {"" if name == NON_FIELD_ERRORS else name: texts for name, texts in fields.items()}
        )
    if isinstance(error, SuspiciousOperation):
        return ValidationError(str(error))
    if isinstance(error, SearchUnavailable):
        return ApiError(503, "search_unavailable", str(error), {"Retry-After": "5"})
    if isinstance(error, OperationalError):
        raise error  # `DatabaseOutageMiddleware` handles a database that is down or busy.
    logger.error("The API failed", exc_info=error)
    return ApiError(500, "server_error", "The server failed. Its log has the cause.")
