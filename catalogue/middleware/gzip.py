"""Gzip for text responses.

Django's `GZipMiddleware` also compresses PDFs, at level 6: twice the CPU time for 10% fewer bytes.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin

_LEVEL = 1
_GZIP_WBITS = 16 + zlib.MAX_WBITS
_MIN_SIZE = 1400  # In bytes. A smaller body fits in one packet uncompressed.
_is_text = re.compile(r"text/|[^;]*(json|xml|javascript|openapi|bibtex|research-info)").match
_accepts_gzip = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE).search


class CompressionMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: Any) -> HttpResponseBase:
        if (
            response.status_code != 200
            or not _is_text(response.get("Content-Type", ""))
            or response.has_header("Content-Encoding")
            or (not response.streaming and len(response.content) < _MIN_SIZE)
        ):
            return response
        patch_vary_headers(response, ["Accept-Encoding"])
        # The compressed length of a session-dependent page can leak its secrets (BREACH).
        private = settings.SESSION_COOKIE_NAME in request.COOKIES and "Cookie" in response["Vary"]
        if private or not _accepts_gzip(request.META.get("HTTP_ACCEPT_ENCODING", "")):
            return response

        if response.streaming:
            response.streaming_content = _compress_stream(response.streaming_content)
            del response["Content-Length"]
        else:
            response.content = zlib.compress(response.content, _LEVEL, _GZIP_WBITS)
            response["Content-Length"] = len(response.content)
        response["Content-Encoding"] = "gzip"
        if response.get("ETag", "").startswith('"'):  # A strong ETag implies identical bytes.
            response["ETag"] = f"W/{response['ETag']}"
        return response


def _compress_stream(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(_LEVEL, wbits=_GZIP_WBITS)
    yield from filter(None, map(compressor.compress, chunks))
    yield compressor.flush()
