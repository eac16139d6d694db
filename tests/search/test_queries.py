"""Query matching. Each test is a table of cases, since set-up costs more than a search."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from papers.bibliography.record import Identifier, Link, VenueRecord
from papers.filters import PaperFilterSet
from papers.search import FACETS, find_fallback, get_suggestions, search_papers, search_passages
from tests.search.helpers import make_request, search_titles
from tests.support.factories import add_paper, load_records, make_record

MOSS_NET = "Moss-Net: does it scale?"
GROWTH = "The growth of moss on stones"
FERNS = "Counting ferns"
TIDES = "Tides and their organisation"
FERN = VenueRecord("FERN", "Forum on Ecological Reasoning")


@pytest.fixture
def sample_papers(backend):
    load_records(
        make_record(MOSS_NET, ["Jo Brühl"], year=2021, venue=FERN, abstract="Pre-training helps."),
        make_record(
            GROWTH, ["Søren Łatka", "Wen Tao"], year=2015, keywords=["Slow Plants", "rocks"]
        ),
        make_record(
            FERNS, ["Ada Moss"], year=2018, venue=FERN, abstract="Zipf's law holds for stones."
        ),
        make_record(
            TIDES, ["Ada Reed", "Tam Moss"], abstract="Pretraining on the growth of waves."
        ),
    )


def assert_results(cases, **parameters):
    assert {q: set(search_titles(q, **parameters)) for q in cases} == {
        q: set(expected) for q, expected in cases.items()
    }


def test_query_ignores_accents_case_hyphens_and_suffixes(sample_papers):
    assert_results(
        {
            "bruhl": [MOSS_NET],
            "Bru\u0308hl": [MOSS_NET],
            'Br{\\"u}hl': [MOSS_NET],
            'author:Br\\"uhl': [MOSS_NET],
            "soren latka": [GROWTH],
            "moss net": [MOSS_NET],
            "mossnet": [MOSS_NET],
            "MOSS‐NET": [MOSS_NET],
            "pretrained": [MOSS_NET, TIDES],
            "pre-training": [MOSS_NET, TIDES],
            "counted fern": [FERNS],
            "organized tide": [TIDES],
            "zipf law": [FERNS],
            '"Zipf’s law"': [FERNS],
            "ecological reasoning": [MOSS_NET, FERNS],
            "slow plant": [GROWTH],
            "moss 2018": [FERNS],
            "the ferns of a stone": [FERNS],
            "the": [GROWTH, TIDES],
        }
    )


def test_query_operators_and_fields_select_expected_papers(sample_papers):
    assert_results(
        {
            "growth stones": [GROWTH],
            '"growth of moss"': [GROWTH],
            "“growth of waves”": [TIDES],
            '"moss growth"': [],
            "growth -waves": [GROWTH],
            'growth -"of moss"': [TIDES],
            "-growth": [MOSS_NET, FERNS],
            "tides OR counting": [TIDES, FERNS],
            "tides OR counting stones": [FERNS],
            "(tides waves) OR (counting law)": [TIDES, FERNS],
            "moss -(tides OR counting)": [MOSS_NET, GROWTH],
            "growth AND stones": [GROWTH],
            "growth AND NOT waves": [GROWTH],
            "moss AND NOT (tides OR author:tao)": [MOSS_NET, FERNS],
            "organisati*": [TIDES],
            "sto* -coun*": [GROWTH],
            "author:moss": [FERNS, TIDES],
            "author: moss": [FERNS, TIDES],
            'author:"ada moss"': [FERNS],
            'author:"Moss, Ada"': [FERNS],
            'author:"reed tam"': [],
            "author:(reed OR tao)": [TIDES, GROWTH],
            "author:lat*": [GROWTH],
            "-author:moss": [MOSS_NET, GROWTH],
            "Title:moss": [MOSS_NET, GROWTH],
            "title:sto*": [GROWTH],
            "venue:fern": [MOSS_NET, FERNS],
            'venue:"FERN 2018"': [FERNS],
            "keyword:rock": [GROWTH],
            'keyword:"plants rocks"': [],
            "year:2018": [FERNS],
            "year:2015..2020": [GROWTH, FERNS],
            "year:2020-2015": [GROWTH, FERNS],
            "year:2016..": [MOSS_NET, FERNS],
            "year:>2018": [MOSS_NET],
            "year:>=2018": [MOSS_NET, FERNS],
            "year:<2018": [GROWTH],
            "year:<=2018": [GROWTH, FERNS],
            "stones year:..2016": [GROWTH],
            "*": [MOSS_NET, GROWTH, FERNS, TIDES],
        }
    )


def test_malformed_syntax_is_treated_as_text(sample_papers):
    assert_results(
        {
            '"counting ferns': [FERNS],
            "(counting ferns": [FERNS],
            "counting) ferns": [FERNS],
            "counting - ferns": [FERNS],
            "counting:ferns": [FERNS],
            "OR counting OR": [FERNS],
            "counting ferns!? [] {} \\ ^ ~": [FERNS],
            "year:ferns counting": [FERNS],
            "?!": [],
        }
    )


def test_match_any_keeps_exclusions_and_fields(sample_papers):
    assert_results(
        {
            "tides counting": [TIDES, FERNS],
            "tides counting -law": [TIDES],
            "tides counting year:2018": [FERNS],
            "growth zebra author:reed": [TIDES],
            "author:reed author:tao": [TIDES, GROWTH],
            "what is the zebra": [],
            "zebra-waves": [TIDES],
        },
        match="any",
    )


def test_programming_language_names_and_non_latin_scripts_are_searchable(backend):
    names = ["Templates in C++", "Pointers in C", "Generics in C#", "A* search", "All ants"]
    names += ["基于BERT的机器翻译", "机器学习与翻译", "ニューラル翻訳の評価", "한국어를 배우다"]
    names += ["Μηχανική μετάφραση", "हिन्दी भाषा", "Ёлка"]
    load_records(*map(make_record, names))
    assert_results(
        {
            "C++": [names[0]],
            "c": [names[1]],
            "C#": [names[2]],
            "A*": [names[3]],
            "机器翻译": [names[5]],
            "翻译": names[5:7],
            "bert": [names[5]],
            "ニューラル": [names[7]],
            "한국어": [names[8]],
            "ΜΗΧΑΝΙΚΗ": [names[9]],
            "हिन्दी": [names[10]],
            "елка": [names[11]],
        }
    )


def test_exact_title_ranks_first_even_when_it_contains_query_syntax(backend):
    titles = [
        MOSS_NET,
        "Parsing -ing forms",
        "To be OR not to be",
        'Title: "author:moss" (and more',
        "Deep Learning",
        "Deep learning!",
        "???",
    ]
    load_records(
        *(
            make_record(title, [f"Ada Reed{'x' * n}"], abstract="far " * 200)
            for n, title in enumerate(titles)
        )
    )
    load_records(*(make_record(f"{title} {title} again", abstract=title * 3) for title in titles))
    assert [search_titles(title)[0] for title in titles] == titles
    assert search_titles("moss net does it scale")[0] == MOSS_NET
    assert search_titles("deep -learning") == []
    for copied in ("{M}oss-{N}et: does it {S}cale?", "Moss-Net: does it sca-\nle?"):
        assert search_titles(copied)[0] == MOSS_NET


def test_short_title_and_author_year_citation_rank_original_paper_first(backend):
    original, citing = "ZorNet: a net for tides", "Why ZorNet is not Mini-ZorNet"
    filler = "far " * 30
    load_records(
        make_record(original, ["Jo Brühl", "Wen Tao"], year=2019, abstract=filler),
        make_record(citing, ["Ada Reed"], year=2020, abstract=f"Brühl et al. (2019) {filler}"),
        *(make_record(f"Other {n}", abstract=filler) for n in range(5)),
    )
    for q in ("zornet", "Brühl et al. 2019", "(Brühl et al., 2019)", "bruhl et al (2019)"):
        assert search_titles(q) == [original, citing]
    assert_results({'"Brühl et al"': [citing], "et al.": [citing], "reed et al-x": []})


def test_author_query_allows_initials_and_omitted_middle_names(backend):
    names = ["Ada Moss", "Ada B. Moss", "Ada Clare Moss", "Adam Moss", "Moss Ada", "Eva Ada Reed"]
    load_records(
        *(make_record(name, [name]) for name in names), make_record("Two", ["Ada Reed", "Tam Moss"])
    )
    assert_results(
        {
            'author:"Ada Moss"': names[:3],
            'author:"A. Moss"': names[:4],
            'author:"Moss, A. C."': [names[2]],
            'author:"Ada D. Moss"': [],
            'author:moss -author:"Ada Moss"': [*names[3:5], "Two"],
        }
    )


def test_titles_outrank_abstracts_and_abstracts_full_text(backend):
    load_records(
        make_record("In the body", text=["Lichen lichen lichen."]),
        make_record("In the abstract", abstract="A word on lichen, " + "among others " * 80),
        make_record("Lichen up front", abstract="A word on others."),
    )
    assert search_titles("lichen") == ["Lichen up front", "In the abstract", "In the body"]
    assert search_titles("body lichen") == ["In the body"]
    assert search_titles("title:lichen") == ["Lichen up front"]


def test_identifier_or_url_query_finds_its_paper(backend):
    identifiers = {"doi": "10.5555/ab_7(2)", "arxiv": "1812.00382", "acl": "P19-1001"}
    identifiers["openreview"] = "-A2FOQpIrM"
    paper = add_paper(
        FERNS,
        ["Ada Moss"],
        year=2019,
        identifiers=[Identifier(*pair) for pair in identifiers.items()],
        links=[Link("page", "https://example.org/ferns/")],
    )
    add_paper(TIDES, abstract="We cite 1812.00382.")
    queries = [
        *identifiers.values(),
        "https://doi.org/10.5555/AB_7(2)",
        "doi:10.5555/ab_7(2)",
        "arXiv:1812.00382v2",
        "https://arxiv.org/pdf/1812.00382v1.pdf",
        "https://aclanthology.org/P19-1001/",
        "https://openreview.net/forum?id=-A2FOQpIrM",
        "http://www.example.org/ferns",
        f"http://localhost:8000/papers/{paper.pk}/",
        paper.cite_key,
        "A. Moss (2019). Cntng frns. In Proc. arXiv:1812.00382.",
    ]
    assert_results({q: [FERNS] for q in queries})
    assert_results({f"https://elsewhere.example/papers/{paper.pk}/": [], "10.5555/other": []})
    assert find_fallback(make_request("10.5555/ferns")) is None


def test_fallback_corrects_spelling_or_offers_match_any(sample_papers):
    add_paper("Quiet", text=["Only the body mentions photosynthesis."])
    corrections = {
        "grwoth stones": "growth stones",
        "xrowth": "growth",
        '"countign ferns" year:2018': '"counting ferns" year:2018',
        "author:latkka": "author:latka",
        "fotosynthesis": "photosynthesis",
    }
    assert {q: find_fallback(make_request(q)).correction for q in corrections} == corrections
    assert search_titles("tides counting") == []
    assert find_fallback(make_request("tides counting")).closest
    assert find_fallback(make_request("zebra quagga")) is None
    assert find_fallback(make_request("grwoth", year=1900)) is None


@pytest.mark.parametrize(
    ("q", "limit"),
    [
        ("x" * 4001, "4,000 characters"),
        ("w " * 401, "400 words"),
        ("(" * 11 + "moss" + ")" * 11, "10 deep"),
        ('"of the moss" state-of-art ' * 13, "24 phrases"),
        ("mo* " * 9, "8 words that end in"),
    ],
)
def test_query_over_limit_is_rejected_with_limit_in_message(q, limit):
    assert limit in PaperFilterSet({"q": q}).errors["q"][0]


def test_queries_at_size_limits_succeed(sample_papers):
    for q in [
        " ".join(f"w{n}x-y{n}" for n in range(133)) + " OR tides",
        " ".join(f"w{n}" for n in range(399)) + " tides",
        "tides " + "翻" * 399,
        "-(w " * 10 + "x" + ")" * 10 + " tides",
        "tides " + "é" * 3900 + "*",
    ]:
        for match in ("all", "any"):
            results = search_papers(make_request(q, match=match), facets=FACETS, highlight=True)
        assert [hit.paper["title"] for hit in results.hits] == [TIDES]


QUERY_FRAGMENTS = [
    *'-"()*:\\ ',
    " OR ",
    "title:",
    "author:",
    "year:",
    "..",
    "moss",
    "growth",
    "2018",
    "C++",
]
QUERY_FRAGMENTS += [
    "翻译",
    "İ",
    "\u0301",
    "ß",
    "$x$",
    "10.5555/",
    "http://",
    "[",
    "/papers/",
    "venue:",
    "ﬁ",
]
QUERY_FRAGMENTS += [*"{}<>", " et al.", " AND NOT ", '\\"u', 'author:"a moss"']


@pytest.mark.slow
def test_arbitrary_query_raises_no_exception(sample_papers):
    add_paper("İnside <b> $x^2$", abstract="ﬁne 翻译 C++ moss " * 40, text=["Moss growth."])

    @settings(max_examples=250)
    @given(
        st.lists(st.sampled_from(QUERY_FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join),
        st.sampled_from(["all", "any"]),
    )
    def check_query(q, match):
        filters = PaperFilterSet({"q": q, "match": match})
        if not filters.is_valid():
            assert "\0" in q or q.count("*") > 8 or q.count("(") > 10
            return
        request = filters.search_request
        results = search_papers(request, facets=["venue"], highlight=True)
        assert results.total == len(results.hits)
        assert not any("<b>" in hit.title for hit in results.hits)
        assert search_passages(request, highlight=True).total <= 1
        assert len(get_suggestions(q).papers) <= 5
        if not results.total and (fallback := find_fallback(request)) and fallback.correction:
            assert search_titles(fallback.correction, match=match)

    check_query()
