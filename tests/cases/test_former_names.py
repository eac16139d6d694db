"""Identifiers and links that embed a private former name are listed, and can be removed."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from papers.models import Author, Paper
from tests.admin.client import AdminClient, get_admin_path
from tests.support.factories import import_papers

ENTRY = """@inproceedings{DBLP:conf/x/OrrelND18, title={Parsing Tide Tables}, year=2018,
  author={Orrel, Tam and Nye, Bo}, url={https://lab.example/~tamorrel/tides}, booktitle={%s}}"""


@pytest.fixture
def mentions_page(catalogue, tmp_path):
    (tmp_path / "dblp.bib").write_text(ENTRY % "FERN")
    import_papers(tmp_path / "dblp.bib")
    user, client = User.objects.create_superuser("ada"), Client()
    client.force_login(user)
    page = AdminClient(client, user).open(
        get_admin_path(Author.objects.get(family="Orrel"), "rename")
    )
    return page.press("Rename privately", family="Vale")


def get_public_text():
    paper_id = Paper.objects.get().pk
    paths = (f"/papers/{paper_id}/", f"/papers/{paper_id}.bib", f"/api/v1/papers/{paper_id}/")
    return "".join(Client().get(path).getvalue().decode() for path in paths).lower()


def test_removed_identifier_and_link_stay_out_after_imports(mentions_page, tmp_path):
    assert "conf/x/OrrelND18" in mentions_page.text
    assert "~tamorrel" in mentions_page.text

    page = mentions_page.press("Remove from public view")
    assert "No text in the catalogue was found" in page.text
    (tmp_path / "other.bib").write_text(ENTRY % "Forum on Estuaries")
    import_papers(tmp_path / "dblp.bib", tmp_path / "other.bib")

    assert "orrel" not in get_public_text()


def test_removal_can_be_undone(mentions_page):
    page = mentions_page.press("Remove from public view")
    page.admin_client.open(page.tree.xpath("//a[text()='Undo']/@href")[-1]).press("Undo")

    assert "conf/x/orrelnd18" in get_public_text()
