"""An edit rewrites only the index documents that hold the edited field."""

from collections import Counter

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from papers.changelog.unit_of_work import begin_operation
from papers.search.backends.opensearch.backend import OpenSearchWriter
from papers.search.backends.tantivy.backend import TantivyWriter
from papers.search.index.maintenance import find_index_differences
from tests.api.client import ApiClient
from tests.support.factories import add_paper

CHUNK_COUNT = 30


@pytest.fixture
def paper(backend):
    text = [f"Barnacles settle on pier {n}." for n in range(CHUNK_COUNT)]
    return add_paper("Tide Tables", ["Ada Moss"], venue="FERN", year=2020, text=text)


@pytest.fixture
def document_counts(paper, monkeypatch):
    """The number of documents written to each collection after `paper` was indexed."""
    counts = Counter()
    for writer_class in (TantivyWriter, OpenSearchWriter):

        def add_document(writer, collection, document, add=writer_class.add):
            counts[collection.name] += 1
            add(writer, collection, document)

        monkeypatch.setattr(writer_class, "add", add_document)
    return counts


def test_edits_of_unindexed_fields_read_and_write_no_chunks(paper, document_counts):
    api = ApiClient.create_writer()
    for body in (
        {"pages": "12-19"},
        {"volume": "3", "issue": "2", "publisher": "Fern Press"},
        {"doi": "10.5555/tides"},
        {"retracted": True},
        {"authors": [{"id": paper.byline[0][0], "affiliation": "Fern Institute"}]},
    ):
        with CaptureQueriesContext(connection) as queries:
            api.send_valid("PATCH", f"papers/{paper.pk}/", body)
        chunk_queries = [query["sql"] for query in queries if "papers_chunk" in query["sql"]]
        assert [sql for sql in chunk_queries if "EXISTS" not in sql] == [], body
        assert document_counts == {}, body
    assert api.values("papers/?q=tide+barnacles", "pages") == ["12–19"]
    assert api.read("chunks/?q=barnacles")["count"] == CHUNK_COUNT
    assert find_index_differences() == []


def test_edits_of_paper_only_fields_write_no_chunk_documents(paper, document_counts):
    api = ApiClient.create_writer()
    link = {"kind": "code", "url": "https://example.org/code"}
    for body in ({"abstract": "Limpets."}, {"citation_count": 7}, {"month": 3}, {"links": [link]}):
        api.send_valid("PATCH", f"papers/{paper.pk}/", body)
    assert document_counts == {"papers": 4}
    assert api.values("papers/?q=limpets+barnacles") == ["Tide Tables"]
    assert api.read("chunks/?q=barnacles")["count"] == CHUNK_COUNT
    assert find_index_differences() == []


def test_edits_of_passage_filters_reach_the_chunk_documents(paper):
    api = ApiClient.create_writer()
    for body, query in (
        ({"year": 1999, "pages": "3"}, "year=1999"),
        ({"title": "Kelp Almanacs"}, "q=title:kelp"),
        ({"keywords": ["piers"]}, "keyword=piers"),
        ({"authors": ["Ivo Renn"]}, "q=author:renn"),
        ({"links": [{"kind": "pdf", "url": "https://example.org/a.pdf"}]}, "has_pdf=true"),
    ):
        api.send_valid("PATCH", f"papers/{paper.pk}/", body)
        assert api.read(f"chunks/?{query}")["count"] == CHUNK_COUNT, body


def test_a_venue_rename_beside_an_unindexed_edit_reaches_the_chunk_documents(paper):
    with begin_operation("edit") as unit_of_work:
        unit_of_work.venues[paper.venue_id]["name"] = "KELP"
        unit_of_work.papers[paper.pk]["pages"] = "3"
    assert ApiClient.create_writer().read("chunks/?q=venue:kelp")["count"] == CHUNK_COUNT
