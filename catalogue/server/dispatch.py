"""The ASGI application that runs Django's WSGI handler in two thread pools.

Requests that write have their own pool, so a request that waits for the write lock never occupies
a thread that a reader needs. Each thread keeps one database connection. Queued requests and network
I/O stay in the event loop, and occupy neither a thread nor a connection.
"""

import asyncio
import io
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, TypeVar

from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

from catalogue.middleware.database import build_unavailable_response
from catalogue.server import gateway
from catalogue.server.gateway import Environ, Receive, Scope, Send

# More threads add no throughput, since they share the GIL.
READ_THREAD_COUNT = 4
# Writes are serialized. The spare threads keep saves going during a dry run or a DOI lookup.
WRITE_THREAD_COUNT = 3
MAX_PENDING_WRITES = 256

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_READ_ONLY_POST_PATHS = ("/oai", "/oai/", "/api/v1/papers/lookup/")
# BEGIN is `atomic()` on SQLite, where it takes the write lock.
_WRITE_STATEMENT = re.compile(r"\s*(BEGIN|INSERT|UPDATE|DELETE|SELECT pg_advisory_xact_lock)\b")
_MAX_BODY_SIZE_IN_MEMORY = 2**20
_STREAM_BLOCK_SIZE = 2**16

T = TypeVar("T")


class _WriteAttempted(BaseException):
    """A request in the read pool tried to write. Django would turn an `Exception` into a 500."""


class Dispatcher:
    def __init__(self, handler: WSGIHandler) -> None:
        self.handler = handler
        self.read_pool = ThreadPoolExecutor(READ_THREAD_COUNT, "read")
        self.write_pool = ThreadPoolExecutor(WRITE_THREAD_COUNT, "write")
        self.pending_write_count = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        environ = gateway.build_environ(scope)
        if gateway.has_body(environ):
            with tempfile.SpooledTemporaryFile(_MAX_BODY_SIZE_IN_MEMORY) as body:
                error_response = await gateway.receive_body(environ, receive, body)
                response = error_response or await self._get_response(environ, body)
        else:
            response = await self._get_response(environ, io.BytesIO())
        if response.streaming:
            await self._send_stream(response, receive, send)
        else:
            await send(_build_start_message(response))
            await send({"type": "http.response.body", "body": response.content})

    async def _get_response(self, environ: Environ, body: IO[bytes]) -> Any:
        environ["wsgi.input"] = body
        path = environ["PATH_INFO"]
        if environ["REQUEST_METHOD"] in _SAFE_METHODS or path in _READ_ONLY_POST_PATHS:
            try:
                return await _run_in_pool(self.read_pool, self._call_handler_read_only, environ)
            except _WriteAttempted:
                pass  # For example, a GET that deletes a stale session. It is safe to repeat.
        if self.pending_write_count >= MAX_PENDING_WRITES:
            return build_unavailable_response(path)
        self.pending_write_count += 1
        try:
            return await _run_in_pool(self.write_pool, self._call_handler, environ)
        finally:
            self.pending_write_count -= 1

    def _call_handler_read_only(self, environ: Environ) -> Any:
        with connection.execute_wrapper(_reject_write):
            return self._call_handler(environ)

    def _call_handler(self, environ: Environ) -> Any:
        environ["wsgi.input"].seek(0)
        # Middleware modifies the environ, and a repeated request needs the original.
        response = self.handler(dict(environ), lambda *_: None)  # type: ignore[arg-type]
        if not response.streaming:
            response.close()
        return response

    async def _send_stream(self, response: Any, receive: Receive, send: Send) -> None:
        """Any read thread may produce the next block, so `response` must keep no cursor open."""
        disconnect = asyncio.ensure_future(_wait_for_disconnect(receive))
        chunks = iter(response)
        try:
            await send(_build_start_message(response))
            while not disconnect.done():
                block = await _run_in_pool(self.read_pool, _read_block, chunks)
                await send({"type": "http.response.body", "body": block, "more_body": bool(block)})
                if not block:
                    break
        finally:
            disconnect.cancel()
            await _run_in_pool(self.read_pool, response.close)


def _run_in_pool(
    pool: ThreadPoolExecutor, function: Callable[..., T], *arguments: Any
) -> Awaitable[T]:
    return asyncio.get_running_loop().run_in_executor(pool, function, *arguments)


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _reject_write(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    if _WRITE_STATEMENT.match(sql):
        raise _WriteAttempted
    return execute(sql, *arguments)


def _read_block(chunks: Iterator[bytes]) -> bytes:
    """Join chunks up to `_STREAM_BLOCK_SIZE`. The result is empty once `chunks` is exhausted."""
    block = bytearray()
    for chunk in chunks:
        block += chunk
        if len(block) >= _STREAM_BLOCK_SIZE:
            break
    return bytes(block)


def _build_start_message(response: Any) -> dict[str, Any]:
    cookies = (("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values())
    headers = [
        (name.lower().encode("ascii"), value.encode("latin-1"))
        for name, value in (*response.items(), *cookies)
    ]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}
