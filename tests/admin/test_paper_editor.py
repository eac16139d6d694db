import json
import re

import pytest

from papers.admin.forms.author_rows import AuthorRowsWidget
from papers.admin.forms.paper import PaperForm
from papers.admin.paper import PaperAdmin
from papers.bibliography.fields import get_field_names
from papers.bibliography.record import Contributor, Identifier, Link, Name
from papers.models import Author, Batch, Paper
from tests.admin.client import PAPERS, get_admin_path
from tests.support.factories import add_paper, import_papers, load_records, make_record

DOI = Identifier("doi", "10.5555/moss.1")


@pytest.fixture
def paper(catalogue):
    return add_paper(
        "Teh growth of moss",
        ["Ada Moss", "Ivo Renn"],
        venue="FERN",
        year=2020,
        abstract="First.\n\nSecond.",
        identifiers=[DOI, Identifier("arxiv", "2001.00001")],
        links=[Link("code", "https://example.org/code")],
        keywords=["moss", "growth, slow"],
        editors=[Name(literal="Tide and Reef Council")],
    )


def reload_paper(paper):
    return Paper.all_objects.get(pk=paper.pk)


def get_names(paper):
    return [name for _, name in reload_paper(paper).byline]


def test_edited_title_is_published_immediately_and_survives_reimport(curator, client, tmp_path):
    file = tmp_path / "moss.bib"
    file.write_text("@article{a, title={Teh growth of moss}, author={Moss, Ada}, year=2020}")
    import_papers(file)
    paper = Paper.objects.get()

    curator.edit(paper, title="The flowering of liverworts")

    def assert_title_is_published():
        title = "The flowering of liverworts"
        assert title in client.get(f"/papers/{paper.pk}/").text
        assert f'href="/papers/{paper.pk}/"' in client.get("/papers/?q=liverworts").text
        assert client.get(f"/api/v1/papers/{paper.pk}/").json()["title"] == title
        assert client.get("/api/v1/papers/?q=liverworts").json()["count"] == 1
        assert client.get("/api/v1/papers/?q=teh").json()["count"] == 0

    assert_title_is_published()
    report = import_papers(file)
    assert_title_is_published()
    assert (report["created"], report["updated"]) == (0, 0)
    assert "Teh growth" in json.dumps(report["problems"])


def test_saving_unchanged_form_changes_nothing(curator, paper):
    assert "Nothing changed." in curator.edit(paper).text
    assert (reload_paper(paper).revision, reload_paper(paper).curated) == (paper.revision, [])


def test_only_changed_fields_are_marked_curated(curator, paper):
    page = curator.edit(paper, year="2021", pages="3--9")
    assert (reload_paper(paper).year, page.get_value("pages")) == (2021, "3–9")
    assert reload_paper(paper).curated == ["pages", "year"]
    assert Batch.objects.latest("id").actor == "ada"


def test_list_fields_parse_one_item_per_line(curator, paper):
    curator.edit(
        paper,
        identifiers="doi.org/10.5555/NEW\r\n\r\narXiv:2001.00001 (other version)\r\npmid:12",
        links="https://example.org/a.pdf\r\ndata https://example.org/d",
        keywords="one\r\n two, three ",
        editors="Van Der Tolk, Femke\r\n{Reef Trust}",
    )
    paper = reload_paper(paper)
    assert set(paper.identifiers.values_list("scheme", "value", "role")) == {
        ("doi", "10.5555/new", "own"),
        ("arxiv", "2001.00001", "named"),
        ("pmid", "12", "own"),
    }
    assert [link["kind"] for link in paper.links] == ["pdf", "data"]
    assert paper.keywords == ["one", "two, three"]
    assert paper.editors == [
        {"given": "Femke", "family": "Van Der Tolk"},
        {"literal": "Reef Trust"},
    ]


def test_authors_are_reordered_added_and_removed_without_javascript(curator, paper):
    known = add_paper("Another", ["Tia Venn"]).authors.get()
    values = {
        "authors-1-name": "",
        "authors-3-name": "Venn, T.",
        "authors-3-person": known.pk,
        "authors-3-position": "0.5",
        "authors-4-name": "{Tide and Reef Council}",
        "authors-4-affiliation": "Harbour",
    }
    curator.edit(paper, **values)
    assert get_names(paper) == ["T. Venn", "Ivo Renn", "Tide and Reef Council"]
    first, _, last = paper.authorships.all()
    assert (first.author, last.affiliation) == (known, "Harbour")


def test_edited_name_changes_family_name_split(curator):
    unsplittable = Contributor(Name(family="Soler Brines"))
    paper = add_paper("Tides", ["Femke Van Der Tolk", unsplittable])
    curator.edit(paper, **{"authors-1-name": "Tolk, Femke Van Der"})
    assert list(paper.authorships.values_list("given", "family")) == [
        ("Femke Van Der", "Tolk"),
        ("", "Soler Brines"),
    ]


def test_overwritten_autocomplete_text_does_not_keep_its_id(curator, paper):
    other = add_paper("Another", ["Tia Venn"], venue="MossConf")
    venn, before = other.authors.get(), reload_paper(paper).revision
    for value in (f"Shared Task #{other.venue_id}", str(other.venue_id)):
        assert "There is no venue" in curator.edit(paper, venue=value).get_errors("venue")
    page = curator.edit(paper, **{"authors-3-name": "Ashby, Kit", "authors-3-person": venn.pk})
    assert "is unlike the name of person" in page.text
    split = curator.open(get_admin_path(paper.authors.first(), "split"))
    assert split.press("Split", papers=paper.pk, into=f"Kit Ashby #{venn.pk}").get_errors("into")
    assert reload_paper(paper).revision == before


def test_name_ending_in_hash_and_number_is_treated_as_name(curator, paper):
    name = f"Shared Task #{paper.venue_id}"
    other = add_paper(f"Results of task #{paper.pk}", venue=name)
    curator.edit(paper, venue=name)
    assert reload_paper(paper).venue == other.venue
    assert curator.open(PAPERS, q=other.title).get_row_titles() == [other.title]


def test_venue_is_found_by_name_or_id_or_created(curator, paper):
    other = add_paper("Another", venue="MossConf").venue
    for value in ("mossconf", f"MossConf #{other.pk}"):
        curator.edit(paper, venue="")
        assert reload_paper(paper).venue is None
        curator.edit(paper, venue=value)
        assert reload_paper(paper).venue == other
    curator.edit(paper, venue="Lichen Letters")
    assert reload_paper(paper).venue.name == "Lichen Letters"


BAD_INPUT = [
    ("title", "", "empty"),
    ("year", "20x0", "whole number"),
    ("year", "99999999999999999999", "9,?999"),
    ("day", "3", "needs a month"),
    ("identifiers", "moss", "not a DOI"),
    ("identifiers", "doi:11/x", "well-formed"),
    ("identifiers", "10.5555/taken", "already belongs"),
    ("links", "page javascript:alert(1)", "http"),
    ("venue", "Nowhere #999999", "no venue"),
    ("publisher", "a\x00b", "Null"),
]


def test_invalid_input_shows_error_and_is_kept(curator, paper):
    add_paper("Another", identifiers=[Identifier("doi", "10.5555/taken")])
    form = curator.open(get_admin_path(paper))
    for field, value, message in BAD_INPUT:
        page = form.press("Save", **{field: value, "volume": "12", "authors-3-name": "Venn, Tia"})
        assert re.search(message, page.get_errors(field))
        assert (page.get_value("volume"), page.get_value("authors-3-name")) == ("12", "Venn, Tia")
        assert page.get_value(field) == value or "\x00" in value
        assert reload_paper(paper).revision == paper.revision
        assert not Author.objects.filter(family="Venn")


@pytest.mark.parametrize(
    ("person", "message"), [("x", "must be a number"), ("999999", "no author")]
)
def test_invalid_author_id_is_rejected(curator, paper, person, message):
    assert message in curator.edit(paper, **{"authors-1-person": person}).get_errors("authors")


def test_stale_form_keeps_input_and_concurrent_changes(staff, paper):
    stale_form = staff("ada").open(get_admin_path(paper))
    staff("ivo").edit(paper, title="Ivo's title", year="1999", **{"authors-2-name": ""})

    page = stale_form.press("Save", title="Ada's title", volume="7")
    assert "Nothing was saved" in page.text
    assert "Ivo's" in page.get_texts("//*[@role='alert']")[0]
    assert reload_paper(paper).title == "Ivo's title"
    assert [page.get_value(name) for name in ("title", "volume", "year")] == [
        "Ada's title",
        "7",
        "1999",
    ]

    page.press("Save", **{"resolve-title": "submitted"})
    paper = reload_paper(paper)
    assert (paper.title, paper.volume, paper.year) == ("Ada's title", "7", 1999)
    assert get_names(paper) == ["Ada Moss"]


def test_form_keeps_its_revision_after_validation_error(staff, paper):
    invalid_form = staff("ada").edit(paper, year="x")
    staff("ivo").edit(paper, year="1999")
    assert "Nothing was saved" in invalid_form.press("Save", year="2001").text
    assert reload_paper(paper).year == 1999


def test_form_without_revision_is_rejected(curator, paper):
    assert "incomplete" in curator.edit(paper, title="Blind", revision=None).text
    assert reload_paper(paper).title == paper.title


def test_input_is_kept_when_paper_was_deleted(staff, paper):
    stale_form = staff("ada").open(get_admin_path(paper))
    staff("ivo").open(get_admin_path(paper, "delete")).press("Delete")
    page = stale_form.press("Save", abstract="An hour's work")
    assert "was deleted" in page.text
    assert page.get_value("abstract") == "An hour's work"


def test_fields_show_provenance_and_can_be_reset_to_source(curator, paper):
    load_records(
        make_record("Teh growth of moss", identifiers=[DOI], year=2019, pages="1"), source="other"
    )
    page = curator.open(get_admin_path(paper))
    assert page.get_texts("//div[contains(@class, 'field-pages')]//span[@class='origin']") == [
        "from other"
    ]
    assert page.get_texts("//p[@class='alternative']") == ["other says: 2019 Use this"]

    page = page.press("Save", title="The growth of moss")
    assert "Set by a curator" in page.text
    assert "test says: Teh growth of moss Use this" in page.get_texts("//p[@class='alternative']")

    page.press("Save", hand_back="title", volume="2")
    paper = reload_paper(paper)
    assert (paper.title, paper.curated) == ("Teh growth of moss", ["volume"])
    assert "10.5555/moss.1" in curator.open(get_admin_path(paper, "sources")).text


def test_add_form_creates_paper(curator):
    form = curator.open(f"{PAPERS}add/")
    assert form.press("Save", year="2020").get_errors("title")
    page = form.press("Save", title="By hand", year="2020", **{"authors-1-name": "Ada Moss"})
    paper = Paper.objects.get()
    assert (page.url, get_names(paper), paper.year) == (get_admin_path(paper), ["Ada Moss"], 2020)


def test_paper_is_retracted_hidden_deleted_and_restored(curator, client, paper):
    url = paper.get_absolute_url()
    curator.edit(paper, retracted="on", retraction_notice="The moss was plastic.")
    assert "The moss was plastic." in client.get(url).text

    curator.edit(paper, hidden="on")
    assert client.get(url).status_code == 404
    assert curator.open(PAPERS, q="moss").get_row_titles() == [paper.title]
    curator.edit(paper, hidden=None)

    curator.open(get_admin_path(paper)).follow("Delete…").press("Delete")
    assert client.get(url).status_code == 410
    assert curator.open(PAPERS).get_row_titles() == []
    curator.open(PAPERS, state="deleted").follow(paper.title).press("Restore it")
    assert client.get(url).status_code == 200


def test_deletion_is_rejected_when_paper_has_changed(staff, paper):
    confirmation = staff("ada").open(get_admin_path(paper, "delete"))
    staff("ivo").edit(paper, volume="2")
    assert "Someone changed" in confirmation.press("Delete").text
    assert reload_paper(paper).status == "public"


def test_save_redirects_to_filtered_list(curator, paper):
    incomplete = add_paper("Bare")
    editor = curator.open(PAPERS, missing="year").follow("Bare")
    page = editor.press("Save and return to the list", year="2001")
    assert (page.url, page.get_row_titles(), reload_paper(incomplete).year) == (
        f"{PAPERS}?missing=year",
        [],
        2001,
    )


def test_html_in_input_is_escaped(curator, paper):
    markup = "<img src=x onerror=alert(1)> \"'"
    author = {"authors-1-name": markup, "authors-1-person": ""}
    pages = [curator.edit(paper, title=markup, venue=markup, **author)]
    pages += [
        curator.open(get_admin_path(paper, view_name))
        for view_name in ("history", "merge", "delete")
    ]
    pages += [curator.open("/admin/"), curator.open(PAPERS), pages[-1].press("Delete")]
    for page in pages:
        assert "<img src=x" in page.text
        assert not page.tree.xpath("//img[@src='x']")


@pytest.mark.parametrize("value", ["Venn, Tia", "Moss, Kit", "Renn, Ivo"])
def test_different_name_with_existing_author_id_is_rejected(curator, paper, value):
    page = curator.edit(paper, **{"authors-1-name": value, "authors-2-name": ""})
    assert "empty the number" in page.get_errors("authors")
    page.press("Save", **{"authors-1-person": ""})
    assert paper.authors.get().name == " ".join(reversed(value.split(", ")))


def test_corrected_printed_name_keeps_author_id(curator, paper):
    curator.edit(paper, **{"authors-1-name": "Moss, A. J."})
    assert reload_paper(paper).byline[0] == [paper.byline[0][0], "A. J. Moss"]


def test_editor_displays_every_declared_plain_field(curator, paper):
    names = set(curator.open(get_admin_path(paper)).tree.xpath("//form//@name"))
    assert set(get_field_names(plain=True, editable=True)) - names == {"normalized_citation_count"}


def test_field_in_no_fieldset_is_displayed_last_and_saved(curator, paper, monkeypatch):
    class ExtendedForm(PaperForm):
        class Meta(PaperForm.Meta):
            fields = [*PaperForm.Meta.fields, "normalized_citation_count"]

    monkeypatch.setattr(PaperAdmin, "form_class", ExtendedForm)
    page = curator.edit(paper, normalized_citation_count="1.5")
    assert page.get_texts("//div[@class='fields']//label[@for]")[-1] == "Normalized citation count"
    assert reload_paper(paper).normalized_citation_count == 1.5


def test_author_rows_with_gaps_in_their_numbers_and_invalid_positions_are_read():
    data = {"authors-9-name": "Last", "authors-9-position": "x", "authors-3-name": " "}
    data |= {"authors-70-name": " First ", "authors-70-position": "-1", "authors-70-person": "7"}
    rows = AuthorRowsWidget().value_from_datadict(data, None, "authors")
    assert rows == [("First", "7", ""), ("Last", "", "")]
