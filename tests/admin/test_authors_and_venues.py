import pytest

from papers.bibliography.record import Contributor, Name, Reference
from papers.models import Author, Paper, Venue
from tests.admin.client import get_admin_path
from tests.support.factories import add_paper, load_records, make_record

ORCID = "0000-0002-1825-0097"


def test_author_editor_saves_name_and_identifiers(curator):
    paper = add_paper("Tides", ["Ada Mos"])
    author = paper.authors.get()
    assert curator.edit(author, identifiers="0000-0000").get_errors("identifiers")
    page = curator.edit(author, family="Moss", identifiers=f"https://orcid.org/{ORCID}")
    assert (page.get_value("aliases"), page.get_value("identifiers")) == (
        "Ada Mos",
        f"orcid:{ORCID}",
    )
    assert Paper.objects.get().byline == [[author.pk, "Ada Moss"]]
    assert ORCID in curator.open("/admin/papers/author/", q="moss a").text


def test_edited_venue_slug_redirects_from_old_url(curator, client):
    venue = add_paper("Tides", venue="FERN").venue
    assert curator.edit(venue, slug="no good").get_errors("slug")
    curator.edit(venue, slug="ferns", kind="journal", aliases="Fern Letters")
    assert client.get("/venues/fern/")["Location"] == "/venues/ferns/"
    assert add_paper("More", venue="Fern Letters").venue == venue


@pytest.mark.parametrize(("model", "field"), [(Author, "family"), (Venue, "name")])
def test_entity_is_added_and_deleted_unless_it_has_papers(curator, model, field):
    form = curator.open(f"/admin/papers/{model._meta.model_name}/add/")
    assert form.press("Save").get_texts("//*[@role='alert']")
    form.press("Save", **{field: "Wulandri"}).follow("Delete…").press("Delete")
    assert model.all_objects.get().status == "deleted"

    add_paper("Tides", ["Ada Moss"], venue="FERN")
    used = model.objects.get()
    assert "1 paper" in curator.open(get_admin_path(used, "delete")).press("Delete").text
    assert model.objects.get() == used


def test_split_moves_selected_papers(curator):
    tao = Contributor(Name("Wen", "Tao"), ids={"orcid": ORCID})
    tides, ferns, _ = (add_paper(title, [tao]) for title in ("Tides", "Ferns", "Moss"))
    author = Author.objects.get()
    form = curator.open(get_admin_path(author, "split"))
    assert "Choose the papers" in form.press("Split").text
    rejected = form.press("Split", papers=[ferns.pk], into="somebody")
    assert rejected.get_errors("into")

    page = rejected.press("Split", into="", identifiers=f"orcid:{ORCID}")
    other = ferns.authors.get()
    assert other != author
    assert (page.url, other.identifiers.get().value) == (get_admin_path(other), ORCID)
    form.press("Split", papers=[tides.pk], into=f"Wen Tao #{other.pk}")
    assert set(other.papers.all()) == {tides, ferns}


def test_private_rename_lists_text_containing_former_name(curator, client):
    old = make_record(
        "Tides", ["Tam Orrel"], year=2020, abstract="As Tam Orrel showed, tides turn."
    )
    load_records(old)
    page = curator.open(get_admin_path(Author.objects.get(), "rename"))
    assert "already" in page.press("Rename privately").text
    page = page.press("Rename privately", given="Tia", family="Venn")
    assert "As Tam Orrel showed" in page.text

    page.follow("Tides").press("Save", abstract="As Tia Venn showed, tides turn.")
    assert "No text in the catalogue" in curator.open(page.url).text
    load_records(old, source="another")
    public = client.get(f"/api/v1/papers/{Paper.objects.get().pk}/").text
    assert "Tia Venn" in public
    assert "orrel" not in public.lower()


def test_autocomplete_returns_summary_and_tolerates_invalid_query(curator):
    add_paper("Tides", ["Søren Łatka"], venue="FERN")
    author = Author.objects.get()
    assert curator.client.get("/admin/papers/author/suggest/?q=latka so").json()["results"] == [
        {"id": author.pk, "label": "Søren Łatka", "detail": "1 paper", "typed": "Łatka, Søren"}
    ]
    for text in ("", "x " * 5000, "\x00"):
        response = curator.client.get("/admin/papers/venue/suggest/", {"q": text})
        assert response.json() == {"results": []}


def test_mention_in_reference_links_to_reference_editor(curator, client):
    add_paper("Tides", ["Tam Orrel"])
    citing = add_paper("Ferns", references=[Reference(text="Orrel, T. Tides.")])
    page = curator.open(get_admin_path(Author.objects.get(), "rename"))
    page.press("Rename privately", family="Venn").follow("Ferns").press("Save", text="Venn, T.")
    assert "Venn, T." in client.get(f"/api/v1/papers/{citing.pk}/references/").text


def test_stale_rename_is_rejected_and_keeps_input(staff):
    author = add_paper("Tides", ["Tam Orrel"]).authors.get()
    stale_form = staff("ada").open(get_admin_path(author, "rename"))
    staff("ivo").edit(author, given="Tamsin")
    page = stale_form.press("Rename privately", family="Venn")
    assert "Someone changed" in page.text
    assert (page.get_value("family"), Author.objects.get().name) == ("Venn", "Tamsin Orrel")


def read_public_pages(client):
    urls = ["/authors/", "/api/v1/authors/", "/papers/export.bib", "/api/v1/papers/"]
    urls += [
        entity.get_absolute_url() for entity in (*Author.objects.public(), *Paper.objects.all())
    ]
    responses = [client.get(url, follow=True) for url in urls]
    assert {response.status_code for response in responses} == {200}
    return b"".join(response.getvalue() for response in responses).decode().lower()


@pytest.fixture
def venn(curator):
    author = add_paper("Kelp", ["Tam Orrel"], year=2020).authors.get()
    curator.open(get_admin_path(author, "rename")).press(
        "Rename privately", given="Tia", family="Venn"
    )
    return author


def merge(curator, entity, other, **values):
    curator.open(get_admin_path(entity, "merge"), **{"with": other.pk}).press("Merge", **values)


@pytest.mark.parametrize("operation", ["merge", "merge the other way", "split", "edit"])
@pytest.mark.parametrize("spelling", ["Orrel, T.", "Orrel, Tam J."])
def test_new_spelling_of_former_name_is_concealed(curator, client, venn, operation, spelling):
    herons = add_paper("Herons", [spelling], year=2021)
    other_author = herons.authors.get()
    if operation == "merge":
        merge(curator, venn, other_author)
    elif operation == "merge the other way":
        merge(curator, other_author, venn)
    elif operation == "split":
        curator.open(get_admin_path(other_author, "split")).press(
            "Split", papers=herons.pk, into=venn.pk
        )
    else:
        curator.edit(herons, **{"authors-1-person": venn.pk})
    assert [(a.name, a.paper_count) for a in Author.objects.public()] == [("Tia Venn", 2)]
    assert "orrel" not in read_public_pages(client)


def test_paper_split_from_renamed_author_prints_its_new_authors_name(curator, venn):
    herons = add_paper("Herons", ["Tam Orrel"])
    curator.open(get_admin_path(venn, "split")).press("Split", papers=herons.pk, name="Tam Orrel")
    assert Paper.objects.get(pk=herons.pk).byline == [[herons.authors.get().pk, "Tam Orrel"]]
    assert (herons.cite_key, Paper.objects.get(pk=herons.pk).cite_key) == (
        "vennherons",
        "orrelherons",
    )


def test_paper_merge_taking_renamed_author_replaces_cite_key(curator, client, venn):
    duplicate = add_paper("Kelp forests", ["T. Orrel"], year=2020)
    merge(curator, duplicate, venn.papers.get(), **{"take-authors": "other"})
    assert Paper.objects.get().cite_key.startswith("venn2020kelp")
    assert "orrel" not in read_public_pages(client)


def test_truncated_mention_list_shows_notice_and_own_papers_first(curator, monkeypatch):
    monkeypatch.setattr("papers.services.former_name_search.MAX_MENTIONS", 1)
    add_paper("On Tam Orrel")
    author = add_paper("Kelp", ["Tam Orrel"], text=["Write to Orrel."]).authors.get()
    page = curator.open(get_admin_path(author, "rename")).press("Rename privately", family="Venn")
    assert page.get_texts("//section//li/a") == ["Kelp"]
    assert "there may be more" in page.text
