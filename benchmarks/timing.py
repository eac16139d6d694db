"""Timing HTTP requests from outside."""

import http.client
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

Figure = tuple[str, object]  # A row's name, and its cell.


@dataclass(frozen=True)
class Latency:
    """In milliseconds."""

    p50: float
    p95: float

    @classmethod
    def from_seconds(cls, seconds: Sequence[float]) -> "Latency":
        p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
        return cls(statistics.median(seconds) * 1000, p95 * 1000)

    def __str__(self) -> str:
        return " / ".join(f"{ms:,.{1 if ms < 100 else 0}f}" for ms in (self.p50, self.p95)) + " ms"


class Client:
    """One keep-alive connection. An error response raises RuntimeError."""

    def __init__(self, origin: str, **headers: str) -> None:
        self.origin = origin
        self.connection = http.client.HTTPConnection(urlsplit(origin).netloc, timeout=1800)
        self.headers = headers
        self.cookies = SimpleCookie()
        self.last_used = 0.0

    def send(
        self, method: str, path: str, body: str | None = None, media_type: str = "application/json"
    ) -> bytes:
        if time.monotonic() - self.last_used > 2:
            self.connection.close()  # Servers close idle connections.
        headers = self.headers | ({"Content-Type": media_type} if body else {})
        if self.cookies:
            headers["Cookie"] = "; ".join(f"{c.key}={c.value}" for c in self.cookies.values())
        self.connection.request(method, path, body.encode() if body else None, headers)
        response = self.connection.getresponse()
        content = response.read()
        self.last_used = time.monotonic()
        for cookie in response.headers.get_all("Set-Cookie", ()):
            self.cookies.load(cookie)
        if response.status >= (300 if method == "GET" else 400):
            raise RuntimeError(f"{method} {path} returned {response.status}: {content[:300]!r}")
        return content

    def get(self, path: str) -> bytes:
        return self.send("GET", path)


def measure_seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def measure_latency(client: Client, paths: Iterable[str]) -> Latency:
    """The first request loads code and templates, and is not counted."""
    return Latency.from_seconds([measure_seconds(client.get, path) for path in paths][1:])


def measure_interleaved(
    senders: dict[str, Callable[[str], object]], warm_up: list[str], queries: list[str]
) -> dict[str, Latency]:
    """Send each query to each system in turn, so that machine noise affects them equally."""
    for query in warm_up:
        for send in senders.values():
            send(query)
    times = [[measure_seconds(send, query) for send in senders.values()] for query in queries]
    return {
        name: Latency.from_seconds([row[index] for row in times])
        for index, name in enumerate(senders)
    }


def measure_throughput(origin: str, paths: list[str], clients: int = 16) -> float:
    def send_share(number: int) -> None:
        client = Client(origin)
        for path in paths[number::clients]:
            client.get(path)

    with ThreadPoolExecutor(clients) as pool:
        return len(paths) / measure_seconds(lambda: list(pool.map(send_share, range(clients))))
