"""DOI lookups against a local mock resolver, which responds as doi.org documents."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from papers.importers import doi
from papers.models import Paper
from tests.admin.client import PAPERS

CSL = "application/vnd.citationstyles.csl+json"
CROSSREF = {
    "type": "journal-article",
    "DOI": "10.5555/Moss.1",
    "title": "Moss in <i>winter</i>",
    "author": [{"given": "Ada", "family": "Moss", "sequence": "first", "affiliation": []}],
    "container-title": "Lichen Letters",
    "issued": {"date-parts": [[2020, 5]]},
    "abstract": "<jats:p>It sleeps.</jats:p>",
}
DATACITE = {
    "type": "article",
    "id": "https://doi.org/10.48550/arxiv.2001.00001",
    "DOI": "10.48550/ARXIV.2001.00001",
    "title": "Ferns in spring",
    "author": [{"given": "Ivo", "family": "Renn"}],
    "issued": {"date-parts": [[2020]]},
    "publisher": "arXiv",
}


def make_responder(status, body=b"", **headers):
    def send_response(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    return send_response


def wait_without_responding(handler):
    handler.server.closing.wait()


def send_slowly(handler):
    make_responder(200)(handler)
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b" ")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        respond = self.server.responders.get(self.path, make_responder(404))
        with suppress(ConnectionError):
            (respond if self.headers["Accept"] == CSL else make_responder(406))(self)

    def log_message(self, *arguments):
        pass


@contextmanager
def run_mock_resolver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.responders, server.requested_paths, server.closing = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@pytest.fixture
def resolver(settings, monkeypatch, disable_doi_resolver):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with run_mock_resolver() as server:
        settings.CATALOGUE_DOI_RESOLVER = server.url
        yield server


@pytest.fixture
def look_up(curator, resolver):
    return lambda text: curator.open(f"{PAPERS}lookup/").press("Look up", identifiers=text)


def test_lookup_imports_dois_and_arxiv_ids(look_up, resolver):
    resolver.responders = {
        "/10.5555/moss.1": make_responder(302, Location="/agency/1"),
        "/agency/1": make_responder(200, CROSSREF),
        "/10.48550/arXiv.2001.00001": make_responder(200, DATACITE),
    }
    text = "https://doi.org/10.5555/Moss.1\r\n\r\narXiv:2001.00001v2\r\n10.5555/typo"
    preview = look_up(text)
    assert "2 new" in preview.text
    assert "doi:10.5555/typo: No such DOI" in preview.text
    assert not Paper.objects.exists()

    preview.press("Import")
    article, preprint = Paper.objects.order_by("id")
    assert (article.title, article.abstract) == ("Moss in winter", "It sleeps.")
    assert (article.doi, article.kind, article.month) == ("10.5555/moss.1", "article", 5)
    assert (article.venue.name, article.byline[0][1]) == ("Lichen Letters", "Ada Moss")
    assert (preprint.arxiv_id, preprint.kind) == ("2001.00001", "preprint")
    assert "0 new 0 updated 2 unchanged" in look_up(text).text


BAD_RESPONSES = [
    (make_responder(404), "No such DOI"),
    (make_responder(204), "offers no description"),
    (make_responder(406), "offers no description"),
    (make_responder(429, Retry_After="30"), "Try again in 30 seconds"),
    (make_responder(429, Retry_After="Fri, 31 Dec 2027 23:59:59 GMT"), "Try again in a minute"),
    (make_responder(503), "HTTP 503"),
    (make_responder(302, Location="/10.5555/x"), "HTTP 302"),
    (make_responder(200, b"<html>A landing page</html>"), "does not describe a paper"),
    (make_responder(200, b'{"title": "Cut sho'), "does not describe a paper"),
    (make_responder(200, b"\xff\xfe\xfd"), "does not describe a paper"),
    (make_responder(200, b"[" * 100_000), "does not describe a paper"),
    (make_responder(200, [CROSSREF]), "does not describe a paper"),
    (make_responder(200, {"title": {"a": 1}, "author": 7, "issued": 3}), "skipped"),
    (make_responder(200, b" " * (doi.MAX_RESPONSE_SIZE + 1)), "larger than the limit"),
    (lambda handler: handler.wfile.write(b"not HTTP\r\n\r\n"), "malformed"),
    (lambda handler: None, "cannot be reached"),
]


def test_bad_response_shows_message_and_keeps_input(look_up, resolver):
    for respond, message in BAD_RESPONSES:
        resolver.responders["/10.5555/x"] = respond
        page = look_up("10.5555/x")
        assert message in page.text
        assert page.get_value("identifiers") == "10.5555/x"


@pytest.mark.parametrize("respond", [wait_without_responding, send_slowly])
def test_slow_resolver_times_out(look_up, resolver, monkeypatch, respond):
    monkeypatch.setattr(doi, "TIMEOUT_SECONDS", 0.2)
    resolver.responders["/10.5555/x"] = respond
    assert "timed out" in look_up("10.5555/x").text


def test_rate_limited_resolver_gets_no_further_requests(look_up, resolver):
    resolver.responders["/10.5555/a"] = make_responder(429)
    assert "doi:10.5555/b: Not looked up" in look_up("10.5555/a\n10.5555/b").text
    assert resolver.requested_paths == ["/10.5555/a"]


def test_redirect_to_other_http_server_is_not_followed(look_up, resolver):
    with run_mock_resolver() as other_server:
        resolver.responders["/10.5555/x"] = make_responder(
            302, Location=f"{other_server.url}/private"
        )
        assert "offers no description" in look_up("10.5555/x").text
        assert other_server.requested_paths == []


def test_special_characters_are_quoted_in_request_path(look_up, resolver):
    look_up("10.5555/a<b>#c?d")
    assert resolver.requested_paths == ["/10.5555/a%3Cb%3E%23c%3Fd"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("moss", "not a DOI"), ("pmid:12", "not a DOI"), ("10.5555/a\n" * 21, "at most 20")],
)
def test_invalid_input_sends_no_request(look_up, resolver, text, message):
    assert message in look_up(text).get_errors("identifiers")
    assert resolver.requested_paths == []


def test_lookup_is_rejected_when_resolver_is_off(curator):
    assert (
        "turned off" in curator.client.post(f"{PAPERS}lookup/", {"identifiers": "10.5555/a"}).text
    )
