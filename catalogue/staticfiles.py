"""Static files with content-versioned URLs, served without `collectstatic`."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponseBase
from whitenoise.middleware import WhiteNoiseMiddleware


@cache
def _get_version(name: str) -> str:
    """Return a query string with the checksum of static file `name`, or "" if it is missing."""
    path = finders.find(name)
    if path and Path(path).is_file():
        return f"v={zlib.crc32(Path(path).read_bytes()):08x}"
    return ""


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        version = _get_version(name or "")
        return f"{super().url(name)}?{version}" if version else super().url(name)


class StaticFilesMiddleware(WhiteNoiseMiddleware):
    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponseBase:
        response = super().serve(static_file, request)
        version = _get_version(request.path.removeprefix(self.static_prefix))
        # During a rolling upgrade, a page can request a version that this host does not have.
        if request.META.get("QUERY_STRING") == version:
            response["Cache-Control"] = f"max-age={self.FOREVER}, public, immutable"
        return response

    def immutable_file_test(self, path: str, url: str) -> bool:
        return False  # WhiteNoise looks for a hash in each file's name, which slows start-up.
