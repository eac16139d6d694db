"""Every kind of page, each at the worst case that the catalogue holds."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from lxml import html

from benchmarks.timing import Client, Figure, Latency, measure_latency, measure_seconds
from tests.support.processes import Installation

_REPEATS = 21


def _query_scalar(installation: Installation, query: str) -> object:
    return installation.query(f"{query} LIMIT 1")[0][0]


def _find_last_page(client: Client, path: str) -> str:
    """Return the path of the highest page number that `path` links to."""
    numbers = re.findall(rb"[?&;]page=(\d+)", client.get(path))
    return f"{path}{'&' if '?' in path else '?'}page={max(map(int, numbers), default=1)}"


def measure_public_pages(
    installation: Installation, origin: str, queries: list[str]
) -> Iterator[Figure]:
    client = Client(origin)
    author = _query_scalar(installation, "SELECT id FROM papers_author ORDER BY paper_count DESC")
    venue, slug = installation.query("SELECT id, slug FROM papers_venue ORDER BY paper_count DESC")[
        0
    ]
    most = "GROUP BY 1 ORDER BY count(*) DESC"
    year = _query_scalar(
        installation, f"SELECT year FROM papers_paper WHERE venue_id = {venue} {most}"
    )
    most_authors = _query_scalar(installation, f"SELECT paper_id FROM papers_authorship {most}")
    longest = _query_scalar(installation, f"SELECT paper_id FROM papers_chunk {most}")
    last_change = _query_scalar(installation, "SELECT max(seq) - 50 FROM papers_change")
    papers = [
        row[0] for row in installation.query("SELECT id FROM papers_paper WHERE id % 499 = 0")
    ]
    queries_encoded = [quote(query) for query in queries]
    fixed = {
        "Home": "/",
        "All papers": "/papers/",
        "All papers, last page": _find_last_page(client, "/papers/"),
        "Paper with the most authors": f"/papers/{most_authors}/",
        "Longest text": f"/papers/{longest}/text/",
        "Largest author": f"/authors/{author}/",
        "Largest venue": f"/venues/{slug}/",
        "Largest edition": f"/venues/{slug}/{year}/",
        "Author index": "/authors/",
        "Venue index": "/venues/",
        "Feed": "/papers/feed.atom",
        "API: all papers": "/api/v1/papers/",
        "API: all authors": "/api/v1/authors/",
        "API: all venues": "/api/v1/venues/",
        "API: all chunks": "/api/v1/chunks/",
        "API: changes, last page": f"/api/v1/changes/?since={last_change}",
        "OAI-PMH: a page of records": "/oai/?verb=ListRecords&metadataPrefix=oai_dc",
        "Sitemap index": "/sitemap.xml",
    }
    varied = {
        "Paper": [f"/papers/{paper}/" for paper in papers[:200]],
        "Passage search": [f"/passages/?q={query}" for query in queries_encoded],
        "Suggestions": [f"/suggestions/?q={quote(query[:-1] or query)}" for query in queries],
        "API: paper": [f"/api/v1/papers/{paper}/" for paper in papers[:200]],
        "API: related papers": [f"/api/v1/papers/{paper}/related/" for paper in papers[200::-2]],
        "API: passage search": [f"/api/v1/chunks/?q={query}" for query in queries_encoded],
    }
    for name, paths in (varied | {name: [path] * _REPEATS for name, path in fixed.items()}).items():
        yield name, measure_latency(client, paths)

    sitemap = next(
        urlsplit(url).path
        for url in re.findall(r"<loc>(.*?)</loc>", client.get("/sitemap.xml").decode())
        if "papers" in urlsplit(url).path
    )
    yield (
        "Sitemap",
        f"{client.get(sitemap).count(b'<url>') / measure_seconds(client.get, sitemap):,.0f} rows/s",
    )
    large = "/api/v1/papers/?page_size=1000"
    yield (
        "API: pages of 1,000",
        f"{1_000_000 / measure_latency(client, [large] * 6).p50:,.0f} rows/s",
    )


def _submit_form(client: Client, path: str, form_id: str, **changes: str) -> float:
    """Submit the page's form with `changes` applied. Return the POST's duration in seconds."""
    page: Any = html.fromstring(client.get(path))
    form = page.get_element_by_id(form_id)
    body = urlencode(
        [*((k, v) for k, v in form.form_values() if k not in changes), *changes.items()]
    )
    return measure_seconds(client.send, "POST", path, body, "application/x-www-form-urlencoded")


def measure_curation(
    installation: Installation, origin: str, login: tuple[str, str], token: str
) -> Iterator[Figure]:
    curator = Client(origin)
    _submit_form(
        curator, "/admin/login/?next=/admin/", "login-form", username=login[0], password=login[1]
    )
    ids = [
        row[0]
        for row in installation.query(
            "SELECT id FROM papers_paper WHERE id % 997 = 1 AND status = 'public' LIMIT 60"
        )
    ]
    lists = {
        "home": "",
        "papers": "papers/paper/",
        "paper search": "papers/paper/?q=neural+translation",
        "authors": "papers/author/",
        "venues": "papers/venue/",
        "chunks": "papers/chunk/",
        "duplicate queue": "papers/suggestion/",
        "history": "papers/batch/",
        "paper form": f"papers/paper/{ids[0]}/change/",
    }
    for name, path in lists.items():
        yield f"Admin: {name}", measure_latency(curator, [f"/admin/{path}"] * 9)

    saves = [
        _submit_form(curator, f"/admin/papers/paper/{paper}/change/", "paper_form", pages=token[:8])
        for paper in ids[:10]
    ]
    saved = f"SELECT count(*) FROM papers_paper WHERE pages = '{token[:8]}'"
    if _query_scalar(installation, saved) != len(saves):
        raise RuntimeError("the admin did not save the form")
    yield "Admin: save a paper", Latency.from_seconds(saves)

    writer = Client(origin, Authorization=f"Token {token}")
    edit = json.dumps({"volume": token[:8]})
    edits = [
        measure_seconds(writer.send, "PATCH", f"/api/v1/papers/{paper}/", edit)
        for paper in ids[10:20]
    ]
    yield "API: edit a paper", Latency.from_seconds(edits)
    merges = [
        measure_seconds(
            writer.send,
            "POST",
            f"/api/v1/papers/{survivor}/merge/",
            f'{{"duplicate": {duplicate}}}',
        )
        for survivor, duplicate in zip(ids[20:30], ids[30:40], strict=True)
    ]
    yield "API: merge two papers", Latency.from_seconds(merges)
    batches = installation.query("SELECT id FROM papers_batch ORDER BY id DESC LIMIT 10")
    undos = [
        _submit_form(curator, f"/admin/papers/batch/{batch}/undo/", "undo_form")
        for (batch,) in batches
    ]
    yield "Admin: undo a merge", Latency.from_seconds(undos)
    first_import = _query_scalar(installation, "SELECT id FROM papers_batch ORDER BY id")
    screen = f"/admin/papers/batch/{first_import}/undo/"
    yield "Admin: the import's undo screen", measure_latency(curator, [screen] * 9)
