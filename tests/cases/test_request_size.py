"""The size and cost of a response are linear in its request."""

from urllib.parse import parse_qs, urlsplit

import pytest

from papers.search.backends.tantivy.reader import TantivyReader
from tests.support.factories import load_records, make_record
from tests.views.client import Page


@pytest.fixture
def papers(catalogue):
    load_records(
        *(
            make_record(
                f"Moss survey {n}",
                [f"Ada Moss{'abcdefgh'[n % 8]}{'abcde'[n // 8]}"],
                "FERN",
                year=1980 + n,
                keywords=[f"topic {n}"],
                text=["Moss grows."],
            )
            for n in range(40)
        )
    )


def build_query(name, count):
    return "&".join(f"{name}={n}" for n in range(1, count + 1))


def test_too_many_values_give_a_small_400_that_names_the_limit(client, papers):
    for path in (
        *("/papers/", "/passages/", "/authors/1/", "/venues/fern/", "/venues/fern/1980/"),
        *("/papers/feed.atom", "/papers/export.bib", "/api/v1/papers/", "/api/v1/chunks/"),
    ):
        response = client.get(f"{path}?{build_query('id', 5000)}")
        size = len(response.content)
        assert (response.status_code, size < 30_000) == (400, True), (path, size)
        assert b"at most 1,000 values" in response.content


@pytest.mark.parametrize("name", ["q", "year_min", "kind", "has_pdf", "ordering"])
def test_a_repeated_invalid_parameter_gives_a_small_400(client, papers, name):
    response = client.get(f"/papers/?{build_query(name, 1000)}")
    assert (response.status_code, len(response.content) // 30_000) == (400, 0)


def test_pages_with_the_maximum_of_values_are_linear(client, papers):
    for path, name in (
        *(("/papers/?", name) for name in ("author", "id", "keyword", "year", "venue")),
        ("/papers/?more=keyword&", "author"),
        ("/passages/?q=moss&", "author"),
        ("/venues/fern/?", "author"),
        ("/authors/1/?", "keyword"),
        ("/papers/feed.atom?", "author"),
    ):
        query = build_query(name, 1000)
        response = client.get(path + query)
        assert (response.status_code, len(response.content) // (60 * len(query))) == (200, 0), path


def test_a_long_search_is_not_repeated_for_each_facet_value(client, papers):
    query = "q=moss+" + "%21" * 3900
    page = Page(client, f"/papers/?{query}&more=author")
    assert len(page.source) // (40 * len(query)) == 0
    assert len(page.find_all("//button[@name='author']")) == 40


def test_a_filter_with_many_values_has_one_chip_that_removes_it(client, papers):
    page = Page(client, f"/papers/?{build_query('author', 1000)}&year_min=2000")
    assert page.get_texts_by_class("chip") == [
        "Remove Author: 1,000 values",
        "Remove From year: 2000",
    ]
    assert "20 papers" in page.text
    url = page.get_link_url("Remove Author: 1,000 values")
    assert parse_qs(urlsplit(url).query) == {"year_min": ["2000"]}


def test_selected_facet_values_are_counted_without_a_query_each(client, papers, monkeypatch):
    calls = []
    count = TantivyReader.count
    monkeypatch.setattr(TantivyReader, "count", lambda *args: calls.append(1) or count(*args))
    query = f"{build_query('author', 40)}&year_min=1990&facets=author&facet_size=1"
    values = client.get(f"/api/v1/papers/?{query}").json()["facets"]["author"]
    assert sorted(value["count"] for value in values) == [0] * 10 + [1] * 30
    assert len(calls) < 5


def test_unknown_parameters_give_a_small_400(client, papers):
    query = "&".join(f"p{n}=1" for n in range(5000))
    for path in ("/api/v1/papers/", "/api/v1/authors/", "/papers/export.csv", "/papers/feed.atom"):
        response = client.get(f"{path}?{query}")
        assert (response.status_code, len(response.content) // 15_000) == (400, 0), path


def test_admin_lists_reject_an_oversized_query_string(admin_client, papers):
    for query in (build_query("id", 1500), "o=" + "1." * 5000):
        response = admin_client.get(f"/admin/papers/paper/?{query}")
        assert (response.status_code, len(response.content) // 10_000) == (400, 0)
    assert admin_client.get("/admin/papers/paper/?q=moss&missing=abstract").status_code == 200
