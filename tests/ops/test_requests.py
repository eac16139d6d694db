"""Middleware: proxies, compression, static files, login lockout and database failures."""

import gzip
import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db import OperationalError, connection
from django.db.models import F
from django.test import Client

from tests.support.factories import add_paper

PUBLIC_HOST_NAME = "papers.example.org"
PROXY_IP, CLIENT_IP, OTHER_IP = "127.0.0.1", "203.0.113.7", "198.51.100.9"


@pytest.fixture
def proxy_client(catalogue, settings):
    settings.CATALOGUE_URL = f"https://{PUBLIC_HOST_NAME}"
    settings.PUBLIC_SCHEME, settings.PUBLIC_HOST = "https", PUBLIC_HOST_NAME
    settings.ALLOWED_HOSTS = [PUBLIC_HOST_NAME, "localhost", "127.0.0.1"]
    settings.CATALOGUE_PROXIES = [PROXY_IP, "10.0.0.0/8"]
    settings.SECURE_SSL_REDIRECT = True
    settings.SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    return Client(HTTP_HOST=PUBLIC_HOST_NAME)


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        (PROXY_IP, CLIENT_IP, CLIENT_IP),
        (PROXY_IP, f"{OTHER_IP}, {CLIENT_IP}", CLIENT_IP),
        (PROXY_IP, f"{OTHER_IP}, {CLIENT_IP}, 10.1.2.3", CLIENT_IP),
        (f"::ffff:{PROXY_IP}", CLIENT_IP, CLIENT_IP),
        (PROXY_IP, f"{OTHER_IP}, nonsense", PROXY_IP),
        (PROXY_IP, "", PROXY_IP),
        (CLIENT_IP, OTHER_IP, CLIENT_IP),
    ],
)
def test_x_forwarded_for_is_trusted_only_from_proxy(proxy_client, peer, forwarded, expected):
    response = proxy_client.get("/admin/login/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert response.wsgi_request.META["REMOTE_ADDR"] == expected


def test_forwarded_headers_are_ignored_without_public_url(catalogue, client):
    response = client.get(
        "/healthz", HTTP_X_FORWARDED_FOR=CLIENT_IP, HTTP_X_FORWARDED_PROTO="https"
    )
    assert response.wsgi_request.META["REMOTE_ADDR"] == "127.0.0.1"
    assert not response.wsgi_request.is_secure()


@pytest.mark.parametrize(
    ("peer", "scheme", "status"),
    [
        (PROXY_IP, "https", 200),
        (PROXY_IP, "", 200),
        (PROXY_IP, "http", 301),
        (CLIENT_IP, "https", 301),
    ],
)
def test_x_forwarded_proto_is_trusted_only_from_proxy(proxy_client, peer, scheme, status):
    response = proxy_client.get("/admin/login/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_PROTO=scheme)
    assert response.status_code == status
    assert status == 200 or response["Location"] == f"https://{PUBLIC_HOST_NAME}/admin/login/"


def test_absolute_urls_use_public_host_regardless_of_host_header(proxy_client):
    paper = add_paper("Moss on Stones")
    response = proxy_client.get(
        f"/api/v1/papers/{paper.pk}/", HTTP_HOST="127.0.0.1:8000", HTTP_X_FORWARDED_HOST="a.example"
    )
    assert response.json()["url"].startswith(f"https://{PUBLIC_HOST_NAME}/")


def test_unknown_host_is_rejected_except_by_health_check(proxy_client):
    response = proxy_client.get("/", HTTP_HOST="10.0.0.5:8000")
    assert response.status_code == 400
    assert "CATALOGUE_URL" in response.text
    assert (
        proxy_client.get("/healthz", HTTP_HOST="10.0.0.5:8000", REMOTE_ADDR=CLIENT_IP).status_code
        == 200
    )


def test_failed_logins_temporarily_lock_one_user_at_one_ip_address(proxy_client):
    for name in ("ada", "ivo"):
        User.objects.create_user(name, password="right", is_staff=True)

    def log_in(name, password, forwarded=CLIENT_IP):
        proxy_client.cookies.clear()
        form = {"username": name, "password": password}
        return proxy_client.post("/admin/login/", form, HTTP_X_FORWARDED_FOR=forwarded).status_code

    statuses = [log_in("ada", "wrong", f"192.0.2.{number}, {CLIENT_IP}") for number in range(5)]
    assert statuses == [200, 200, 200, 200, 429]
    assert log_in("ada", "right") == 429
    assert log_in("ivo", "right") == log_in("ada", "right", OTHER_IP) == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in("ada", "right") == 302


@pytest.mark.parametrize("path", ["/papers/", "/papers/export.bib", "/static/site/site.css"])
def test_text_is_compressed_when_client_accepts_gzip(catalogue, client, path):
    add_paper("Moss on Stones")
    compressed = client.get(path, HTTP_ACCEPT_ENCODING="br, gzip;q=0.8")
    plain = client.get(path, HTTP_ACCEPT_ENCODING="gzip;q=0")
    assert compressed["Content-Encoding"] == "gzip"
    assert "Accept-Encoding" in plain["Vary"]
    assert gzip.decompress(compressed.getvalue()) == plain.getvalue()


def test_session_page_and_range_response_are_not_compressed(catalogue, client):
    client.force_login(User.objects.create_superuser("ada"))
    page = client.get("/admin/", HTTP_ACCEPT_ENCODING="gzip")
    partial = client.get(
        "/static/site/site.css", HTTP_ACCEPT_ENCODING="gzip", HTTP_RANGE="bytes=0-9"
    )
    assert b"<html" in page.content
    assert (partial.status_code, len(partial.getvalue())) == (206, 10)


def test_static_file_is_immutable_only_with_current_version(catalogue, client):
    url = re.search(r'/static/[^"]+\.css\?v=\w+', client.get("/admin/login/").text)[0]
    assert "immutable" in client.get(url)["Cache-Control"]
    assert client.get(f"{url}0")["Cache-Control"] == "max-age=3600, public"


def fail_queries(error):
    def execute(*arguments):
        raise error

    return connection.execute_wrapper(execute)


@pytest.mark.parametrize("path", ["/papers/1/", "/api/v1/papers/1/"])
def test_exception_is_logged_and_omitted_from_response(catalogue, caplog, path):
    with fail_queries(RuntimeError("a detail")):
        response = Client(raise_request_exception=False).get(path)
    assert response.status_code == 500
    assert "a detail" not in response.text
    assert "RuntimeError: a detail" in caplog.text


@pytest.mark.parametrize("path", ["/papers/1/", "/api/v1/papers/1/", "/healthz"])
def test_database_outage_returns_503(catalogue, client, caplog, path):
    with fail_queries(OperationalError("no route to db.internal")):
        response = client.get(path)
    assert response.status_code == 503
    assert "database" in response.text
    assert "db.internal" not in response.text
    assert "db.internal" in caplog.text


def test_the_health_check_reports_database_and_index(catalogue, client):
    add_paper("Moss on Stones")
    report = client.get("/healthz").json()
    assert report == {"status": "ok", "database": "ok", "index": "ok", "index_behind": 0}
