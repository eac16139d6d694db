import json

import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.base import ContentFile
from lxml import etree

from papers.bibliography import fields
from papers.bibliography.record import Contributor, Identifier, Link, Name, Reference, Review
from papers.bibliography.text.mathml import render_text_html
from papers.models import Paper
from papers.services.papers import edit_paper
from tests.support.factories import add_paper
from tests.views.client import read_body


def test_page_renders_math_and_links_authors_venue_and_keywords(visit, moss_paper):
    page = visit(f"/papers/{moss_paper.pk}/")
    assert page.get_texts("//h1/math//msup") == ["n2"]
    for label in ("Katrin Brühl", "FERN 2019", "growth"):
        assert len(page.follow_link(label).titles) == 1
    assert page.get_link_url("10.5555/moss") == "https://doi.org/10.5555/moss"


def test_empty_fields_and_sections_are_omitted(visit):
    page = visit(f"/papers/{add_paper('Preface').pk}/")
    assert page.get_texts("//main//h2") == ["Cite"]
    assert page.get_texts("//dt") == ["Cite key"]
    assert "None" not in page.source


def test_details_list_includes_a_newly_declared_field(visit, monkeypatch):
    path = add_paper("Tides", year=2019, volume="3", decision="Accept").get_absolute_url()
    assert visit(path).get_texts("//dt") == ["Date", "Volume", "Cite key"]
    declared = [field for field in fields.PAPER_FIELDS if field.name != "decision"]
    declared.append(fields.PaperField("decision", public=True))
    monkeypatch.setattr(fields, "PAPER_FIELDS", declared)
    assert visit(path).get_texts("//dl/*")[2:6] == ["Volume", "3", "Decision", "Accept"]


def test_long_byline_is_truncated_and_affiliations_are_numbered(visit):
    authors = [
        Contributor(Name("Ada", f"Moss{letter}"), "Fen College" if letter < "c" else "Tide Lab")
        for letter in "abcdefghijklmnopqrstu"
    ]
    page = visit(add_paper("Tides", authors).get_absolute_url())
    first_authors, other_authors = page.get_texts_by_class("byline")
    assert first_authors.startswith("Ada Mossa1, Ada Mossb1, Ada Mossc2, ")
    assert (first_authors.count("Ada"), other_authors.count("Ada")) == (10, 11)
    assert page.get_texts("//details[@class='crowd']//li") == ["1 Fen College", "2 Tide Lab"]


def test_conference_paper_has_citation_tags_and_json_ld(visit, moss_paper, settings):
    settings.CATALOGUE_URL = "https://papers.example.org"
    page = visit(f"/papers/{moss_paper.pk}/")
    url = f"https://papers.example.org/papers/{moss_paper.pk}/"
    assert page.get_meta("citation_author") == ["Moss, Ada", "Brühl, Katrin"]
    assert page.get_meta("citation_publication_date") == ["2019"]
    assert page.get_meta("citation_conference_title") == ["Proceedings of FERN"]
    assert page.get_meta("citation_journal_title") == page.get_meta("citation_pdf_url") == []
    assert page.get_meta("citation_firstpage") + page.get_meta("citation_lastpage") == ["12", "19"]
    assert page.find_all("//link[@rel='canonical']/@href") == page.get_meta("og:url") == [url]
    assert page.find_all("//abbr | //link[@rel='unapi-server']") == []
    json_ld = json.loads(page.get_texts("//script[@type='application/ld+json']")[0])
    assert (json_ld["@type"], json_ld["url"]) == ("ScholarlyArticle", url)
    assert f'<{url[:-1]}.bib>; rel="describedby"' in page.response["Link"]


def test_citation_author_is_not_inverted_for_multiword_given_and_family_names(visit):
    author = Contributor(Name("Nuria Eva", "Soler Brines"))
    paper = add_paper("Tides", [author], year=2019, month=5, day=12)
    page = visit(f"/papers/{paper.pk}/")
    assert page.get_meta("citation_author") == ["Nuria Eva Soler Brines"]
    assert page.get_meta("citation_publication_date") == ["2019/5/12"]


def test_unapi_serves_each_listed_paper(visit, client, moss_paper):
    page = visit("/papers/")
    [unapi_url], [paper_id] = (
        page.find_all("//link[@rel='unapi-server']/@href"),
        page.find_all("//abbr/@title"),
    )
    assert etree.fromstring(client.get(unapi_url).content).xpath("format/@name") == [
        "ris",
        "bibtex",
    ]
    assert "TY  - C" in read_body(client.get(unapi_url, {"id": paper_id, "format": "ris"}))
    assert client.get(unapi_url, {"id": paper_id, "format": "mods"}).status_code == 406


def test_paper_url_negotiates_format_by_accept_header(client, moss_paper):
    for accept, expected_prefix in {
        "application/x-bibtex": "@inproceedings{moss2019",
        "application/x-research-info-systems": "TY  - ",
        "text/html;q=0.5, application/vnd.citationstyles.csl+json": "[",
        "application/ld+json": '{"@context"',
        "text/x-bibliography; style=ieee; locale=en-US": "A. Moss and K. Brühl,",
        "text/html,application/xml;q=0.9,*/*;q=0.8": "<!doctype",
        "*/*": "<!doctype",
    }.items():
        response = client.get(f"/papers/{moss_paper.pk}/", headers={"Accept": accept})
        assert read_body(response).startswith(expected_prefix)
        assert "Accept" in response["Vary"].split(", ")
    assert (
        client.get(f"/papers/{moss_paper.pk}/", headers={"Accept": "text/turtle"}).status_code
        == 406
    )
    assert (
        json.loads(read_body(client.get(f"/papers/{moss_paper.pk}.json")))[0]["DOI"]
        == "10.5555/moss"
    )


def test_identifier_url_redirects_to_paper(client, moss_paper):
    for url in ("/doi/10.5555/MOSS", "/doi/10.5555/moss/", "/arxiv/1901.00001v2"):
        assert client.get(url)["Location"] == f"/papers/{moss_paper.pk}/"
    assert client.get("/doi/10.5555/other").status_code == 404


def test_retracted_paper_shows_notice(visit):
    paper = add_paper("Lichen", retracted=True, retraction_notice="The data leaked.")
    page = visit(f"/papers/{paper.pk}/")
    assert page.get_texts_by_class("alarm") == ["This paper has been retracted. The data leaked."]
    assert visit("/papers/").get_texts_by_class("retracted") == ["Retracted"]


def test_page_lists_reviews_references_citations_and_versions(visit, moss_paper):
    paper = add_paper(
        "Harbour moss revisited",
        decision="Accept",
        reviews=[
            Review(key="a", text="Clear.", rating=8, rating_label="Good"),
            Review(key="b", text="Thin.", rating=5),
            Review(key="c", kind="comment", text="Thanks."),
        ],
        references=[Reference(Identifier("doi", "10.5555/moss")), Reference(text="Tao. Tides.")],
    )
    preprint = add_paper(
        "Does Moss Scale in $O(n^2)$?",
        kind="preprint",
        identifiers=[Identifier("arxiv", "1901.00001")],
    )
    page = visit(f"/papers/{paper.pk}/")
    assert page.get_texts_by_class("verdict") == ["Decision: Accept Ratings: 8, 5 (mean 6.5)"]
    assert page.get_texts_by_class("scores") == ["Rating 8: Good", "Rating 5"]
    assert page.find_all("//*[@id='references']//a/@href") == [f"/papers/{moss_paper.pk}/"]
    assert "Tao. Tides." in page.text
    cited_page = visit(f"/papers/{moss_paper.pk}/")
    assert cited_page.get_texts("//*[@id='cited-by']//a[@class='title']") == [paper.title]
    assert visit(f"/papers/{moss_paper.pk}/cited-by/").titles == [paper.title]
    versions = cited_page.find_all("//section[h2='Other versions']//a[@class='title']/@href")
    assert versions == [f"/papers/{preprint.pk}/"]


def test_references_without_text_are_collapsed(visit):
    references = [Reference(Identifier("openalex", "W7")), Reference(text="Tao. Tides.")]
    page = visit(f"/papers/{add_paper('Reefs', references=references).pk}/")
    assert page.get_texts("//*[@id='references']/*") == [
        "References 2",
        "Tao. Tides.",
        "1 known only by an identifier openalex:W7",
    ]


def test_link_button_is_labelled_by_provider_or_host(visit):
    labels = {
        "https://openreview.net/forum?id=k3clKDU2mDM": "OpenReview",
        "https://doi.org/10.5555/reef": "Publisher",
        "https://www.example.org/doi/10.5555/reef": "example.org",
    }
    paper = add_paper("Reefs", links=[Link("page", url) for url in labels])
    assert visit(f"/papers/{paper.pk}/").get_texts_by_class("button") == [*labels.values(), "Cite"]


def test_stored_pdf_is_served_only_while_public(visit, client, moss_paper):
    url = f"/papers/{moss_paper.pk}/paper.pdf"
    Paper.objects.get(pk=moss_paper.pk).pdf.save("private-name.pdf", ContentFile(b"%PDF-1.4"))
    assert client.get(url).status_code == 404
    edit_paper(moss_paper.pk, {"pdf_public": True})
    assert visit(f"/papers/{moss_paper.pk}/").get_meta("citation_pdf_url") == [
        f"http://testserver{url}"
    ]
    response = client.get(url)
    assert (read_body(response), response["Content-Type"]) == ("%PDF-1.4", "application/pdf")
    assert "private-name" not in response["Content-Disposition"]
    edit_paper(moss_paper.pk, {"text_hidden": True})
    assert client.get(url).status_code == 404
    assert "paper.pdf" not in visit(f"/papers/{moss_paper.pk}/").source


def test_edit_link_requires_change_permission(visit, client, moss_paper):
    user = User.objects.create_user("ada", is_staff=True)
    client.force_login(user)
    assert "Edit" not in visit(f"/papers/{moss_paper.pk}/").get_texts_by_class("button")
    user.user_permissions.add(Permission.objects.get(codename="change_paper"))
    assert (
        visit(f"/papers/{moss_paper.pk}/").get_link_url("Edit")
        == f"/admin/papers/paper/{moss_paper.pk}/change/"
    )


@pytest.mark.parametrize("tex", [r"$\frac{$", r"$\def\a{\a\a}\a$", "$" + "{" * 700 + "x}$"])
def test_invalid_tex_is_rendered_unchanged(tex):
    assert render_text_html(tex) == tex
