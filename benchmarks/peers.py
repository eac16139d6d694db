"""Datasette and OpenSearch, loaded with the same papers as the catalogue."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.timing import Client
from tests.support.servers import OpenSearch, find_free_port

_DATASETTE_SCHEMA = """
CREATE TABLE papers (
    id INTEGER PRIMARY KEY, title TEXT, abstract TEXT, authors TEXT, venue TEXT, year INTEGER
);
INSERT INTO papers
SELECT paper.id, title, abstract,
    (SELECT group_concat(json_extract(value, '$[1]'), '; ') FROM json_each(byline)),
    venue.name, year
FROM catalogue.papers_paper paper LEFT JOIN catalogue.papers_venue venue ON venue.id = venue_id;
CREATE INDEX papers_year ON papers (year);
CREATE INDEX papers_venue ON papers (venue);
CREATE VIRTUAL TABLE papers_fts
    USING FTS5 (title, abstract, authors, venue, tokenize='porter unicode61', content="papers");
INSERT INTO papers_fts (papers_fts) VALUES ('rebuild');
INSERT INTO papers_fts (papers_fts) VALUES ('optimize');
ANALYZE main;
"""
# Its own time limits would drop the facets of large results, and the catalogue's are exact.
_DATASETTE_SETTINGS = {
    "suggest_facets": "off",
    "facet_time_limit_ms": "600000",
    "sql_time_limit_ms": "600000",
}


def create_flat_copy(catalogue_file: Path, directory: Path) -> Path:
    path = directory / "papers.db"
    if not path.exists():
        with closing(sqlite3.connect(path)) as database:
            database.execute("ATTACH ? AS catalogue", [str(catalogue_file)])
            database.executescript(_DATASETTE_SCHEMA)
    return path


@contextmanager
def serve_datasette(database: Path) -> Iterator[str]:
    port = find_free_port()
    command = [sys.executable, "-m", "datasette", str(database), "--port", str(port)]
    for setting in _DATASETTE_SETTINGS.items():
        command += ["--setting", *setting]
    origin = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    Client(origin).get("/-/versions.json")
                    break
                time.sleep(0.2)
            yield origin
        finally:
            server.terminate()


def build_datasette_path(query: str) -> str:
    parameters = {"_search": query, "_facet": ["year", "venue"], "_size": 20}
    return f"/papers/papers?{urlencode(parameters, doseq=True)}"


@contextmanager
def serve_opensearch(database: Path) -> Iterator[Client]:
    text, keyword = {"type": "text", "analyzer": "english"}, {"type": "keyword"}
    fields = {
        "title": text | {"copy_to": "all"},
        "abstract": text | {"copy_to": "all"},
        "authors": keyword | {"copy_to": "all", "eager_global_ordinals": True},
        "venue": keyword | {"copy_to": "all"},
        "year": {"type": "integer"},
        # Without a stop list, as in the other two: "of the" has results everywhere.
        "all": text,
    }
    analysis = {"analyzer": {"english": {"type": "english", "stopwords": "_none_"}}}
    settings = {"number_of_replicas": 0, "refresh_interval": -1, "analysis": analysis}
    with (
        OpenSearch(heap="2g", quick_start=False) as server,
        closing(sqlite3.connect(database)) as source,
    ):
        client = Client(server.url)
        definition = {"settings": settings, "mappings": {"properties": fields}}
        client.send("PUT", "/papers", json.dumps(definition))
        source.row_factory = sqlite3.Row
        rows = source.execute("SELECT title, abstract, authors, venue, year FROM papers")
        while batch := rows.fetchmany(5000):
            documents = (dict(row, authors=(row["authors"] or "").split("; ")) for row in batch)
            body = "".join(f'{{"index":{{}}}}\n{json.dumps(document)}\n' for document in documents)
            if json.loads(client.send("POST", "/papers/_bulk?filter_path=errors", body))["errors"]:
                raise RuntimeError("OpenSearch rejected some papers")
        client.send("POST", "/papers/_forcemerge?max_num_segments=1")
        client.send("POST", "/papers/_refresh")
        yield client


def query_opensearch(client: Client, query: str) -> bytes:
    request = {
        "size": 20,
        "track_total_hits": True,
        "query": {"match": {"all": {"query": query, "operator": "and"}}},
        "highlight": {"require_field_match": False, "fields": {"title": {}, "abstract": {}}},
        "aggs": {field: {"terms": {"field": field}} for field in ("year", "venue", "authors")},
    }
    return client.send("POST", "/papers/_search?request_cache=false", json.dumps(request))
