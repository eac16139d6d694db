"""Responses of a proxy or an overloaded cluster, from a fake OpenSearch server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command

from tests.api.client import ApiClient
from tests.support.factories import add_paper

pytestmark = pytest.mark.slow  # Needs opensearch-py, which `make test` does not install.

HTML = b"<html><body>Sign in</body></html>"
QUEUE_FULL = {"type": "rejected_execution_exception", "reason": "queue capacity = 200"}


class FakeOpenSearch(ThreadingHTTPServer):
    """Stores the state document, the index names and the ids of indexed papers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.state = None
        self.indexes = {}
        self.paper_ids = set()
        self.fixed_response = None
        self.bulk_failures = []  # For each of the next bulk requests: (scope, status, error).
        self.paths = []

    def build_response(self, method, path, body):
        if path.endswith("/_source/state"):
            return (200, self.state) if self.state else (404, {"error": {"type": "not_found"}})
        if path.endswith("/_doc/state"):
            self.state = json.loads(body)
        elif path.endswith("/_alias"):
            return 200, self.indexes
        elif method == "PUT":
            self.indexes[path[1:]] = {}
        elif path == "/_bulk":
            return self.build_bulk_response(body)
        return 200, {"took": 1, "failures": [], "hits": {"total": {"value": 0}}}

    def build_bulk_response(self, body):
        actions = [line["index"] for line in map(json.loads, body.splitlines()) if "index" in line]
        if not self.bulk_failures:
            self.paper_ids |= {a["_id"] for a in actions if a["_index"].endswith(".papers")}
            return 200, {"took": 1}
        scope, status, error = self.bulk_failures.pop(0)
        failure = {"status": status, "error": error}
        if scope == "request":
            return status, failure
        return 200, {"took": 1, "items": [{"index": failure} for _ in actions]}


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        self.server.paths.append(path)
        if self.server.fixed_response:
            status, content_type, content = self.server.fixed_response
        else:
            status, value = self.server.build_response(self.command, path, body)
            content_type, content = "application/json; charset=UTF-8", json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = handle_request

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fake_server(catalogue, settings):
    with FakeOpenSearch() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings.SEARCH_URL = f"http://127.0.0.1:{server.server_port}/test"
        call_command("reindex", verbosity=0)
        server.paths.clear()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "response",
    [
        (200, "text/html; charset=utf-8", HTML),
        (200, "application/json", HTML),
        (200, "text/plain", b"OK"),
        (200, "application/json", b""),
        (404, "text/html", HTML),
    ],
)
def test_a_proxy_page_gives_503_and_starts_no_rebuild(client, fake_server, response):
    fake_server.fixed_response = response
    for path in ("/papers/?q=moss", "/passages/?q=moss", "/papers/feed.atom", "/api/v1/papers/"):
        result = client.get(path)
        assert (result.status_code, "Retry-After" in result) == (503, True), path
    paper = ApiClient.create_writer().send_valid("POST", "papers/", {"title": "Tide Tables"})
    assert client.get(f"/papers/{paper['id']}/").status_code == 200
    assert set(fake_server.paths) == {"/test.state/_source/state"}


@pytest.mark.parametrize("scope", ["item", "request"])
def test_a_save_retries_a_bulk_write_after_429(fake_server, scope):
    fake_server.bulk_failures = [(scope, 429, QUEUE_FULL)] * 2
    paper = ApiClient.create_writer().send_valid("POST", "papers/", {"title": "Tide Tables"})
    assert fake_server.paper_ids == {paper["id"]}
    assert fake_server.paths.count("/_bulk") == 3
    assert "/test.*/_alias" not in fake_server.paths  # The integrity check.


def test_reindex_retries_a_bulk_write_after_429(fake_server):
    paper = add_paper("Tide Tables")
    fake_server.paper_ids.clear()
    fake_server.bulk_failures = [("item", 429, QUEUE_FULL)]
    call_command("reindex", verbosity=0)
    assert fake_server.paper_ids == {paper.pk}


def test_an_unavailable_shard_is_not_damage_and_the_next_search_catches_up(client, fake_server):
    error = {"type": "unavailable_shards_exception", "reason": "primary shard is not active"}
    fake_server.bulk_failures = [("item", 503, error)]
    paper = ApiClient.create_writer().send_valid("POST", "papers/", {"title": "Tide Tables"})
    assert client.get("/api/v1/papers/").status_code == 200
    assert fake_server.paper_ids == {paper["id"]}
    assert "/test.*/_alias" not in fake_server.paths
