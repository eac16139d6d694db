"""Index locks, which are released when their process exits."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from django.db import Error, connection
from filelock import FileLock, Timeout

from papers.search.exceptions import LockTimeout

_POLL_INTERVAL_SECONDS = 0.01


@contextmanager
def acquire_file_lock(directory: Path, name: str, timeout: float) -> Iterator[None]:
    """Lock across one host's processes. The file is outside the index, which may be deleted."""
    lock = FileLock(directory / f"index-{name}.lock", thread_local=False)
    try:
        with lock.acquire(timeout=timeout, poll_interval=_POLL_INTERVAL_SECONDS):
            yield
    except Timeout:
        raise LockTimeout from None


@contextmanager
def acquire_database_lock(name: str, timeout: float) -> Iterator[None]:
    """Lock across all hosts that share the PostgreSQL database."""
    key = crc32(f"paper-catalogue index {name}".encode())
    deadline = time.monotonic() + timeout
    with connection.cursor() as cursor:
        while True:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [key])
            if cursor.fetchone()[0]:
                break
            if time.monotonic() >= deadline:
                raise LockTimeout
            time.sleep(_POLL_INTERVAL_SECONDS)
        try:
            yield
        finally:
            with suppress(Error):  # A lost connection has already released the lock.
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
