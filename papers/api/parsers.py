from typing import Any

import msgspec
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from papers.api.exceptions import ApiError

MAX_BODY_BYTES = 10 * 2**20

_DECODER = msgspec.json.Decoder(float_hook=float)  # An overflow is left for its field to report.


class JSONParser(BaseParser):
    """Parses UTF-8 JSON of at most `MAX_BODY_BYTES`, with or without a byte order mark."""

    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        length = parser_context["request"].META.get("CONTENT_LENGTH") or ""
        is_too_large = length.isdecimal() and int(length) > MAX_BODY_BYTES
        if is_too_large or len(content := stream.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            detail = f"A body may hold {MAX_BODY_BYTES // 2**20} MB at most."
            raise ApiError(413, "too_large", detail)
        if not content:
            raise ValidationError("This call needs a JSON body.")
        if media_type.partition(";")[0].strip().lower() != self.media_type:
            raise ApiError(415, "not_json", "Send JSON, with `Content-Type: application/json`.")
        try:
            return _DECODER.decode(content.decode("utf-8-sig"))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ValidationError(f"The body is not valid JSON in UTF-8: {error}.") from None


def parse_body(request: Request) -> Any:
    """Return `request.data`. DRF calls no parser for an empty or chunked body, so do that here."""
    if request.stream is not None:
        return request.data
    meta = request.META
    is_chunked = not meta.get("CONTENT_LENGTH") and "HTTP_TRANSFER_ENCODING" in meta
    stream = meta["wsgi.input"] if is_chunked else request
    return JSONParser().parse(stream, request.content_type, request.parser_context)
