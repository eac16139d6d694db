import pytest

from papers.bibliography.record import ChunkRecord, Identifier, Link, Review, VenueRecord
from papers.changelog.unit_of_work import begin_operation
from papers.importers.field_rules.provenance import reset_to_source
from papers.models import Change, Paper, Venue
from tests.support.factories import load_records, make_record

pytestmark = pytest.mark.django_db

DOI = Identifier("doi", "10.5555/1")


def make_paper_record(title="Moss growth on northern walls", authors=(), **fields):
    return make_record(title, authors, **{"identifiers": [DOI], **fields})


def get_stored(*fields):
    return Paper.objects.values_list(*fields).get()


def test_source_updates_own_values_and_other_source_fills_empty_fields():
    load_records(make_paper_record(abstract="First", pages="1"))
    load_records(make_paper_record(abstract="Other", volume="7"), source="other")
    assert get_stored("abstract", "volume") == ("First", "7")
    report = load_records(make_paper_record(abstract="Second", volume="8"))
    assert get_stored("abstract", "volume", "pages") == ("Second", "7", "1")
    assert (report.outcomes[0].action, report.outcomes[0].fields) == ("updated", ["abstract"])


@pytest.mark.parametrize("second_id", ["a", "b"])
def test_first_value_in_a_run_takes_precedence(second_id):
    def import_pair(second_abstract):
        return load_records(
            make_paper_record(abstract="First", provider_id="a"),
            make_paper_record(abstract=second_abstract, volume="7", provider_id=second_id),
        )

    import_pair("Second")
    change_count = Change.objects.count()
    import_pair("Second")
    assert Change.objects.count() == change_count
    import_pair("Third")
    assert get_stored("abstract", "volume") == ("First", "7")


def test_explicit_value_replaces_derived_value():
    load_records(make_paper_record(year=2020, month=3, derived=["year"]))
    load_records(make_paper_record(year=2021), source="other")
    load_records(make_paper_record(year=2019, derived=["year"], abstract="New"))
    assert get_stored("year", "month") == (2021, None)


def test_month_is_ignored_when_year_differs():
    load_records(make_paper_record(year=2020))
    load_records(make_paper_record(year=2021, month=5), source="other")
    assert get_stored("year", "month") == (2020, None)


def test_author_lists_of_two_sources_are_not_combined():
    load_records(make_paper_record(authors=["Ada Moss"]))
    load_records(make_paper_record(authors=["Ada Moss", "Ivo Renn"]), source="other")
    assert [name for _, name in get_stored("byline")[0]] == ["Ada Moss"]


def test_source_replaces_its_own_doi_and_link():
    load_records(make_paper_record(provider_id="a", links=[Link("pdf", "https://example.org/1")]))
    load_records(make_paper_record(links=[Link("pdf", "https://example.org/x")]), source="other")
    fixed = {"identifiers": [Identifier("doi", "10.5555/2")]}
    load_records(
        make_paper_record(provider_id="a", links=[Link("pdf", "https://example.org/2")], **fixed)
    )
    assert get_stored("doi", "links") == (
        "10.5555/2",
        [{"kind": "pdf", "url": "https://example.org/2"}],
    )


def test_curated_value_is_kept_reported_and_resettable():
    paper_id = load_records(make_paper_record("On teh moss")).outcomes[0].paper_id
    with begin_operation("edit") as unit_of_work:
        unit_of_work.papers[paper_id].update({"title": "On the moss", "curated": ["title"]})
    report = load_records(make_paper_record("On teh moss"))
    assert get_stored("title") == ("On the moss",)
    assert "On teh moss" in report.problems[0].message
    with begin_operation("edit") as unit_of_work:
        reset_to_source(unit_of_work, [(unit_of_work.papers[paper_id], "title")])
    assert get_stored("title", "curated") == ("On teh moss", [])


def get_chunk_texts():
    return list(Paper.objects.get().chunks.values_list("text", flat=True))


def test_text_from_second_source_is_rejected_and_reported():
    load_records(make_paper_record(text=["One."]))
    report = load_records(make_paper_record(text=["Uno.", "Dos."]), source="other")
    assert get_chunk_texts() == ["One."]
    assert "keeps its text from test" in report.problems[0].message


def test_numbered_chunks_from_several_files_are_combined():
    def make_chunk_record(first, *words):
        chunks = [
            ChunkRecord(index, word, index, index + 1) for index, word in enumerate(words, first)
        ]
        return make_paper_record(
            chunks=chunks, partial_text=True, supplement=True, provider_id=str(first)
        )

    load_records(make_chunk_record(0, "a", "b"))
    load_records(make_chunk_record(2, "c", "d"))
    load_records(make_chunk_record(2, "C"))
    assert get_chunk_texts() == ["a", "b", "C"]


def test_review_is_removed_when_source_no_longer_lists_it():
    load_records(
        make_paper_record(
            reviews=[Review("r1", text="Good"), Review("r2", text="Bad")], provider_id="a"
        )
    )
    load_records(
        make_paper_record(reviews=[Review("r3", text="Late")], provider_id="r3", supplement=True)
    )
    load_records(make_paper_record(reviews=[Review("r1", text="Very good")], provider_id="a"))
    assert [review.text for review in Paper.objects.get().reviews.all()] == ["Very good", "Late"]


@pytest.mark.parametrize("order", [1, -1])
def test_venue_record_sets_names_in_either_import_order(order):
    described = VenueRecord("FeRN", "Forum on Ferns", slug="fern")
    for item in [make_paper_record(venue=VenueRecord("FERN", slug="fern")), described][::order]:
        load_records(item)
    assert list(Venue.objects.values_list("name", "full_name", "paper_count")) == [
        ("FeRN", "Forum on Ferns", 1)
    ]
