"""Values that are derived from a field follow its correction."""

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from papers.models import Paper
from papers.services.merge import merge_venues
from papers.services.papers import edit_paper
from papers.services.venues import create_venue, edit_venue
from tests.admin.client import PAPERS, AdminClient
from tests.api.client import ApiClient
from tests.support.factories import import_papers

ARTICLE = """@article{k, title={Parsing Tide Tables}, author={Moss, Ada}, year=2020,
  journal={Journal of Errors}, issn={1234-5679}, doi={10.5555/old},
  url={https://doi.org/10.5555/old}, pdf={https://press.example/doi/pdf/10.5555/old}, %s}"""


@pytest.fixture
def import_text(catalogue, tmp_path):
    def import_text(text, name="refs.bib"):
        (tmp_path / name).write_text(text)
        import_papers(tmp_path / name)
        return Paper.objects.get()

    return import_text


def get_public_text(paper):
    paths = [f"/papers/{paper.pk}{suffix}" for suffix in ("/", ".bib", ".ris")]
    paths.append(f"/api/v1/papers/{paper.pk}/")
    return "".join(Client().get(path).getvalue().decode() for path in paths)


def get_values(*fields):
    return Paper.objects.values_list(*fields).get()


@pytest.mark.parametrize("is_bulk", [False, True])
def test_container_and_issn_follow_the_venue(import_text, is_bulk):
    paper = import_text(ARTICLE % "")
    if is_bulk:
        user, client = User.objects.create_superuser("ada"), Client()
        client.force_login(user)
        page = AdminClient(client, user).run_action(PAPERS, "Set venue, year, keywords…", [paper])
        page.press("Edit 1 paper", venue="Tide Letters")
    else:
        ApiClient.create_writer().send("PATCH", f"papers/{paper.pk}/", {"venue": "Tide Letters"})
    import_text(ARTICLE % "abstract={Revised.}")

    text = get_public_text(paper)
    assert "<dt>Published in</dt><dd>Tide Letters</dd>" in text
    assert '"citation_journal_title" content="Tide Letters"' in text
    assert "Journal of Errors" not in text
    assert "1234-5679" not in text


@pytest.mark.parametrize("is_undo", [False, True])
def test_undo_and_reset_restore_dependent_fields(import_text, is_undo):
    paper = import_text(ARTICLE % "")
    fields = ("container", "issn", "links", "curated", "derived")
    original = get_values(*fields)
    identifiers = [{"scheme": "doi", "value": "10.5555/new"}]
    result = edit_paper(paper.pk, {"venue": "Tide Letters", "identifiers": identifiers})
    assert get_values("container") == ("Tide Letters",)

    if is_undo:
        call_command("undo_batch", str(result.batch.pk))
    else:
        edit_paper(paper.pk, {}, hand_back=["venue", "identifiers"])
    assert get_values(*fields) == original


def test_links_follow_the_doi(import_text):
    paper = import_text(ARTICLE % "")
    body = {"identifiers": [{"scheme": "doi", "value": "10.5555/new"}]}
    ApiClient.create_writer().send("PATCH", f"papers/{paper.pk}/", body)
    expected = [{"kind": "page", "url": "https://doi.org/10.5555/new"}]
    assert get_values("links") == (expected,)

    import_text(ARTICLE % "abstract={Revised.}")
    assert get_values("links") == (expected,)
    assert "10.5555/old" not in get_public_text(paper)


def test_links_container_and_year_follow_the_arxiv_id(import_text):
    paper = import_text(
        "@article{k, title={T}, journal={arXiv preprint arXiv:2101.00001},"
        " pdf={https://arxiv.org/pdf/2101.00001v2}}"
    )
    edit_paper(paper.pk, {"identifiers": [{"scheme": "arxiv", "value": "2203.00002"}]})

    links = [{"kind": "pdf", "url": "https://arxiv.org/pdf/2203.00002"}]
    expected = ("arXiv preprint arXiv:2203.00002", 2022, links)
    assert get_values("container", "year", "links") == expected


def test_container_follows_the_year(import_text):
    paper = import_text("@inproceedings{k, title={T}, booktitle={Proceedings of FERN 2019}}")
    edit_paper(paper.pk, {"year": 2020})
    assert get_values("container") == ("Proceedings of FERN 2020",)

    edit_paper(paper.pk, {}, hand_back=["year"])
    assert get_values("container", "year") == ("Proceedings of FERN 2019", 2019)


def test_derived_venue_year_and_kind_follow_the_container(import_text):
    paper = import_text("Title,Venue\nT,FERN 2019\n", "refs.csv")
    edit_paper(paper.pk, {"container": "Journal of Tides 2021"})
    fields = ("venue__name", "year", "kind")
    assert get_values(*fields) == ("Journal of Tides", 2021, "article")

    edit_paper(paper.pk, {}, hand_back=["container"])
    assert get_values(*fields) == ("FERN", 2019, "conference")


def test_container_given_with_the_venue_is_kept(import_text):
    paper = import_text(ARTICLE % "")
    edit_paper(paper.pk, {"venue": "Tide Letters", "container": "Tide Lett."})

    assert get_values("container", "issn") == ("Tide Lett.", "")


@pytest.mark.parametrize("is_merge", [False, True])
def test_container_follows_a_venue_rename_or_merge(import_text, is_merge):
    paper = import_text(ARTICLE % "")
    if is_merge:
        result = merge_venues(create_venue({"name": "Tide Letters"}).id, paper.venue_id)
    else:
        result = edit_venue(paper.venue_id, {"name": "Tide Letters"})
    assert "Journal of Errors" not in get_public_text(paper)
    call_command("undo_batch", str(result.batch.pk))
    assert get_values("container") == ("Journal of Errors",)
