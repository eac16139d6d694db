"""The public test collections that benchmarks/relevance.py searches."""

import csv
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.skip import SHARED

DATA = SHARED / "data"
QASPER_TEST = DATA / "qasper/qasper-test-first70.json"
QASPER_TRAIN = DATA / "qasper/qasper-train-10papers.hf-columns.jsonl"


@dataclass
class Collection:
    items: list[dict[str, Any]]  # CSL-JSON. `volume`, which is not searched, holds the source's id.
    queries: dict[str, str]
    relevant: dict[str, set[str]]  # By query.


def _make_item(key: str, title: str, abstract: str, authors: list[str]) -> dict[str, Any]:
    names = [dict(zip(("family", "given"), name.split(",", 1), strict=False)) for name in authors]
    described = {"title": title, "abstract": abstract, "author": names}
    return {"id": key, "type": "article-journal", "volume": key, **described}


def _read_json_lines(path: Path) -> Iterator[Any]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def load_scifact(split: str) -> Collection:
    directory = DATA / "relevance/scifact"
    relevant = defaultdict(set)
    with open(directory / f"qrels/{split}.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            relevant[row["query-id"]].add(row["corpus-id"])
    return Collection(
        [
            _make_item(d["_id"], d["title"], d["text"], [])
            for d in _read_json_lines(directory / "corpus.jsonl.gz")
        ],
        {query["_id"]: query["text"] for query in _read_json_lines(directory / "queries.jsonl")},
        relevant,
    )


def _parse_smart(text: str) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Entries that start with `.I id`, and have parts that start with `.T`, `.A`, `.W`."""
    for entry in re.split(r"^\.I ", text, flags=re.MULTILINE)[1:]:
        key, *pieces = re.split(r"^\.([A-Z])\s*$", entry, flags=re.MULTILINE)
        parts: dict[str, list[str]] = defaultdict(list)
        for letter, content in zip(pieces[::2], pieces[1::2], strict=True):
            parts[letter] += filter(None, map(str.strip, content.splitlines()))
        yield key.strip(), parts


def load_cisi() -> Collection:
    directory = DATA / "relevance/cisi"
    relevant = defaultdict(set)
    for line in (directory / "CISI.REL").read_text().splitlines():
        query, document, *_ = line.split()
        relevant[query].add(document)
    documents = _parse_smart(gzip.decompress((directory / "CISI.ALL.gz").read_bytes()).decode())
    return Collection(
        [_make_item(key, " ".join(d["T"]), " ".join(d["W"]), d["A"]) for key, d in documents],
        {
            key: " ".join(q["T"] + q["W"])
            for key, q in _parse_smart((directory / "CISI.QRY").read_text())
        },
        relevant,
    )


Question = tuple[str, str, set[str]]  # The paper's arXiv id, the question, its evidence paragraphs.


def load_qasper_test() -> Iterator[Question]:
    for arxiv_id, paper in json.loads(QASPER_TEST.read_text()).items():
        paragraphs = {text for section in paper["full_text"] for text in section["paragraphs"]}
        for question in paper["qas"]:
            evidence = {text for one in question["answers"] for text in one["answer"]["evidence"]}
            yield arxiv_id, question["question"], evidence & paragraphs


def load_qasper_train() -> Iterator[Question]:
    for paper in _read_json_lines(QASPER_TRAIN):
        paragraphs = {text for section in paper["full_text"]["paragraphs"] for text in section}
        for question, answers in zip(
            paper["qas"]["question"], paper["qas"]["answers"], strict=True
        ):
            evidence = {text for answer in answers["answer"] for text in answer["evidence"]}
            yield paper["id"], question, evidence & paragraphs
