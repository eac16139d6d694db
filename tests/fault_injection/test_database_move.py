import filecmp

import pytest

from tests.support.processes import Installation

pytestmark = pytest.mark.slow


def test_the_corpus_moves_to_postgresql_and_back_unchanged(corpus, postgresql_corpus, tmp_path):
    postgresql_corpus.run("backup", tmp_path / "backup.zip")
    returned = Installation(tmp_path / "returned", server_url="")
    assert "103,514 papers" in returned.run("restore", tmp_path / "backup.zip").stdout
    exports = [tmp_path / f"{name}.jsonl" for name in ("first", "moved", "returned")]
    for installation, export in zip((corpus, postgresql_corpus, returned), exports, strict=True):
        installation.run("export_papers", "--format", "jsonl", "--output", export)
    with exports[0].open("rb") as lines:
        assert sum(1 for _ in lines) == 103_514
    assert all(filecmp.cmp(exports[0], export, shallow=False) for export in exports[1:])
    returned.run("verify")
