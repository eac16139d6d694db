"""Start-up of each of the server's worker processes."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any

from django.db.backends.signals import connection_created

SHUTDOWN_TIMEOUT_SECONDS = 10


def load_application() -> Callable[..., Awaitable[None]]:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Runs last. A granian thread that takes the GIL during interpreter finalization panics.
    atexit.register(os._exit, 0)

    from django.urls import reverse

    from catalogue.wsgi import application

    # isort: split
    from catalogue.server.dispatch import Dispatcher

    reverse("admin:index")  # Import every view before the first request.
    gc.freeze()  # Exclude those modules from garbage collection.
    gc.set_threshold(20_000)  # The default collects several times per request.
    connection_created.connect(_enable_mmap)
    return Dispatcher(application)


def _enable_mmap(connection: Any, **_: Any) -> None:
    """Let workers share SQLite's pages through the OS page cache, instead of copying them."""
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA mmap_size=2000000000")


def _exit_with_parent() -> None:
    """Exit when the server process does, even after SIGKILL, to release the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(SHUTDOWN_TIMEOUT_SECONDS)
        os._exit(1)
