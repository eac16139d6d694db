"""Importing the same files again repairs the wrong merges of version 0.2.0.

That release made the backup from FILE_NAMES, in their order. It has 8 papers.
"""

import shutil
from pathlib import Path

import pytest

from papers.changelog.unit_of_work import begin_operation
from papers.models import Batch, Change, ImportProblem, Paper
from papers.services.merge import merge_papers
from papers.services.papers import edit_paper
from tests.ops.test_backup import run_command
from tests.support.factories import add_paper, import_papers
from tests.support.states import take_snapshot

FILES = Path(__file__).parent / "files"
FILE_NAMES = (
    *("reply-pmids.nbib", "not-available.nbib", "monthly-editorials.csv", "resubmission.json"),
    *("shared-doi-commentary.bib", "merged-signs.bib", "merged-texts.jsonl"),
)
PATHS = [FILES / name for name in FILE_NAMES]


@pytest.fixture(autouse=True)
def restore_backup(catalogue):
    run_command("restore", FILES / "merged-by-0.2.0.zip")


def list_identifiers(paper):
    return sorted(f"{row} {row.role}" for row in paper.identifiers.all())


def test_reimport_separates_records_once_and_can_be_undone():
    original = take_snapshot()
    predicted = import_papers(*PATHS, "--dry-run")
    result = import_papers(*PATHS)
    batch = Batch.objects.latest("pk")
    assert result == predicted
    assert result["created"] == 7
    assert sum("separated from" in problem["message"] for problem in result["problems"]) == 7

    papers = Paper.objects.in_bulk()
    assert len(papers) == 15
    assert [list_identifiers(papers[number]) for number in (1, 9, 5, 13, 6, 14)] == [
        *(["pmid:99000011 own"], ["pmid:99000012 own"]),
        *(["doi:10.5555/book.2 own"], ["doi:10.5555/book.2 disputed"]),
        *([], ["doi:10.5555/minus own"]),
    ]
    assert (papers[2].title, papers[10].title) == ("Farne an der Küste", "Moose im Gebirge")
    assert (papers[3].abstract, papers[11].abstract) == ("On spring tides.", "On reef counts.")
    assert (papers[4].reviews.count(), papers[12].decision) == (0, "Accept (poster)")
    assert [papers[number].byline[0][1] for number in (5, 13)] == ["Bo Lind", "Nuria Vidal"]
    assert (papers[6].keywords, papers[14].keywords) == ([], ["anions"])
    assert (papers[7].pages, papers[7].sources.count()) == ("1–8", 2)
    assert [papers[number].reviews.get().text for number in (8, 15)] == ["Thin.", "Better."]
    assert [papers[number].has_full_text for number in (8, 15)] == [False, True]
    assert "sound" in run_command("verify")

    change_count = Change.objects.count()
    assert import_papers(*PATHS)["unchanged"] == 16
    assert Change.objects.count() == change_count

    run_command("undo_batch", batch.pk)
    assert take_snapshot() == original


def test_curated_papers_are_reported_and_left_unchanged(tmp_path):
    edit_paper(1, {"abstract": "Corrected."})
    edit_paper(3, {"hidden": True})
    merge_papers(5, add_paper("Peat management", ["Bo Lind"]).pk)
    copy = shutil.copy(PATHS[2], tmp_path / "monthly-editorials (1).csv")
    for _ in range(2):
        assert import_papers(PATHS[0], PATHS[2], PATHS[4], copy)["created"] == 0
    assert Paper.objects.public().count() == 7
    reported = ImportProblem.objects.open().filter(message__contains="an earlier import merged")
    assert set(reported.values_list("paper_id", flat=True)) == {1, 3, 5}


def test_curators_merge_of_separated_records_is_kept():
    assert import_papers(PATHS[0])["created"] == 1
    merge_papers(1, 9)
    result = import_papers(PATHS[0])
    assert (result["unchanged"], result["problems"]) == (2, [])
    assert Paper.objects.filter(title="Reply").count() == 1


def test_record_that_was_overwritten_on_a_hidden_paper_is_not_published(tmp_path):
    def import_month(month):
        path = tmp_path / "latest.csv"
        path.write_text(f"Title,Authors,Journal,Date\nEditorial,Bo Lind,Fen,2020-{month}-01\n")
        return import_papers(path)

    import_month("01")
    edit_paper(9, {"hidden": True})
    with begin_operation("import") as unit_of_work:  # As 0.2.0 stored the next month's record.
        [row] = unit_of_work.papers[9]["sources"]
        unit_of_work.papers[9]["sources"] = [
            row | {"digest": 1, "data": row["data"] | {"month": 6}}
        ]
        unit_of_work.papers[9]["month"] = 6
    result = import_month("01")
    assert (result["created"], result["problems"][0]["paper_id"]) == (0, 9)
    assert import_month("07")["created"] == 1
