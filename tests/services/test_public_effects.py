"""The effects of edits, merges and renames on public pages, exports and API responses."""

import pytest

from papers.models import Paper
from papers.services.authors import edit_author
from papers.services.merge import merge_authors, merge_papers, merge_venues
from papers.services.papers import delete_paper, edit_paper
from papers.services.private_rename import rename_privately
from papers.services.venues import edit_venue
from tests.support.factories import add_paper, import_papers
from tests.support.states import get_author

LIBRARY = """
@article{orrel2020kelp, title={On teh kelp}, author={Tam Orrel and Femke Van Der Tolk},
  journal={Tidal Letters}, year=2020, doi={10.5555/kelp}}
"""
EXPORT_PATHS = [f"/papers/export.{extension}" for extension in ("bib", "ris", "json", "csv")]
LIST_PATHS = [
    *(
        "/",
        "/papers/",
        "/papers/?q=kelp",
        "/papers/feed.atom",
        "/authors/",
        "/venues/",
        *EXPORT_PATHS,
    ),
    *("/api/v1/papers/?facets=author,venue", "/api/v1/authors/", "/api/v1/venues/"),
    *("/api/v1/chunks/", "/api/v1/changes/", "/oai/?verb=ListRecords&metadataPrefix=oai_dc"),
]


@pytest.fixture
def library(catalogue, tmp_path):
    path = tmp_path / "library.bib"
    path.write_text(LIBRARY)
    import_papers(path)
    return path


@pytest.fixture
def kelp(library):
    return Paper.objects.get().pk


@pytest.fixture
def fetch_text(client):
    def fetch_text(*paths):
        responses = [client.get(path) for path in paths]
        assert [response.status_code for response in responses] == [200] * len(paths)
        return "\n".join(response.getvalue().decode() for response in responses)

    return fetch_text


def test_edited_name_split_survives_an_updated_import(library, kelp, fetch_text):
    assert "Van Der Tolk, Femke" in fetch_text(f"/papers/{kelp}.bib")
    edit_author(get_author("Femke Van Der Tolk").pk, {"given": "Femke Van Der", "family": "Tolk"})
    library.write_text(LIBRARY.replace("year=", "abstract={Revised.}, year="))
    assert import_papers(library)["updated"] == 1
    assert " and Tolk, Femke Van Der" in fetch_text(f"/papers/{kelp}.bib")


def test_private_rename_survives_reimport_of_the_original_file(library, kelp, fetch_text, client):
    venn = rename_privately(get_author("Tam Orrel").pk, {"name": "Tia Venn"}).id
    import_papers(library)
    import_papers(library, "--source", "a copy")
    detail_paths = [f"/papers/{kelp}/", f"/authors/{venn}/", f"/api/v1/authors/{venn}/"]
    content = fetch_text(*LIST_PATHS, *detail_paths, f"/api/v1/papers/{kelp}/").lower()
    assert "tia venn" in content
    assert "orrel" not in content
    for path in ("papers/?q=orrel", "papers/?q=author:orrel", "authors/?q=orrel"):
        assert client.get(f"/api/v1/{path}").json()["count"] == 0
    assert client.get("/api/v1/papers/?q=author:venn").json()["count"] == 1


def test_reimport_keeps_a_curated_title_and_reports_the_source_value(library, kelp, fetch_text):
    edit_paper(kelp, {"title": "On the kelp"})
    report = import_papers(library)
    assert (report["unchanged"], len(report["problems"])) == (1, 1)
    assert "On teh kelp" in str(report["problems"])
    assert "teh" not in fetch_text(f"/papers/{kelp}/")


def test_retraction_appears_on_the_page_in_the_api_and_in_exports(kelp, fetch_text, client):
    edit_paper(kelp, {"retracted": True, "retraction_notice": "The counts were wrong."})
    assert "The counts were wrong." in fetch_text(f"/papers/{kelp}/")
    assert client.get(f"/api/v1/papers/{kelp}/").json()["retracted"] is True
    for path in EXPORT_PATHS[:3]:
        assert "retracted" in fetch_text(path).lower()


def test_hidden_text_and_hidden_paper_appear_in_no_public_response(kelp, fetch_text, client):
    edit_paper(kelp, {"chunks": [{"text": "Urchins graze."}]})
    chunk_paths = ["/passages/?q=graze", "/papers/?q=graze", "/api/v1/chunks/"]
    assert all("Urchins" in fetch_text(path) for path in chunk_paths)
    edit_paper(kelp, {"text_hidden": True})
    assert "Urchins" not in fetch_text(*chunk_paths, *LIST_PATHS, f"/papers/{kelp}/")

    edit_paper(kelp, {"hidden": True})
    content = fetch_text(*LIST_PATHS)
    assert not [text for text in ("On teh", "Orrel", "Tidal") if text in content]
    for path in (
        f"/papers/{kelp}/",
        "/doi/10.5555/kelp",
        f"/authors/{get_author('Tam Orrel').pk}/",
    ):
        assert client.get(path).status_code == 404


def test_old_urls_redirect_after_merges_and_return_410_after_deletion(library, kelp, client):
    other = add_paper("On the kelp", ["T. Orrel"], venue="TL")
    old_author, new_author = get_author("Tam Orrel").pk, get_author("T. Orrel").pk
    merge_venues(other.venue_id, Paper.objects.get(pk=kelp).venue_id)
    edit_venue(other.venue_id, {"slug": "tides"})
    merge_authors(new_author, old_author)
    merge_papers(other.pk, kelp)
    for old, new in [
        (f"/papers/{kelp}/", f"/papers/{other.pk}/"),
        ("/doi/10.5555/kelp", f"/papers/{other.pk}/"),
        (f"/authors/{old_author}/", f"/authors/{new_author}/"),
        ("/venues/tidal-letters/", "/venues/tides/"),
        ("/venues/tl/2020/", "/venues/tides/2020/"),
    ]:
        assert client.get(old).url == new
    delete_paper(other.pk)
    assert import_papers(library)["created"] == 0
    assert client.get(f"/papers/{other.pk}/").status_code == 410
