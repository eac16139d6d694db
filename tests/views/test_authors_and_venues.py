from papers.bibliography.record import Contributor, Name, VenueRecord
from papers.models import Author
from papers.services.private_rename import rename_privately
from papers.views import name_index
from tests.support.factories import add_paper, load_records, make_record
from tests.views.client import read_body

ORCID = "0000-0002-1825-0097"


def test_author_page_lists_papers_coauthors_aliases_and_namesakes(visit):
    ids = {"orcid": ORCID, "acl": "secret-handle"}
    tao, abbreviated = (Contributor(Name(given, "Tao"), ids=ids) for given in ("Wen", "W."))
    namesake = Contributor(Name("Wen", "Tao"), "Fen College", {"orcid": "0000-0001-5109-3700"})
    first = add_paper("Tides", [tao, "Ada Moss"], year=2019)
    load_records(
        make_record("Reefs", [abbreviated, "Ada Moss", "Ivo Renn"], year=2021),
        make_record("Peat", [namesake]),
    )
    add_paper("Dunes", [Contributor(Name("Wen", "Tao"), ids={"acl": "another"})])
    page = visit(f"/authors/{first.byline[0][0]}/")
    assert page.get_texts_by_class("group") == ["2021", "2019"]
    assert page.titles == ["Reefs", "Tides"]
    assert page.get_texts("//section[h2='Co-authors']//a") == ["Ada Moss 2", "Ivo Renn 1"]
    assert page.get_link_url(ORCID) == f"https://orcid.org/{ORCID}"
    assert "Also published as W. Tao" in page.text
    assert "secret-handle" not in page.source
    assert page.follow_link("Wen Tao (Fen College) 1").titles == ["Peat"]
    assert page.follow_link("Wen Tao (Dunes) 1").titles == ["Dunes"]


def test_private_former_name_is_absent_from_every_page(visit, client):
    paper = add_paper("Tides", ["Tam Orrel"], year=2019, text=["Water rises."])
    author = Author.objects.get()
    rename_privately(author.pk, {"given": "Tia", "family": "Venn"})
    for url in (
        *(f"/papers/{paper.pk}{suffix}" for suffix in ("/", "/text/", ".bib")),
        *(f"/authors/{author.pk}/", "/authors/", "/papers/", "/papers/feed.atom"),
    ):
        text = read_body(client.get(url)).lower()
        assert "venn" in text
        assert "orrel" not in text
    assert "No authors match" in visit("/authors/?q=orrel").text


def test_venue_lists_editions_and_edition_lists_volumes(visit):
    fern = VenueRecord("FERN", "Forum on Ferns")
    load_records(
        make_record("Zinc", ["Ada Moss"], fern, year=2020, container="Long Papers"),
        make_record("Algae", ["Ada Moss"], fern, year=2020, container="Short Papers"),
        make_record("Peat", ["Ivo Renn"], fern, year=2018),
    )
    venue = visit("/venues/").follow_link("FERN 3")
    assert "Forum on Ferns" in venue.text
    assert venue.get_texts("//section[h2='Author']//a") == ["Ada Moss 2", "Ivo Renn 1"]
    edition = venue.follow_link("2020 2")
    assert edition.titles == ["Zinc", "Algae"]
    anchor = edition.get_link_url("Short Papers 1").partition("#")[2]
    assert edition.get_texts(f"//*[@id='{anchor}']") == ["Short Papers"]
    assert edition.follow_link("← 2018").titles == ["Peat"]
    visit("/venues/fern/2019/", 404)


def test_author_index_paginates_in_both_directions_and_filters_by_name(visit, monkeypatch):
    monkeypatch.setattr(name_index, "PAGE_SIZE", 2)
    add_paper("Tides", ["Zoe Abel", "Ada Moss", "Ada Moss", "Katrin Brühl", "王小明"])

    def get_names(page):
        return page.get_texts("//*[contains(@class, 'directory')]/li")

    first = visit("/authors/")
    second = first.follow_link("Next")
    assert (
        get_names(first)
        == get_names(second.follow_link("Previous"))
        == ["Abel, Zoe 1", "Brühl, Katrin 1"]
    )
    assert get_names(second) == ["Moss, Ada 1"] * 2 == get_names(first.follow_link("M"))
    assert (
        get_names(second.follow_link("Next")) == get_names(first.follow_link("#")) == ["王小明 1"]
    )
    assert get_names(visit("/authors/?q=bruh")) == ["Brühl, Katrin 1"]
