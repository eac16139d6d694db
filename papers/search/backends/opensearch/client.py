"""An OpenSearch client that converts failures to this package's exceptions."""

import logging
from functools import cached_property
from typing import Any

from papers.search.exceptions import InvalidIndexError, SearchUnavailable

logger = logging.getLogger(__name__)

_UNREACHABLE_MESSAGE = "The search service is not answering. Try again in a minute."
_INDEX_STATUSES = (400, 404)


class IndexNotFound(InvalidIndexError):
    pass


class Overloaded(SearchUnavailable):
    """Status 429: a queue is full or a circuit breaker has tripped. The request can be retried."""


def build_error(status: object, reason: object) -> Exception:
    """Return the exception for the error of a request or of one bulk item."""
    if status in _INDEX_STATUSES:
        return (IndexNotFound if status == 404 else InvalidIndexError)(str(reason))
    logger.warning("OpenSearch failed: %s", reason)
    return (Overloaded if status == 429 else SearchUnavailable)(_UNREACHABLE_MESSAGE)


class Client:
    def __init__(self, url: str) -> None:
        self.url = url

    @cached_property
    def _transport(self) -> Any:
        try:
            from opensearchpy import OpenSearch
        except ImportError as error:
            message = "SEARCH_URL is set: install paper-catalogue[opensearch] to search."
            raise SearchUnavailable(message) from error
        # One retry, for a pooled connection that a server restart has closed.
        return OpenSearch(self.url, max_retries=1, pool_maxsize=16).transport

    def request(
        self, method: str, path: str, body: Any = None, timeout: float = 30, **parameters: Any
    ) -> Any:
        """Return the JSON object of the response. Treat any other body as an outage."""
        transport = self._transport
        from opensearchpy import SerializationError, TransportError

        headers = {"content-type": "application/x-ndjson"} if path.endswith("/_bulk") else None
        try:
            response = transport.perform_request(
                method, path, params=parameters, body=body, timeout=timeout, headers=headers
            )
        except TransportError as error:
            # `info` is the JSON body. A proxy's 400 or 404 page says nothing about the index.
            from_proxy = error.status_code in _INDEX_STATUSES and not isinstance(error.info, dict)
            raise build_error(None if from_proxy else error.status_code, error) from error
        except SerializationError as error:
            raise build_error(None, f"the response is not JSON: {error!s:.200}") from error
        if not _is_expected_response(response, parameters.get("filter_path", "")):
            raise build_error(None, f"unexpected response to {path}: {response!r:.200}")
        return response


def _is_expected_response(response: object, filter_path: str) -> bool:
    """Whether `response` is a JSON object with one of the keys of `filter_path`, if any."""
    if not isinstance(response, dict):
        return False
    return not filter_path or any(p.partition(".")[0] in response for p in filter_path.split(","))
