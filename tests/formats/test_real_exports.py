"""Compares real programs' exports with the manifest and with their `.expected` files."""

import csv
import re

import pytest
import yaml

from papers.bibliography.match_keys import fold_text
from papers.bibliography.record import Problem, Record
from papers.formats.base import UnknownFormat
from tests.formats.samples import get_author_names, read_items, read_records
from tests.support.skip import get_shared_path

DIRECTORIES = (
    "formats/bibtex",
    "formats/ris",
    "formats/csv",
    "formats/csl-json",
    "corpus/dblp-bibtex",
)
NOT_RIS = {"example_wos.ris": "Web of Science"}
# (read, skipped) for files where it is not (the manifest's count, 0).
COUNTS = {
    "mendeley.bib": (512, 0),  # The manifest misses types with an underscore; the YAML has 512.
    "ebsco_bib.bib": (1, 1),  # Unbalanced braces.
    "baseline_abstrackr.csv": (10, 1),  # A remark between the rows.
    # These hold records without a title.
    "google-scholar-mixed.bib": (193, 1),
    "RisImporterTest1.ris": (1, 2),
    "RisImporterTestDoiAndJournalTitle.ris": (0, 1),
    "example_bom.ris": (0, 1),
    "example_custom_list_tags.ris": (0, 1),
    "example_multiline.ris": (0, 3),
}


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_record_counts_match_the_manifest(directory):
    with get_shared_path("data/MANIFEST.tsv").open() as manifest:
        counts = {row["file"]: row["records"] for row in csv.DictReader(manifest, delimiter="\t")}
    paths = [
        p for p in get_shared_path(f"data/{directory}").rglob("*.*") if ".expected" not in p.name
    ]
    assert len(paths) >= 4
    for path in paths:
        if path.name in NOT_RIS:
            with pytest.raises(UnknownFormat, match=NOT_RIS[path.name]):
                read_items(path)
            continue
        items = read_items(path)
        read_count = sum(isinstance(item, Record) for item in items)
        skipped_count = sum(isinstance(item, Problem) and item.skipped for item in items)
        count = counts[str(path.relative_to(get_shared_path("data")))]
        assert (read_count, skipped_count) == (COUNTS.get(path.name) or (int(count), 0)), path.name


def get_key_fields(record):
    doi = next((item.value for item in record.identifiers if item.scheme == "doi"), None)
    return (
        fold_text(record.title),
        tuple(map(fold_text, get_author_names(record))),
        record.year,
        doi,
    )


def test_records_match_the_expected_bibtex():
    mismatches, compared_count = set(), 0
    for expected in get_shared_path("data/formats").rglob("*.expected.bib"):
        stem = expected.name.removesuffix("expected.bib")
        [source] = set(expected.parent.glob(f"{stem}*")) - {expected}
        actual = set(map(get_key_fields, read_records(source)))
        for record in read_records(expected):
            compared_count += 1
            if get_key_fields(record) not in actual:
                mismatches.add((source.name, record.title[:25]))
    assert compared_count > 70
    assert mismatches == {
        # CoLRev uses the book's title for this one.
        ("scopus_bib.bib", "Public Dummy Review Eight"),
        # JabRef joins five titles into one, and reads A2 as authors instead of editors.
        ("RisImporterTest1.ris", "Editorial: Open Source an"),
        ("RisImporterTest7.ris", "Testing Book Title"),
    }


def fold_letters(text):
    return fold_text(re.sub("<[^<>]*>", "", text)).replace(" ", "")


def list_differences(record, fields):
    parts = ("name", "firstName", "prefix", "lastName", "suffix")
    expected_names = [
        fold_letters(" ".join(p.get(x, "") for x in parts)) for p in fields.get("author", [])
    ]
    _, _, year, doi = get_key_fields(record)
    checks = {
        # The other parser turns maths into Unicode, where the catalogue keeps it as TeX.
        "title": "$" in record.title or fold_letters(fields["title"]) == fold_letters(record.title),
        "authors": [p for p in expected_names if p != "others"]
        == list(map(fold_letters, get_author_names(record))),
        "year": "year" not in fields or int(fields["year"]) == year,
        "doi": "doi" not in fields or bool(doi and fields["doi"].lower().endswith(doi)),
    }
    return [field for field, is_equal in checks.items() if not is_equal]


@pytest.mark.slow
def test_records_match_another_parser():
    mismatches, compared_count = set(), 0
    for expected in get_shared_path("data/formats/bibtex/bibtex-parser").glob("*.expected.yaml"):
        entries = yaml.load(expected.read_text(), yaml.CSafeLoader)["entries"]
        actual = read_records(expected.with_name(expected.name.replace(".expected.yaml", ".bib")))
        for entry, record in zip(entries, actual, strict=True):
            compared_count += 1
            mismatches |= {
                (entry["key"], field) for field in list_differences(record, entry["fields"])
            }
    assert compared_count == 1104
    assert mismatches == {
        ("Bogadottir2012", "authors"),  # {\d} is an accent with no letter.
        ("", "authors"),  # "Flynn Joseph E., Jr." has no given name where BibTeX looks for one.
        ("Miller6", "year"),  # The year 6 is reported.
        ("Kunert_nt_2011", "doi"),  # A DOI that starts with "0." is also reported.
        ("Rigutti_2010a", "title"),  # Maths without dollar signs.
    }


def test_same_paper_is_equal_in_every_programs_export():
    doi, actual = "10.1038/s41467-024-48400-3", []
    for path in get_shared_path("data/formats").glob("*/asreview/*"):
        if path.name not in NOT_RIS:
            actual += [get_key_fields(r) for r in read_records(path) if get_key_fields(r)[3] == doi]
    assert len(actual) >= 12
    assert set(actual) == {
        (
            "cellular structure of dinosaur scales reveals retention of reptile type skin during"
            " the evolutionary transition to feathers",
            ("z yang", "b jiang", "j xu", "m e mcnamara"),
            2024,
            doi,
        )
    }
