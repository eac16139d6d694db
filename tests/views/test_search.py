import gzip
import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from papers.bibliography.record import Reference, Review
from papers.filters import PaperFilterSet
from papers.models import Author, Paper
from papers.search import SearchUnavailable
from papers.views.paper_list import PaperList
from tests.support.factories import add_paper, load_records, make_record
from tests.views.client import read_body

ATOM = {"a": "http://www.w3.org/2005/Atom"}


@pytest.fixture
def sample_papers(catalogue):
    load_records(
        make_record("Moss on walls", ["Ada Moss"], "FERN", year=2019, abstract="Walls hold water."),
        make_record(
            "Moss on roofs", ["Ivo Renn"], "FERN", year=2020, text=["Slate dries quickly."]
        ),
        make_record("Moss at sea", ["Ada Moss", "Ivo Renn"], "TIDE", year=2020),
        make_record("Lichen at sea", ["Wen Tao"], "TIDE", year=2021),
    )


def test_empty_catalogue_shows_import_instructions(visit):
    assert "import_papers" in visit("/").text
    for url in ("/papers/", "/authors/", "/venues/", "/passages/"):
        assert "yet" in visit(url).text


def test_home_page_counts_update_after_import(visit, sample_papers):
    assert "4 papers by 3 authors in 2 venues" in visit("/").text
    add_paper("Ferns", ["Tia Venn"], year=2022)
    home = visit("/")
    assert "5 papers by 4 authors in 2 venues" in home.text
    assert home.titles[0] == "Ferns"
    assert home.follow_link("2021 1").titles == ["Lichen at sea"]


def test_matches_are_marked_in_title_byline_and_abstract(visit, sample_papers):
    assert visit("/papers/?q=wall+moss").get_texts("//mark") == [
        "Moss",
        "walls",
        "Ada Moss",
        "Walls",
    ]


def test_facet_links_add_filters_and_chips_remove_them(visit, sample_papers):
    fern = visit("/papers/?q=moss").follow_link("FERN 2")
    assert sorted(fern.titles) == ["Moss on roofs", "Moss on walls"]
    assert len(fern.follow_link("TIDE 1").titles) == 3
    filtered = fern.follow_link("2020: 1 paper")
    assert filtered.titles == ["Moss on roofs"]
    assert filtered.get_texts_by_class("chip") == ["Remove Venue: FERN", "Remove Year: 2020"]
    assert sorted(filtered.follow_link("Remove Venue: FERN").titles) == [
        "Moss at sea",
        "Moss on roofs",
    ]
    assert filtered.get_link_url("Clear all") == "/papers/?q=moss"
    assert fern.follow_link("Full text").titles == ["Moss on roofs"]


def test_passage_facets_count_the_passages_that_match(visit, sample_papers):
    add_paper("Roofs", ["Wen Tao"], venue="TIDE", year=2018, text=["Wet slate.", "Old slate."])
    add_paper("Reeds", ["Tia Venn"], venue="REED", year=2017, text=["Thatch."])
    venues = "//section[h2='Venue']//a"
    assert visit("/passages/").get_texts(venues) == ["FERN 1", "REED 1", "TIDE 1"]
    results = visit("/passages/?q=slate")
    assert (
        results.get_texts(venues)
        == results.follow_link("FERN 1").get_texts(venues)
        == ["TIDE 2", "FERN 1"]
    )
    assert (
        results.follow_link("2018: 2 passages").titles
        == results.follow_link("Wen Tao 2").titles
        == ["Roofs"]
    )


def test_more_link_expands_one_facet(visit):
    load_records(*(make_record(f"Moss {n}", [f"Ada {n}oss"], f"{n}ERN") for n in "BCDFGHJKLM"))
    first = visit("/papers/?q=moss")
    assert first.get_texts("//section[h2='Venue']//a")[8:] == ["More venues"]
    expanded = first.follow_link("More venues")
    assert len(expanded.get_texts("//section[h2='Venue']//a")) == 10
    assert expanded.get_texts("//section[h2='Author']//a")[8:] == ["More authors"]
    assert expanded.titles == first.titles
    assert expanded.follow_link("MERN 1").titles == ["Moss M"]


def test_sorting_keeps_the_filters(visit, sample_papers):
    assert visit("/papers/?venue=tide").follow_link("Oldest").titles == [
        "Moss at sea",
        "Lichen at sea",
    ]


def test_pagination_lists_each_paper_once(visit):
    load_records(*(make_record(f"Note {number}", year=2020) for number in range(45)))
    page = visit("/papers/?year=2020")
    titles = page.titles + page.follow_link("Next").titles + page.follow_link("3").titles
    assert sorted(titles) == sorted(f"Note {number}" for number in range(45))
    assert len(visit("/papers/?page=4", 404).follow_link("Go to the last page").titles) == 5
    assert "whole number" in visit("/papers/?page=x", 400).text


@pytest.mark.parametrize(
    "invalid_query", ["year_min=abc", "author=Ada", "kind=poem", "has_pdf=maybe"]
)
def test_invalid_filter_shows_field_error_and_no_results(visit, sample_papers, invalid_query):
    page = visit(f"/papers/?q=moss&{invalid_query}", 400)
    assert page.titles == []
    assert page.get_texts(f"//aside//*[@id='{invalid_query.partition('=')[0]}-error']") != []
    assert len(page.follow_link("Leave it out").titles) == 3


@pytest.mark.parametrize(("name", "value"), [("venue", "nowhere"), ("author", 999_999)])
def test_unknown_venue_or_author_shows_warning(visit, sample_papers, name, value):
    page = visit(f"/papers/?{name}={value}")
    assert page.get_texts(f"//aside//*[@id='{name}-error']") == [
        f"The catalogue has no such {name}."
    ]
    assert f"no such {name}" in page.get_texts("//section//*[@role='alert']")[0]
    assert page.follow_link("Leave it out").titles != []


def test_query_without_matches_offers_correction_or_closest_matches(visit, sample_papers):
    assert visit("/papers/?q=lichan").follow_link("lichen").titles == ["Lichen at sea"]
    closest = visit("/papers/?q=lichen+roofs")
    assert "closest matches" in closest.text
    assert sorted(closest.titles) == ["Lichen at sea", "Moss on roofs"]
    assert len(json.loads(read_body(closest.client.get(closest.get_link_url("CSL-JSON"))))) == 2


def test_exports_and_feed_contain_exactly_the_result_set(visit, client, sample_papers):
    author = Author.objects.get(name="Ada Moss")
    page = visit(f"/authors/{author.pk}/?venue=tide")
    assert page.titles == ["Moss at sea"]
    for label in ("BibTeX", "RIS", "CSL-JSON", "CSV"):
        response = client.get(page.get_link_url(label))
        assert response.streaming
        assert re.findall(r"(?:Moss|Lichen)}? (?:on|at) (\w+)", read_body(response)) == ["sea"]
    feed = etree.fromstring(client.get(page.get_link_url("Atom feed")).content)
    assert feed.xpath("a:entry/a:title/text()", namespaces=ATOM) == ["Moss at sea"]
    assert feed.findtext("a:title", namespaces=ATOM).endswith("Author: Ada Moss; Venue: TIDE")


def test_feed_entry_has_authors_venue_and_plain_text_summary(client, moss_paper):
    response = client.get("/papers/feed.atom")
    [entry] = etree.fromstring(response.content).xpath("a:entry", namespaces=ATOM)
    for path, expected in {
        "a:id/text()": [f"http://testserver/papers/{moss_paper.pk}/"],
        "a:updated/text()": [moss_paper.changed_at.isoformat()],
        "a:author/a:name/text()": ["Ada Moss", "Katrin Brühl"],
        "a:category/@label": ["FERN"],
        "a:summary[not(@type)]/text()": [moss_paper.abstract],
    }.items():
        assert entry.xpath(path, namespaces=ATOM) == expected
    assert "Last-Modified" not in response
    headers = {"If-None-Match": response["ETag"]}
    assert client.get("/papers/feed.atom", headers=headers).status_code == 304


def test_page_links_include_halfway_pages_and_mark_gaps(visit, monkeypatch):
    monkeypatch.setitem(PaperList.__init__.__kwdefaults__, "page_size", 1)
    load_records(*(make_record(f"Note {number}") for number in range(20)))
    labels = visit("/papers/?page=10").get_texts("//nav[@class='pager']/*")
    assert " ".join(labels) == "Previous 1 … 5 … 8 9 10 11 12 … 15 … 20 Next"


def test_exports_and_feed_have_no_fallback_and_reject_invalid_parameters(
    visit, client, sample_papers
):
    assert json.loads(read_body(client.get("/papers/export.json?q=lichen+roofs"))) == []
    assert "year: Enter a whole number" in visit("/papers/export.bib?year=x", 400).text
    assert "yaer" in visit("/papers/feed.atom?yaer=2020", 400).text


def test_full_text_match_links_to_its_passage(visit, sample_papers):
    for url in ("/papers/?q=slate", "/passages/?q=How+does+slate+dry%3F&venue=fern"):
        page = visit(url)
        assert page.titles == ["Moss on roofs"]
        reader = page.follow_link("Read in context: Passage 1")
        assert reader.get_texts_by_class("linked") == ["Slate dries quickly."]
    assert visit("/passages/?q=slate&venue=tide").titles == []


def test_suggestions_include_authors_venues_and_papers(client, sample_papers):
    def get_labels(prefix):
        suggestions = client.get("/suggestions/", {"q": prefix}).json()["suggestions"]
        assert all(client.get(suggestion["url"]).status_code == 200 for suggestion in suggestions)
        return [suggestion["label"] for suggestion in suggestions]

    assert get_labels("ada m")[0] == "Ada Moss"
    assert get_labels("tid")[0] == "TIDE"
    assert get_labels("lich") == ["Lichen at sea"]


def test_paper_pages_work_while_search_is_unavailable(visit, moss_paper, monkeypatch):
    def raise_unavailable(*arguments):
        raise SearchUnavailable("The index is being rebuilt.")

    monkeypatch.setattr("papers.search.index.manager.get_index_manager", raise_unavailable)
    for url in ("/papers/?q=moss", "/passages/?q=moss", "/papers/export.bib"):
        assert "The index is being rebuilt." in visit(url, 503).text
    assert "harbour walls" in visit(f"/papers/{moss_paper.pk}/").text
    assert "Spores settle" in visit(f"/papers/{moss_paper.pk}/text/").text
    assert "Spores settle" in visit(f"/papers/{moss_paper.pk}/text/?q=tide", 503).text


@pytest.mark.slow
def test_no_parameter_causes_a_server_error(client, moss_paper):
    paths = ["/papers/", "/passages/", "/authors/", "/venues/", "/venues/fern/2019/", "/unapi"]
    paths += [
        f"/papers/{moss_paper.pk}/text/",
        "/papers/feed.atom",
        "/suggestions/",
        "/venues/fern/",
    ]
    names = [*PaperFilterSet.base_filters, "page", "letter", "after", "before", "passage"]
    values = st.sampled_from(["0", "-1", "9" * 30, "²", "\x00", "a.1.00000000.0"]) | st.text()

    @settings(max_examples=30)
    @given(st.lists(st.tuples(st.sampled_from(names), values), min_size=1, max_size=3))
    def check_paths(pairs):
        for path in paths:
            assert client.get(path, pairs).status_code in (200, 300, 400, 404)

    check_paths()


def create_linked_papers(size):
    """Create a venue, an author and a paper with `size` related rows each; return their URLs."""
    authors = [
        f"Person{chr(97 + number % 26)}{number // 26 * 'x'} Size{size}" for number in range(size)
    ]
    shared_fields = {
        "venue": f"Size{size}",
        "year": 2020,
        "kind": "conference",
        "keywords": ["moss"],
    }
    title = f"The hub among {size} papers on moss"
    citing_titles = [f"Spoke {number} among {size} papers on moss" for number in range(size)]
    citing_records = [
        make_record(
            citing_title,
            [authors[0], f"Helper {citing_title[6:9]}"],
            references=[Reference(title=title)],
            **shared_fields,
        )
        for citing_title in citing_titles
    ]
    cited_record = make_record(
        title,
        authors,
        text=[f"Passage number {number} about moss." for number in range(size)],
        reviews=[Review(key=str(number), text="Sound.", rating=5) for number in range(size)],
        references=[Reference(title=citing_title) for citing_title in citing_titles],
        **shared_fields,
    )
    load_records(cited_record, *citing_records)
    paper = Paper.objects.get(title=title)
    return [
        *(f"/papers/{paper.pk}/{page}" for page in ("", "text/", "text/?q=moss", "cited-by/")),
        *(
            f"/{page}?venue=size{size}&q=moss"
            for page in ("papers/", "passages/", "papers/feed.atom")
        ),
        f"/authors/{paper.byline[0][0]}/",
        f"/venues/size{size}/",
        f"/venues/size{size}/2020/",
        "/",
        "/authors/",
        "/venues/",
    ]


def test_query_count_is_independent_of_page_length(catalogue, client):
    def count_queries(urls):
        query_counts = []
        for url in urls:
            client.get(url)
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            query_counts.append(len(queries))
        return query_counts

    assert count_queries(create_linked_papers(2)) == count_queries(create_linked_papers(40))


def test_result_page_with_assets_is_under_100_kb_and_sets_no_cookie(visit, client):
    abstract = " ".join(f"moss{number} moss" for number in range(200))
    load_records(
        *(
            make_record(f"Moss {n}", [f"Ada Moss{n}"], year=1990 + n, abstract=abstract)
            for n in range(30)
        )
    )
    page = visit("/papers/?q=moss")
    assets = page.find_all("//script/@src | //link[@rel='stylesheet' or @rel='icon']/@href")
    assert len(assets) == 3
    sizes = [len(gzip.compress(client.get(url).getvalue(), 1)) for url in assets]
    response = client.get("/papers/?q=moss", headers={"Accept-Encoding": "gzip"})
    assert response["Content-Encoding"] == "gzip"
    assert sum(sizes) + len(response.content) < 100_000
    assert not response.cookies
    assert "Cookie" not in response["Vary"]
