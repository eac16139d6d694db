"""Absolute URLs, and entity paths for use in loops.

`reverse()` takes 20 µs, so a search page's 100 entity links would add 2 ms to its 3 ms.
Use it everywhere else. `tests/views/test_urls.py` checks that both give the same paths.
"""

from django.conf import settings
from django.http import HttpRequest


def build_paper_path(paper_id: int) -> str:
    return f"/papers/{paper_id}/"


def build_paper_text_path(paper_id: int) -> str:
    return f"/papers/{paper_id}/text/"


def build_author_path(author_id: int) -> str:
    return f"/authors/{author_id}/"


def build_venue_path(slug: str) -> str:
    return f"/venues/{slug}/"


def build_edition_path(slug: str, year: int) -> str:
    return f"/venues/{slug}/{year}/"


def build_absolute_url(request: HttpRequest, path: str = "") -> str:
    """Prefix `path` with `CATALOGUE_URL`, or with the request's origin if that is not set."""
    return (settings.CATALOGUE_URL or f"{request.scheme}://{request.get_host()}") + path


def is_http_url(url: object) -> bool:
    """Return whether `url` is safe as a link. A `javascript:` URL would run in the browser."""
    return isinstance(url, str) and url.lower().startswith(("http://", "https://"))
