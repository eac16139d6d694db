import pytest

from papers.admin import actions
from papers.bibliography.record import Identifier
from papers.models import Batch, Paper
from tests.admin.client import PAPERS
from tests.support.factories import load_records, make_record

COMPLETE_VALUES = {"authors": ["Ada Moss"], "venue": "FERN", "year": 2020, "abstract": "Words."}


@pytest.fixture
def papers(catalogue):
    incomplete = [
        make_record(
            f"Lacks {field}",
            **{name: COMPLETE_VALUES[name] for name in COMPLETE_VALUES if name != field},
        )
        for field in COMPLETE_VALUES
    ]
    load_records(
        make_record("Whole", **COMPLETE_VALUES, identifiers=[Identifier("doi", "10.5555/a")]),
        *incomplete,
    )
    return Paper.objects.order_by("id")


def test_each_count_on_index_page_links_to_its_list(curator, papers):
    home = curator.open("/admin/")
    for label in ("an abstract", "a year", "authors", "a venue"):
        assert home.follow(f"1 without {label}").get_row_titles() == [f"Lacks {label.split()[-1]}"]
    curator.run_action(PAPERS, "Delete…", papers.filter(year=None)).press("Delete 1 paper")
    assert curator.open("/admin/").follow("0 without a year").get_row_titles() == []


def test_bulk_edit_sets_values_in_filtered_list(curator, papers):
    form = curator.run_action(f"{PAPERS}?missing=year", "Set venue, year, keywords…", papers.all())
    rejected = form.press("Edit 1 paper", year="0", add_keywords="checked")
    assert rejected.get_errors("year")
    page = rejected.press("Edit 1 paper", year="1999")
    assert (page.url, page.get_row_titles()) == (f"{PAPERS}?missing=year", [])
    assert papers.values_list("keywords", "venue__name").get(year=1999) == (["checked"], "FERN")


@pytest.mark.parametrize(
    ("action", "reverse", "state"),
    [
        ("Hide", "Make public", "hidden"),
        ("Hide the full text", "Show the full text", "text_hidden"),
    ],
)
def test_select_across_hides_all_matches_in_one_batch(curator, papers, action, reverse, state):
    curator.run_action(f"{PAPERS}?q=lacks", action, papers[1:2], select_across="1")
    assert len(curator.open(PAPERS, state=state).get_row_titles()) == 4
    assert Batch.objects.exclude(kind="import").count() == 1
    curator.run_action(PAPERS, reverse, papers.all())
    assert curator.open(PAPERS, state=state).get_row_titles() == []


def test_bulk_retract_sets_notice(curator, papers):
    curator.run_action(PAPERS, "Retract…", papers[:2]).press(
        "Retract 2 papers", retraction_notice="Oh."
    )
    assert papers.filter(retracted=True, retraction_notice="Oh.").count() == 2


def test_rejected_action_changes_nothing(curator, papers, monkeypatch):
    assert "no PDF to publish" in curator.run_action(PAPERS, "Publish the PDF", papers).text
    monkeypatch.setattr(actions, "MAX_PAPERS", 4)
    assert "up to 4 papers" in curator.run_action(PAPERS, "Hide", papers).text
    assert not Batch.objects.exclude(kind="import")


def test_bulk_edit_rejects_too_many_keywords(curator, papers):
    curator.edit(papers[0], keywords="moss")
    form = curator.run_action(PAPERS, "Set venue, year, keywords…", papers)
    page = form.press("Edit 5 papers", add_keywords="\n".join(f"word {n}" for n in range(1000)))
    assert "the limit is 1,000" in page.text


def test_papers_are_found_by_words_identifier_id_author_and_venue(curator, papers):
    complete = papers[0]
    for text in ("whole author:moss", "https://doi.org/10.5555/A", f"#{complete.pk}"):
        assert curator.open(PAPERS, q=text).get_row_titles() == ["Whole"]
    assert len(curator.open("/admin/papers/author/").follow("4 papers").get_row_titles()) == 4
    assert "Lacks venue" not in curator.open(PAPERS, venue=complete.venue_id).get_row_titles()
    assert len(curator.open(PAPERS, venue=complete.venue_id).get_row_titles()) == 4


def test_invalid_filter_finds_nothing(curator, papers):
    for query in ({"author": "x"}, {"venue": "9" * 30}, {"q": "a " * 5000}, {"q": "#" + "9" * 15}):
        assert curator.open(PAPERS, **query).get_row_titles() == []
