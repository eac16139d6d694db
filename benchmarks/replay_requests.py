"""The requests that `benchmarks.replay` sends, in order. The ids are those of `fixtures/`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

API = "/api/v1/"


class Request(NamedTuple):
    path: str
    method: str = "GET"
    body: Any = None  # Bytes are sent as they are, and anything else as JSON.
    token: str = ""  # "read", "write" or "unknown".
    headers: dict[str, str] = {}


SEARCHES = """
    q=moss q=learning q=%22harbour+walls%22 q=moss+-salt q=author:polani q=lerning q=zzzzqq q=
    q=10.5555/fictional.1 q=moss+tide&match=any year=2019 year_min=2010&year_max=2015 year=abc
    author=1 author=1&author=2 author=99999 venue=ecal venue=nowhere kind=conference kind=x
    has_full_text=true has_pdf=1 has_pdf=maybe id=1&id=2 ordering=title ordering=-citation_count
    ordering=x q=a&q=b keyword=moss unknown=1 q=%3Cscript%3E%00
""".split()  # noqa: SIM905
PAGES = """
    / /papers/?page=2 /papers/?page=999 /papers/?page=x /papers/50/ /papers/99999/ /papers/01/
    /papers/1/text/ /papers/2/text/?q=moss /papers/50/text/ /papers/1/cited-by/ /papers/1/paper.pdf
    /papers/1.bib /papers/1.ris /papers/1.json /papers/1.csv /papers/export.bib?q=moss
    /papers/export.ris?year=2019 /papers/export.json?author=1 /papers/export.csv
    /papers/export.bib?year=x /papers/feed.atom /papers/feed.atom?q=moss /papers/feed.atom?year=x
    /passages/ /passages/?q=moss /passages/?q=moss&year=2019 /passages/?q=zzzzqq
    /suggestions/?q=mos /suggestions/ /authors/ /authors/?letter=P /authors/?q=pol /authors/1/
    /authors/1/?ordering=title /authors/99999/ /venues/ /venues/?q=ec /venues/ecal/
    /venues/ecal/2009/ /venues/ecal/1900/ /venues/nowhere/ /doi/10.5555/fictional.1 /doi/10.1/x
    /arxiv/1901.00001 /help/ /unapi /unapi?id=1 /unapi?id=1&format=bibtex /opensearch.xml
    /robots.txt /sitemap.xml /sitemap-pages.xml /sitemap-papers-0.xml /sitemap-authors-0.xml
    /sitemap-venues-0.xml /healthz /nowhere/ /papers /api/ /api/docs/ /admin/
    /oai?verb=Identify /oai?verb=ListMetadataFormats /oai?verb=ListSets /oai?verb=x /oai
    /oai?verb=ListIdentifiers&metadataPrefix=oai_dc /oai?verb=ListRecords&metadataPrefix=oai_dc
    /oai?verb=ListRecords&metadataPrefix=x /oai?verb=ListRecords&resumptionToken=x
    /oai?verb=GetRecord&metadataPrefix=oai_dc&identifier=oai:localhost:1
""".split()  # noqa: SIM905
API_READS = """
    ./ papers papers/1/ papers/1/?fields=id,title papers/1/?fields=x papers/1/?x=1 papers/99999/
    papers/0/ papers/doi:10.5555/FICTIONAL.1/ papers/doi:10.1/x/ papers/x/ papers/1/x/ nowhere/
    papers/1/authors/ papers/1/chunks/ papers/1/chunks/?page_size=2 papers/1/reviews/
    papers/1/references/ papers/1/citations/ papers/1/versions/ papers/1/related/?fields=id
    papers/doi:10.5555/fictional.1/authors/ papers/?facets=year,venue,author&facet_size=3
    papers/?facets=x papers/?page_size=0 papers/?page_size=1001 papers/?page_size=x
    papers/?cursor=x papers/?page=2 papers/?page_size=2&ordering=id&fields=id papers/lookup/
    chunks/ chunks/?q=moss&context=1 chunks/?paper=1&ordering=id chunks/?context=9 chunks/1/
    chunks/99999/ chunks/x/ authors/ authors/?q=pol authors/?ordering=-paper_count&page_size=3
    authors/?id=1&id=2 authors/?ordering=x authors/?cursor=x authors/1/ authors/99999/
    authors/orcid:0000-0002-1825-0097/ venues/ venues/?kind=journal venues/?q=ec venues/ecal/
    venues/1/ venues/nowhere/ changes/?page_size=5 changes/?since=400 changes/?snce=1
    changes/?since=-1
""".split()  # noqa: SIM905
INVALID_BODIES: list[Any] = [{}, [], b"{", b"", {"title": 1}, {"titel": "x"}]
API_WRITES: list[tuple[str, str, Any]] = [
    ("POST", "papers/", {"title": "Tides", "year": 2021, "venue": "FERN", "authors": ["Bo Lind"]}),
    ("POST", "papers/", {"title": "Dunes", "authors": [1, {"given": "A", "family": "B"}]}),
    ("POST", "papers/", {"title": "Copy", "doi": "10.5555/fictional.1"}),
    *(("POST", "papers/", body) for body in INVALID_BODIES),
    ("PATCH", "papers/3/", {"pages": "12-19", "keywords": ["a"], "editors": ["Tia Venn"]}),
    ("PATCH", "papers/3/", {"links": [{"kind": "pdf", "url": "https://example.org/a.pdf"}]}),
    ("PATCH", "papers/3/", {"links": [{"kind": "pdf", "url": "javascript:1"}]}),
    ("PATCH", "papers/3/", {"authors": [{"name": 1}]}),
    ("PATCH", "papers/3/", {"id": 4}),
    ("PATCH", "papers/3/", {"cite_key": "other"}),
    ("PATCH", "papers/3/", {"year": "2020"}),
    ("PATCH", "papers/3/", {"month": 13}),
    ("PATCH", "papers/3/", {"kind": "x"}),
    ("PATCH", "papers/3/", {"title": ""}),
    ("PUT", "papers/3/", {"venue": {"slug": "ecal"}, "doi": None, "has_pdf": False}),
    ("PUT", "papers/3/chunks/", [{"section": "Intro", "text": "Tides rise."}, {"text": "Fall."}]),
    ("PUT", "papers/3/chunks/", [{"section": "Intro"}]),
    ("POST", "papers/lookup/?fields=id", {"ids": [1, "doi:10.5555/fictional.2", "arxiv:1"]}),
    ("POST", "papers/lookup/", {"ids": 1}),
    ("POST", "papers/bulk/?source=x", [{"key": "1", "title": "Bulk"}, {"year": 2020}]),
    ("POST", "papers/bulk/", [{"id": 5, "volume": "7"}, {"id": 99999}]),
    ("POST", "papers/bulk/", [{"titel": "x"}]),
    ("POST", "papers/20/merge/", {"duplicate": 21}),
    ("POST", "papers/20/merge/", {"duplicate": 20}),
    ("PATCH", "papers/21/", {"year": 2000}),
    ("DELETE", "papers/22/", None),
    ("DELETE", "papers/", None),
    ("POST", "authors/", {"name": "Kit Lowe", "orcid": "0000-0002-1825-0097"}),
    ("PATCH", "authors/2/", {"given": "Ivor", "aliases": ["I. Renn"]}),
    ("PATCH", "authors/2/", {"orcid": "x"}),
    ("POST", "authors/30/merge/", {"duplicate": 31}),
    ("DELETE", "authors/1/", None),
    ("POST", "venues/", {"name": "Kelp", "kind": "journal"}),
    ("PATCH", "venues/ecal/", {"slug": "ecal-new", "full_name": "Artificial Life"}),
    ("POST", "venues/1/merge/", {"duplicate": 2}),
    ("DELETE", "venues/kelp/", None),
]
AFTER_WRITES = "papers/3/ papers/21/ papers/22/ authors/2/ authors/31/ venues/ecal/"


def iter_requests() -> Iterator[Request]:
    for query in SEARCHES:
        yield Request(f"/papers/?{query}")
        yield Request(f"{API}papers/?{query}")
    yield from map(Request, PAGES)
    yield from (Request(f"/papers/{paper_id}/") for paper_id in range(1, 13))
    for media_type in ("application/x-bibtex", "application/ld+json", "text/x-bibliography"):
        yield Request("/papers/1/", headers={"Accept": media_type})
    yield from (Request(API + path.removeprefix("./")) for path in API_READS)
    for path in ("/papers/1/", f"{API}papers/1/", f"{API}papers/"):
        yield from (Request(path, method) for method in ("HEAD", "OPTIONS", "POST"))
    yield Request(f"{API}papers/1/", headers={"Accept": "text/html", "Origin": "http://a.example"})
    yield Request(f"{API}papers/1/", headers={"If-None-Match": "*"})
    for token in ("", "read", "unknown"):
        yield Request(f"{API}papers/1/", "PATCH", {"year": 2000}, token)
    for headers in ({"If-Match": '"1"'}, {"Content-Type": "text/plain"}):
        yield Request(f"{API}papers/1/", "PATCH", {"year": 2000}, "write", headers)
    yield from (Request(API + path, method, body, "write") for method, path, body in API_WRITES)
    yield from (Request(root + path) for path in AFTER_WRITES.split() for root in ("/", API))
    yield Request(f"{API}changes/?since=400&page_size=1000")
