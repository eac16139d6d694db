from itertools import combinations

import pytest
from django.core.files.base import ContentFile

from papers.admin.views import duplicates as duplicate_views
from papers.bibliography.record import ChunkRecord
from papers.duplicates import mark_different
from papers.models import Author, Paper, Suggestion, Venue, VersionLink
from papers.services.merge import merge_papers
from papers.services.papers import delete_paper, edit_paper
from papers.services.pdfs import attach_pdf
from papers.services.versions import link_versions
from papers.undo import undo_batch
from tests.admin.client import PAPERS, get_admin_path
from tests.formats.samples import make_pdf
from tests.support.factories import add_paper, load_records, make_record

QUEUE = "/admin/papers/suggestion/"
TITLE = "The slow growth of moss on harbour walls"


@pytest.fixture
def duplicates(catalogue):
    authors = ["Ada Moss", "Ivo Renn"]
    return (
        add_paper(TITLE.replace("The", "Teh"), authors, year=2020, venue="FERN", pages="1"),
        add_paper(TITLE, authors, year=2020, venue="FERN", pages="2", abstract="It grows."),
    )


def compare(admin_client, entity, other, **query):
    return admin_client.open(get_admin_path(entity, "merge"), **{"with": other.pk}, **query)


def test_paper_merge_uses_chosen_values_and_can_be_undone(curator, client, duplicates):
    survivor, duplicate = duplicates
    page = curator.run_action(PAPERS, "Compare and merge two…", duplicates)
    assert page.get_texts("//tr[@class='choice']/th") == ["Title", "Pages"]
    page = page.press("Merge", **{"take-title": "other"})
    merged = Paper.objects.get()
    assert (merged, merged.title, merged.pages, merged.abstract) == (
        survivor,
        TITLE,
        "1",
        "It grows.",
    )
    assert client.get(duplicate.get_absolute_url())["Location"] == survivor.get_absolute_url()
    assert "was merged into" in curator.open(get_admin_path(duplicate)).text

    page.follow("Undo").press("Undo")
    assert [paper.title for paper in Paper.objects.order_by("id")] == [
        survivor.title,
        duplicate.title,
    ]


def test_duplicate_is_found_by_search_and_sides_can_be_swapped(curator, duplicates):
    page = curator.open(get_admin_path(duplicates[0], "merge")).press(
        "Find", **{"with": "harbour walls"}
    )
    page.follow(TITLE).follow("Swap sides").press("Merge")
    assert Paper.objects.get() == duplicates[1]


def test_merge_with_itself_or_unknown_id_shows_message(curator, duplicates):
    assert "into itself" in compare(curator, duplicates[0], duplicates[0]).text
    page = curator.open(get_admin_path(duplicates[0], "merge"), **{"with": "#999999"})
    assert "No other paper matches" in page.text
    assert page.get_value("with") == "#999999"
    assert (
        "exactly two" in curator.run_action(PAPERS, "Compare and merge two…", duplicates[:1]).text
    )


@pytest.mark.parametrize("side", [0, 1])
def test_stale_comparison_is_rejected_and_keeps_choices(staff, duplicates, side):
    preview = compare(staff("ada"), *duplicates)
    staff("ivo").edit(duplicates[side], volume="Ivo's")
    page = preview.press("Merge", **{"take-title": "other"})
    assert "Someone changed" in page.text
    assert Paper.objects.count() == 2
    page.press("Merge")
    assert Paper.objects.values_list("title", "volume").get() == (TITLE, "Ivo's")


def test_authors_and_venues_are_merged(curator):
    one = add_paper("Tides", ["Ada Moss", "Ivo Renn"], venue="FERN", year=2019)
    two = add_paper("Ferns", ["A. Moss", "Ivo Renn"], venue="Fern Conf", year=2021)
    page = compare(curator, *Author.objects.filter(family="Moss").order_by("id"))
    assert "Shared co-authors Both Ivo Renn" in page.text
    page.press("Merge")
    compare(curator, one.venue, two.venue).press("Merge")
    assert Author.objects.get(family="Moss").paper_count == Venue.objects.get().paper_count == 2


def test_versions_are_linked_and_unlinked(curator, duplicates):
    page = compare(curator, *duplicates).press("Link as versions")
    assert VersionLink.objects.count() == 1
    page.follow(TITLE).press("Unlink the versions")
    assert not VersionLink.objects.exists()


@pytest.fixture
def queue(curator, duplicates):
    return curator.open(QUEUE, type="paper").press("Look for duplicate papers")


def test_merge_from_queue_redirects_to_queue(curator, queue):
    assert queue.get_texts("//p[@class='reasons']") != [""]
    page = curator.open("/admin/").follow("1 pair of papers").follow("Compare").press("Merge")
    assert page.url == f"{QUEUE}?type=paper"
    assert "No papers wait" in page.text


def test_different_verdict_persists_until_reopened(queue):
    page = queue.press("These differ").press("Look for duplicate papers")
    assert "No papers wait" in page.text
    decided = page.follow("Papers marked as different")
    assert "Marked by ada" in decided.text
    decided.press("Reopen")
    assert Suggestion.objects.open().count() == 1


def test_queue_links_versions(queue):
    assert "No papers wait" in queue.press("Link as versions").text
    assert VersionLink.objects.count() == 1


def test_index_page_searches_all_entity_types_unless_catalogue_is_too_large(
    curator, duplicates, monkeypatch
):
    page = curator.open("/admin/").press("Search now")
    assert "Found 1 pair of papers, 0 pairs of authors and 0 pairs of venues." in page.text
    monkeypatch.setattr(duplicate_views, "MAX_PAPERS_TO_SEARCH", 1)
    assert "find_duplicates" in curator.open("/admin/").press("Search now").text


def test_merge_ignores_external_next_url(curator, duplicates):
    page = compare(curator, *duplicates, next="//example.org/")
    assert page.press("Merge").url == get_admin_path(duplicates[0])


def test_comparison_proposes_full_text_over_excerpt_and_applies_choice(curator):
    excerpt = ChunkRecord(0, "It gr", 0, 9, excerpt=True)
    pair = add_paper("Tides", chunks=[excerpt]), add_paper("Ferns", text=["It grows."])
    page = compare(curator, *pair).press("Merge")
    assert pair[0].chunks.get().text == "It grows."
    page.follow("Undo").press("Undo")
    compare(curator, *pair).press("Merge", **{"take-chunks": "kept"})
    assert pair[0].chunks.get().text == "It gr"


def test_comparison_marks_differing_words_and_proposes_curated_value(curator, duplicates):
    assert compare(curator, *duplicates).get_texts("//mark") == ["Teh", "The"]
    curator.edit(duplicates[1], pages="3")
    compare(curator, *duplicates).press("Merge")
    assert Paper.objects.values_list("title", "pages").get() == (duplicates[0].title, "3")


def test_selected_pairs_are_decided_together_and_undone_separately(curator):
    add_paper("Tides", ["Ada Moss", "Ivo Renn", "Kit Ashby"])
    add_paper("Ferns", ["Ada J. Moss", "Ivo K. Renn", "Kit L. Ashby"])
    queue = curator.open(QUEUE, type="author").press("Look for duplicate authors")
    assert "Tick some" in queue.press("Each differs").text
    pairs = queue.tree.xpath("//input[@name='pairs']/@value")
    queue.press("Each differs", pairs=pairs[:1])
    page = queue.press("Merge each pair", pairs=[*pairs[1:], pairs[1], "x"])
    assert "was merged into" in page.text
    assert (Author.objects.count(), Suggestion.objects.open().count()) == (4, 0)
    page.follow("Undo").press("Undo")
    assert (Author.objects.count(), Suggestion.objects.open().count()) == (5, 1)


def test_queue_counts_only_open_pairs(curator):
    def count_open_pairs():
        tab = curator.open(QUEUE, type="paper").get_texts("//nav[@class='tabs']/a/span")[0]
        assert int(tab) == Suggestion.objects.open().count()
        return int(tab)

    papers = [add_paper(f"Paper {letter}") for letter in "abcdefg"]
    latest = load_records(make_record("Paper h"))
    ids = [*(paper.pk for paper in papers), latest.outcomes[0].paper_id]
    Suggestion.objects.bulk_create(
        Suggestion(type="paper", first_id=one, second_id=other)
        for one, other in combinations(ids, 2)
    )
    assert count_open_pairs() == 28
    edit_paper(ids[0], {"hidden": True})
    mark_different("paper", ids[0], ids[3])
    link_versions(ids[1], ids[2])
    link_versions(ids[6], ids[2])
    assert count_open_pairs() == 25
    undo = undo_batch(latest.batch.pk).batch
    assert count_open_pairs() == 18
    undo_batch(undo.pk)
    assert count_open_pairs() == 25
    merge_papers(ids[4], ids[3])
    delete_paper(ids[5])
    assert count_open_pairs() == 12  # Of 15, two are linked, and one has inherited the verdict.
    Suggestion.objects.exclude(first_id=ids[4], second_id__gt=ids[4]).delete()
    assert count_open_pairs() == 2


def test_comparison_shows_affiliations_and_pdfs_when_bylines_are_equal(curator, duplicates):
    assert "Authors" not in compare(curator, *duplicates).get_texts("//tr[@class='choice']/th")
    curator.edit(duplicates[1], **{"authors-1-affiliation": "Harbour Polytechnic"})
    for number, paper in enumerate(duplicates):
        attach_pdf(paper.pk, ContentFile(make_pdf([f"Moss grows slowly, draft {number}."])))
    page = compare(curator, *duplicates)
    assert "Harbour Polytechnic" in page.text
    assert "only the left one stays" in page.text
    page.press("Merge")
    assert duplicates[0].authorships.first().affiliation == "Harbour Polytechnic"


@pytest.mark.parametrize(
    ("left", "right", "lost"),
    [
        ({}, {"hidden": True}, "paper #"),
        ({}, {"text_hidden": True}, "the text or PDF"),
        ({"pdf_public": False}, {}, "the PDF"),
        ({}, {"pdf_public": False}, None),
        ({"hidden": True}, {"hidden": True, "text_hidden": True}, None),
    ],
)
def test_comparison_names_content_that_merge_would_hide(curator, duplicates, left, right, lost):
    for paper, values in zip(duplicates, (left, right), strict=True):
        attach_pdf(paper.pk, ContentFile(make_pdf(["Moss grows slowly on walls."])), publish=True)
        edit_paper(paper.pk, values)
    assert (f"no longer get {lost or ''}" in compare(curator, *duplicates).text) == bool(lost)


def test_bulk_merge_rejects_authors_marked_as_different(curator):
    names = ["J. Tarn", "Jon Tarn", "Jon K. Tarn"]
    initial, jon, other = (add_paper(name, [name]).byline[0][0] for name in names)
    queue = curator.open(QUEUE, type="author").press("Look for duplicate authors")
    mark_different("author", jon, other)
    page = queue.press("Merge each pair", pairs=[f"{initial} {jon}", f"{initial} {other}"])
    assert ("known to differ" in page.text, Author.objects.count()) == (True, 2)
