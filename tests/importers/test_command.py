import gzip
import io
import json

import pytest
from django.core.management import CommandError, call_command

from papers.models import Batch, Change, ImportProblem, Paper, SourceRecord
from tests.formats.samples import make_note, make_submission
from tests.support.factories import import_papers

pytestmark = pytest.mark.usefixtures("catalogue")


def make_row(number, title="Moss {}", abstract=None):
    return {
        "metadata": {"id": f"forum{number:05}", "venue": "FERN 2020"},
        "paper": {"title": title.format(number), "authors": ["Ada Moss"], "abstract": abstract},
    }


def write_rows(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def get_summary(*arguments):
    output = io.StringIO()
    call_command("import_papers", *map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_invalid_record_is_reported_and_batch_is_stored(tmp_path):
    file = write_rows(tmp_path / "a.jsonl", make_row(1), make_row(2, title=""), make_row(3))
    problem, total = get_summary(file).splitlines()
    assert problem.startswith(f"{file}, line 2")
    assert "title" in problem
    assert total == "Read 3 records: 2 created, 0 updated, 0 unchanged, 1 skipped."
    batch = Batch.objects.get()
    assert (batch.details["files"], batch.details["created"]) == ([str(file)], 2)
    assert batch.finished_at
    assert batch.problems.get().skipped
    assert SourceRecord.objects.get(key="forum00003").data["title"] == "Moss 3"


def test_dry_run_predicts_import_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("papers.importers.runner.BATCH_ROWS", 2)
    import_papers(write_rows(tmp_path / "a.jsonl", make_row(1), make_row(2)))
    before = (Change.objects.count(), Batch.objects.count())
    rows = (
        make_row(1),
        make_row(2, abstract="New"),
        make_row(3),
        make_row(4, title=""),
        make_row(5, title="Moss 3"),
    )
    file = write_rows(tmp_path / "a.jsonl", *rows)
    output = get_summary(file, "--dry-run")
    assert "would change abstract: Moss 2\nwould create: Moss 3\n" in output
    predicted = import_papers(file, "--dry-run")
    assert (Change.objects.count(), Batch.objects.count()) == before
    assert import_papers(file) == predicted
    assert (predicted["created"], predicted["updated"]) == (1, 2)


def test_strict_import_writes_nothing_if_a_record_is_invalid(tmp_path):
    with pytest.raises(CommandError, match="nothing was written"):
        import_papers(
            write_rows(tmp_path / "a.jsonl", make_row(1), make_row(2, title="")), "--strict"
        )
    assert not Paper.objects.exists()
    assert import_papers(write_rows(tmp_path / "a.jsonl", make_row(1)), "--strict")["created"] == 1


def test_directory_import_is_recursive_and_ignores_unknown_formats(tmp_path):
    directory = tmp_path / "library"
    (directory / "inner").mkdir(parents=True)
    write_rows(directory / "a.jsonl", make_row(1))
    (directory / "inner/b.jsonl.gz").write_bytes(gzip.compress(json.dumps(make_row(2)).encode()))
    (directory / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    (directory / "inner/loop").symlink_to(directory)
    result = import_papers(directory)
    assert (result["read"], result["created"]) == (2, 2)
    assert [problem["file"] for problem in result["problems"]] == [str(directory / "logo.png")]


def test_paper_option_attaches_text_to_that_paper(tmp_path):
    import_papers(write_rows(tmp_path / "a.jsonl", make_row(1)))
    text = tmp_path / "moss.txt"
    text.write_text("Moss grows on the northern side of walls, where it stays damp.\n" * 10)
    assert "--paper" in import_papers(text)["problems"][0]["message"]
    result = import_papers(text, "--paper", "openreview:forum00001", "--publish", "text")
    assert result["updated"] == 1
    assert Paper.objects.get().has_full_text
    with pytest.raises(CommandError, match="no such paper"):
        import_papers(text, "--paper", "99999")


@pytest.mark.slow
def test_command_migrates_new_database_and_reports_missing_file_in_one_line(installation, tmp_path):
    valid_file = write_rows(tmp_path / "a.jsonl", make_row(1))
    result = installation.run("import_papers", tmp_path / "gone.bib", valid_file, check=False)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        f"Catalogue home: {installation.home}",
        f"CommandError: {tmp_path / 'gone.bib'}: no such file or directory",
    ]
    assert installation.query("SELECT title FROM papers_paper") == [("Moss 1",)]


def test_dry_run_matches_papers_of_its_earlier_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("papers.importers.runner.BATCH_ROWS", 1)
    bare, filled = tmp_path / "bare.csv", tmp_path / "filled.csv"
    bare.write_text("title,authors,year,pages\nMoss walls,Ada Moss,2020,\nTides,Ada Moss,2020,\n")
    filled.write_text(
        "title,authors,year,pages\nMoss walls,Ada Moss,2020,7\nMoss walls,Ada Moss,2020,8\n"
    )
    predicted = import_papers(bare, filled, "--dry-run")
    assert (predicted["created"], predicted["updated"]) == (3, 1)
    assert import_papers(bare, filled) == predicted


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_reader_warnings_are_stored_with_paper_id(tmp_path, monkeypatch, batch_rows):
    monkeypatch.setattr("papers.importers.runner.BATCH_ROWS", batch_rows)
    file = tmp_path / "a.bib"
    file.write_text(
        "@article{a, title={Fine}}\n"
        "@article{b, title={Flawed}, journal=nowhere, doi={none at all}}\n"
        "@article{c, journal=nowhere}\n"
    )
    import_papers(file)
    paper_id = Paper.objects.get(title="Flawed").pk
    stored = ImportProblem.objects.order_by("id").values_list("paper_id", "skipped")
    assert list(stored) == [(paper_id, False), (paper_id, False), (None, True), (None, False)]


def test_withheld_reviews_are_reported_with_paper_id(tmp_path):
    private = make_note("r", "id0", "Official_Review", {"review": "Thin."}, readers=["FERN.cc"])
    import_papers(write_rows(tmp_path / "notes.jsonl", make_submission(), private))
    assert ImportProblem.objects.get().paper_id == Paper.objects.get().pk
