"""Exports of the whole ACL Anthology."""

import json
import os
import subprocess

import ijson
import pytest

from papers.bibliography.dates import MONTHS
from tests.support.processes import Installation
from tests.support.skip import find_program, get_shared_path

pytestmark = pytest.mark.slow

PAPER_COUNT = 103_514


def export_and_assert_bounded_memory(corpus, name, path):
    with Installation(path.with_name("empty"), corpus.server_url) as empty:
        empty.run("export_papers", "--format", name)
        baseline = empty.measure_peak_memory("export_papers", "--format", name)
    peak = corpus.measure_peak_memory("export_papers", "--format", name, "--output", path)
    assert path.stat().st_size > 100 * 1024**2
    assert peak - baseline < 40


def test_bibtex_program_reads_the_export(corpus, tmp_path):
    export_and_assert_bounded_memory(corpus, "bibtex", tmp_path / "all.bib")
    (tmp_path / "all.aux").write_text("\\citation{*}\n\\bibdata{all}\n\\bibstyle{names}\n")
    # Debian ships the program without styles. This style makes BibTeX parse every name.
    (tmp_path / "names.bst").write_text(
        "ENTRY {author title booktitle journal year month abstract} {} {}\n"
        "INTEGERS {n}\n"
        + "".join(f'MACRO {{{month}}} {{"{month}"}}\n' for month in MONTHS)
        + "FUNCTION {show} { author empty$ {#0} {author num.names$} if$ 'n :=\n"
        '  {n #0 >} {author n "{f.~}{vv~}{ll}{, jj}" format.name$ pop$ n #1 - \'n :=} while$\n'
        '  title "t" change.case$ pop$ cite$ write$ newline$ }\n'
        + "".join(
            f"FUNCTION {{{kind}}} {{show}}\n" for kind in ("article", "inproceedings", "misc")
        )
        + "READ\nITERATE {call.type$}\n"
    )
    run = subprocess.run(
        [find_program("bibtex"), "-terse", "all"],
        cwd=tmp_path,
        env={**os.environ, "max_strings": "1000000", "BSTINPUTS": ".", "BIBINPUTS": "."},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert (run.returncode, run.stdout) == (0, "")
    assert len(set((tmp_path / "all.bbl").read_text().split())) == PAPER_COUNT


def test_the_csl_json_export_is_valid(postgresql_corpus, tmp_path):
    import jsonschema_rs

    export_and_assert_bounded_memory(postgresql_corpus, "csl-json", tmp_path / "all.json")
    schema = json.loads(get_shared_path("data/schemas/csl-data.json").read_text())
    validator = jsonschema_rs.Draft7Validator(schema)
    assert not validator.is_valid([{"id": "a", "type": "paper"}])
    ids = set()
    with (tmp_path / "all.json").open("rb") as file:
        for item in ijson.items(file, "item"):
            validator.validate([item])
            ids.add(item["id"])
    assert len(ids) == PAPER_COUNT
