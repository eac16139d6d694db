"""Filters, facets, orderings and pagination."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from django.http import QueryDict

from papers.bibliography.record import Link
from papers.changelog.unit_of_work import begin_operation
from papers.filters import PaperFilterSet
from papers.models import Author, Paper, Venue
from papers.search import (
    FACETS,
    ORDERINGS,
    InvalidQuery,
    SearchRequest,
    filter_by_query,
    iter_paper_ids,
    search_papers,
)
from papers.search.index.schema import MIN_PROLIFIC_PAPERS
from tests.search.helpers import make_request, search_titles
from tests.support.factories import add_paper, load_records, make_record

WORDS = ["moss", "fern", "tide", "reef", "kelp", "dune"]
FAMILIES = ["Orrel", "Renn", "Venn", "Tolk", "Brines", "Quill", "Hask", "Lumb"]
AUTHORS = [f"{given} {family}" for given in ("Ada", "Ivo", "Wen", "Tam") for family in FAMILIES]
KEYWORDS = ["Slow Plants", "slow  plants", "Rocks", "BERT", "water"]


def make_random_record(rng, number):
    return make_record(
        f"{' '.join(rng.choices(WORDS, k=2))} n{number}",
        rng.sample(AUTHORS, rng.randint(0, 3)),
        venue=rng.choice([None, "ALPHA", "BETA", "GAMMA", "DELTA"]),
        year=rng.choice([None, *range(2015, 2021)]),
        keywords=rng.sample(KEYWORDS, rng.randint(0, 2)),
        kind=rng.choice(["article", "conference", "book"]),
        decision=rng.choice(["", "Accept", "accept", "Reject"]),
        citation_count=rng.choice([None, 0, 3, 3, 900]),
    )


def load_random_papers(count, start=0):
    rng = random.Random(start)
    load_records(*(make_random_record(rng, number) for number in range(start, start + count)))


def get_facet_values(paper):
    """Return each facet's values for `paper`, without using the index."""
    values = {
        "year": [paper.year],
        "venue": [paper.venue and paper.venue.slug],
        "author": [author.pk for author in paper.authors.all()],
        "keyword": paper.keywords,
        "kind": [paper.kind],
        "decision": [paper.decision],
    }
    return {name: {fold_value(v) for v in raw if v} for name, raw in values.items()}


def fold_value(value):
    return " ".join(str(value).lower().split())


def test_facet_counts_equal_database_counts(backend, monkeypatch, settings):
    monkeypatch.setattr(
        "papers.search.facets._LARGE_HIT_COUNT", 30
    )  # Exercise both counting strategies.
    for start in range(0, 240, 60):  # Each import writes a segment.
        load_random_papers(60, start)
    rng = random.Random(1)
    ids = list(Paper.objects.values_list("pk", flat=True))
    with begin_operation("edit") as unit_of_work:
        for paper in unit_of_work.papers.load(rng.sample(ids, 40)):
            paper.update({"year": 2016, "title": f"kelp {paper['title']}", "keywords": ["New"]})
        for paper in unit_of_work.papers.load(rng.sample(ids, 30)):
            paper["status"] = rng.choice(["hidden", "deleted"])
    Paper.objects.filter(pk__in=rng.sample(ids, 2)).delete()
    if not settings.SEARCH_URL:
        [meta_file] = settings.CATALOGUE_HOME.glob("index/*/papers/meta.json")
        assert len(json.loads(meta_file.read_text())["segments"]) >= 4
    public = Paper.objects.public().select_related("venue").prefetch_related("authors")
    papers = [(set(paper.title.split()), get_facet_values(paper)) for paper in public]
    available = {name: sorted({v for _, facets in papers for v in facets[name]}) for name in FACETS}

    for _ in range(200):
        words = rng.sample(WORDS, rng.choice([0, 1, 1, 2]))
        selected = {
            name: rng.sample(available[name], rng.randint(1, 2))
            for name in rng.sample(FACETS, rng.randint(0, 2))
        }
        results = search_papers(
            make_request(" ".join(words), **selected), limit=0, facets=FACETS, facet_size=3
        )

        def find_expected(ignored=None, words=words, selected=selected):
            return [
                facets
                for title, facets in papers
                if title >= set(words)
                and all(facets[name] & set(selected[name]) for name in selected if name != ignored)
            ]

        assert results.total == len(find_expected())
        for name, values in results.facets.items():
            expected = Counter(value for facets in find_expected(name) for value in facets[name])
            actual = {fold_value(value.value): value.count for value in values}
            assert actual == {value: expected[value] for value in actual}
            size = None if name == "year" else 3
            top_counts = [count for _, count in expected.most_common(size)]
            assert sorted(actual.values(), reverse=True)[: len(top_counts)] == top_counts
            assert {fold_value(v.value) for v in values if v.selected} == set(
                selected.get(name, ())
            )


def test_author_facet_counts_papers_indexed_before_author_became_prolific(backend, monkeypatch):
    monkeypatch.setattr("papers.search.facets._LARGE_HIT_COUNT", 1)
    load_records(*(make_record(f"Fern {n}", ["Ivo Renn"]) for n in range(MIN_PROLIFIC_PAPERS + 1)))
    load_records(*(make_record(f"Moss {n}", ["Ada Moss"]) for n in range(MIN_PROLIFIC_PAPERS - 1)))
    load_records(*(make_record(f"Kelp {n}", ["Ada Moss"]) for n in range(3)))
    [first] = search_papers(make_request(), facets=["author"], facet_size=1).facets["author"]
    assert (first.label, first.count) == ("Ada Moss", MIN_PROLIFIC_PAPERS + 2)


def test_facet_labels_keep_original_spelling(backend):
    add_paper(
        "One",
        ["Ada Moss"],
        venue="FERN",
        year=2020,
        keywords=["BERT"],
        kind="article",
        decision="Accept (Oral)",
    )
    add_paper("Two", year=2001)
    facets = search_papers(make_request(year_min=2010), facets=FACETS).facets
    assert {name: [(v.value, v.label) for v in values] for name, values in facets.items()} == {
        "year": [(2001, "2001"), (2020, "2020")],
        "venue": [("fern", "FERN")],
        "author": [(Author.objects.get().pk, "Ada Moss")],
        "keyword": [("BERT", "BERT")],
        "kind": [("article", "Journal article")],
        "decision": [("Accept (Oral)", "Accept (Oral)")],
    }
    unknown = search_papers(make_request(keyword="No Such"), facets=["keyword"]).facets["keyword"]
    assert [(v.label, v.count, v.selected) for v in unknown] == [
        ("BERT", 1, False),
        ("No Such", 0, True),
    ]


def test_filters_select_matching_papers(backend):
    with_text = add_paper("Read", year=2010, text=["Words."], venue="FERN")
    add_paper("Linked", year=2020, links=[Link("pdf", "https://example.org/a.pdf")])
    add_paper("Undated")
    assert (
        search_titles(has_full_text="true")
        == search_titles(id=with_text.pk)
        == search_titles(venue="FERN")
        == ["Read"]
    )
    assert search_titles(has_pdf="1") == search_titles(year_min=2011) == ["Linked"]
    assert search_titles(has_pdf="false", has_full_text="false") == ["Undated"]
    assert search_titles(year_max=2020) == search_titles(year=[2010, 2020]) == ["Linked", "Read"]
    assert (
        search_titles(venue="unknown")
        == search_titles(author=99)
        == search_titles(year_min=2020, year_max=2010)
        == []
    )
    assert len(search_titles(year="", venue="", kind="", has_pdf="", ordering="")) == 3
    assert list(PaperFilterSet({"venue": "fern"}).qs) == [with_text]


def test_filters_resolve_merged_ids_and_slugs(backend):
    survivor = add_paper("Kept", ["Ada Moss"], venue="FERN")
    duplicate = add_paper("Gone", ["Ivo Renn"], venue="OLD")
    author, old_author = Author.objects.order_by("pk")
    with begin_operation("merge") as unit_of_work:
        unit_of_work.papers[duplicate.pk].update(
            {"status": "merged", "merged_into_id": survivor.pk}
        )
        unit_of_work.authors[old_author.pk].update(
            {"status": "merged", "merged_into_id": author.pk}
        )
        unit_of_work.venues[duplicate.venue_id].update(
            {"status": "merged", "merged_into_id": survivor.venue_id}
        )
    assert Venue.objects.count() == 1
    assert (
        search_titles(id=duplicate.pk)
        == search_titles(author=old_author.pk)
        == search_titles(venue="old")
        == ["Kept"]
    )


@pytest.mark.parametrize(
    "query",
    [
        *("year=abc", "year=1e9", "year_min=2.5", "has_pdf=maybe", "ordering=x", "kind=x"),
        *(f"id={2**63}", "author=-1", "match=some", "q=a&q=b", "q=%00", "venue=%00"),
    ],
)
def test_invalid_parameter_is_named_in_errors(query):
    assert list(PaperFilterSet(QueryDict(query)).errors) == [query.partition("=")[0]]


def get_ids(results):
    return [hit.paper["id"] for hit in results.hits]


def iter_pages(request, limit, on_page=lambda: None):
    page = search_papers(request, limit=limit, columns=())
    yield page
    while page.next:
        on_page()
        page = search_papers(request, limit=limit, cursor=page.next, columns=())
        yield page


def test_orderings_include_every_paper_and_sort_nulls_last(backend):
    load_random_papers(50)
    rows = {row["id"]: row for row in Paper.objects.values()}
    for ordering in ORDERINGS[1:]:
        column = ordering.lstrip("-")
        ids = [rows[key][column] for key in iter_paper_ids(make_request(ordering=ordering))]
        non_null = [row[column] for row in rows.values() if row[column] is not None]
        nulls = [None] * (50 - len(non_null))
        assert ids == sorted(non_null, reverse=ordering.startswith("-")) + nulls
    assert list(iter_paper_ids(make_request())) == list(
        iter_paper_ids(make_request(ordering="-year"))
    )


def test_cursors_and_offsets_return_same_pages_in_both_directions(backend):
    load_random_papers(30)
    load_random_papers(30, 30)
    for ordering in ORDERINGS:
        request = make_request("moss OR fern OR tide", ordering=ordering)
        forwards = list(iter_pages(request, 7))
        assert [key for page in forwards for key in get_ids(page)] == list(iter_paper_ids(request))
        assert forwards[0].previous is None
        for number, page in enumerate(forwards):
            assert get_ids(search_papers(request, limit=7, offset=7 * number)) == get_ids(page)
            assert page.total == forwards[0].total
            if number:
                back = search_papers(request, limit=7, cursor=page.previous)
                assert get_ids(back) == get_ids(forwards[number - 1])
                assert (back.previous is None) == (number == 1)


@pytest.mark.parametrize("ordering", ["relevance", "-year", "title"])
def test_cursor_returns_each_paper_once_while_papers_are_added(backend, ordering):
    load_records(*(make_record(f"moss m{number}", year=2020) for number in range(60)))
    before = set(Paper.objects.values_list("pk", flat=True))
    letters = iter("azbycxdw")
    pages = iter_pages(
        make_request("moss", ordering=ordering),
        20,
        lambda: add_paper(f"moss {next(letters)}1", year=2021),
    )
    seen = Counter(key for page in pages for key in get_ids(page))
    assert set(seen) >= before
    assert set(seen.values()) == {1}


@pytest.mark.slow
def test_pagination_returns_all_of_10050_papers_with_equal_year(backend):
    prefixes = ["a", "a 1", "a b", "2", "z", "zz 翻", "翻", "long and equal start"]
    load_records(*(make_record(f"{prefixes[n % 8]} m{n} moss", year=2020) for n in range(10_050)))
    all_ids = sorted(Paper.objects.values_list("pk", flat=True))
    for request in (make_request(year=2020), make_request("moss"), make_request(ordering="-title")):
        pages = list(iter_pages(request, 1000))
        ids = [key for page in pages for key in get_ids(page)]
        assert sorted(ids) == all_ids
        assert {page.total for page in pages} == {10_050}
        assert list(iter_paper_ids(request)) == ids
        for offset in (600, 6000, 10_040):
            assert get_ids(search_papers(request, offset=offset)) == ids[offset : offset + 20]
    keys = dict(Paper.objects.values_list("pk", "title_key"))
    assert [keys[key] for key in ids] == sorted(keys.values(), reverse=True)


def test_offset_past_end_returns_no_hits_and_invalid_cursor_is_rejected(backend):
    load_random_papers(5)
    for request in (make_request(), make_request("moss OR n1")):
        for offset in (5, 10**6, 10**30):
            results = search_papers(request, offset=offset)
            assert (results.hits, results.next) == ([], None)
            assert results.total == search_papers(request).total
    by_year = search_papers(make_request(), limit=1).next
    for ordering in ("relevance", "title", "year"):
        for cursor in (by_year, "x", "é", "cmFuaw"):
            with pytest.raises(InvalidQuery, match="cursor"):
                search_papers(make_request("moss", ordering=ordering), cursor=cursor)


def test_hidden_paper_is_found_only_with_include_hidden(backend):
    paper = add_paper("Secret moss", ["Ada Moss"], keywords=["rare"])
    paper.status = "hidden"
    paper.save()
    results = search_papers(make_request("moss"), facets=FACETS)
    assert (results.total, any(results.facets.values())) == (0, False)
    assert search_titles(paper.cite_key) == search_titles(f"/papers/{paper.pk}/") == []
    assert list(filter_by_query(Paper.objects.all(), "secret")) == [paper]
    assert get_ids(search_papers(replace(SearchRequest(), include_hidden=True))) == [paper.pk]


def test_stale_index_does_not_expose_hidden_paper(backend):
    add_paper("Secret moss", ["Ada Moss"], keywords=["rare"])
    Paper.objects.update(status="hidden")  # Bypasses the change log.
    results = search_papers(make_request("moss"), facets=["keyword"])
    assert (results.hits, results.facets["keyword"]) == ([], [])
