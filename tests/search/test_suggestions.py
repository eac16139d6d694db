"""Suggestions, related papers, and author and venue lookup by name."""

import pytest

from papers.bibliography.record import VenueRecord
from papers.models import Author, AuthorAlias, Paper, Venue
from papers.search import (
    InvalidQuery,
    filter_by_initial,
    filter_by_name,
    find_related_papers,
    get_suggestions,
)
from tests.support.factories import add_paper, load_records, make_record


@pytest.fixture
def sample_papers(backend):
    fern = VenueRecord("FERN", "Forum on Ecological Reasoning")
    load_records(
        make_record("On mosses", ["Femke Van Der Tolk", "Ada Mossberg"], venue=fern),
        make_record(
            "Mosses of the north", ["Søren Łatka", "Ada Mossberg", "Ada Moss"], venue="MOSS"
        ),
        make_record("Withdrawn mosses", ["Mo Secret", "王伟", "Ivo Zzap"]),
    )


def get_suggested_labels(text):
    results = get_suggestions(text)
    names = [[row["name"] for row in rows] for rows in (results.authors, results.venues)]
    return [row["title"] for row in results.papers], *names


def test_suggestions_match_prefixes_of_public_titles_and_names(sample_papers):
    withdrawn = Paper.objects.get(title="Withdrawn mosses")
    withdrawn.status = "hidden"
    withdrawn.save()
    assert get_suggested_labels("Mo") == (
        ["Mosses of the north", "On mosses"],
        ["Ada Mossberg", "Ada Moss"],
        ["MOSS"],
    )
    assert get_suggested_labels("ada moss")[1] == ["Ada Moss", "Ada Mossberg"]
    assert get_suggested_labels("moss of the nor") == (["Mosses of the north"], [], [])
    assert get_suggested_labels("ecolog") == ([], [], ["FERN"])
    assert (
        get_suggested_labels("m")
        == get_suggested_labels("?!")
        == get_suggested_labels("mo " * 5000)
        == ([], [], [])
    )


def test_filter_by_name_matches_word_prefixes_and_public_aliases(sample_papers):
    latka = Author.objects.get(family="Łatka")
    AuthorAlias(author=latka, name="Sven Lund").save()
    AuthorAlias(author=latka, name="Former Name", private=True).save()
    cases = {
        "tolk": ["Femke Van Der Tolk"],
        "Latka, S.": ["Søren Łatka"],
        "lund": ["Søren Łatka"],
        "former": [],
        "a moss": ["Ada Moss", "Ada Mossberg"],
        "王": ["王伟"],
        "%": [],
    }
    results = {q: sorted(map(str, filter_by_name(Author.objects.public(), q))) for q in cases}
    assert results == cases
    assert [venue.name for venue in filter_by_name(Venue.objects.all(), "forum reason")] == ["FERN"]
    assert filter_by_name(Venue.objects.all(), " ").count() == 2
    with pytest.raises(InvalidQuery, match="30 words"):
        filter_by_name(Author.objects.all(), "a " * 31)


def test_filter_by_initial_uses_folded_family_name(sample_papers):
    def get_names(letter):
        return [author.name for author in filter_by_initial(Author.objects.all(), letter)]

    assert get_names("M") == ["Ada Moss", "Ada Mossberg"]
    assert (get_names("l"), get_names("z"), get_names("#")) == (
        ["Søren Łatka"],
        ["Ivo Zzap"],
        ["王伟"],
    )


def test_related_papers_share_distinctive_words(backend):
    paper = add_paper("Lichen growth on granite", abstract="A study of lichen.", year=2020)
    load_records(
        make_record("Lichen growth on granite", ["Ada Moss"], year=2019),
        make_record("Granite and its lichen"),
        make_record("A study of taxes"),
        make_record("Lichen growth, hidden"),
        make_record("On nothing of the kind"),
    )
    hidden = Paper.objects.get(title__endswith="hidden")
    hidden.status = "hidden"
    hidden.save()
    related = [row["title"] for row in find_related_papers(paper.pk)]
    assert related == ["Granite and its lichen", "A study of taxes"]
    assert find_related_papers(add_paper("Of the").pk) == find_related_papers(10**6) == []
