"""`serve` as a real process: readers while writers wait, and request headers."""

import http.client
import json
import select
import subprocess
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlencode, urlsplit

import pytest

from tests.support.http import log_in, send_http_request
from tests.support.processes import Installation

pytestmark = pytest.mark.slow

PASSWORD = "a long password"
CSRF_SECRET = "x" * 32
FORM_TYPE = ("Content-Type", "application/x-www-form-urlencoded")
JSON_TYPE = ("Content-Type", "application/json")
CLIENT_ADDRESS, SPOOFED_ADDRESS = "203.0.113.7", "198.51.100.9"
HOLD_WRITE_LOCK = """
from django.db import transaction
from papers.db.locks import acquire_write_lock
with transaction.atomic():
    acquire_write_lock()
    print("locked", flush=True)
    open(0).read()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One worker that trusts loopback as its proxy, with one paper, two users and a token."""
    directory = tmp_path_factory.mktemp("server")
    (directory / "moss.bib").write_text("@article{a, title={Moss}, author={Moss, Ada}, year=2020}")
    with Installation(directory / "home", CATALOGUE_PROXIES="127.0.0.1") as installation:
        installation.import_papers(directory / "moss.bib")
        for username in ("ada", "ivo"):
            installation.add_superuser(username, PASSWORD)
        installation.token = installation.create_write_token()
        with installation.serve("--workers", 1) as installation.address:
            yield installation


@contextmanager
def hold_write_lock(site):
    arguments = ("shell", "--no-imports", "--command", HOLD_WRITE_LOCK)
    with site.start(*arguments, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "locked\n"
        yield


@contextmanager
def send_request(site, method, path, body="", headers=()):
    """Yield the connection without reading its response. `headers` are UTF-8 pairs, in order."""
    with closing(http.client.HTTPConnection(urlsplit(site.address).netloc, timeout=45)) as client:
        client.putrequest(method, path)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            client.putheader(name, value.encode())
        client.endheaders(body.encode())
        yield client


def get_status(*arguments, **options):
    with send_request(*arguments, **options) as client:
        return client.getresponse().status


def send_edit(site, volume):
    headers = [JSON_TYPE, ("Authorization", f"Token {site.token}")]
    body = json.dumps({"volume": str(volume)})
    return send_request(site, "PATCH", "/api/v1/papers/1/", body, headers)


def build_login_form(username, password):
    fields = {"username": username, "password": password, "csrfmiddlewaretoken": CSRF_SECRET}
    return urlencode(fields)


def get_answered_sockets(clients, timeout=0):
    return select.select([client.sock for client in clients], [], [], timeout)[0]


def assert_readers_are_answered(site, session_headers):
    token_headers = [("Authorization", f"Token {site.token}")]
    lookup_body = json.dumps({"ids": ["1"]})
    requests = [
        ("GET", "/healthz"),
        ("GET", "/"),
        ("GET", "/papers/1/"),
        ("GET", "/papers/?q=moss"),
        ("GET", "/api/v1/papers/?q=moss"),
        ("GET", "/api/v1/papers/1/", "", token_headers),
        ("POST", "/api/v1/papers/lookup/", lookup_body, [JSON_TYPE, *token_headers]),
        ("POST", "/oai", "verb=Identify", [FORM_TYPE]),
        ("POST", "/oai/", "verb=Identify", [FORM_TYPE]),
        ("GET", "/admin/login/"),
        ("GET", "/admin/", "", session_headers),
        ("GET", "/admin/papers/paper/1/change/", "", session_headers),
        ("GET", "/admin/papers/batch/1/undo/", "", session_headers),
    ]
    for request in requests:
        assert get_status(site, *request) == 200, request
    assert "Moss, Ada" in send_http_request(f"{site.address}/papers/export.bib").text


def test_readers_are_answered_while_writers_wait_for_the_write_lock(site):
    session_headers = log_in(site.address, "ada", PASSWORD).items()
    with ExitStack() as stack:
        with hold_write_lock(site):
            writers = [stack.enter_context(send_edit(site, volume)) for volume in range(12)]
            assert_readers_are_answered(site, session_headers)
            assert not get_answered_sockets(writers)
        assert [writer.getresponse().status for writer in writers] == [200] * 12


def test_writers_beyond_the_queue_limit_get_503_and_connections_stay_bounded(site):
    session_headers = log_in(site.address, "ada", PASSWORD).items()
    with ExitStack() as stack:
        with hold_write_lock(site):
            writers = [stack.enter_context(send_edit(site, "same")) for _ in range(257)]
            [rejected_socket] = get_answered_sockets(writers, timeout=45)
            assert_readers_are_answered(site, session_headers)
            if site.database_url:
                [(connection_count,)] = site.query(
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                )
                assert connection_count <= 8 + 2  # The worker's, the lock holder's and this one.
        for writer in writers:
            is_rejected = writer.sock is rejected_socket
            response = writer.getresponse()
            assert response.status == (503 if is_rejected else 200)
            if is_rejected:
                assert response.headers["Retry-After"] == "5"
                assert json.load(response)["code"] == "database_unavailable"


def test_logins_and_get_requests_that_write_do_not_block_readers(site):
    session_headers = log_in(site.address, "ada", PASSWORD).items()
    stale_sessions = [log_in(site.address, "ivo", PASSWORD).items() for _ in range(5)]
    # Django deletes a session on the first request after its user's password has changed.
    script = "from django.contrib.auth.models import User\n"
    script += "User.objects.filter(username='ivo').update(password='!')"
    site.run("shell", "--no-imports", "--command", script)
    [(session_count,)] = site.query("SELECT count(*) FROM django_session")
    login = (
        build_login_form("ada", PASSWORD),
        [FORM_TYPE, ("Cookie", f"csrftoken={CSRF_SECRET}")],
    )
    with ExitStack() as stack:
        with hold_write_lock(site):
            requests = [("GET", "/admin/", "", headers) for headers in stale_sessions]
            requests += [("POST", "/admin/login/", *login)] * 4
            clients = [stack.enter_context(send_request(site, *request)) for request in requests]
            assert_readers_are_answered(site, session_headers)
        assert [client.getresponse().status for client in clients] == [302] * 9
    assert site.query("SELECT count(*) FROM django_session") == [(session_count - 5 + 4,)]


def get_failed_login_address(site, username, forwarded_headers):
    headers = [FORM_TYPE, ("Cookie", f"csrftoken={CSRF_SECRET}"), *forwarded_headers]
    form = build_login_form(username, "wrong")
    assert get_status(site, "POST", "/admin/login/", form, headers) == 200
    [(address,)] = site.query(
        f"SELECT ip_address FROM axes_accessattempt WHERE username = '{username}'"
    )
    return str(address)


@pytest.mark.parametrize("name", ["X_Forwarded_For", "x-forwarded_for"])
def test_client_cannot_choose_its_address(site, name):
    headers = [("X-Forwarded-For", CLIENT_ADDRESS), (name, SPOOFED_ADDRESS)]
    assert get_failed_login_address(site, f"{name} last", headers) == CLIENT_ADDRESS
    assert get_failed_login_address(site, f"{name} first", headers[::-1]) == CLIENT_ADDRESS


def test_client_cannot_hide_its_address_with_a_non_ascii_value(site):
    headers = [("X-Forwarded-For", f"é, {CLIENT_ADDRESS}")]
    assert get_failed_login_address(site, "non-ascii", headers) == CLIENT_ADDRESS


def test_client_cannot_choose_the_scheme(site):
    headers = {"X-Forwarded-Proto": "https", "X_Forwarded_Proto": "http"}
    paper = send_http_request(f"{site.address}/api/v1/papers/1/", headers=headers).json()
    assert paper["url"].startswith("https://")


def test_login_works_with_a_non_ascii_cookie(site):
    headers = [FORM_TYPE, ("Cookie", f"city=Orléans; csrftoken={CSRF_SECRET}")]
    form = build_login_form("ada", PASSWORD)
    with send_request(site, "POST", "/admin/login/", form, headers) as client:
        response = client.getresponse()
    assert response.status == 302
    cookies = [cookie.partition(";")[0] for cookie in response.headers.get_all("Set-Cookie")]
    session_headers = [("Cookie", "; ".join(["city=Orléans", *cookies]))]
    assert get_status(site, "GET", "/admin/", "", session_headers) == 200
