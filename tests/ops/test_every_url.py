"""Every URL pattern, with every method, as each type of user.

Entities with id 1 are public. Paper 2 is hidden, and author, venue and chunk 2 belong only to it.
"""

import re
from contextlib import contextmanager
from itertools import product

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize

from papers.models import Paper, Token
from papers.permissions import sync_curators_group
from papers.services.papers import edit_paper
from papers.services.versions import link_versions
from tests.support.factories import add_paper

SECRETS = ["zorntitle", "zornabstract", "zorntext", "zornauthor", "zornvenue", "10.5555/zorndoi"]
PARAMETERS = {
    "id": ["1", "2", "doi:10.5555/zorndoi"],
    "slug": ["fern", "zornvenue"],
    "value": ["10.5555/moss", "10.5555/zorndoi"],
    "year": ["2020"],
    "extension": ["bib", "ris", "json", "csv"],
    "section": ["papers", "authors", "venues"],
    "number": ["0", "1"],
    "app_label": ["papers", "auth"],
    "url": ["anything"],
}
QUERIES = [
    "q=moss",
    "q=zornabstract",
    "q=zorntext",
    "q=zornauth",
    "q=zornven",
    "q=zorntitel",
    "q=10.5555/zorndoi",
    "id=2",
    "id=2&format=bibtex",
    "paper=2",
    "author=2",
    "venue=zornvenue",
    "facets=year,venue,author,keyword",
    "verb=ListSets",
    "verb=ListRecords&metadataPrefix=oai_dc",
]
WRITE_METHODS = ["POST", "PUT", "PATCH", "DELETE"]
BODY = '{"title": "Defaced", "name": "Defaced", "duplicate": 2, "ids": [2]}'
ADMINISTRATORS_ONLY = re.compile(r"/admin/(auth/\w+|axes/\w+|papers/token)/(add/|1/change/)?$")


def iter_patterns(resolver, prefix=""):
    for pattern in resolver.url_patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from iter_patterns(pattern, regex)
        else:
            yield regex


def get_all_paths():
    paths = []
    for regex in iter_patterns(get_resolver()):
        template, names = normalize(regex.replace(r"(?:/|\Z)", "/unknown"))[0]
        choices = [["1", "2"] if name.endswith("_id") else PARAMETERS[name] for name in names]
        candidates = ["/" + template % dict(zip(names, c, strict=True)) for c in product(*choices)]
        assert any(re.match(regex, path[1:]) for path in candidates), regex
        paths += [path for path in candidates if re.match(regex, path[1:])]
    return paths


@pytest.fixture
def site(catalogue, django_db_reset_sequences):
    shared = {"year": 2020, "keywords": ["moss"]}
    public = add_paper("Moss on Stones", ["Ada Moss"], venue="FERN", text=["Moss."], **shared)
    hidden = add_paper(
        "Moss on Stones zorntitle",
        ["Ada Moss", "Ivo Zornauthor"],
        venue="Zornvenue",
        abstract="Moss zornabstract",
        text=["Moss zorntext."],
        **shared,
    )
    assert (public.pk, hidden.pk) == (1, 2)
    hidden.pdf_public = True
    hidden.pdf.save("hidden.pdf", ContentFile(b"%PDF zorntext"))
    edit_paper(1, {"identifiers": [{"scheme": "doi", "value": "10.5555/moss"}]})
    edit_paper(
        2,
        {
            "identifiers": [{"scheme": "doi", "value": "10.5555/zorndoi"}],
            "references": [{"scheme": "doi", "value": "10.5555/moss"}],
            "reviews": [{"text": "zorntext"}],
        },
    )
    link_versions(1, 2)
    edit_paper(2, {"hidden": True})


def get_stored_rows():
    """Return every table's rows, except sessions and failed logins."""
    models = [m for m in apps.get_models(True) if m._meta.app_label not in ("axes", "sessions")]
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


@contextmanager
def assert_database_unchanged():
    before = get_stored_rows()
    yield
    assert get_stored_rows() == before


def visit(client, method, url, secrets=SECRETS):
    """Return the response. Assert that it is not a 5xx and has no secret that is not in `url`."""
    body = BODY if method in WRITE_METHODS else ""
    response = client.generic(method, url, body, "application/json")
    assert response.status_code < 500, (method, url)
    content = (str(response.headers) + response.getvalue().decode(errors="replace")).lower()
    assert [word for word in secrets if word in content and word not in url] == [], (method, url)
    return response


def is_login_redirect(response):
    return response.status_code == 302 and response["Location"].startswith("/admin/")


def make_token_client(can_write):
    _, secret = Token.objects.issue("robot", can_write=can_write)
    return Client(headers={"Authorization": f"Token {secret}"})


def assert_read_only_access(client, write_status):
    """Assert that `client` reads only public data, and that its API writes get `write_status`."""
    for path in (path for path in get_all_paths() if not path.startswith("/admin/")):
        status = visit(client, "GET", path).status_code
        if re.search(r"/(papers|authors|chunks)/2\b", path):
            assert status in (404, 405), path
        elif status in (200, 400):
            for query in QUERIES:
                visit(client, "GET", f"{path}?{query}")
        view = resolve(path).func
        handlers = getattr(view, "actions", None) or dir(getattr(view, "view_class", None))
        for method in WRITE_METHODS:
            status = visit(client, method, path).status_code
            if path.startswith("/api/v1/") and method.lower() in handlers and "lookup" not in path:
                assert status == write_status, (method, path)


def assert_no_admin_access(client):
    for path, method in product(get_all_paths(), ["GET", "POST"]):
        if path.startswith("/admin/") and path != "/admin/login/":
            assert is_login_redirect(visit(client, method, path)), (method, path)


def test_anonymous_user_can_only_read_public_data(site, client):
    assert "Moss on Stones" in visit(client, "GET", "/papers/1/").text
    with assert_database_unchanged():
        assert_read_only_access(client, write_status=401)
        assert_no_admin_access(client)


def test_read_token_can_only_read_public_data(site):
    client = make_token_client(can_write=False)
    with assert_database_unchanged():
        assert_read_only_access(client, write_status=403)
        assert_no_admin_access(client)


def test_write_token_can_write_only_through_api(site):
    client = make_token_client(can_write=True)
    with assert_database_unchanged():
        assert_no_admin_access(client)
    client.patch("/api/v1/papers/1/", {"title": "Corrected"}, "application/json")
    assert Paper.objects.get(pk=1).title == "Corrected"


def test_curator_can_write_only_through_admin_and_cannot_manage_users(site):
    curator = User.objects.create_user("ada", is_staff=True)
    curator.groups.add(sync_curators_group())
    client = Client(enforce_csrf_checks=True)  # Its POSTs then simulate cross-site requests.
    client.force_login(curator)
    with assert_database_unchanged():
        assert_read_only_access(client, write_status=401)
        for path in (path for path in get_all_paths() if path.startswith("/admin/")):
            status = visit(client, "GET", path, secrets=[]).status_code
            if ADMINISTRATORS_ONLY.match(path):
                assert status == 403, path
            elif re.match(
                r"/admin/papers/(paper|author|venue)/(add/|\d/(change|history)/)?$", path
            ):
                assert status == 200, path
            assert visit(client, "POST", path, secrets=[]).status_code == 403, path
    assert "zorntitle" in client.get("/admin/papers/paper/2/change/").text
