"""Imports that are killed, or that run concurrently."""

import json
import random
import time

import pytest

from tests.support.processes import Installation

pytestmark = pytest.mark.slow

TABLES = [
    "SELECT id, title, abstract, cite_key, CAST(byline AS text), venue_id FROM papers_paper",
    "SELECT id, name, paper_count FROM papers_author",
    "SELECT id, name, paper_count FROM papers_venue",
    "SELECT paper_id, position, author_id FROM papers_authorship",
    "SELECT paper_id, scheme, value, role FROM papers_identifier",
    "SELECT paper_id, source, key, digest FROM papers_sourcerecord",
]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """12,000 records of three authors each. Every tenth repeats a paper under another id."""
    rows = []
    for number in range(12_000):
        paper_number = number // 20 * 10 if number % 10 == 9 else number
        names = [f"Ada Moss{n}x" for n in random.Random(paper_number).sample(range(3000), 3)]
        rows.append(
            {
                "metadata": {
                    "id": f"forum{number:05}",
                    "venue": f"FERN {2000 + paper_number % 20}",
                },
                "paper": {
                    "title": f"Moss {paper_number}",
                    "authors": names,
                    "abstract": f"No. {paper_number}",
                },
            }
        )
    path = tmp_path_factory.mktemp("library") / "papers.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def dump_tables(installation):
    return [sorted(installation.query(query)) for query in TABLES]


@pytest.fixture(scope="module")
def expected_tables(library, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("expected")) as installation:
        assert installation.import_papers(library)["created"] == 10_800
        return dump_tables(installation)


def count_rows(installation, table):
    return installation.query(f"SELECT count(*) FROM papers_{table}")[0][0]


def test_killed_import_leaves_complete_papers_and_rerun_finishes(
    installation, library, expected_tables
):
    installation.run("migrate")
    for delay in (0.0, 0.3):
        previous_count = count_rows(installation, "paper")
        with installation.start("import_papers", library) as process:
            while count_rows(installation, "paper") == previous_count:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            time.sleep(delay)
            process.kill()
        paper_count = count_rows(installation, "paper")
        assert previous_count < paper_count < 10_800
        assert count_rows(installation, "authorship") == 3 * paper_count
    installation.import_papers(library)
    assert dump_tables(installation) == expected_tables
    installation.run("verify")


def test_concurrent_imports_create_no_duplicates(installation, library, expected_tables):
    processes = [installation.start("import_papers", library, "--json") for _ in range(2)]
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert sum(result["created"] for result in results) == 10_800
    assert dump_tables(installation) == expected_tables
    installation.run("verify")
