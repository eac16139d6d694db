import pytest

from papers.bibliography.names import parse_name
from papers.bibliography.record import ChunkRecord, Contributor, Identifier, Link
from papers.models import Author, Paper, Venue
from papers.selectors.identifiers import get_paper_ids_by_identifier
from papers.selectors.versions import get_other_versions
from papers.services.authors import edit_author
from papers.services.merge import merge_authors, merge_papers, merge_venues
from papers.services.papers import delete_paper, edit_paper
from papers.services.split import split_author
from papers.services.venues import edit_venue
from papers.services.versions import link_versions, unlink_versions
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import get_author, get_error_fields, get_paper, get_printed_names

pytestmark = pytest.mark.django_db

DOI = Identifier("doi", "10.5555/kelp")


def test_merge_copies_missing_and_selected_fields_from_the_duplicate():
    survivor = add_paper(
        "Kelp",
        year=2020,
        pages="1",
        keywords=["sea"],
        chunks=[ChunkRecord(0, "Cut", 0, 9, "", True)],
    )
    duplicate = add_paper(
        "Kelp forests",
        ["Ada Moss"],
        year=2021,
        month=5,
        pages="2",
        keywords=["Sea", "algae"],
        text=["Whole text."],
        identifiers=[DOI],
        links=[Link("code", "https://example.org/kelp")],
    )
    merge_papers(survivor.pk, duplicate.pk, take=["title"])
    merged = Paper.objects.get()
    assert (merged.title, merged.year, merged.month, merged.pages) == (
        "Kelp forests",
        2020,
        None,
        "1",
    )
    assert (merged.keywords, len(merged.links)) == (["sea", "algae"], 1)
    assert (merged.chunks.get().text, merged.cite_key) == ("Whole text.", survivor.cite_key)
    assert get_paper_ids_by_identifier([DOI]) == {DOI: survivor.pk}
    assert get_author("Ada Moss").paper_count == 1


def test_import_of_the_duplicates_record_updates_the_survivor():
    one, other = (add_paper(title, provider_id=title) for title in ("Kelp", "Klep"))
    merge_papers(one.pk, other.pk)
    load_records(make_record("Klep", abstract="Revised.", provider_id="Klep"))
    assert list(Paper.objects.values_list("title", "abstract")) == [("Kelp", "Revised.")]


def test_merge_applies_the_duplicates_restrictions_to_the_survivor():
    survivor, duplicate = add_paper("Kelp"), add_paper("Klep", text=["Private."])
    edit_paper(duplicate.pk, {"hidden": True, "text_hidden": True, "retracted": True})
    merge_papers(survivor.pk, duplicate.pk)
    merged = get_paper(survivor)
    assert (merged.status, merged.has_full_text, merged.retracted) == ("hidden", False, True)


def test_merge_moves_earlier_redirects_and_version_links_to_the_survivor():
    first, second, third, preprint = (add_paper(title) for title in "ABCD")
    link_versions(preprint.pk, first.pk)
    link_versions(first.pk, second.pk)
    merge_papers(second.pk, first.pk)
    merge_papers(third.pk, second.pk)
    assert get_paper(first).merged_into_id == third.pk
    assert list(get_other_versions(third.pk)) == [preprint]


def test_invalid_merges_and_version_links_are_rejected():
    kelp, deleted = add_paper("Kelp", ["Ada Moss", "A. Moss"]), add_paper("Herons")
    delete_paper(deleted.pk)
    assert "itself" in get_error_fields(merge_papers, kelp.pk, kelp.pk)["duplicate"]
    assert "deleted" in get_error_fields(merge_papers, kelp.pk, deleted.pk)["duplicate"]
    assert "itself" in get_error_fields(link_versions, kelp.pk, kelp.pk)["other"]
    ids = get_author("Ada Moss").pk, get_author("A. Moss").pk
    assert "Both are authors" in get_error_fields(merge_authors, *ids)["duplicate"]
    assert "changed" in get_error_fields(merge_authors, *ids, duplicate_revision=0)["__all__"]


def test_import_does_not_relink_unlinked_versions():
    preprint = add_paper("Kelp", ["Ada Moss"], venue="arXiv", provider_id="p")
    published = add_paper("Kelp", ["Ada Moss"], venue="FERN")
    assert list(get_other_versions(preprint.pk)) == [published]
    unlink_versions(preprint.pk, published.pk)
    load_records(
        make_record("Kelp", ["Ada Moss"], venue="arXiv", provider_id="p", abstract="Revised.")
    )
    assert not get_other_versions(preprint.pk)


def test_author_merge_keeps_printed_names_and_later_imports_match_the_survivor():
    with_id = Contributor(parse_name("Ada J. Moss"), ids={"dblp": "m/1"})
    add_paper("Kelp", ["Ada Moss"])
    herons = add_paper("Herons", [with_id])
    merge_authors(get_author("Ada Moss").pk, get_author("Ada J. Moss").pk)
    load_records(make_record("Basalt", ["Ada J. Moss"]), make_record("Lichen", [with_id]))
    assert get_printed_names(herons) == ["Ada J. Moss"]
    assert list(Author.objects.values_list("name", "paper_count")) == [("Ada Moss", 4)]


def test_import_of_a_merged_venues_name_matches_the_survivor():
    fern, other = (add_paper(name, venue=name).venue for name in ("FERN", "Fern Meeting"))
    merge_venues(fern.pk, other.pk)
    add_paper("Herons", venue="Fern Meeting")
    assert list(Venue.objects.values_list("name", "paper_count")) == [("FERN", 3)]


def test_author_split_survives_updated_source_records():
    kelp, herons = (
        add_paper(title, ["Wen Tao"], provider_id=title) for title in ("Kelp", "Herons")
    )
    tao = get_author("Wen Tao")
    assert "at least one" in get_error_fields(split_author, tao.pk, [kelp.pk, herons.pk])["papers"]
    assert "not an author" in get_error_fields(split_author, tao.pk, [herons.pk + 1])["papers"]
    other = split_author(tao.pk, [herons.pk]).id
    load_records(
        *(
            make_record(title, ["Wen Tao"], abstract="Revised.", provider_id=title)
            for title in ("Kelp", "Herons")
        )
    )
    assert (kelp.authors.get().pk, herons.authors.get().pk) == (tao.pk, other)
    assert list(Author.objects.values_list("name", "paper_count")) == [("Wen Tao", 1)] * 2


def test_import_does_not_recreate_entities_for_removed_aliases():
    kelp = add_paper("Kelp", ["Ada Mos"], venue="FREN")
    herons = add_paper("Herons", ["Ada Moss"], venue="FERN")
    merge_venues(herons.venue_id, kelp.venue_id)
    moss = merge_authors(get_author("Ada Moss").pk, get_author("Ada Mos").pk).id
    edit_venue(herons.venue_id, {"aliases": []})
    edit_author(moss, {"aliases": []})
    load_records(make_record("Kelp", ["Ada Mos"], venue="FREN", abstract="Revised."))
    assert list(Venue.objects.values_list("name", "paper_count")) == [("FERN", 2)]
    assert list(Author.objects.values_list("name", "paper_count")) == [("Ada Moss", 2)]
    assert (get_paper(kelp).abstract, get_paper(herons).curated) == ("Revised.", [])
