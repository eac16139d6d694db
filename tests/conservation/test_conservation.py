"""No record, author, review or reference of a real file is lost without a reported problem."""

import io
import json
from contextlib import suppress

import pytest
from django.core.management import call_command
from django.core.management.base import CommandError

from papers.models import Authorship, Chunk, Citation, Paper, Review
from tests.conservation import json_readers, text_readers
from tests.conservation.losses import find_losses
from tests.support.skip import SHARED, get_shared_path

pytestmark = pytest.mark.slow

DIRECTORIES = ("formats", "openreview", "qasper")
FILES = sorted(
    str(path.relative_to(SHARED / "data"))
    for directory in DIRECTORIES
    for path in (SHARED / "data" / directory).rglob("*")
    if path.is_file()
)
# Files in formats that the product does not import. It must say so.
UNSUPPORTED_PATTERNS = ("*.expected.yaml", "*.expected.json", "*.dtd", "example_wos.ris")
# The first pattern that matches a path selects its reader.
READERS = {
    "*.bib": text_readers.read_bibtex,
    "*.ris": text_readers.read_ris,
    "*.csv": text_readers.read_csv,
    "*.pdf": text_readers.read_pdf,
    "arxiv/*.xml": text_readers.read_arxiv_feed,
    "dblp/*.xml": text_readers.read_dblp,
    "arxiv/*.jsonl": json_readers.read_arxiv_snapshot,
    "crossref/*": json_readers.read_csl_or_crossref,
    "csl-json/*": json_readers.read_csl_or_crossref,
    "openalex/*": json_readers.read_openalex,
    "qasper/*": json_readers.read_qasper,
    "openreview/flattened/*": json_readers.read_flattened_openreview,
    "openreview/v[12]-*": json_readers.read_openreview_notes,
    "openreview/v[12]-*/*": json_readers.read_openreview_notes,
}


def import_file(path):
    """Run `import_papers` and return its problems, which include an unreadable file."""
    output = io.StringIO()
    with suppress(CommandError):
        call_command("import_papers", str(path), "--json", stdout=output, stderr=io.StringIO())
    return json.loads(output.getvalue())["problems"]


def read_expected_records(path):
    readers = [reader for pattern, reader in READERS.items() if path.match(pattern)]
    assert readers, f"READERS has no pattern for {path}"
    return list(readers[0](path))


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_directory_has_files_to_check(directory):
    get_shared_path(f"data/{directory}")
    assert any(name.startswith(directory) for name in FILES)


@pytest.mark.parametrize("name", FILES)
def test_import_keeps_or_reports_every_item(empty_catalogue, name):
    path = get_shared_path(f"data/{name}")
    problems = import_file(path)

    if any(map(path.match, UNSUPPORTED_PATTERNS)):
        assert [(problem["file"], problem["place"]) for problem in problems] == [(str(path), "")]
        assert not Paper.all_objects.exists()
        return
    losses = find_losses(read_expected_records(path), problems)
    assert not losses, "\n".join([f"{len(losses)} losses in {name}:", *losses[:20]])


@pytest.mark.parametrize(
    ("name", "model", "expected_loss"),
    [
        ("formats/csl-json/zotero-pandoc.json", Paper, "missing record"),
        ("formats/ris/asreview/baseline_zotero.ris", Authorship, "missing author"),
        ("formats/crossref/commonmeta-crossref.json", Citation, "missing reference"),
        ("openreview/v1-nips2018-workshop-2forums.json", Review, "missing review"),
        ("qasper/qasper-dev-1paper.json", Chunk, "missing paragraph"),
    ],
)
def test_one_deleted_row_is_detected_as_a_loss(empty_catalogue, name, model, expected_loss):
    path = get_shared_path(f"data/{name}")
    problems = import_file(path)
    model.objects.earliest("pk").delete()

    losses = find_losses(read_expected_records(path), problems)

    assert any(expected_loss in loss for loss in losses)
