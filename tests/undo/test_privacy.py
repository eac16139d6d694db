"""An undo must not lift a restriction that a later operation requires."""

import pytest
from django.core.files.base import ContentFile
from msgspec.structs import asdict

from papers.services.merge import merge_papers
from papers.services.papers import delete_paper, edit_paper, edit_papers, get_paper_values
from papers.services.pdfs import attach_pdf
from papers.undo import restore_entity, undo_batch
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import get_only_conflict, get_paper, take_snapshot

pytestmark = pytest.mark.django_db
parametrize_restrictions = pytest.mark.parametrize("restriction", ["hidden", "text_hidden"])


@pytest.fixture(autouse=True)
def stub_pdf_extraction(monkeypatch, settings, tmp_path):
    """Treat a file's bytes as its text: real extraction starts a subprocess for each PDF."""

    def read_chunks(file):
        text = b"".join(file.chunks()).decode()
        return [asdict(chunk) for chunk in make_record("Title", text=[text]).chunks]

    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr("papers.services.pdfs._read_chunks", read_chunks)


def attach_text_pdf(paper, text, **options):
    return attach_pdf(paper.pk, ContentFile(text.encode()), **options).batch


def is_fully_public(paper):
    return get_paper(paper).status == "public" and not get_paper(paper).text_hidden


def hide_again(kelp, other, restriction):
    edit_paper(kelp.pk, {restriction: False})
    return edit_paper(kelp.pk, {restriction: True}).batch


def hide_both(kelp, other, restriction):
    return edit_papers([kelp.pk, other.pk], {restriction: True}).batch


def merge_hidden_duplicate(kelp, other, restriction):
    edit_paper(other.pk, {restriction: True})
    return merge_papers(kelp.pk, other.pk).batch


@parametrize_restrictions
@pytest.mark.parametrize("later_operation", [hide_again, hide_both, merge_hidden_duplicate])
def test_undo_hide_is_blocked_by_later_operation_that_hides(restriction, later_operation):
    kelp, other = add_paper("Kelp"), add_paper("Herons", abstract="Secret.", text=["Secret."])
    hiding = edit_paper(kelp.pk, {restriction: True}).batch
    later = later_operation(kelp, other, restriction)
    assert get_only_conflict(hiding).batch_ids == [later.pk]
    if later_operation is not hide_again:
        undo_batch(later.pk)
        undo_batch(hiding.pk)
        assert is_fully_public(kelp)


@parametrize_restrictions
def test_undo_hide_succeeds_after_later_edit_or_merge_of_public_paper(restriction):
    kelp = add_paper("Teh kelp", text=["Text."])
    hiding = edit_paper(kelp.pk, {restriction: True}).batch
    edit_paper(kelp.pk, {"title": "The kelp", restriction: True})
    merge_papers(kelp.pk, add_paper("On kelp").pk)
    undo_batch(hiding.pk)
    assert is_fully_public(kelp)


def test_undo_is_blocked_by_repeated_deletion_or_pdf_withdrawal():
    kelp = add_paper("Kelp")
    attach_text_pdf(kelp, "Kelps", publish=True)
    first, _, second = (edit_paper(kelp.pk, {"pdf_public": p}).batch for p in (False, True, False))
    assert get_only_conflict(first).batch_ids == [second.pk]
    first = delete_paper(kelp.pk).batch
    restore_entity("paper", kelp.pk)
    second = delete_paper(kelp.pk).batch
    assert get_only_conflict(first).batch_ids == [second.pk]


def test_undo_hide_text_skips_papers_whose_text_was_added_later():
    kelp, ferns = add_paper("Kelp"), add_paper("Ferns", provider_id="f")
    hiding = edit_papers([kelp.pk, ferns.pk], {"text_hidden": True}).batch
    attached = attach_text_pdf(kelp, "Kelps", text_hidden=True)
    imported = load_records(make_record("Ferns", provider_id="f", text=["Licensed."])).batch
    conflicts = undo_batch(hiding.pk, partly=True).conflicts
    assert [conflict.batch_ids for conflict in conflicts] == [[attached.pk], [imported.pk]]
    assert (is_fully_public(kelp), is_fully_public(ferns)) == (False, False)


def test_undo_text_replacement_is_blocked_when_hidden_text_would_become_public():
    kelp = add_paper("Kelp")
    attach_text_pdf(kelp, "Secrets", text_hidden=True)
    replacing = attach_text_pdf(kelp, "Kelps", text_hidden=True)
    showing = edit_paper(kelp.pk, {"text_hidden": False}).batch
    assert get_only_conflict(replacing).batch_ids == [showing.pk]

    ferns = add_paper("Ferns", text=["Always public."])
    replacing = attach_text_pdf(ferns, "Ferns", text_hidden=True)
    edit_paper(ferns.pk, {"text_hidden": False})
    undo_batch(replacing.pk)
    assert ferns.chunks.get().text == "Always public."


@pytest.mark.parametrize(
    ("restriction", "values"),
    [("hidden", {"abstract": "Secret."}), ("text_hidden", {"chunks": [{"text": "Secret."}]})],
)
def test_undo_merge_of_hidden_duplicate_is_blocked_by_later_edit_of_survivor(restriction, values):
    kelp, other = add_paper("Kelp"), add_paper("Herons")
    merge = merge_hidden_duplicate(kelp, other, restriction)
    later = edit_paper(kelp.pk, values).batch
    assert get_only_conflict(merge).batch_ids == [later.pk]


@pytest.mark.parametrize(
    ("restriction", "expected"),
    [("hidden", ("hidden", True)), ("text_hidden", ("public", False))],
)
def test_undo_merge_hides_duplicate_when_survivor_was_hidden_later(restriction, expected):
    survivor, duplicate = add_paper("Kelp"), add_paper("On kelp", text=["Text."])
    merge = merge_papers(survivor.pk, duplicate.pk).batch
    edit_paper(survivor.pk, {restriction: True})
    undo_batch(merge.pk)
    assert (get_paper(duplicate).status, get_paper(duplicate).has_full_text) == expected


@parametrize_restrictions
def test_undo_merge_hides_duplicate_when_survivor_was_hidden_again(restriction):
    kelp, other = add_paper("Kelp"), add_paper("On kelp")
    edit_paper(kelp.pk, {restriction: True})
    merge = merge_papers(kelp.pk, other.pk).batch
    hide_both(kelp, add_paper("Ferns"), restriction)
    undo_batch(merge.pk)
    assert not is_fully_public(other)


@parametrize_restrictions
def test_redo_merge_of_hidden_duplicate_hides_republished_survivor(restriction):
    kelp, other = add_paper("Kelp"), add_paper("Herons", abstract="Secret.")
    edit_paper(kelp.pk, {restriction: True})
    undone = undo_batch(merge_hidden_duplicate(kelp, other, restriction).pk).batch
    edit_paper(kelp.pk, {restriction: False})
    before = take_snapshot()
    redone = undo_batch(undone.pk).batch
    assert (get_paper(kelp).abstract, is_fully_public(kelp)) == ("Secret.", False)
    undo_batch(redone.pk)
    assert take_snapshot() == before


@pytest.mark.parametrize(
    ("name", "value"),
    [("hidden", True), ("text_hidden", True), ("retracted", True), ("pdf_public", False)],
)
def test_redo_bulk_edit_restricts_paper_that_was_already_restricted_originally(name, value):
    kelp, ferns = add_paper("Kelp"), add_paper("Ferns")
    for paper in (kelp, ferns):
        attach_text_pdf(paper, paper.title, publish=True)
    first = edit_paper(kelp.pk, {name: value}).batch
    undone = undo_batch(edit_papers([kelp.pk, ferns.pk], {name: value}).batch.pk).batch
    undo_batch(first.pk)
    before = take_snapshot()
    redone = undo_batch(undone.pk).batch
    assert [get_paper_values(paper.pk)[name] for paper in (kelp, ferns)] == [value] * 2
    undo_batch(redone.pk)
    assert take_snapshot() == before


@parametrize_restrictions
def test_redo_bulk_edit_restricts_survivor_of_paper_merged_later(restriction):
    kelp, ferns, survivor = add_paper("Kelp"), add_paper("Ferns"), add_paper("On kelp")
    first = edit_paper(kelp.pk, {restriction: True}).batch
    undone = undo_batch(hide_both(kelp, ferns, restriction).pk).batch
    undo_batch(first.pk)
    merge_papers(survivor.pk, kelp.pk)
    undo_batch(undone.pk)
    assert not is_fully_public(survivor)


@parametrize_restrictions
def test_redo_bulk_edit_skips_paper_published_before_the_undo(restriction):
    kelp, ferns = add_paper("Kelp"), add_paper("Ferns")
    edit_paper(kelp.pk, {restriction: True})
    both = hide_both(kelp, ferns, restriction)
    edit_paper(kelp.pk, {restriction: False})
    before = take_snapshot()
    undo_batch(undo_batch(both.pk).batch.pk)
    assert take_snapshot() == before


def test_redo_merge_retracts_survivor_of_retracted_paper():
    kelp, other = add_paper("Kelp"), add_paper("Herons")
    edit_paper(kelp.pk, {"retracted": True})
    undone = undo_batch(merge_hidden_duplicate(kelp, other, "retracted").pk).batch
    edit_paper(kelp.pk, {"retracted": False})
    undo_batch(undone.pk)
    assert get_paper(kelp).retracted


@pytest.mark.parametrize("later_operation", [hide_again, hide_both, merge_hidden_duplicate])
def test_undo_retraction_is_blocked_by_later_retraction(later_operation):
    kelp, other = add_paper("Kelp"), add_paper("Herons")
    retraction = edit_paper(kelp.pk, {"retracted": True}).batch
    later = later_operation(kelp, other, "retracted")
    assert get_only_conflict(retraction).batch_ids == [later.pk]


def test_undo_retraction_is_blocked_by_later_notice():
    kelp = add_paper("Kelp")
    retraction = edit_paper(kelp.pk, {"retracted": True}).batch
    later = edit_paper(kelp.pk, {"retraction_notice": "Made up."}).batch
    assert get_only_conflict(retraction).batch_ids == [later.pk]
