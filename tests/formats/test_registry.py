"""Behavior common to all formats: detection, encodings, containers, invalid input and limits."""

import gzip
import json
import re
import subprocess
import sys

import pytest

from papers.bibliography.problems import get_code_and_value
from papers.formats.base import MAX_RECORD_SIZE, ReadOptions, UnknownFormat, UnreadableFile
from papers.formats.registry import FORMATS, WRITERS, read_file
from tests.formats.samples import (
    ROW_FACTORIES,
    TEMPLATES,
    TEXT_FORMATS,
    make_crossref_work,
    make_document,
    make_paper_row,
    read_items,
    read_problems,
    read_records,
    read_titles,
    to_json_lines,
    write_parquet,
)
from tests.support.skip import ROOT

TITLES = ["Moss 0", "Moss 1", "Moss 2"]


def read_without_locations(path, **options):
    records = read_records(path, **options)
    for record in records:
        record.place = ""
    return records


def test_every_format_module_has_the_functions_that_its_row_requires():
    for name, file_format in FORMATS.items():
        expected = ["can_read", "read", *(["write"] if name in WRITERS else [])]
        assert all(callable(getattr(file_format.module, key)) for key in expected), name


def test_importing_the_registry_imports_no_format_module():
    script = "import sys, papers.formats.registry; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert not {file_format.module.__name__ for file_format in FORMATS.values()} & set(modules)


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_bom_newlines_gzip_and_utf16_do_not_change_records(write_file, name):
    text = make_document(name, 3)
    expected = read_without_locations(write_file(text))
    assert [record.title for record in expected] == TITLES
    assert read_problems(write_file(text)) == []
    for variant in (
        "\ufeff" + text,
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.rstrip(),
        "\n\n" + text + "\n\n",
        gzip.compress(text.encode()),
    ):
        assert read_without_locations(write_file(variant)) == expected
    assert read_without_locations(write_file(text.encode("utf-16")), encoding="utf-16") == expected


@pytest.mark.parametrize("name", ROW_FACTORIES)
def test_every_container_yields_the_same_records(write_file, tmp_path, name):
    rows = [ROW_FACTORIES[name](number) for number in range(3)]
    expected = read_without_locations(write_file(to_json_lines(rows)))
    for content in (
        rows,
        json.dumps(rows),
        {"count": 3, "results": rows},
        {"status": "ok", "message": {"items": rows, "total": 3}},
        {"rows": [{"row_idx": 0, "row": row} for row in rows]},
        [{"venue": "FERN", "submissions": rows}],
        to_json_lines([{"items": rows[:2]}, {"items": rows[2:]}]),
        "".join(json.dumps(row, indent=2) for row in rows),
    ):
        assert read_without_locations(write_file(content)) == expected
    assert read_without_locations(write_parquet(tmp_path / "rows", rows)) == expected
    assert read_without_locations(write_file(rows), format=name) == expected


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_entries_across_block_boundaries_are_read_with_progress(write_file, name):
    path = write_file(make_document(name, 400))
    positions = []
    records = list(read_file(path, ReadOptions(), positions.append))
    assert [record.title for record in records] == [f"Moss {number}" for number in range(400)]
    assert positions == sorted(positions)
    assert positions[0] < positions[-1] == path.stat().st_size


@pytest.mark.parametrize("line_index", range(3))
@pytest.mark.parametrize(
    "damage", ['{"metadata": {"id": "x"', '{"metadata" 1}', "{oops}", '{"a": [1, 2', "7", "words"]
)
def test_malformed_json_line_is_skipped(write_file, line_index, damage):
    rows = make_document("papers", 3).splitlines()
    rows.insert(line_index, damage)
    path = write_file("\n".join(rows), "papers.jsonl")
    assert read_titles(path) == TITLES
    assert {problem.place.rpartition(", ")[2] for problem in read_problems(path)} == {
        f"line {line_index + 1}"
    }


def test_malformed_item_of_indented_array_is_skipped(write_file):
    text = json.dumps([make_crossref_work(number) for number in range(3)], indent=2)
    path = write_file(text.replace('"Moss 1"', '"Moss "1"'))
    assert read_titles(path) == ["Moss 0", "Moss 2"]
    [problem] = read_problems(path)
    line = text[: text.index("Moss 1")].count("\n") + 1
    assert problem.place.startswith("item 2")
    assert f"at line {line})" in problem.message


@pytest.mark.parametrize("name", ["acl", "dblp", "arxiv-atom"])
@pytest.mark.parametrize("damage", ["R&D", "<b>Moss", "&nosuch;", "\x01"])
def test_malformed_xml_entry_is_skipped(write_file, name, damage):
    text = make_document(name, 3)
    path = write_file(text.replace("Moss 1", damage))
    assert read_titles(path) == ["Moss 0", "Moss 2"]
    line = text[: text.index("Moss 1")].count("\n") + 1
    assert [problem.place for problem in read_problems(path)] == [f"line {line}"]


def test_unclosed_xml_entry_is_reported_and_commented_one_is_ignored(write_file):
    header, entry, footer = TEMPLATES["acl"]
    unclosed = entry.format(7).replace("</paper>", "")
    comment = f"<!-- {entry.format(8) * 200} -->"
    quoted = entry.format(1).replace("Moss 1", "<![CDATA[</paper> &amp;]]>")
    path = write_file(
        header + unclosed + entry.format(0) + comment + quoted + '<paper id="9"/>' + footer
    )
    assert read_titles(path) == ["Moss 0", "</paper> &amp;"]
    assert len(read_problems(path)) == 2


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([make_paper_row(0), make_paper_row(1)])[:-30],
        json.dumps([make_paper_row(0), make_paper_row(1)], indent=1)[:-30],
        json.dumps([make_paper_row(0)])[:-1],
        make_document("acl", 2)[:-50],
        make_document("dblp", 1).removesuffix("</dblp>\n"),
        gzip.compress(make_document("papers", 900).encode())[:-200],
    ],
    ids=["list", "indented list", "list end", "entry", "root", "gzip"],
)
def test_truncated_file_raises_after_its_valid_records(write_file, content):
    items = read_file(write_file(content), ReadOptions())
    assert next(items).title == "Moss 0"
    with pytest.raises(UnreadableFile, match=r"cut off|nothing after"):
        list(items)


@pytest.mark.parametrize(
    ("content", "name", "expected_message"),
    [
        ("", "empty.json", "is empty"),
        ("FN Clarivate\nPT J", "savedrecs.txt", "Web of Science"),
        ('<?xml version="1.0"?><xml><records><record>', "library.xml", "EndNote XML"),
        ('<!-- Fields -->\n<!ENTITY % f "author|title|year|url">\n<!-- End -->', "a.dtd", "known"),
        (b"PK\x03\x04....word/document.xml", "paper.docx", "Word"),
        (b"PK\x03\x04....papers.bib", "papers.zip", "zip archive"),
        (b"BZh91AY", "papers.bz2", "unpack"),
        ("<!DOCTYPE html><html>", "paper.pdf", "web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "train.parquet", "LFS"),
        ('{"name": "moss", "version": 1}', "package.json", "name, version"),
        ("- canonical: {first: Ada, last: Moss}\n", "name_variants.yaml", "no known format"),
        ("See doi:10.5555/1 for more.\n", "README.txt", "no known format"),
        ("Permission is granted.\n", "LICENSE-MIT.md", "no known format"),
    ],
)
def test_unsupported_format_error_describes_the_file(write_file, content, name, expected_message):
    with pytest.raises(UnknownFormat, match=expected_message):
        read_items(write_file(content, name))


@pytest.mark.parametrize("name", TEXT_FORMATS)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_wrong_encoding_error_names_the_option(write_file, name, encoding):
    text = make_document(name, 1).replace("Moss 0", "Brühl")
    path = write_file(text.encode(encoding))
    with pytest.raises(UnreadableFile, match="--encoding"):
        read_items(path)
    assert read_titles(path, encoding=encoding) == ["Brühl"]


def test_xml_encoding_declaration_is_used(write_file):
    text = make_document("dblp", 1).replace('"1.0"', '"1.0" encoding="ISO-8859-1"')
    assert read_titles(write_file(text.replace("Moss 0", "Brühl").encode("latin-1"))) == ["Brühl"]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"encoding": "nosuch"}, "--encoding"),
        ({"encoding": "zip"}, "--encoding"),
        ({"format": "nosuch"}, "--format"),
        ({"format": "acl"}, "no entries"),
    ],
)
def test_invalid_option_is_rejected(write_file, options, expected_message):
    with pytest.raises(UnreadableFile, match=expected_message):
        read_items(write_file(make_document("papers", 1)), **options)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", ("empty_file", "")),
        ("7\n", ("not_an_object", "7")),
        ('{"name": "{moss}"}', ("unknown_fields", "'name'")),
        ('{"name" 1}', ("invalid_json", "expecting a name and a colon")),
        (b"%PDF-1.4", ("damaged_pdf", "")),
    ],
)
def test_file_error_has_code_and_value(write_file, content, expected):
    with pytest.raises(UnreadableFile) as error:
        read_items(write_file(content, "input.json" if isinstance(content, str) else "input"))
    assert get_code_and_value(str(error.value)) == expected


def test_problem_keeps_its_code_when_its_message_is_sanitized(write_file):
    [problem] = read_problems(write_file("title,x  {y}\nMoss,1\n", "input.csv"))
    assert problem.message == "columns not used: x {y}"
    assert get_code_and_value(problem.message) == ("unused_columns", "x  {y}")


def test_missing_file_is_rejected(tmp_path):
    with pytest.raises(UnreadableFile, match="no such file"):
        read_items(tmp_path / "missing")


def test_xml_entities_are_neither_expanded_nor_fetched(write_file):
    private = write_file("private words", "private.txt")
    definitions = f'[<!ENTITY file SYSTEM "{private.as_uri()}"><!ENTITY many "ha ha ha">]'
    text = make_document("dblp", 3).replace('SYSTEM "dblp.dtd"', definitions)
    path = write_file(text.replace("Moss 0", "&file;").replace("Moss 1", "&many;"))
    assert read_titles(path) == ["Moss 2"]
    assert [re.search("'(.*)'", item.message)[1] for item in read_problems(path)] == [
        "file",
        "many",
    ]


@pytest.mark.parametrize("depth", [150, 50_000])
def test_record_over_nesting_limit_is_skipped(write_file, depth):
    for position in range(3):
        nested = f'"x": {"[" * depth}{"]" * depth}, "title": "Moss {position}"'
        path = write_file(make_document("papers", 3).replace(f'"title": "Moss {position}"', nested))
        assert len(read_records(path)) == 2
        assert "limit of 100 levels" in read_problems(path)[0].message
    markup = "<i>" * 2 * depth + "</i>" * 2 * depth
    assert read_titles(write_file(make_document("acl", 2).replace("Moss 0", markup))) == ["Moss 1"]


@pytest.mark.parametrize("name", ["papers", "acl", "saved-table"])
def test_record_over_size_limit_is_rejected(write_file, name):
    path = write_file(make_document(name, 2).replace("Moss 1", "x" * (MAX_RECORD_SIZE + 100_000)))
    with pytest.raises(UnreadableFile, match="limit of 32 MB"):
        read_items(path)


def test_file_over_expansion_limit_is_rejected(write_file, tmp_path):
    padding = gzip.compress(b" " * 2**20 + b"\n") * 100
    with pytest.raises(UnreadableFile, match="200 times"):
        read_items(write_file(gzip.compress(make_document("dblp", 1).encode()) + padding))
    rows = [make_paper_row(padding="x" * 200_000)] * 200
    with pytest.raises(UnreadableFile, match="200 times"):
        read_items(write_parquet(tmp_path / "rows", rows))


def test_a_paper_with_5000_authors_is_within_the_limits(write_file):
    authors = [{"given": "Ada", "family": f"Moss{number}"} for number in range(5000)]
    [record] = read_items(write_file(make_crossref_work(author=authors)))
    assert len(record.authors) == 5000
