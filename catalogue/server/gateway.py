"""Converts an ASGI request to a WSGI environ.

granian's own WSGI interface loses information: it maps `X_Forwarded_For` and `X-Forwarded-For` to
one key, and blanks a header that has a non-ASCII byte, which RSGI drops. Only its ASGI interface
passes the raw headers.
"""

import sys
from collections.abc import Awaitable, Callable
from typing import IO, Any
from urllib.parse import unquote_to_bytes

from django.http import HttpResponse

Scope = dict[str, Any]
Environ = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]

MAX_BODY_SIZE = 128 * 2**20


def build_environ(scope: Scope) -> Environ:
    """Return the environ without `wsgi.input`. Strings are Latin-1, as PEP 3333 requires."""
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "REMOTE_ADDR": scope["client"][0],
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, raw_value in scope["headers"]:
        if b"_" in name:  # It would share its key with the hyphenated header that a proxy sets.
            continue
        key = name.decode("latin-1").upper().replace("-", "_")
        if key not in ("CONTENT_TYPE", "CONTENT_LENGTH"):
            key = f"HTTP_{key}"
        value = raw_value.decode("latin-1")
        separator = "; " if key == "HTTP_COOKIE" else ","
        environ[key] = f"{environ[key]}{separator}{value}" if key in environ else value
    return environ


def has_body(environ: Environ) -> bool:
    return bool(int(environ.get("CONTENT_LENGTH") or 0)) or "HTTP_TRANSFER_ENCODING" in environ


async def receive_body(environ: Environ, receive: Receive, body: IO[bytes]) -> HttpResponse | None:
    """Copy the request body to `body`. Return an error response if it is too large or truncated."""
    declared_size = int(environ.get("CONTENT_LENGTH") or 0)
    has_more, is_disconnected = True, False
    while has_more and max(declared_size, body.tell()) <= MAX_BODY_SIZE:
        message = await receive()
        body.write(message.get("body", b""))
        has_more = message.get("more_body", False)
        is_disconnected = message["type"] == "http.disconnect"
    size = body.tell()
    if max(declared_size, size) > MAX_BODY_SIZE:
        text = f"The request body exceeds the limit of {MAX_BODY_SIZE >> 20} MB.\n"
        return HttpResponse(text, "text/plain", status=413)
    if is_disconnected or size < declared_size:  # Django would parse a partial form as complete.
        return HttpResponse("The request body is truncated.\n", "text/plain", status=400)
    if size:
        environ["CONTENT_LENGTH"] = str(size)
    return None
