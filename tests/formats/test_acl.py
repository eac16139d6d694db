from collections import Counter

import pytest

from papers.bibliography.record import Identifier, Link, Record, VenueRecord
from papers.formats.base import UnreadableFile
from tests.formats.samples import make_document, read_items
from tests.support.skip import get_shared_path

COLLECTION = """<?xml version='1.0' encoding='UTF-8'?>
<collection id="2021.fern">
  <volume id="1" type="journal">
    <meta>
      <booktitle>Ferns, Volume 4, Issue 2 - June 2021</booktitle>
      <editor><first>Tia</first><last>Venn</last></editor>
      <month>June 3-5</month><year>2021</year><doi>10.5555/volume</doi>
      <venue>fern</venue><venue>ws</venue>
      <journal-volume>4</journal-volume><journal-issue>2</journal-issue>
    </meta>
    <frontmatter><bibkey>fern-2021</bibkey></frontmatter>
    <paper id="1">
      <title><fixed-case>Z</fixed-case>or<i>Net <b>in</b></i> <tex-math>O(n^2)</tex-math> &lt;5
      </title>
      <author id="ada-moss" orcid="0000-0002-1825-0097"><first>Ada</first><last>Moss</last>
        <variant script="hani"><first>苔</first><last>藓</last></variant>
        <affiliation>Fens</affiliation></author>
      <author><first/><last>Wulandri</last></author>
      <url hash="00000000">2021.fern-1.1</url><doi>10.5555/One</doi>
      <bibkey>moss-2021-zornet</bibkey>
      <attachment type="Software" hash="00000000">1.zip</attachment>
      <video href="private.mp4" permission="false"/>
      <retracted date="2022-01-01">An error.</retracted><award>Best</award>
    </paper>
    <paper id="2"><title>Second</title><doi>http://hdl.handle.net/1/2</doi></paper>
  </volume>
  <event id="fern-2021"><meta><title>FERN</title></meta></event>
</collection>
"""


def test_collection_fields_are_mapped(write_file):
    first, second = read_items(write_file(COLLECTION))
    assert first.title == "ZorNet in $O(n^2)$ <5"
    assert [(str(item.name), item.affiliation, item.ids) for item in first.authors] == [
        ("Ada Moss", "Fens", {"orcid": "0000-0002-1825-0097", "acl": "ada-moss"}),
        ("Wulandri", "", {}),
    ]
    assert first.identifiers == [
        Identifier("acl", "2021.fern-1.1"),
        Identifier("doi", "10.5555/one"),
    ]
    assert first.links == [
        Link("pdf", "https://aclanthology.org/2021.fern-1.1.pdf"),
        Link("code", "https://aclanthology.org/attachments/1.zip"),
    ]
    assert (first.kind, first.container, first.volume, first.issue) == (
        "article",
        "Ferns",
        "4",
        "2",
    )
    assert (first.venue.slug, first.year, first.month) == ("fern", 2021, 6)
    assert (first.retraction_notice, first.cite_key) == ("An error.", "moss-2021-zornet")
    assert (first.editors, first.extra) == ([], {"award": ["Best"]})
    assert (first.retracted, second.retracted, second.authors) == (True, False, [])
    assert second.links == [Link("page", "http://hdl.handle.net/1/2")]


@pytest.mark.parametrize(
    ("collection", "volume", "expected"),
    [("P19", "1", "P19-1001"), ("W15", "5", "W15-0501"), ("D19", "57", "D19-5701")],
)
def test_ids_before_2020_have_four_digits(write_file, collection, volume, expected):
    text = make_document("acl", 2).replace("2021.fern", collection)
    assert (
        read_items(write_file(text.replace('volume id="1"', f'volume id="{volume}"')))[
            1
        ].provider_id
        == expected
    )


def test_venue_file_is_read_and_invalid_yaml_is_rejected(write_file):
    path = write_file("acronym: NO\nname: Workshop on\n  Nothing\n", "no.yaml")
    assert read_items(path) == [VenueRecord("NO", "Workshop on Nothing", "no", "workshop")]
    with pytest.raises(UnreadableFile, match="not valid YAML"):
        read_items(write_file("acronym: NO\nname: [", "no.yaml"))


@pytest.mark.slow
def test_corpus_has_expected_counts():
    corpus = get_shared_path("data/corpus/acl-anthology")
    venues = {
        venue.slug for path in (corpus / "yaml/venues").iterdir() for venue in read_items(path)
    }
    assert len(venues) == 483
    ids, counts = set(), Counter()
    for item in (item for path in (corpus / "xml").iterdir() for item in read_items(path)):
        if isinstance(item, Record):
            ids.add(item.provider_id)
            assert item.year
            assert item.venue.slug in venues
            assert "<fixed-case>" not in item.title
            counts.update(abstracts=bool(item.abstract), retracted=item.retracted)
            counts.update(authors=len(item.authors))
        else:
            assert not item.skipped
    assert len(ids) == 103_514
    assert counts == {"abstracts": 58_959, "retracted": 11, "authors": 359_957}
