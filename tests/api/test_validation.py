import pytest

from papers.api.parsers import MAX_BODY_BYTES
from papers.models import Paper
from tests.api.client import get_error_fields, get_openapi_document

INVALID_VALUES = {
    "papers/": [
        "year=soon", "year_min=1e99", "page_size=0", "page_size=1001", "page_size=1&page_size=2",
        "ordering=size", "fields=id,titel", "facets=colour", "has_pdf=perhaps", "kind=poem",
        "match=most", "author=ada", f"id={2**63}", "q=a%00", "keyword=%00", "format=json",
        "year_min=1&year_min=2", "q=" + "a+" * 5000,
    ],
    "chunks/": ["paper=x", "context=6", "fields=id", "ordering=-year"],
    "authors/": ["ordering=size", "id=0", "q=%00", "year=2020", "q=" + "a+" * 99],
    "venues/": ["kind=fair"],
    "changes/": ["since=-1", "since=yesterday", f"since={2**63}"],
}  # fmt: skip


def test_invalid_parameter_returns_400_with_its_name(api):
    for path, queries in INVALID_VALUES.items():
        for query in queries:
            assert get_error_fields(api.get(f"{path}?{query}")) == (
                400,
                [query.partition("=")[0]],
            ), query


def test_every_operation_rejects_an_unknown_parameter(writer, tides):
    for route, operations in get_openapi_document()["paths"].items():
        for method in operations:
            path = route.replace("{id}", str(tides.pk)) + "?ofset=100"
            assert get_error_fields(writer.send(method.upper(), path, {})) == (400, ["ofset"])


def test_parameter_error_suggests_a_correction(api):
    assert "Did you mean page_size?" in api.get("papers/?pagesize=5").json()["detail"]
    assert "Did you mean q?" in api.get("papers/?search=moss").json()["detail"]
    assert "Follow `next`" in api.get("papers/?page=2").json()["detail"]
    assert "Choose from author, " in api.get("papers/?facets=years").json()["detail"]


def test_empty_parameter_is_treated_as_absent(api, tides):
    assert api.read("papers/?q=&year=&page_size=&fields=&cursor=") == api.read("papers/")
    assert api.read("chunks/?q=&paper=")["count"] == 4


INVALID_BODIES = [
    (b"", None),
    (b'{"title": ', None),
    (b"\xff\xfe", None),
    (b'{"title": "\\ud800"}', None),
    (b'{"title": "T", "url": ' + b"[" * 100_000, None),
    ([], None),
    ({}, "title"),
    ({"title": " "}, "title"),
    ({"title": "a\0b"}, "title"),
    ({"title": 7}, "title"),
    ({"title": "T", "titel": "T"}, "titel"),
    ({"title": "T", "hidden": True}, "hidden"),
    ({"title": "T", "kind": "poem"}, "kind"),
    ({"title": "T", "year": "soon"}, "year"),
    ({"title": "T", "year": "2020"}, "year"),
    ({"title": "T", "year": True}, "year"),
    ({"title": "T", "retracted": 1}, "retracted"),
    ({"title": "T", "publisher": None}, "publisher"),
    (b'{"title": "T", "normalized_citation_count": 1e999}', "normalized_citation_count"),
    ({"title": "T", "year": 10**30}, "year"),
    ({"title": "T", "year": 2021, "month": 2, "day": 30}, "day"),
    ({"title": "T", "authors": [{"nom": "Ada"}]}, "authors[0].nom"),
    ({"title": "T", "authors": [987654]}, "authors"),
    ({"title": "T", "venue": {"slug": "no\0where"}}, "venue"),
    ({"title": "T", "identifiers": [{"scheme": "doi"}]}, "identifiers[0].value"),
    ({"title": "T", "doi": "not a doi"}, "doi"),
    ({"title": "T", "links": [{"url": "javascript:alert(1)"}]}, "links"),
]


def test_invalid_body_returns_field_path_and_stores_nothing(writer):
    for body, field in INVALID_BODIES:
        assert get_error_fields(writer.send("POST", "papers/", body)) == (400, [field]), body
    assert not Paper.all_objects.exists()


def test_body_with_byte_order_mark_is_accepted(writer):
    assert (
        writer.send_valid("POST", "papers/", '{"title": "Brühl"}'.encode("utf-8-sig"))["title"]
        == "Brühl"
    )


def test_non_json_or_oversized_body_is_rejected(writer):
    form = "application/x-www-form-urlencoded"
    assert writer.send("POST", "papers/", b"title=T", content_type=form).status_code == 415
    padded = b'{"title": "T"}'.ljust(MAX_BODY_BYTES)
    assert writer.send("POST", "papers/", padded + b" ").status_code == 413
    assert writer.send("POST", "papers/", padded).status_code == 201


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "paper/", 404), ("POST", "nothing", 404), ("DELETE", "changes/", 405)],
)
def test_unknown_path_or_method_returns_standard_error_body(api, method, path, status):
    response = api.send(method, path, headers={"Accept": "text/html"})
    assert (response.status_code, set(response.json())) == (status, {"code", "detail", "errors"})


def test_missing_slash_redirects_and_preserves_the_method(api):
    response = api.get("papers/doi:10.5555/a/b?fields=id")
    assert response["Location"] == "/api/v1/papers/doi:10.5555/a/b/?fields=id"
    assert api.send("POST", "papers/lookup", {}).status_code == 308
