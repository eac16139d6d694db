"""Fetches a paper's metadata by DOI content negotiation."""

import json
import time
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from django.conf import settings

from papers.bibliography.record import Identifier
from papers.formats.base import MEGABYTE

TIMEOUT_SECONDS = 10.0
MAX_RESPONSE_SIZE = 8 * MEGABYTE  # Thousands of authors and references take about one.

_HEADERS = {"Accept": "application/vnd.citationstyles.csl+json", "User-Agent": "paper-catalogue"}
_NO_DESCRIPTION = "Its registration agency offers no description of it. Paste its BibTeX instead."
_MESSAGES_BY_STATUS = {
    404: "No such DOI is registered. Check its spelling.",
    406: _NO_DESCRIPTION,
}


class LookupFailed(Exception):
    """Its message is shown to the curator."""


class ResolverUnavailable(LookupFailed):
    """A lookup of another identifier would fail too."""


class _SecureRedirects(HTTPRedirectHandler):
    """A DOI's owner can choose its redirect, so follow it only to HTTPS or the resolver."""

    def redirect_request(self, *arguments: Any) -> Request | None:
        target = urlsplit(arguments[-1])
        if target.scheme != "https" and target[:2] != urlsplit(settings.CATALOGUE_DOI_RESOLVER)[:2]:
            raise LookupFailed(_NO_DESCRIPTION)
        return super().redirect_request(*arguments)


def is_enabled() -> bool:
    return settings.CATALOGUE_DOI_RESOLVER != "off"


def fetch_csl_item(identifier: Identifier) -> dict[str, Any]:
    """Return the CSL-JSON item for a DOI or arXiv id."""
    # arXiv registers a DOI for every preprint.
    doi = f"10.48550/arXiv.{identifier.value}" if identifier.scheme == "arxiv" else identifier.value
    body = _fetch(f"{settings.CATALOGUE_DOI_RESOLVER}/{quote(doi)}")
    if not body:
        raise LookupFailed(_NO_DESCRIPTION)
    try:
        item = json.loads(body)
    except (ValueError, RecursionError):
        item = None
    if not isinstance(item, dict) or not item.get("title"):
        raise LookupFailed("The response does not describe a paper. Paste its BibTeX instead.")
    return {"id": doi, "type": "document", "DOI": doi} | item


def _fetch(url: str) -> bytes:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    request = Request(url, headers=_HEADERS)
    try:
        with build_opener(_SecureRedirects).open(request, timeout=TIMEOUT_SECONDS) as response:
            return _read_body(response, deadline)
    except HTTPError as error:
        error.close()
        if error.code == 429:
            retry_after = error.headers.get("Retry-After", "")
            raise ResolverUnavailable(
                "The DOI resolver is receiving too many requests. Try again in "
                + (f"{retry_after} seconds." if retry_after.isdecimal() else "a minute.")
            ) from None
        raise LookupFailed(
            _MESSAGES_BY_STATUS.get(error.code, f"The DOI resolver returned HTTP {error.code}.")
        ) from None
    except OSError as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            raise ResolverUnavailable("The DOI resolver timed out. Try again later.") from None
        raise ResolverUnavailable(f"The DOI resolver cannot be reached ({cause}).") from None
    except (HTTPException, ValueError):
        raise LookupFailed("The DOI resolver's response is malformed. Try again later.") from None


def _read_body(response: HTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    while chunk := response.read1(64 * 1024):
        body += chunk
        if len(body) > MAX_RESPONSE_SIZE:
            raise LookupFailed(
                f"The response is larger than the limit of {MAX_RESPONSE_SIZE // MEGABYTE} MB."
            )
        if time.monotonic() > deadline:  # The socket's timeout restarts with every byte.
            raise TimeoutError
    return bytes(body)
