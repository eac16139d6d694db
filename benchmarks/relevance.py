"""How well search ranks, measured through the HTTP API. Prints the table of docs/search.md.

python -m benchmarks.relevance [scifact cisi qasper titles] [--corpus HOME] [--search-url URL]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import log2
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import urlencode

from benchmarks import relevance_data as data
from benchmarks.timing import Client
from papers.bibliography.match_keys import fold_text
from tests.support.processes import Installation

PARTS = ("scifact", "cisi", "qasper", "titles")
ACL = data.DATA / "corpus/acl-anthology"

ApiGetter = Callable[..., Any]
Figures = Iterator[tuple[str, str]]


@contextmanager
def serve_api(installation: Installation) -> Iterator[ApiGetter]:
    with installation.serve("--workers", 1) as origin:
        client = Client(origin)
        yield lambda path, **query: json.loads(client.get(f"/api/v1/{path}/?{urlencode(query)}"))


def measure_ndcg_at_10(get_json: ApiGetter, collection: data.Collection) -> str:
    scores = []
    for key, relevant in collection.relevant.items():
        page = get_json(
            "papers", q=collection.queries[key], match="any", page_size=10, fields="volume"
        )
        found = [paper["volume"] in relevant for paper in page["results"]]
        ideal = [True] * min(len(relevant), 10)
        scores.append(_compute_gain(found) / _compute_gain(ideal))
    return f"{mean(scores):.3f} ({len(scores)} queries)"


def _compute_gain(found: list[bool]) -> float:
    return sum(relevant / log2(rank + 1) for rank, relevant in enumerate(found, 1))


def measure_ranking(installation: Installation, collections: dict[str, data.Collection]) -> Figures:
    """The collections share their documents."""
    items = next(iter(collections.values())).items
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "documents.json")).write_text(json.dumps(items))
        installation.import_papers(path, "--format", "csl-json")
    with serve_api(installation) as get_json:
        for name, collection in collections.items():
            yield f"{name}, nDCG@10", measure_ndcg_at_10(get_json, collection)


def measure_scifact(installation: Installation) -> Figures:
    return measure_ranking(
        installation, {f"SciFact {part}": data.load_scifact(part) for part in ("test", "train")}
    )


def measure_cisi(installation: Installation) -> Figures:
    return measure_ranking(installation, {"CISI": data.load_cisi()})


def _format_share(successes: Iterable[bool]) -> str:
    listed = list(successes)
    return f"{mean(listed):.1%} ({sum(listed):,} of {len(listed):,})"


def _is_evidence_found(
    get_json: ApiGetter, arxiv_id: str, question: str, evidence: set[str]
) -> bool:
    """A chunk counts if it holds a whole evidence paragraph, or is cut from one."""
    paper = get_json(f"papers/arxiv:{arxiv_id}")["id"]
    chunks = get_json("chunks", q=question, paper=paper, page_size=5)["results"]
    return any(
        paragraph in text or text in paragraph
        for text in (fold_text(chunk["text"]) for chunk in chunks)
        for paragraph in map(fold_text, evidence)
        if text and paragraph
    )


def measure_qasper(installation: Installation) -> Figures:
    installation.import_papers(data.QASPER_TEST, data.QASPER_TRAIN)
    with serve_api(installation) as get_json:
        for name, questions in (
            ("test", data.load_qasper_test()),
            ("train", data.load_qasper_train()),
        ):
            found = (
                _is_evidence_found(get_json, *question) for question in questions if question[2]
            )
            yield f"QASPER {name}, evidence in the top five chunks", _format_share(found)


def measure_titles(installation: Installation, seed: int = 0) -> Figures:
    every = [row[0] for row in installation.query("SELECT title FROM papers_paper ORDER BY id")]
    with serve_api(installation) as get_json:
        firsts = (
            get_json("papers", q=title, page_size=1, fields="title")["results"]
            == [{"title": title}]
            for title in random.Random(seed).sample(every, 1000)
        )
        yield "ACL titles, pasted, that come first", _format_share(firsts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--corpus", type=Path, help="A home that already holds the ACL Anthology.")
    parser.add_argument("--search-url", default="", help="OpenSearch, to measure that engine.")
    parser.add_argument("--seed", type=int, default=0, help="Picks the titles.")
    options = parser.parse_args()
    measures: dict[str, Callable[[Installation], Figures]] = {
        "scifact": measure_scifact,
        "cisi": measure_cisi,
        "qasper": measure_qasper,
        "titles": lambda installation: measure_titles(installation, options.seed),
    }
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"choose from {', '.join(PARTS)}, not {', '.join(unknown)}")
    print("| Measure | Result |\n| --- | --- |")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as directory:
            home = options.corpus if part == "titles" and options.corpus else Path(directory)
            installation = Installation(home, server_url="", SEARCH_URL=options.search_url)
            if part == "titles" and not options.corpus:
                installation.import_papers(ACL / "xml", ACL / "yaml/venues")
            for name, figure in measures[part](installation):
                print(f"| {name} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
