"""The production server: granian's worker processes around `dispatch.Dispatcher`."""

import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer

from catalogue.server import worker
from catalogue.server.dispatch import MAX_PENDING_WRITES


class _Server(MPServer):
    # This overrides a private method, so pyproject.toml pins granian's exact version.
    def _respawn_workers(self, workers: list[int], *args: Any, **kwargs: Any) -> None:
        """Exempt SIGKILL from crash loop detection, which stops the server at a second exit."""
        killed = [index for index in workers if self.wrks[index].inner.exitcode == -signal.SIGKILL]
        super()._respawn_workers(workers, *args, **kwargs)
        for index in killed:
            del self.respawned_wrks[index]


def reserve_address(host: str, port: int) -> tuple[str, int]:
    """Return the IP address and port to listen on. Raise OSError if they are in use.

    granian sets SO_REUSEPORT, so it would silently share the port with another granian server.
    """
    candidates = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    family, *_, address = min(candidates, key=lambda candidate: candidate[0] != socket.AF_INET)
    with socket.create_server(address, family=family) as listener:
        return listener.getsockname()[:2]


def run_server(host: str, port: int, worker_count: int, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. Call `on_ready` with a local URL once the port is open."""
    server = _Server(
        "catalogue.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http1,
        websockets=False,
        workers=worker_count,
        # Per worker. Queued writes count towards it, and must leave room for readers.
        backpressure=4 * MAX_PENDING_WRITES,
        respawn_failed_workers=True,
        workers_kill_timeout=worker.SHUTDOWN_TIMEOUT_SECONDS,
        log_level=LogLevels.error,
    )
    # granian reloads on SIGHUP. Restore the handler, so that the server exits with its terminal.
    sighup_handler = signal.getsignal(signal.SIGHUP)
    server.on_startup(lambda: signal.signal(signal.SIGHUP, sighup_handler))
    local_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    threading.Thread(
        target=_wait_until_listening, args=(local_host, port, on_ready), daemon=True
    ).start()
    server.serve(target_loader=worker.load_application, wrap_loader=False)


def _wait_until_listening(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    while True:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            break
        time.sleep(0.05)
    on_ready(f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/")
