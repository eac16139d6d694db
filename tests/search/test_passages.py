"""Passage search and highlighting."""

import pytest

from papers.search import Highlighter, group_by_paper, search_papers, search_passages
from papers.services.papers import edit_paper
from tests.search.helpers import make_request, search_titles
from tests.support.factories import add_paper

DATA = "We collected the Pebble dataset from three rivers."
RESULTS = "Accuracy on the rivers rose to 91 percent."
OTHER = "Rivers and more rivers carry silt."


@pytest.fixture
def papers(backend):
    return (
        add_paper("Stones", ["Ada Moss"], year=2019, text=["Stones, stones.", DATA, RESULTS]),
        add_paper("Silt", ["Ivo Renn"], year=2021, abstract="On rivers.", text=[OTHER]),
    )


def search_texts(q="", **parameters):
    return [hit.chunk["text"] for hit in search_passages(make_request(q, **parameters)).hits]


def test_passages_are_ranked_filtered_and_grouped(papers):
    hits = search_passages(make_request("river"), highlight=True).hits
    assert hits[0].snippet == "<mark>Rivers</mark> and more <mark>rivers</mark> carry silt."
    assert hits[0].score > hits[1].score
    grouped = [(paper["title"], len(group)) for paper, group in group_by_paper(hits)]
    assert grouped == [("Silt", 1), ("Stones", 2)]
    assert search_texts("river", year=2021) == search_texts("river author:renn") == [OTHER]
    assert search_texts("river -dataset", id=papers[0].pk) == [RESULTS]
    assert search_texts(id=papers[0].pk) == ["Stones, stones.", DATA, RESULTS]


def test_passage_facets_count_public_passages_and_are_cached_separately(papers, monkeypatch):
    monkeypatch.setattr("papers.search.facets._LARGE_HIT_COUNT", 1)  # Large counts are cached.

    def count_authors(search):
        values = search(make_request("river"), facets=["author"]).facets["author"]
        return {value.label: value.count for value in values}

    assert count_authors(search_papers) == {"Ada Moss": 1, "Ivo Renn": 1}
    assert count_authors(search_passages) == {"Ada Moss": 2, "Ivo Renn": 1}
    edit_paper(papers[0].pk, {"text_hidden": True})
    edit_paper(papers[1].pk, {"hidden": True})
    assert count_authors(search_passages) == {}


def test_question_matches_any_word_by_default(papers):
    for question in ("Which dataset do they use?", "what dataset was used"):
        assert search_texts(question) == [DATA]
        assert search_texts(question, match="all") == []
    assert search_texts("dataset used") == []


def test_passage_cursor_returns_remaining_hits(papers):
    for q in ("", "rivers"):
        page, seen = search_passages(make_request(q), limit=2), []
        seen += page.hits + search_passages(make_request(q), limit=2, cursor=page.next).hits
        assert [hit.chunk["text"] for hit in seen] == search_texts(q)


def test_paper_hit_has_passage_when_word_is_only_in_full_text(papers):
    hits = search_papers(make_request("rivers"), highlight=True).hits
    assert [(hit.paper["title"], bool(hit.passage)) for hit in hits] == [
        ("Silt", False),
        ("Stones", True),
    ]
    assert hits[0].snippet == "On <mark>rivers</mark>."
    [hit] = search_papers(make_request("stones accuracy"), highlight=True).hits
    assert hit.title == "<mark>Stones</mark>"
    assert hit.passage.snippet.startswith("<mark>Accuracy</mark> on")


def test_passage_search_reflects_edits_and_hiding(papers):
    stones, silt = papers
    chunk = stones.chunks.get(index=1)
    chunk.text = "We gathered cobbles."
    chunk.save()
    stones.chunks.get(index=2).delete()
    assert (search_texts("cobbles"), search_texts("pebble OR accuracy")) == ([chunk.text], [])
    stones.text_hidden = True
    stones.save()
    silt.status = "hidden"
    silt.save()
    assert (search_passages(make_request()).total, search_titles("cobbles")) == (0, [])


@pytest.mark.parametrize(
    ("q", "marked"),
    [
        ("studies", "A [study], [studied]; a student"),
        ("the moss", "The [moss] of the mossy [Mosses]"),
        ("bruhl latka", "By [Brühl] and “[Łatka]”—[Bru\u0308hl]"),
        ("brühl", "İ İ [Bruhl]’s"),
        ("pretraining", "On [pre-training] and [pretrained] training"),
        ("c++", "C, [C++] and C#"),
        ("transl*", "[Translation]/[transliteration], not transit"),
        ("organized", "[organisation]\n[organised]"),
        ("moss -fern author:ada", "Ada: [moss], fern"),
        ("机器翻译 bert", "基于[BERT]的[机器翻译]与机会"),
        ("fly", "[Flies] [fly]"),
    ],
)
def test_highlighter_marks_matching_words(q, marked):
    text = marked.replace("[", "").replace("]", "")
    assert Highlighter(q).render_html(text) == marked.replace("[", "<mark>").replace("]", "</mark>")


def test_highlighter_escapes_html_and_does_not_mark_formulas():
    html = Highlighter("script alpha").render_html(r"<script>&amp; $\alpha^2$")
    assert html.startswith("&lt;<mark>script</mark>&gt;&amp;amp; <math")
    assert html.count("<mark>") == 1


def test_snippet_is_span_with_most_distinct_query_words():
    filler = "Nothing much is said in this one. " * 12
    text = f"Moss comes first. {filler}Here the moss meets a fern. {filler}"
    snippet = Highlighter("moss fern").render_snippet(text)
    assert snippet.startswith("… Here the <mark>moss</mark> meets a <mark>fern</mark>. Nothing")
    assert snippet.endswith(" …")
    assert len(snippet) < 300
    assert Highlighter("zebra").render_snippet(text) == ""
