from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Problem
from papers.models import Batch, ImportProblem
from papers.undo import undo_batch
from tests.admin.client import get_admin_path
from tests.support.factories import import_papers, load_records

PROBLEMS = "/admin/papers/importproblem/"
UNTITLED = "@article{a, author={Moss, Ada}}\n"
BAD_DOI = "@article{b, title={Tides}, author={Tao, Wen}, doi={1.2}}\n"


def get_column(page, name):
    return page.get_texts(f"//td[@class='field-{name}']")


def import_bibtex(tmp_path, text, name="lab.bib"):
    (tmp_path / name).write_text(text)
    import_papers(tmp_path / name)
    return Batch.objects.latest("id")


def test_problem_can_be_dismissed_and_reopened(curator):
    load_records(
        Problem("line 1", "one error"),
        Problem("line 2", CodedMessage("unidentified_text", "no owner; pass --paper")),
    )
    problems = ImportProblem.objects.filter(message="one error")
    dismissed = curator.run_action(PROBLEMS, "Dismiss", problems).follow("See the dismissed ones")
    assert get_column(dismissed, "problem") == ["one error"]
    remaining = curator.open("/admin/").follow("1 import problem")
    assert get_column(remaining, "problem") == ["no owner; attach the PDF on its paper's PDF tab"]

    assert "Reopened 1 problem." in curator.run_action(dismissed.url, "Reopen", problems).text
    assert len(get_column(curator.open("/admin/").follow("2 import problems"), "problem")) == 2


def test_reimport_neither_duplicates_nor_reopens_problems(curator, tmp_path):
    import_bibtex(tmp_path, UNTITLED + BAD_DOI)
    second = import_bibtex(tmp_path, f"{UNTITLED}\n\n{BAD_DOI}")  # The paper's line has moved.
    assert get_column(curator.open("/admin/").follow("2 import problems"), "state") == ["Open"] * 2

    report = f"{PROBLEMS}?import={second.pk}"
    assert (
        "Dismissed 2 problems." in curator.run_action(report, "Dismiss", second.problems.all()).text
    )
    third = import_bibtex(tmp_path, UNTITLED + BAD_DOI)
    assert get_column(curator.open(PROBLEMS), "problem") == []
    assert len(get_column(curator.open(PROBLEMS, state="dismissed"), "problem")) == 2
    assert get_column(curator.open(PROBLEMS, **{"import": third.pk}), "state") == ["Dismissed"] * 2
    assert "malformed" in curator.open(get_admin_path(third)).text


def test_same_message_for_another_record_is_a_new_problem(curator, tmp_path):
    import_bibtex(tmp_path, UNTITLED + BAD_DOI)
    curator.run_action(PROBLEMS, "Dismiss", ImportProblem.objects.all())
    import_bibtex(tmp_path, UNTITLED + BAD_DOI.replace("Tides", "Ferns"), "other.bib")
    import_bibtex(tmp_path, f"\n{UNTITLED}")
    assert len(get_column(curator.open(PROBLEMS), "problem")) == 3


def test_problem_and_dismissal_persist_after_first_import_is_undone(curator, tmp_path):
    first = import_bibtex(tmp_path, UNTITLED + "@article{c, title={Kelp}}")
    second = import_bibtex(tmp_path, UNTITLED + "@article{d, title={Ferns}}")
    undo_batch(first.pk)
    assert get_column(curator.open(PROBLEMS), "state") == ["Open"]
    curator.run_action(PROBLEMS, "Dismiss", first.problems.all())
    undo_batch(second.pk)
    import_bibtex(tmp_path, UNTITLED)
    assert get_column(curator.open(PROBLEMS), "state") == []


def test_problems_of_undone_import_are_unlisted_until_reimport(curator, tmp_path):
    undo_batch(import_bibtex(tmp_path, UNTITLED + BAD_DOI).pk)
    assert get_column(curator.open(PROBLEMS), "problem") == []
    import_bibtex(tmp_path, UNTITLED + BAD_DOI)
    assert len(get_column(curator.open(PROBLEMS), "problem")) == 2
