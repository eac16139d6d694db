"""ETags, and the `If-None-Match` and `If-Match` conditions."""

import re
from typing import Any
from zlib import adler32, crc32

from django.utils.cache import get_conditional_response
from django.utils.http import parse_etags
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

# Compression makes a tag weak, and some proxies add a suffix. Neither changes this prefix.
_REVISION_PREFIX = re.compile(r'(?:W/)?"r([0-9]{1,19})-')


class ETagMixin(APIView):
    """Adds an ETag to each successful response, and returns 304 if it matches `If-None-Match`."""

    revision: int | None = None  # Set by the actions whose ETag is valid in `If-Match`.

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(response, Response):
            content = super().finalize_response(request, response).render().content
            response.data = None  # Free it now: the response is part of a reference cycle.
            # Caches must revalidate errors too, because a deletion or merge can be undone.
            response["Cache-Control"] = "no-cache"
            if response.status_code >= 300:
                return response
            # The checksums cover values that change without a new revision, such as `paper_count`.
            prefix = "" if self.revision is None else f"r{self.revision}-"
            etag = response["ETag"] = f'"{prefix}{crc32(content):08x}{adler32(content):08x}"'
            if request.method not in ("GET", "HEAD") or "HTTP_IF_NONE_MATCH" not in request.META:
                return response
            response = get_conditional_response(request, etag, response=response)
        return super().finalize_response(request, response)


def matches_revision(if_match: str, revision: int) -> bool:
    tags = parse_etags(if_match)
    matches = filter(None, map(_REVISION_PREFIX.match, tags))
    return tags == ["*"] or revision in {int(match[1]) for match in matches}
