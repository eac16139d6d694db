"""Each import format through the command, on a small file and a large one."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Figure, measure_seconds
from tests.formats import citation_samples as citations
from tests.formats import samples
from tests.support.processes import Installation
from tests.support.skip import SHARED

SIZES = (50, 5000)
_CITATION_FORMATS = ("bibtex", "ris", "csl-json", "csv", "jsonl")


def _write_input(path: Path, name: str, count: int) -> None:
    if name == "parquet":
        samples.write_parquet(path, [samples.make_paper_row(number) for number in range(count)])
    elif name == "xlsx":
        text = citations.make_citation_document("csv", count, abstract=samples.PROSE).removeprefix(
            "\ufeff"
        )
        citations.write_workbook(path, Papers=csv.reader(text.splitlines()))
    elif name in _CITATION_FORMATS:
        path.write_text(citations.make_citation_document(name, count, abstract=samples.PROSE))
    else:
        path.write_text(samples.make_document(name, count))


def measure_imports(directory: Path, server_url: str) -> Iterator[Figure]:
    for name in (*_CITATION_FORMATS, "xlsx", "parquet", *samples.TEXT_FORMATS):
        with Installation(tempfile.mkdtemp(dir=directory), server_url) as empty:
            empty.run("migrate")
            times = []
            for count in SIZES:
                _write_input(empty.home / "input", name, count)
                times.append(measure_seconds(empty.run, "import_papers", empty.home / "input"))
                if empty.query("SELECT count(*) FROM papers_paper") != [(count,)]:
                    raise RuntimeError(f"{name}: the import did not give {count} papers")
        yield f"Import {name}", " / ".join(f"{elapsed:.1f}" for elapsed in times) + " s"

    with Installation(tempfile.mkdtemp(dir=directory), server_url) as installation:
        _write_input(installation.home / "input", "jsonl", 5)
        installation.run("import_papers", installation.home / "input")
        times = [
            measure_seconds(installation.run, "import_papers", path, "--paper", paper)
            for paper, path in enumerate(sorted((SHARED / "data/formats/pdf").glob("*.pdf")), 1)
        ]
    yield "Import a PDF, quickest and slowest", f"{min(times):.1f} / {max(times):.1f} s"
