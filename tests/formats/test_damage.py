"""Reading a corrupted file yields valid items or raises `UnreadableFile`, and nothing else."""

import gzip
import io
import json
import zipfile

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Problem, Record
from papers.formats.base import ReadOptions, UnreadableFile
from papers.formats.registry import WRITERS, read_file
from tests.formats.citation_samples import make_citation_document, write_workbook
from tests.formats.samples import (
    MEDLINE_RECORDS,
    PROSE,
    ROW_FACTORIES,
    TEXT_FORMATS,
    make_document,
    make_paper_row,
    make_pdf,
    to_json_lines,
    write_parquet,
)

FRAGMENTS = st.binary(max_size=4) | st.sampled_from(
    [*(bytes([item]) for item in b'{}[]",:<>&|\n\0\\'), b"\\ud800", b"<!--", b"1e999", b"9" * 5000]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([0, 1, 5, 40, 10**6]), FRAGMENTS),
    min_size=1,
    max_size=3,
)
INVALID_VALUES = [
    None, True, -1, 10**30, 1.5, 1e300, "", "x\0\ud800", "$\\", [], [None], [[1]], ["x", 2], {},
    {"x": None}, [{"x": []}], {"value": [{}]},
]  # fmt: skip
SYNTAX_TOKENS = [
    *'{}"#@,;=$\\%()\n\r\t',
    " and ",
    "ER  - ",
    "TY  - ",
    "@string{",
    "crossref={moss1},",
    "²",
]
SYNTAX_EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999), st.integers(0, 3), st.sampled_from(SYNTAX_TOKENS).map(str.encode)
    ),
    min_size=1,
    max_size=8,
)
VENUE = "acronym: FERN\nname: Conference on Ferns\nis_acl: false\n"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


def encode_message(message):
    """msgspec does not encode subclasses of `str`."""
    assert isinstance(message, CodedMessage)
    return message[:]


def iter_valid_items(path):
    """Yield the items of `path`, asserting that each has its declared types and is storable."""
    for item in read_file(path, ReadOptions()):
        encoded = msgspec.json.encode(item, enc_hook=encode_message)
        assert msgspec.json.decode(encoded, type=type(item)) == item
        assert b"\\u0000" not in encoded.replace(b"\\\\", b"")
        assert not isinstance(item, Problem) or item.message
        yield item


def assert_reads_safely(path):
    try:
        list(iter_valid_items(path))
    except UnreadableFile as error:
        assert len(str(error).splitlines()) == 1  # noqa: PT017


def assert_neighbors_are_read(path):
    titles = {item.title for item in iter_valid_items(path) if isinstance(item, Record)}
    assert {"Moss 0", "Moss 2"} <= titles


def assert_edited_file_reads_safely(path, content, edits):
    for position, length, fragment in edits:
        start = position * 7919 % (len(content) + 1)
        content = content[:start] + fragment + content[start + length :]
    path.write_bytes(content)
    assert_reads_safely(path)


@pytest.mark.parametrize("name", TEXT_FORMATS)
@given(edits=EDITS)
def test_damaged_text_is_read_safely(directory, name, edits):
    assert_edited_file_reads_safely(
        directory / name, make_document(name, 2).replace(PROSE, "Moss.").encode(), edits
    )


@given(edits=EDITS)
def test_damaged_container_is_read_safely(directory, edits):
    rows = [make_paper_row(0), make_paper_row(1)]
    for name, content in {
        "rows.parquet": write_parquet(directory / "clean", rows).read_bytes(),
        "rows.gz": gzip.compress(to_json_lines(rows).encode(), mtime=0),
        "rows.json": json.dumps({"message": {"items": rows}}, indent=1).encode(),
        "fern.yaml": VENUE.encode(),
        "paper.txt": f"1 Introduction\nA hy-\nphen.\n\f2 Results\n{PROSE}".encode(),
    }.items():
        assert_edited_file_reads_safely(directory / name, content, edits)


@settings(max_examples=8)
@given(edits=EDITS)
def test_damaged_pdf_is_read_safely(directory, edits):
    assert_edited_file_reads_safely(directory / "paper.pdf", make_pdf([PROSE]), edits)


def iter_mutations(value, replacement):
    """Yield copies of `value` in which one nested value at a time is `replacement`."""
    yield replacement
    if isinstance(value, dict):
        for name, inner in value.items():
            for mutated in iter_mutations(inner, replacement):
                yield {**value, name: mutated}
    elif isinstance(value, list) and value:
        for mutated in iter_mutations(value[0], replacement):
            yield [mutated, *value[1:]]


@pytest.mark.parametrize("name", ROW_FACTORIES)
def test_wrong_type_in_row_skips_at_most_its_record(write_file, name):
    make_row = ROW_FACTORIES[name]
    mutated_rows = [row for value in INVALID_VALUES for row in iter_mutations(make_row(1), value)]
    # Formats that group rows by paper would keep only one mutated row of a file.
    for rows in (
        [[row] for row in mutated_rows] if name in ("openreview", "chunks") else [mutated_rows]
    ):
        assert_neighbors_are_read(write_file(to_json_lines([make_row(0), *rows, make_row(2)])))


@pytest.mark.parametrize("name", WRITERS)
@given(edits=EDITS | SYNTAX_EDITS)
def test_damaged_export_is_read_safely(directory, name, edits):
    assert_edited_file_reads_safely(
        directory / f"input.{WRITERS[name].extension}",
        make_citation_document(name, 2).encode(),
        edits,
    )


@pytest.fixture(scope="module")
def uncompressed_workbook(directory):
    """A workbook without compression or timestamps, so that edits are reproducible."""
    clean = write_workbook(directory / "clean.xlsx", Papers=[["title", "year"], ["Moss", 2020]])
    content = io.BytesIO()
    with zipfile.ZipFile(clean) as source, zipfile.ZipFile(content, "w") as target:
        for name in source.namelist():
            if not name.startswith(("docProps", "xl/theme")):
                target.writestr(zipfile.ZipInfo(name), source.read(name))
    return content.getvalue()


@given(edits=EDITS)
def test_damaged_workbook_is_read_safely(directory, uncompressed_workbook, edits):
    assert_edited_file_reads_safely(directory / "input.xlsx", uncompressed_workbook, edits)


@given(edits=EDITS)
def test_damaged_sheet_in_valid_archive_is_read_safely(directory, uncompressed_workbook, edits):
    path = directory / "input.xlsx"
    with (
        zipfile.ZipFile(io.BytesIO(uncompressed_workbook)) as source,
        zipfile.ZipFile(path, "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            for position, length, fragment in edits if "worksheets" in name else ():
                start = position % (len(content) + 1)
                content = content[:start] + fragment + content[start + length :]
            target.writestr(name, content)
    assert_reads_safely(path)


@given(edits=EDITS)
def test_damaged_medline_is_read_safely(directory, edits):
    assert_edited_file_reads_safely(directory / "pubmed.nbib", MEDLINE_RECORDS.encode(), edits)


@pytest.mark.parametrize("name", ["csl-json", "jsonl"])
def test_wrong_type_in_export_skips_at_most_its_record(write_file, name):
    text = make_citation_document(name, 3)
    first, middle, last = (
        map(json.loads, text.splitlines()) if name == "jsonl" else json.loads(text)
    )
    rows = [row for value in INVALID_VALUES for row in iter_mutations(middle, value)]
    assert_neighbors_are_read(write_file(to_json_lines([first, *rows, last])))
