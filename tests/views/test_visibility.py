import pytest
from django.test import Client

from papers.bibliography.record import Identifier, Reference
from papers.models import Paper
from papers.services.merge import merge_authors, merge_papers, merge_venues
from papers.services.papers import delete_paper, edit_paper
from tests.support.factories import add_paper
from tests.views.client import read_body


def test_merged_entity_urls_and_subpaths_redirect_permanently(client, moss_paper):
    duplicate = add_paper("Moss again", ["A. Moss"], venue="FRN", year=2019)
    merge_authors(moss_paper.byline[0][0], duplicate.byline[0][0])
    merge_venues(moss_paper.venue_id, duplicate.venue_id)
    merge_papers(moss_paper.pk, duplicate.pk)
    for old, new in {
        f"/papers/{duplicate.pk}/": f"/papers/{moss_paper.pk}/",
        f"/papers/{duplicate.pk}.bib": f"/papers/{moss_paper.pk}.bib",
        f"/papers/{duplicate.pk}/text/?q=tide": f"/papers/{moss_paper.pk}/text/?q=tide",
        f"/authors/{duplicate.byline[0][0]}/": f"/authors/{moss_paper.byline[0][0]}/",
        "/venues/frn/2019/": "/venues/fern/2019/",
    }.items():
        response = client.get(old)
        assert (response.status_code, response["Location"]) == (301, new)
    assert moss_paper.cite_key in read_body(client.get(f"/unapi?id={duplicate.pk}&format=bibtex"))


def test_deleted_paper_gives_410_and_unknown_url_404(visit):
    soft_deleted_id, hard_deleted_id = add_paper("One").pk, add_paper("Two").pk
    delete_paper(soft_deleted_id)
    Paper.objects.get(pk=hard_deleted_id).delete()
    for paper_id in (soft_deleted_id, hard_deleted_id):
        assert "This paper has been removed" in visit(f"/papers/{paper_id}/", 410).text
    for url in ("/papers/999/", f"/papers/{'9' * 30}/", "/venues/none/", "/elsewhere/"):
        assert "no such page" in visit(url, 404).text


def test_hidden_paper_is_absent_from_every_page(client, moss_paper):
    doi = Identifier("doi", "10.5555/hidden")
    hidden = add_paper(
        "Zebra moss on harbour walls",
        ["Ada Moss", "Zebra Quill"],
        venue="Zebra",
        year=1987,
        keywords=["zebra"],
        identifiers=[doi],
        text=["Zebra spores settle."],
        references=[Reference(Identifier("doi", "10.5555/moss"))],
    )
    citing = add_paper("Later work", references=[Reference(doi)])
    list_urls = ["/", "/papers/", "/papers/?q=moss", "/passages/?q=spores", "/authors/", "/venues/"]
    list_urls += ["/papers/export.csv", "/papers/feed.atom", "/suggestions/?q=zeb"]
    list_urls += [
        f"/papers/{citing.pk}/",
        f"/papers/{moss_paper.pk}/",
        f"/papers/{moss_paper.pk}/cited-by/",
    ]
    list_urls += [f"/authors/{moss_paper.byline[0][0]}/", "/sitemap-venues-0.xml"]
    hidden_urls = [
        f"/papers/{hidden.pk}{suffix}" for suffix in ("/", "/text/", ".ris", "/cited-by/")
    ]
    hidden_urls += [f"/authors/{hidden.byline[1][0]}/", "/venues/zebra/", "/doi/10.5555/hidden"]

    def get_exposing_urls():
        return [url for url in list_urls if "zebra" in read_body(client.get(url)).lower()]

    assert get_exposing_urls() == list_urls
    edit_paper(hidden.pk, {"hidden": True})
    assert get_exposing_urls() == []
    assert [client.get(url).status_code for url in hidden_urls] == [404] * len(hidden_urls)
    assert f"/papers/{hidden.pk}/" not in read_body(client.get("/sitemap-papers-0.xml"))
    assert "1987" not in read_body(client.get("/"))


def test_hidden_text_is_absent_from_every_page(visit, client, moss_paper):
    edit_paper(moss_paper.pk, {"text_hidden": True})
    assert "Spores" not in visit(f"/papers/{moss_paper.pk}/text/?q=mortar", 404).source
    for url in ("/papers/?q=mortar", "/passages/?q=mortar"):
        assert visit(url).titles == []
    for url in ("/papers/", f"/papers/{moss_paper.pk}/", "/sitemap-papers-0.xml"):
        assert "/text/" not in read_body(client.get(url))


def test_server_error_page_gives_advice(catalogue, monkeypatch):
    monkeypatch.setattr("papers.views.home.search_papers", lambda *a, **k: 1 / 0)
    response = Client(raise_request_exception=False).get("/")
    assert response.status_code == 500
    assert "Try again in a moment" in response.content.decode()


@pytest.mark.parametrize("url", ["/help/", "/elsewhere/", "/admin/login/"])
def test_pages_have_strict_content_security_policy(catalogue, client, url):
    policy = client.get(url)["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
