"""Two curators edit one entity: the later save never erases the earlier one."""

import pytest

from papers.bibliography.record import Identifier, Link, Name, Reference, Review
from papers.models import Paper
from tests.admin.client import get_admin_path
from tests.admin.conftest import staff  # noqa: F401
from tests.support.factories import add_paper


@pytest.fixture
def paper(catalogue):
    return add_paper(
        "The growth of moss",
        ["Ada Moss", "Ivo Renn", "Wen Tao"],
        venue="FERN",
        keywords=["moss", "walls"],
        identifiers=[Identifier("doi", "10.5555/moss.1")],
        links=[Link("code", "https://example.org/code")],
        editors=[Name("Kit", "Ashby")],
        text=["It grows."],
        reviews=[Review(text="Sound.")],
        references=[Reference(text="Tides.")],
    )


@pytest.fixture
def submit_stale_form(staff):  # noqa: F811
    def submit(entity, first_values, second_values):
        form = staff("second").open(get_admin_path(entity))
        assert "Saved the" in staff("first").edit(entity, **first_values).text
        page = form.press("Save", **second_values)
        assert "Nothing was saved" in page.text
        return page

    return submit


def get_authors(paper):
    return list(paper.authorships.values_list("family", "affiliation"))


def get_conflicts(page):
    return page.get_texts("//*[@role='radiogroup']//*[@class='value']")


def test_authors_and_keywords_of_both_curators_are_saved(submit_stale_form, paper):
    page = submit_stale_form(
        paper,
        {"authors-4-name": "Venn, Tia", "keywords": "moss\r\nwalls\r\nharbours"},
        {"authors-1-affiliation": "Kelp Institute", "keywords": "moss\r\nwalls\r\ngrowth"},
    )
    assert "Saved the paper." in page.press("Save").text
    assert get_authors(paper) == [
        ("Moss", "Kelp Institute"),
        ("Renn", ""),
        ("Tao", ""),
        ("Venn", ""),
    ]
    assert Paper.objects.get().keywords == ["moss", "walls", "harbours", "growth"]


@pytest.mark.parametrize(
    ("entity_type", "field", "first_line", "second_line"),
    [
        ("paper", "editors", "Venn, Tia", "Orrel, Tam"),
        ("paper", "links", "data https://example.org/a", "data https://example.org/b"),
        ("paper", "identifiers", "pmid:12", "arxiv:2001.00001"),
        ("author", "aliases", "A. Moss", "Ada J. Moss"),
        ("author", "identifiers", "orcid:0000-0002-1825-0097", "dblp:12/345"),
        ("venue", "aliases", "Fern Letters", "Fern Lett."),
    ],
)
def test_lines_added_by_both_curators_are_saved(
    staff,  # noqa: F811
    submit_stale_form,
    paper,
    entity_type,
    field,
    first_line,
    second_line,
):
    entity = {"paper": paper, "author": paper.authors.first(), "venue": paper.venue}[entity_type]
    lines = staff("reader").open(get_admin_path(entity)).get_value(field).splitlines()
    values = [{field: "\r\n".join([*lines, line])} for line in (first_line, second_line)]
    page = submit_stale_form(entity, *values).press("Save")
    assert sorted(page.get_value(field).splitlines()) == sorted([*lines, first_line, second_line])


def test_removed_item_stays_removed(submit_stale_form, paper):
    submit_stale_form(paper, {"keywords": "moss"}, {"keywords": "walls\r\nkelp"}).press("Save")
    assert Paper.objects.get().keywords == ["kelp"]


@pytest.mark.parametrize("is_swapped", [False, True])
def test_new_order_merges_with_edited_and_added_authors(submit_stale_form, paper, is_swapped):
    edits = [
        {"authors-3-position": "0", "authors-1-name": "Moss, Ada J."},
        {"authors-1-affiliation": "Reef", "authors-4-name": "Venn, Tia"},
    ]
    submit_stale_form(paper, *(edits[::-1] if is_swapped else edits)).press("Save")
    assert get_authors(paper) == [("Tao", ""), ("Moss", "Reef"), ("Renn", ""), ("Venn", "")]
    assert paper.authorships.get(family="Moss").given == "Ada J."


def test_author_added_by_both_curators_is_listed_once(submit_stale_form, paper):
    second_values = {"authors-4-name": "Tia Venn", "authors-4-affiliation": "Reef"}
    page = submit_stale_form(paper, {"authors-4-name": "Venn, Tia"}, second_values)
    page.press("Save")
    assert get_authors(paper)[3:] == [("Venn", "Reef")]


@pytest.mark.parametrize(("choice", "expected"), [("submitted", "Second"), ("stored", "First")])
@pytest.mark.parametrize(
    ("entity_type", "field"),
    [
        ("paper", "title"),
        ("paper", "authors-1-affiliation"),
        ("author", "given"),
        ("venue", "full_name"),
        ("chunks", "text"),
        ("reviews", "text"),
        ("references", "text"),
    ],
)
def test_conflict_shows_both_values_and_needs_a_choice(
    submit_stale_form, paper, entity_type, field, choice, expected
):
    entities = {"paper": paper, "author": paper.authors.first(), "venue": paper.venue}
    entity = entities.get(entity_type) or getattr(paper, entity_type).get()
    page = submit_stale_form(entity, {field: "First"}, {field: "Second"}).press("Save")
    assert page.admin_client.open(get_admin_path(entity)).get_value(field) == "First"
    submitted, stored = get_conflicts(page)
    assert "Second" in submitted
    assert "First" in stored
    page.press("Save", **{f"resolve-{field.partition('-')[0]}": choice})
    assert page.admin_client.open(get_admin_path(entity)).get_value(field) == expected


@pytest.mark.parametrize(
    ("first_values", "second_values"),
    [
        ({"authors-2-name": ""}, {"authors-2-affiliation": "Reef"}),
        ({"authors-2-affiliation": "Reef"}, {"authors-2-name": ""}),
        ({"authors-3-position": "0"}, {"authors-2-position": "0"}),
        ({"identifiers": "doi:10.5555/moss.2"}, {"identifiers": "doi:10.5555/moss.3"}),
    ],
)
def test_list_conflict_blocks_saving_again(submit_stale_form, paper, first_values, second_values):
    page = submit_stale_form(paper, first_values, second_values)
    revision = Paper.objects.get().revision
    assert len(get_conflicts(page.press("Save"))) == 2
    assert Paper.objects.get().revision == revision


@pytest.mark.parametrize(("choice", "expected"), [("submitted", "Kelp"), ("stored", "Reef")])
def test_choice_keeps_the_other_items_of_both_curators(submit_stale_form, paper, choice, expected):
    page = submit_stale_form(
        paper,
        {"authors-1-affiliation": "Reef", "authors-4-name": "Venn, Tia"},
        {"authors-1-affiliation": "Kelp", "authors-2-affiliation": "Tide"},
    )
    page.press("Save", **{"resolve-authors": choice})
    assert get_authors(paper) == [("Moss", expected), ("Renn", "Tide"), ("Tao", ""), ("Venn", "")]


def test_choice_does_not_apply_to_a_later_change(staff, submit_stale_form, paper):  # noqa: F811
    page = submit_stale_form(paper, {"title": "First"}, {"title": "Second"})
    staff("third").edit(paper, title="Third")
    page = page.press("Save", **{"resolve-title": "submitted"}).press("Save")
    assert (get_conflicts(page), Paper.objects.get().title) == (["Second", "Third"], "Third")
