import gzip
import io
import multiprocessing

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from papers.api import throttling
from papers.models import Change, Token
from tests.api.client import ApiClient, get_openapi_document
from tests.support.factories import add_paper


def create_token(*arguments):
    output = io.StringIO()
    call_command("create_token", *arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue().splitlines()[-1]


def test_write_operations_require_a_write_token(api, tides):
    reader, signed_in = ApiClient(create_token("reader")), ApiClient()
    signed_in.client.force_login(User.objects.create_superuser("ada"))
    changes = Change.objects.count()
    for route, operations in get_openapi_document()["paths"].items():
        for method in operations.keys() - {"get"} if "lookup" not in route else ():
            request = method.upper(), route.replace("{id}", str(tides.pk)), {"title": "T"}
            anonymous = api.send(*request)
            assert (anonymous.status_code, anonymous["WWW-Authenticate"]) == (401, "Token")
            assert signed_in.send(*request).status_code == 401
            assert reader.send(*request).status_code == 403
    assert Change.objects.count() == changes
    assert reader.read("papers/")["count"] == 1


def test_token_is_stored_hashed_and_rejected_after_revocation(catalogue):
    secret = create_token("sync", "--write")
    assert secret[8:] not in str(Token.objects.values().get())
    ApiClient(secret).send_valid("POST", "papers/", {"title": "T"})
    Token.objects.update(revoked=True)
    for invalid_secret in (secret, "junk", "two words", "é", Token.objects.get().digest):
        assert ApiClient(invalid_secret).get("papers/").status_code == 401
    with pytest.raises(CommandError, match="name"):
        create_token(" ")


def get_statuses(api, *ip_addresses):
    return [api.get("", REMOTE_ADDR=ip_address).status_code for ip_address in ip_addresses]


def test_rate_limit_counts_by_ip_address_and_ignores_headers(api, writer, settings, monkeypatch):
    settings.CATALOGUE_API_RATE = (2, 60)
    now = 1000.0
    monkeypatch.setattr(throttling, "time", lambda: now)
    assert get_statuses(api, "127.0.0.1", "127.0.0.1", "192.0.2.1") == [200, 200, 200]
    now += 20
    spoofed_headers = {
        "X-Forwarded-For": "192.0.2.9",
        "X-Real-IP": "192.0.2.9",
        "Authorization": "Basic x",
    }
    response = api.get("papers/", headers=spoofed_headers)
    assert (response.status_code, response["Retry-After"]) == (429, "40")
    assert get_statuses(api, "::ffff:127.0.0.1") == [429]
    assert get_statuses(writer, "127.0.0.1") == [200]
    assert get_statuses(api, *(f"2001:db8::{n}" for n in range(3)), "2001:db8:1::") == [
        200,
        200,
        429,
        200,
    ]
    now += 40
    assert get_statuses(api, *["127.0.0.1"] * 3) == [200, 200, 429]
    settings.CATALOGUE_API_RATE = None
    assert get_statuses(api, "127.0.0.1") == [200]


def test_rejected_write_counts_towards_the_rate_limit(api, settings):
    settings.CATALOGUE_API_RATE = (1, 3600)
    assert [api.send("POST", "papers/", {}).status_code for _ in range(2)] == [401, 429]


def test_read_succeeds_when_rate_counter_is_not_writable(api, catalogue, settings, caplog):
    settings.CATALOGUE_API_RATE = (1, 60)
    (catalogue / "api-requests").mkdir()
    assert get_statuses(api, "127.0.0.1") == [200]
    assert "rate limit" in caplog.text


def test_worker_processes_share_one_rate_counter(settings, tmp_path):
    settings.CATALOGUE_HOME, settings.CATALOGUE_API_RATE = tmp_path, (500, 3600)
    with multiprocessing.get_context("fork").Pool(4) as workers:
        delays = workers.map(throttling.count_request, ["192.0.2.1"] * 800, chunksize=50)
    assert delays.count(0) == 500


def test_cors_allows_reads_but_not_the_authorization_header(api):
    origin = {"Origin": "https://example.org"}
    for path in ("papers/", "papers/?ofset=1", "/api/schema/"):
        assert api.get(path, headers=origin)["Access-Control-Allow-Origin"] == "*"
    preflight = api.send(
        "OPTIONS", "papers/", headers=origin | {"Access-Control-Request-Method": "PUT"}
    )
    assert preflight["Access-Control-Allow-Methods"] == "GET, HEAD, OPTIONS"
    assert "authorization" not in preflight["Access-Control-Allow-Headers"]
    assert "Access-Control-Allow-Origin" not in api.client.get("/admin/login/", headers=origin)


def test_if_none_match_returns_304_until_the_response_changes(api, tides):
    paths = ["papers/", f"authors/{tides.byline[1][0]}/", "venues/fern/", "changes/"]
    conditions = {path: {"If-None-Match": api.get(path)["ETag"]} for path in paths}
    assert {api.get(path, headers=conditions[path]).status_code for path in paths} == {304}
    add_paper("Dunes", ["Ivo Renn"], venue="FERN")
    assert {api.get(path, headers=conditions[path]).status_code for path in paths} == {200}


def test_response_is_compressed_when_client_accepts_gzip(api, tides):
    compressed = api.get("chunks/", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(compressed.content) == api.get("chunks/").content
    assert api.get("chunks/", headers={"If-None-Match": compressed["ETag"]}).status_code == 304
