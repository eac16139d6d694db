from typing import Any

import msgspec
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer


class JSONRenderer(BaseRenderer):
    """Encodes with msgspec, which takes a tenth of the time of DRF's renderer on a paper list."""

    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return msgspec.json.encode(data, enc_hook=str.__str__)  # Messages are `str` subclasses.


class JSONOnlyNegotiation(BaseContentNegotiation):
    """Ignores `Accept`, and leaves the check of `Content-Type` to the parser."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
