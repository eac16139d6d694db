import pytest
from hypothesis import given
from hypothesis import strategies as st

from papers.admin.diff import diff_inline
from papers.bibliography.record import Problem
from papers.models import Paper
from papers.services.papers import edit_papers
from papers.services.versions import link_versions
from papers.undo import preview
from tests.admin.client import get_admin_path
from tests.support.factories import add_paper, load_records, make_record


def test_history_shows_actor_and_diff_and_undoes_edit(curator):
    paper = add_paper("Teh growth of moss")
    curator.edit(paper, title="The growth of moss")
    history = curator.open(get_admin_path(paper, "history"))
    assert (history.get_texts("//del")[0], history.get_texts("//ins")[0]) == ("Teh", "The")
    assert "ada," in history.text

    confirmation = history.follow("Undo…")
    assert (confirmation.get_texts("//del")[0], confirmation.get_texts("//ins")[0]) == (
        "The",
        "Teh",
    )
    assert Paper.objects.get().title == "The growth of moss"
    undone = confirmation.press("Undo")
    assert (undone.get_value("title"), "Undone. Redo" in undone.text) == (
        "Teh growth of moss",
        True,
    )
    assert "Undone. Redo" in confirmation.press("Undo").text
    assert "already" in confirmation.press("Undo", csrfmiddlewaretoken="reloaded").text


def test_undo_is_rejected_and_names_conflicting_batch(staff):
    paper = add_paper("First")
    confirmation = staff("ada").edit(paper, title="Second").follow("Undo")
    staff("ivo").edit(paper, title="Third")
    page = confirmation.press("Undo")
    assert "Later changes conflict with this undo" in page.text
    assert not page.get_texts("//main//button")
    assert "a later change set its title" in page.text
    assert "ivo," in page.follow("Edited “Third”").text
    assert Paper.objects.get().title == "Third"


def test_partial_undo_of_import_keeps_edited_paper(curator):
    report = load_records(make_record("Tides"), make_record("Ferns"))
    curator.edit(Paper.objects.get(title="Ferns"), year="2020")
    page = curator.open(get_admin_path(report.batch)).follow("Undo…")
    assert "Ferns" in page.get_texts("//div[contains(@class, 'alert')]")[0]
    assert "There may be more" not in page.text
    assert "Skipped because of later changes: 1 record." in page.press("Undo the rest").text
    assert Paper.objects.values_list("title", "year").get() == ("Ferns", 2020)


def test_preview_of_large_batch_lists_conflicts_and_says_it_is_incomplete(curator, monkeypatch):
    monkeypatch.setattr(preview, "MAX_PREVIEW_SIZE", 2)
    report = load_records(
        *(make_record(title, ["Ada Moss"]) for title in ("Tides", "Ferns", "Kelp"))
    )
    curator.edit(Paper.objects.get(title="Tides"), year="2020")
    page = curator.open(get_admin_path(report.batch, "undo"))
    (conflict,) = page.get_texts("//ul[@class='listing']/li")
    assert "“Tides”: a later change set its year" in conflict
    assert "There may be more" in page.text


def test_preview_of_long_import_names_undo_command(curator, monkeypatch):
    batch = load_records(make_record("Tides"), make_record("Ferns")).batch
    assert "undo_batch" not in curator.open(get_admin_path(batch, "undo")).text
    monkeypatch.setattr("papers.undo.runner.MAX_ATOMIC_CHANGES", 1)
    assert f"undo_batch {batch.pk}" in curator.open(get_admin_path(batch, "undo")).text


def test_undo_reports_conflict_that_preview_missed(curator, monkeypatch):
    monkeypatch.setattr(preview, "MAX_PREVIEW_SIZE", 1)
    report = load_records(make_record("Tides"), make_record("Ferns"))
    link_versions(add_paper("Kelp").pk, Paper.objects.get(title="Ferns").pk)
    page = curator.open(get_admin_path(report.batch, "undo"))
    assert "too large to check in full here" in page.text
    page = page.press("Undo")
    assert ("Nothing was undone" in page.text, Paper.objects.count()) == (True, 3)
    assert "“Kelp” has it as a version" in page.text
    page.press("Undo the rest")
    assert {paper.title for paper in Paper.objects.all()} == {"Ferns", "Kelp"}


def test_undo_of_large_batch_ignores_later_changes_to_other_fields(curator, monkeypatch):
    monkeypatch.setattr(preview, "MAX_PREVIEW_SIZE", 1)
    ids = [add_paper(title, venue="FERN").pk for title in ("Tides", "Ferns")]
    moved = edit_papers(ids, {"venue": "MOSS"}).batch
    edit_papers(ids, {"year": 2020})
    curator.open(get_admin_path(moved, "undo")).press("Undo")
    assert set(Paper.objects.values_list("venue__name", "year")) == {("FERN", 2020)}


def test_import_batch_lists_its_problems(curator):
    load_records(Problem("line 1", "an earlier error"))
    load_records(
        make_record("Tides"), *(Problem(f"line {n}", f"error {n}") for n in range(12)), source="lab"
    )
    imports = curator.open("/admin/").follow("Imports")
    assert "1 new, 0 updated, 12 problems" in imports.text
    problems = imports.follow("Import from lab").follow("All 12 problems")
    assert problems.get_texts("//td[@class='field-problem']") == [f"error {n}" for n in range(12)]
    assert "an earlier error" in curator.open("/admin/").follow("13 import problems").text


texts = st.lists(st.sampled_from(["moss", "fern", " ", "\n", "."]), max_size=40).map("".join)


@given(texts, texts)
def test_inline_diff_contains_both_texts(before, after):
    segments = diff_inline(before, after)
    for omitted_tag, text in (("ins", before), ("del", after)):
        assert (
            "".join(words for tag, words in segments if tag != omitted_tag).split() == text.split()
        )


@pytest.mark.parametrize("sentences", [20, 400])
def test_inline_diff_of_long_text_shows_only_context(sentences):
    before = "".join(f"This is sentence {number}. " for number in range(sentences))
    segments = diff_inline(before, before.replace("sentence 15.", "phrase 15."))
    assert [tag for tag, _ in segments] == ["", "del", "ins", ""]
    assert "phrase" in segments[2][1]
    assert " … " in segments[0][1] + segments[3][1]


def test_import_batch_lists_papers_first(curator):
    batch = load_records(make_record("Tides", ["Ada Moss"], venue="FERN")).batch
    assert curator.open(get_admin_path(batch)).get_texts("//ol//a") == ["Tides", "FERN", "Ada Moss"]


def test_long_diff_is_collapsed(curator):
    paper = add_paper("Tides")
    curator.edit(paper, title="Tides again", abstract="They turn. " * 200)
    (collapsed,) = curator.open(get_admin_path(paper, "history")).get_texts("//details//ins")
    assert collapsed.startswith("They turn.")
