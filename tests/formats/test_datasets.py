"""The paper data set and the chunk data set."""

import json
import random

import pytest

from papers.bibliography.record import Identifier, Reference, Review
from tests.formats.samples import (
    TEMPLATES,
    make_chunk_row,
    make_document,
    make_paper_row,
    read_items,
    read_problems,
    read_records,
    to_json_lines,
    write_parquet,
)
from tests.support.skip import get_shared_path


@pytest.mark.parametrize(("name", "count", "problem_count"), [("papers", 99, 1), ("chunks", 5, 0)])
def test_all_four_containers_yield_the_same_records(
    write_file, tmp_path, name, count, problem_count
):
    json_lines = get_shared_path(f"samples/{name}.jsonl")
    rows = [json.loads(line) for line in json_lines.read_bytes().splitlines()]
    table = get_shared_path(f"samples/{name}-table.txt")
    results = []
    for path in (json_lines, table, write_file(rows), write_parquet(tmp_path / "rows", rows)):
        results.append(read_records(path))
        for record in results[-1]:
            record.place = ""
        assert len(read_problems(path)) == problem_count
    assert len(results[0]) == count
    assert results[0] == results[1] == results[2] == results[3]


def test_paper_sample_has_expected_fields():
    path = get_shared_path("samples/papers.jsonl")
    [problem] = read_problems(path)
    assert (problem.place, problem.message) == ("line 29", "the row IA2FOQpIrM has no title")
    records = read_records(path)
    assert len({record.venue.name for record in records}) == 14
    assert all(record.year and not record.decision for record in records)
    schemes = [item.scheme for record in records for item in record.identifiers]
    assert (schemes.count("doi"), schemes.count("arxiv")) == (4, 2)
    texts = {record.title: " ".join(c.text for c in record.chunks) for record in records}
    assert sum(map(bool, texts.values())) == 9
    assert not set("ﬁﬂ\x0c\x0f") & set("".join(texts.values()))
    assert "and Section 5 includes" in texts["PosEdiOn: Post-Editing Assessment in PythOn"]


def test_chunk_sample_has_expected_chunks():
    records = read_records(get_shared_path("samples/chunks-table.txt"))
    assert [record.year for record in records] == [2018, 2019, 2019, 2016, 2016]
    chunks = [chunk for record in records for chunk in record.chunks]
    assert (len(chunks), sum(chunk.excerpt for chunk in chunks)) == (100, 98)
    assert (chunks[0].index, chunks[0].start_char, chunks[0].end_char) == (25, 14306, 14941)


def test_string_and_object_reviews_are_converted(write_file):
    reviews = [
        "Sound.",
        {"id": "r1", "rating": "7: Good", "confidence": 4, "review": "Fine.", "novelty": 0.5},
        {"review_id": "r2", "score": 0.25, "review": {"main_review": "Thin.", "questions": "Why?"}},
        {"readers": ["FERN/Chairs"], "review": "Secret."},
        {"content": {"review": {"value": "Open."}, "summary": {"value": "Secret", "readers": []}}},
    ]
    [record] = read_items(
        write_file(make_paper_row(review={"decision": "Accept", "reviews": reviews}, topic="x"))
    )
    assert record.reviews == [
        Review(text="Sound."),
        Review("r1", text="Fine.", rating=7, rating_label="Good", confidence=4),
        Review("r2", text="Thin.\n\nQuestions: Why?", rating=0.25),
        Review(text="Open."),
    ]
    assert record.extra == {"topic": "x", "reviews": [{"id": "r1", "novelty": 0.5}]}


def test_string_and_object_citations_are_converted(write_file):
    cited = ["10.5555/A", "j0T6OQkyu-", "On Moss", {"title": "On Ferns", "year": 2020.0, "n": 1}]
    [record] = read_items(
        write_file(make_paper_row(cited_papers=cited, citing_papers=[{"arxiv_id": 2307.1377}]))
    )
    assert record.references == [
        Reference(Identifier("doi", "10.5555/a")),
        Reference(Identifier("openreview", "j0T6OQkyu-")),
        Reference(title="On Moss"),
        Reference(title="On Ferns", year=2020),
        Reference(Identifier("arxiv", "2307.13770"), incoming=True),
    ]
    assert record.extra == {"cited_papers": [cited[3]]}


def test_shuffled_chunk_rows_yield_one_record_per_paper(write_file):
    rows = [make_chunk_row(number, index) for number in range(5) for index in range(2, 12)]
    random.Random(1).shuffle(rows)
    records = sorted(read_items(write_file(to_json_lines(rows))), key=lambda record: record.title)
    assert [record.provider_id for record in records] == [f"arxiv:2101.0000{n}#2" for n in range(5)]
    assert all([chunk.index for chunk in record.chunks] == list(range(2, 12)) for record in records)
    assert all(record.supplement and record.partial_text for record in records)


@pytest.mark.parametrize(
    ("columns", "expected_message"),
    [
        ({"chunk_idx": "one"}, "chunk_idx must be a whole number"),
        ({"chunk_idx": None}, "no chunk_idx"),
        ({"chunk": " "}, "empty"),
        ({"chunk_end_char": 3}, "less than"),
        ({"chunk_idx": 0}, "another text"),
        ({"source_url": None, "title": ""}, "neither"),
    ],
)
def test_invalid_chunk_row_is_skipped(write_file, columns, expected_message):
    path = write_file(
        to_json_lines(
            [make_chunk_row(), make_chunk_row(index=1, **columns), make_chunk_row(index=2)]
        )
    )
    assert [chunk.index for chunk in read_records(path)[0].chunks] == [0, 2]
    [problem] = read_problems(path)
    assert problem.place == "line 2"
    assert expected_message in problem.message


def test_complete_chunk_ending_in_ellipsis_is_not_an_excerpt(write_file):
    [record] = read_items(write_file(make_chunk_row(chunk="And so on...", chunk_end_char=13)))
    assert not record.chunks[0].excerpt


def test_viewer_table_keeps_separators_in_chunk_text(write_file):
    text = "P(a | b) and |x|"
    [record] = read_items(write_file(make_document("saved-table", 1).replace("More.", text)))
    assert record.chunks[0].text.endswith(text)
    assert record.title == "Moss 0"


def test_merged_viewer_table_rows_are_reported(write_file):
    text = make_document("saved-table", 3)
    assert len(read_records(write_file(text.replace(" | ", "\xa0|\xa0")))) == 3
    path = write_file(text.replace("1,400 |", "1,400 | stray", 1))
    assert [record.title for record in read_records(path)] == ["Moss 2"]
    assert "cells where the table has 5" in read_problems(path)[0].message


def test_invalid_viewer_table_row_is_skipped(write_file):
    header, row, _ = TEMPLATES["saved-table"]
    short, truncated = row.format(1).replace("| Moss 1 ", ""), row.format(3)[:-12]
    path = write_file(header + row.format(0) + short + row.format(2) + truncated)
    assert [record.title for record in read_records(path)] == ["Moss 0", "Moss 2"]
    assert [problem.place for problem in read_problems(path)] == ["line 7", "line 11"]
