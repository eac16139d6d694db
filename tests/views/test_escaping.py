import json
from urllib.parse import quote

from lxml import etree

from papers.bibliography.record import (
    ChunkRecord,
    Contributor,
    Name,
    Reference,
    Review,
    VenueRecord,
)
from papers.models import Paper
from tests.support.factories import add_paper

MARKUP = "\"'></script><x-y z=1>&lt;"
TEXT = f"Moss {MARKUP} $\\text{{<x-y z=1>}} \\href{{javascript:go()}}{{a}} \\style{{z}}{{b}}$"
INJECTED = "//x-y | //*[@z] | //*[@style] | //*[starts-with(@href, 'javascript')]"


def test_stored_text_and_query_parameters_are_escaped(visit, client):
    text_fields = ("container", "volume", "pages", "publisher", "decision", "retraction_notice")
    paper = add_paper(
        TEXT,
        [Contributor(Name(literal=MARKUP + "a"), TEXT), Contributor(Name(MARKUP, "Moss"))],
        venue=VenueRecord(f"Fern {MARKUP}", TEXT),
        year=2019,
        abstract=TEXT,
        keywords=[TEXT],
        retracted=True,
        chunks=[ChunkRecord(0, TEXT, 0, len(TEXT), TEXT)],
        reviews=[Review(title=TEXT, reviewer=TEXT, text=TEXT, rating=1, rating_label=TEXT)],
        references=[Reference(text=TEXT)],
        **dict.fromkeys(text_fields, TEXT),
    )
    # Imports reject such links, but `Model.save()` does not.
    stored = Paper.objects.get(pk=paper.pk)
    stored.links = [{"kind": kind, "url": "javascript:go()"} for kind in ("pdf", "page")]
    stored.links.append({"kind": MARKUP, "url": f"https://example.org/{MARKUP}"})
    stored.save()

    encoded_text, venue_path = quote(TEXT), stored.venue.get_absolute_url()
    reader = visit(f"/papers/{paper.pk}/text/")
    urls = ["/", "/papers/?q=moss", "/passages/?q=moss", "/authors/", "/venues/", venue_path]
    urls += [f"{venue_path}2019/", f"/authors/{paper.byline[0][0]}/", f"/papers/{paper.pk}/"]
    urls += [f"/papers/{paper.pk}/cited-by/", *reader.find_all("//a[@class='permalink']/@href")]
    urls += [
        f"/papers/?q={encoded_text}&keyword={encoded_text}",
        f"/papers/?venue={encoded_text}&decision={encoded_text}",
    ]
    urls += [f"/authors/?q={encoded_text}", f"/papers/{paper.pk}/text/?q={encoded_text}"]
    urls.append(f"/papers/{paper.pk}/text/?passage={quote(MARKUP)}.9.00000000.0")
    for url in urls:
        page = visit(url)
        assert page.find_all(INJECTED) == [], url
        assert MARKUP in page.tree.text_content(), url
    assert visit(f"/papers/?year_min={encoded_text}", 400).find_all(INJECTED) == []

    page = visit(f"/papers/{paper.pk}/")
    assert page.get_meta("citation_title") == [TEXT]
    assert page.get_meta("citation_pdf_url") == []
    assert (
        json.loads(page.find_all("//script[@type='application/ld+json']")[0].text)["name"] == TEXT
    )
    feed = etree.fromstring(client.get("/papers/feed.atom?q=moss%0B").content)
    assert feed.findtext("{*}entry/{*}summary") == TEXT
