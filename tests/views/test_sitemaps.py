import re

import pytest
from lxml import etree

from papers import sitemaps
from papers.models import Paper
from papers.services.papers import edit_papers
from tests.support.factories import load_records, make_record
from tests.views.client import read_body


def fetch_locations(client, url):
    return [node.text for node in etree.fromstring(client.get(url).content).iter("{*}loc")]


def test_sitemaps_list_each_public_page_once_and_none_is_empty(client, moss_paper, monkeypatch):
    monkeypatch.setattr(sitemaps, "IDS_PER_SITEMAP", 2)
    load_records(*(make_record(f"Note {number}") for number in range(8)))
    edit_papers(range(moss_paper.pk + 2, moss_paper.pk + 7), {"hidden": True})
    url_sets = [fetch_locations(client, url) for url in fetch_locations(client, "/sitemap.xml")]
    assert all(url_sets)
    paths = [url.removeprefix("http://testserver") for urls in url_sets for url in urls]
    assert all(client.get(url).status_code == 200 for url in paths)
    assert sorted(url for url in paths if re.fullmatch(r"/papers/\d+/", url)) == sorted(
        paper.get_absolute_url() for paper in Paper.objects.public()
    )
    assert {"/venues/fern/", f"/papers/{moss_paper.pk}/text/"} < set(paths)


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("/papers/5/", True),
        ("/papers/5/paper.pdf", True),
        ("/papers/?year=2019&page=2", True),
        ("/venues/fern/2019/?page=2", True),
        ("/authors/?letter=m&after=5", True),
        ("/static/site/site.css?v=1", True),
        ("/papers/?q=moss", False),
        ("/papers/?year=2019&venue=fern", False),
        ("/papers/?venue=fern&year=2019", False),
        ("/authors/5/?year=2019", False),
        ("/papers/export.bib", False),
    ],
)
def test_robots_txt_allows_lists_and_disallows_filter_combinations(client, url, is_allowed):
    text = read_body(client.get("/robots.txt"))
    assert "Sitemap: http://testserver/sitemap.xml" in text
    # RFC 9309: the longest matching rule decides, and Allow wins a tie.
    matching_rules = [
        (len(path), rule == "Allow")
        for rule, path in re.findall(r"^(Allow|Disallow): (.+)", text, re.MULTILINE)
        if re.match(re.escape(path).replace(r"\*", ".*"), url)
    ]
    assert max(matching_rules, default=(0, True))[1] == is_allowed


def test_opensearch_description_has_working_url_template(visit, client, moss_paper, settings):
    settings.CATALOGUE_NAME = "Moss & Lichen Institute Library"
    [url] = visit("/").find_all("//link[@rel='search']/@href")
    description = etree.fromstring(client.get(url).content)
    assert len(description.findtext("{*}ShortName")) == 16
    template = description.find("{*}Url").get("template")
    assert len(visit(template.format(searchTerms="moss")).titles) == 1
