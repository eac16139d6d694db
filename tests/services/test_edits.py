import pytest
from django.core.files.base import ContentFile

from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor, Identifier, Review
from papers.changelog.diff import describe_changes, get_entity_changes
from papers.exceptions import EntityUnavailable, StaleRevisionError
from papers.models import Author, Paper, Venue
from papers.services import chunks, pdfs, references, reviews
from papers.services.authors import create_author, delete_author, edit_author, get_author_values
from papers.services.papers import (
    create_paper,
    delete_paper,
    edit_paper,
    edit_papers,
    get_paper_values,
)
from papers.services.venues import create_venue, delete_venue, edit_venue, get_venue_values
from papers.undo import undo_batch
from tests.formats.samples import make_pdf
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import get_author, get_error_fields, get_paper, get_printed_names

pytestmark = pytest.mark.django_db

ORCID = "0000-0002-1825-0097"


@pytest.fixture
def kelp():
    return add_paper(
        "Kelp forests",
        ["Ada Moss", "Femke Van Der Tolk"],
        venue="FERN",
        year=2020,
        pages="1-9",
        text=["First part.", "Second part."],
        reviews=[Review(text="Sound.")],
        identifiers=[Identifier("doi", "10.5555/kelp")],
        provider_id="k",
    )


def test_invalid_value_is_rejected_under_its_field_name(kelp):
    other = add_paper("Herons")
    moss = get_author("Ada Moss").pk
    for values, field, expected_message in [
        ({"title": " \u200b"}, "title", "cannot be empty"),
        ({"abstract": "a\x00b"}, "abstract", "U+0000"),
        ({"title": "x" * 5001}, "title", "limit is 5,000"),
        ({"year": 2021, "month": 2, "day": 29}, "day", "no day 29"),
        ({"month": 3}, "month", "needs a year"),
        ({"year": "2020"}, "year", "whole number"),
        ({"kind": "poem"}, "kind", "one of article"),
        ({"normalized_citation_count": float("nan")}, "normalized_citation_count", "number"),
        ({"links": [{"url": "javascript:alert(1)"}]}, "links", "Link 1"),
        ({"identifiers": [{"scheme": "doi", "value": "kelp"}]}, "identifiers", "well-formed doi"),
        ({"identifiers": [{"value": "https://doi.org/10.5555/KELP"}]}, "identifiers", "Kelp for"),
        ({"authors": [{"id": moss}, "Ada Moss"]}, "authors", "twice"),
        ({"authors": ["Kit Ashby", "Ashby, Kit"]}, "authors", "twice"),
        ({"authors": [{"id": 10**12}]}, "authors", "no author"),
        ({"authors": [{"name": "Kit Ashby", "orcid": "0000-0000"}]}, "authors", "valid ORCID"),
        ({"venue": 10**12}, "venue", "no venue"),
        ({"chunks": [{"text": "a", "index": 1}, {"text": "b", "index": 1}]}, "chunks", "Two"),
        ({"pdf_public": True}, "pdf_public", "no PDF"),
        ({"titel": "x"}, "titel", "no such field"),
    ]:
        errors = get_error_fields(edit_paper, other.pk, values)
        assert list(errors) == [field]
        assert expected_message in errors[field]
    assert set(get_error_fields(create_paper, {"year": 0})) == {"title", "year"}


def test_create_paper_reuses_existing_authors_and_creates_missing_ones(kelp):
    created = create_paper(
        {
            "title": " Heron  counts ",
            "year": 2021,
            "pages": "3--4",
            "venue": "fern",
            "authors": ["Moss, Ada", {"name": "Kit Ashby", "orcid": ORCID, "affiliation": "Bay"}],
        }
    )
    new = get_paper(created.id)
    assert (new.title, new.pages, new.cite_key) == ("Heron counts", "3–4", "moss2021heron")
    assert new.venue == kelp.venue
    assert get_author("Ada Moss").paper_count == 2
    assert get_author("Kit Ashby").identifiers.get().value == ORCID
    assert new.authorships.last().affiliation == "Bay"


def test_initials_match_an_author_only_with_a_shared_coauthor():
    existing_id = add_paper("Kelp", ["A. Moss", "Ivo Renn"]).byline[0][0]
    with_coauthor, without_coauthor = (
        get_paper(create_paper({"title": "Herons", "authors": names}).id).byline[0][0]
        for names in (["A. Moss", {"id": get_author("Ivo Renn").pk}], ["A. Moss"])
    )
    assert with_coauthor == existing_id != without_coauthor


def test_import_does_not_restore_an_orcid_removed_by_a_curator():
    moss = Contributor(parse_name("Ada Moss"), ids={"orcid": ORCID})
    add_paper("Kelp", [moss])
    edit_author(get_author("Ada Moss").pk, {"orcid": ""})
    add_paper("Herons", [moss])
    assert not get_author("Ada Moss").identifiers.exists()


def test_edit_with_current_values_creates_no_batch(kelp):
    moss = get_author("Ada Moss")
    assert edit_paper(kelp.pk, get_paper_values(kelp.pk)).batch is None
    assert edit_author(moss.pk, get_author_values(moss.pk)).batch is None
    assert edit_venue(kelp.venue_id, get_venue_values(kelp.venue_id)).batch is None
    edit_paper(kelp.pk, get_paper_values(kelp.pk) | {"abstract": "New."})
    assert get_paper(kelp).curated == ["abstract"]


def test_edit_with_stale_revision_is_rejected(kelp):
    edit_paper(kelp.pk, {"title": "First"}, revision=kelp.revision)
    with pytest.raises(StaleRevisionError) as error:
        edit_paper(kelp.pk, {"title": "Second"}, revision=kelp.revision)
    assert (get_paper(kelp).title, get_paper(kelp).revision) == ("First", error.value.revision)


def test_reset_field_takes_the_latest_source_value(kelp):
    edit_paper(kelp.pk, {"title": "Mine"})
    load_records(make_record("Kelp forests, revised", provider_id="k"))
    assert get_paper(kelp).title == "Mine"
    edit_paper(kelp.pk, {}, hand_back=["title"])
    assert (get_paper(kelp).title, get_paper(kelp).curated) == ("Kelp forests, revised", [])


def test_bulk_edit_updates_all_papers_in_one_batch(kelp):
    other = add_paper("Herons", keywords=["birds", "old"])
    values = {"venue": "Tide", "add_keywords": ["Birds"], "remove_keywords": ["OLD"]}
    batch = edit_papers([kelp.pk, other.pk], values).batch
    assert [get_paper(item).keywords for item in (kelp, other)] == [["Birds"], ["birds"]]
    assert Venue.objects.get(name="Tide").paper_count == 2
    assert batch.summary == "Edited 2 papers"


def test_deleted_paper_is_not_restored_by_import_or_edit(kelp):
    delete_paper(kelp.pk)
    load_records(make_record("Kelp forests", abstract="New.", provider_id="k"))
    load_records(
        make_record("Kelp forests", identifiers=[Identifier("doi", "10.5555/kelp")]), source="other"
    )
    assert not Paper.objects.exists()
    assert not Author.objects.public().exists()
    with pytest.raises(EntityUnavailable):
        edit_paper(kelp.pk, {"title": "Back"})


def test_edit_chunk_shifts_later_offsets_and_keeps_ids(kelp):
    ids = list(kelp.chunks.values_list("id", flat=True))
    chunks.edit_chunk(kelp.pk, 0, {"text": "The first part."})
    assert list(kelp.chunks.values_list("id", "start_char", "end_char")) == [
        (ids[0], 0, 15),
        (ids[1], 16, 28),
    ]
    chunks.add_chunk(kelp.pk, {"text": "End."})
    chunks.delete_chunk(kelp.pk, 1)
    assert list(kelp.chunks.values_list("index", "start_char")) == [(0, 0), (2, 30)]
    assert "index" in get_error_fields(chunks.add_chunk, kelp.pk, {"text": "Again.", "index": 0})


def test_reviews_are_added_edited_and_deleted_by_position(kelp):
    reviews.add_review(kelp.pk, {"text": "Weak.", "rating": 2})
    reviews.edit_review(kelp.pk, 1, {"rating": 3})
    reviews.delete_review(kelp.pk, 0)
    assert list(kelp.reviews.values_list("text", "rating")) == [("Weak.", 3.0)]
    with pytest.raises(EntityUnavailable):
        reviews.delete_review(kelp.pk, 1)


def test_references_are_added_edited_and_deleted_by_position(kelp):
    references.add_reference(kelp.pk, {"text": "Moss, A. Tides."})
    references.add_reference(kelp.pk, {"title": "Herons"})
    references.edit_reference(kelp.pk, 1, {"value": "https://doi.org/10.5555/HERON"})
    references.delete_reference(kelp.pk, 0)
    assert list(kelp.references.values_list("title", "value")) == [("Herons", "10.5555/heron")]
    assert "text" in get_error_fields(references.add_reference, kelp.pk, {})
    assert "value" in get_error_fields(references.edit_reference, kelp.pk, 0, {"value": "kelp"})


def test_pdf_is_private_until_published_and_undo_restores_previous_file(kelp, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    first, second = (
        make_pdf(["Kelp grows quickly in cold water."]),
        make_pdf(["Herons wait very patiently."]),
    )
    pdfs.attach_pdf(kelp.pk, ContentFile(first))
    assert "Kelp grows" in kelp.chunks.get().text
    assert not get_paper(kelp).has_pdf
    edit_paper(kelp.pk, {"pdf_public": True})
    assert get_paper(kelp).has_pdf

    undo_batch(pdfs.attach_pdf(kelp.pk, ContentFile(second)).batch.pk)
    with get_paper(kelp).pdf.open() as file:
        assert file.read() == first
    assert "pdf" in get_error_fields(pdfs.attach_pdf, kelp.pk, ContentFile(b"not a PDF"))
    pdfs.detach_pdf(kelp.pk)
    assert (get_paper(kelp).has_pdf, get_paper(kelp).has_full_text) == (False, False)


def test_author_rename_updates_only_papers_that_print_the_old_name(kelp):
    moss = get_author("Ada Moss")
    abbreviated_id = create_paper(
        {"title": "Herons", "authors": [{"id": moss.pk, "name": "A. Moss"}]}
    ).id
    edit_author(moss.pk, {"given": "Ada J."})
    assert (get_printed_names(kelp)[0], get_printed_names(abbreviated_id)) == (
        "Ada J. Moss",
        ["A. Moss"],
    )
    assert add_paper("Basalt", ["Ada Moss"]).authors.get() == moss


def test_author_and_venue_operations_reject_duplicate_keys_and_deletion_in_use(kelp):
    moss = get_author("Ada Moss")
    create_author({"name": "Kit Ashby", "orcid": ORCID})
    assert "Kit Ashby" in get_error_fields(edit_author, moss.pk, {"orcid": ORCID})["orcid"]
    assert "name" in get_error_fields(create_author, {})
    assert "name" in get_error_fields(create_venue, {"name": "Fern"})
    assert "slug" in get_error_fields(create_venue, {"name": "Tide", "slug": "fern"})
    assert "slug" in get_error_fields(create_venue, {"name": "Tide", "slug": "a/b"})
    assert "1 paper" in get_error_fields(delete_author, moss.pk)["__all__"]
    assert "1 paper" in get_error_fields(delete_venue, kelp.venue_id)["__all__"]


def test_venue_edit_keeps_old_name_as_alias_and_old_slug_as_redirect(kelp):
    edit_venue(kelp.venue_id, {"name": "Frond", "slug": "frond"})
    assert Venue.all_objects.get(slug="fern").merged_into_id == kelp.venue_id
    assert add_paper("Herons", venue="FERN").venue_id == kelp.venue_id
    edit_venue(kelp.venue_id, {"slug": "fern"})
    assert Venue.objects.get().slug == "fern"
    assert Venue.all_objects.get(slug="frond").merged_into_id == kelp.venue_id


def test_history_describes_changes_as_text_in_four_queries(kelp, django_assert_max_num_queries):
    fern = kelp.venue_id
    edit_paper(kelp.pk, {"venue": None, "authors": ["Ada Moss"], "retracted": True}, actor="ivo")
    chunks.edit_chunk(kelp.pk, 0, {"text": "Start."})
    with django_assert_max_num_queries(4):
        chunk, edit, creation = describe_changes(get_entity_changes("paper", kelp.pk))
        assert (edit.change.batch.actor, edit.label) == ("ivo", "Kelp forests")
    differences = {item.label: (item.before, item.after) for item in edit.differences}
    assert differences["Venue"] == (f"FERN (venue {fern})", "")
    assert differences["Retracted"] == ("no", "yes")
    assert ["Van Der Tolk, Femke" in side for side in differences["Authors"]] == [True, False]
    assert chunk.differences[0].after == "Chunk 0, characters 0–6: Start."
    assert creation.differences == []


def test_bulk_edit_error_names_the_paper_with_an_invalid_date(kelp):
    leap = add_paper("Leap", year=2020, month=2, day=29)
    assert get_error_fields(edit_papers, [kelp.pk, leap.pk], {"year": 2021}) == {
        "__all__": f"Paper {leap.pk}, “Leap”: Month 2 of 2021 has no day 29."
    }
