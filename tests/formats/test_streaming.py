"""Peak memory does not grow with the size of the input file."""

import json
import os
import subprocess
import sys

import pytest

from papers.formats.registry import WRITERS
from tests.formats.citation_samples import make_citation_document
from tests.formats.samples import PROSE, TEXT_FORMATS, make_document, make_paper_row, write_parquet
from tests.support.skip import ROOT, skip_unless

# Arrow's own allocator reserves some 20 MB more over the first rows, whatever the file's size.
ENVIRONMENT = {**os.environ, "ARROW_DEFAULT_MEMORY_POOL": "system"}
# Measures the process's peak, because parsers allocate outside Python's heap.
READ_SCRIPT = """
import re, sys
from pathlib import Path
from papers.formats.base import ReadOptions
from papers.formats.registry import read_file
count = sum(1 for _ in read_file(Path(sys.argv[1]), ReadOptions()))
print(count, re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def write_input(path, name, count):
    if name == "parquet":
        # Distinct text per row, because dictionary encoding stores a repeated value once.
        write_parquet(path, [make_paper_row(n, padding=f"{n:09}" * 60) for n in range(count)])
    elif name == "envelope":
        path.write_text(json.dumps({"results": [make_paper_row(n) for n in range(count)]}))
    elif name in TEXT_FORMATS:
        path.write_text(make_document(name, count))
    else:
        path.write_bytes(make_citation_document(name, count, abstract=PROSE).encode())


@pytest.mark.slow
@pytest.mark.parametrize("name", [*TEXT_FORMATS, *WRITERS, "medline", "parquet", "envelope"])
def test_peak_memory_is_independent_of_file_size(tmp_path, name):
    skip_unless(sys.platform == "linux", "Linux")
    peaks = []
    for count in (1_500, 15_000):  # The larger file is about 10 MB.
        write_input(tmp_path / "input", name, count)
        command = [sys.executable, "-c", READ_SCRIPT, tmp_path / "input"]
        output = subprocess.check_output(command, cwd=ROOT, env=ENVIRONMENT)
        item_count, kilobytes = map(int, output.split())
        assert item_count == count
        peaks.append(kilobytes)
    assert peaks[1] - peaks[0] < 5_000
