"""QASPER, Crossref, OpenAlex, arXiv and dblp, mostly on their real files."""

import csv
import json
import re

import pytest

from papers.bibliography.record import Identifier, Name, Problem, Record
from papers.formats.bibtex import mapping
from tests.formats.samples import (
    make_crossref_work,
    make_document,
    make_openalex_work,
    read_items,
    read_problems,
    read_records,
    to_json_lines,
)
from tests.support.skip import get_shared_path

DIRECTORIES = (
    "formats/arxiv/", "formats/crossref/", "formats/dblp/", "formats/openalex/", "formats/pdf/",
    "openreview/flattened/", "openreview/v1-nips", "qasper/",
)  # fmt: skip
# The manifest counts these works, but they have no title.
UNTITLED = {"workscontainer_with_cursor-1.json", "work-W4230972471.json"}


def read_real_records(name):
    return read_records(get_shared_path(f"data/formats/{name}"))


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_record_counts_match_the_manifest(directory):
    with get_shared_path("data/MANIFEST.tsv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["records"]]
    rows = [
        row for row in rows if row["file"].startswith(directory) and "expected" not in row["file"]
    ]
    assert rows
    for row in rows:
        path = get_shared_path(f"data/{row['file']}")
        items = read_items(path)
        untitled = [
            item for item in items if isinstance(item, Problem) and "no title" in item.message
        ]
        assert len(untitled) == (path.name in UNTITLED), path
        record_count = sum(isinstance(item, Record) for item in items)
        assert record_count + len(untitled) == int(row["records"]), path


def test_qasper_keeps_every_paragraph_under_its_section():
    path = get_shared_path("data/qasper/qasper-test-first70.json")
    for record, (key, paper) in zip(
        read_items(path), json.loads(path.read_bytes()).items(), strict=True
    ):
        assert (record.identifiers, record.supplement) == ([Identifier("arxiv", key)], True)
        texts = [text for section in paper["full_text"] for text in section["paragraphs"]]
        body = [chunk.text for chunk in record.chunks if chunk.section != "Figures and tables"]
        assert len(" ".join(body).split()) == len(" ".join(texts).split())


def test_both_qasper_layouts_agree(write_file):
    columns = {
        "section_name": ["Data ::: Walls", None],
        "paragraphs": [["One.", "Two."], ["Three."]],
    }
    sections = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    [original] = read_items(write_file({"2101.00001": {"title": "Moss", "full_text": sections}}))
    [columnar] = read_items(
        write_file([{"id": "2101.00001", "title": "Moss", "full_text": columns}])
    )
    assert original.chunks == columnar.chunks
    assert [(chunk.section, chunk.text, chunk.start_char) for chunk in original.chunks] == [
        ("Data ::: Walls", "One.\n\nTwo.", 0),
        ("", "Three.", 12),
    ]


def test_crossref_and_openalex_agree_on_a_work():
    works = read_real_records("crossref/commonmeta-crossref.json") + read_real_records(
        "openalex/work-W2121398592.json"
    )
    for work in works:
        assert work.title.startswith("Automated quantitative histology reveals vascular")
        assert work.abstract.startswith("Among various advantages, their small size makes")
        assert (work.year, work.month, work.day, work.volume) == (2014, 2, 11, "3")
        assert (work.kind, work.venue.name) == ("article", "eLife")
        assert Identifier("doi", "10.7554/elife.01567") in work.identifiers
        assert str(work.authors[0].name) == "Martial Sankar"
        assert work.authors[0].affiliation.startswith("Department of Plant Molecular Biology")
    assert [(len(work.references), str(work.references[0].identifier)) for work in works] == [
        (27, "doi:10.1038/nature02100"),
        (29, "openalex:W1964940342"),
    ]


def test_crossref_markup_dates_retraction_and_relations_are_mapped(write_file):
    fields = {
        "title": ["<i>Moss</i> &amp; fern"],
        "subtitle": ["a survey"],
        "author": [{"name": "Tide and Reef Council"}],
        "issued": {"date-parts": [[None]]},
        "published": {"date-parts": [[2019]]},
        "updated-by": [{"type": "retraction"}],
        "relation": {"has-preprint": [{"id-type": "doi", "id": "10.48550/arXiv.2101.00001"}]},
        "reference": [{"unstructured": "Renn. Lichen. doi:10.5555/cited."}],
    }
    [work] = read_items(write_file(make_crossref_work(**fields)))
    assert (work.title, work.year, work.retracted) == ("Moss & fern: a survey", 2019, True)
    assert work.authors[0].name == Name(literal="Tide and Reef Council")
    assert list(map(str, work.identifiers)) == ["doi:10.5555/0", "arxiv:2101.00001"]
    assert work.references[0].identifier == Identifier("doi", "10.5555/cited")


def test_arxiv_feed_and_snapshot_fields_are_mapped():
    [old] = read_real_records("arxiv/atom-old-id.xml")
    assert (old.provider_id, old.kind, old.year) == ("astro-ph/0601001", "preprint", 2006)
    assert (str(old.authors[0].name), old.authors[0].affiliation) == ("Andrew Gould", "Ohio State")
    first = read_real_records("arxiv/metadata-snapshot-head.jsonl")[0]
    assert first.title.endswith("at Tevatron and LHC energies")
    assert [str(author.name) for author in first.authors][::3] == ["C. Balázs", "C.-P. Yuan"]
    assert list(map(str, first.identifiers)) == [
        "arxiv:0704.0001",
        "doi:10.1103/physrevd.76.013009",
    ]
    assert (first.year, first.month, first.day) == (2007, 4, 2)
    [error] = read_problems(get_shared_path("data/formats/arxiv/atom-error-400.xml"))
    assert "incorrect id format for abc" in error.message


def test_dblp_fields_and_numbered_names_are_mapped():
    first = read_real_records("dblp/dblp-small.xml")[0]
    assert first.title == "Parallel Integer Sorting and Simulation Amongst CRCW Models"
    assert (first.container, first.year, first.pages) == ("Acta Inf.", 1996, "607–619")
    assert Identifier("doi", "10.1007/bf03036466") in first.identifiers
    numbered = read_real_records("dblp/dblp-fragment-no-root.xml")[0].authors[7]
    assert (str(numbered.name), numbered.ids) == (
        "Thomas Prescher",
        {"dblp": "Thomas Prescher 0002"},
    )


def test_dblp_entities_are_decoded_and_home_pages_are_reported(write_file):
    person = '<www key="homepages/1"><author>Ada Moss</author><title>Home Page</title></www>'
    paper, warning = read_items(
        write_file(make_document("dblp", 1).replace("</dblp>", f"{person}</dblp>"))
    )
    assert str(paper.authors[0].name) == "Katrin Brühl"
    assert (warning.skipped, "people" in warning.message) == (False, True)


def test_escaped_markup_in_openalex_abstract_is_removed(write_file):
    work = make_openalex_work() | {"abstract_inverted_index": {"&lt;p&gt;Moss&lt;/p&gt;": [0]}}
    assert read_records(write_file(to_json_lines([work])))[0].abstract == "Moss"


FEN = {"display_name": "Fen University", "type": "education"}


@pytest.mark.parametrize(
    ("institutions", "source", "school"),
    [
        ([], {"display_name": "The University of Fenland"}, "The University of Fenland"),
        ([], {"display_name": "Moss Commons (Fen University)"}, "Fen University"),
        ([], {"display_name": "Moss", "host_organization_name": "Fen College"}, "Fen College"),
        ([FEN], {"display_name": "Zenodo", "host_organization_name": "CERN"}, "Fen University"),
        ([], {"display_name": "Zenodo"}, None),
    ],
)
def test_an_openalex_thesis_is_cited_with_its_school(write_file, institutions, source, school):
    work = make_openalex_work() | {"type": "dissertation", "primary_location": {"source": source}}
    work["authorships"][0]["institutions"] = institutions
    assert get_exported_school(write_file(to_json_lines([work]))) == school


def test_a_crossref_thesis_is_cited_with_its_school(write_file):
    names = {"publisher": "Fen Library", "institution": [{"name": "Fen University"}]}
    work = make_crossref_work(type="dissertation", **names)
    assert get_exported_school(write_file(to_json_lines([work]))) == "Fen University"


def test_a_real_openalex_thesis_names_its_school():
    path = get_shared_path("data/formats/openalex/work-W3038237952.json")
    assert get_exported_school(path) == "The University of Queensland"


def get_exported_school(path):
    match = re.search(r"school = \{(.*)\}", "".join(mapping.write(read_records(path))))
    return match and match[1]
