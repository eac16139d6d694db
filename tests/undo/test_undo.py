import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from papers.bibliography.record import Identifier
from papers.models import Author, Batch, Paper, Venue
from papers.services.authors import delete_author, edit_author
from papers.services.merge import merge_authors, merge_papers
from papers.services.papers import (
    create_paper,
    delete_paper,
    delete_papers,
    edit_paper,
    edit_papers,
)
from papers.services.split import split_author
from papers.services.versions import link_versions
from papers.undo import UndoBlocked, restore_entity, undo_batch
from papers.undo.preview import find_long_import_conflicts
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import (
    get_author,
    get_error_fields,
    get_only_conflict,
    get_paper,
    get_printed_names,
    set_import_batch_size,
    take_snapshot,
)

pytestmark = pytest.mark.django_db

DOI = [{"scheme": "doi", "value": "10.5555/kelp"}]


def test_undo_keeps_unrelated_later_changes():
    kelp = add_paper("Kelp", keywords=["sea"])
    first = edit_paper(kelp.pk, {"title": "Klep", "keywords": ["sea", "wrong"]}).batch
    edit_paper(kelp.pk, {"abstract": "Later.", "keywords": ["sea", "wrong", "algae"]})
    undo_batch(first.pk)
    paper = get_paper(kelp)
    assert (paper.title, paper.abstract, paper.keywords) == ("Kelp", "Later.", ["sea", "algae"])
    assert paper.curated == ["abstract", "keywords"]
    assert "already been undone" in get_error_fields(undo_batch, first.pk)["__all__"]


def test_undo_is_blocked_by_later_change_of_same_field_until_that_is_undone():
    kelp = add_paper("Kelp")
    first, second = (edit_paper(kelp.pk, {"title": title}).batch for title in ("One", "Two"))
    assert str(get_only_conflict(first)) == (
        f"Paper {kelp.pk} “Two”: a later change set its title (batch {second.pk})."
    )
    undo_batch(second.pk)
    undo_batch(first.pk)
    assert get_paper(kelp).title == "Kelp"


def test_undo_after_redo_ignores_later_edits_that_were_undone():
    kelp = add_paper("Kelp")
    before = take_snapshot()
    edit = edit_paper(kelp.pk, {"title": "One"}).batch
    undo_batch(edit_paper(kelp.pk, {"title": "Two"}).batch.pk)
    undone = undo_batch(edit.pk).batch
    undo_batch(edit_paper(kelp.pk, {"title": "Three"}).batch.pk)
    undo_batch(undone.pk)
    undo_batch(edit.pk)
    assert take_snapshot() == before


def test_undo_of_manually_reverted_edit_is_rejected_until_revert_is_undone():
    kelp = add_paper("Kelp", keywords=["sea"])
    edit_paper(kelp.pk, {"title": "On kelp"})
    edit, revert = (edit_paper(kelp.pk, {"title": title}).batch for title in ("Klep", "On kelp"))
    assert "nothing to undo" in get_error_fields(undo_batch, edit.pk)["__all__"]
    undo_batch(revert.pk)
    undo_batch(edit.pk)
    assert get_paper(kelp).title == "On kelp"


def test_undo_is_blocked_when_another_paper_has_the_identifier():
    kelp = add_paper("Kelp", identifiers=[Identifier(**DOI[0])])
    removal = edit_paper(kelp.pk, {"identifiers": []}).batch
    reassignment = edit_paper(add_paper("Herons").pk, {"identifiers": DOI}).batch
    conflict = get_only_conflict(removal)
    assert ("Herons" in conflict.reason, conflict.batch_ids) == (True, [reassignment.pk])


@pytest.mark.parametrize("titles", [("Kelp", "Herons"), ("Herons", "Kelp")])
def test_undo_is_blocked_when_paper_of_same_import_has_the_identifier(titles):
    def import_values(**dois):
        identifiers = {title: [Identifier("doi", f"10.5555/{doi}")] for title, doi in dois.items()}
        return load_records(
            *(make_record(name, provider_id=name, identifiers=identifiers[name]) for name in titles)
        )

    import_values(Kelp="kelp", Herons="herons")
    correction = import_values(Kelp="kelp-2", Herons="herons-2").batch
    herons = Paper.objects.get(title="Herons")
    identifiers = list(herons.identifiers.values("scheme", "value"))
    reassignment = edit_paper(herons.pk, {"identifiers": identifiers + DOI}).batch
    conflict = get_only_conflict(correction)
    assert (conflict.label, conflict.batch_ids) == ("“Kelp”", [reassignment.pk])


def test_undo_is_blocked_when_date_would_become_invalid():
    kelp = add_paper("Kelp", year=2021)
    leap_year_edit = edit_paper(kelp.pk, {"year": 2020}).batch
    later = edit_paper(kelp.pk, {"month": 2, "day": 29}).batch
    assert get_only_conflict(leap_year_edit).batch_ids == [later.pk]


def test_undo_edit_applies_value_imported_while_field_was_curated():
    kelp = add_paper("Kelp", provider_id="k")
    edit = edit_paper(kelp.pk, {"title": "Mine"}).batch
    load_records(make_record("Kelp, revised", provider_id="k"))
    undo_batch(edit.pk)
    assert get_paper(kelp).title == "Kelp, revised"


def test_undo_bulk_edit_creates_imported_venue_once():
    def import_values(venue):
        return load_records(
            *(make_record(title, venue=venue, provider_id=title) for title in ("Kelp", "Ferns"))
        )

    ids = [outcome.paper_id for outcome in import_values("FERN").outcomes]
    edit = edit_papers(ids, {"venue": "MOSS"}).batch
    import_values("TIDE")
    undo_batch(edit.pk)
    assert Venue.objects.get(name="TIDE").paper_count == 2


def test_undo_merge_marks_survivors_copy_of_identifier_as_disputed():
    survivor = add_paper("Kelp", provider_id="k").pk
    duplicate = create_paper({"title": "Kelp", "identifiers": DOI}).id
    merge = merge_papers(survivor, duplicate).batch
    load_records(make_record("Kelp", provider_id="k", identifiers=[Identifier(**DOI[0])]))
    undo_batch(merge.pk)
    roles = [paper.identifiers.get().role for paper in Paper.objects.order_by("pk")]
    assert roles == ["disputed", "own"]


def test_undo_author_merge_succeeds_after_later_coauthor_merge():
    add_paper("Kelp", ["Ada Moss", "Ivo Renn"])
    herons = add_paper("Herons", ["A. Moss", "I. Renn"])
    first = merge_authors(get_author("Ada Moss").pk, get_author("A. Moss").pk).batch
    merge_authors(get_author("Ivo Renn").pk, get_author("I. Renn").pk)
    undo_batch(first.pk)
    assert {author.name for author in herons.authors.all()} == {"A. Moss", "Ivo Renn"}


def test_undo_merge_is_blocked_by_later_merge_of_survivor():
    first, second, third = (add_paper(title) for title in "ABC")
    earlier = merge_papers(second.pk, first.pk).batch
    later = merge_papers(third.pk, second.pk).batch
    assert f"batch {later.pk}" in get_error_fields(undo_batch, earlier.pk)["__all__"]


def test_undo_split_is_blocked_when_later_paper_uses_new_author():
    _, herons = (add_paper(title, ["Wen Tao"]) for title in ("Kelp", "Herons"))
    split = split_author(get_author("Wen Tao").pk, [herons.pk])
    later = edit_paper(add_paper("Basalt").pk, {"authors": [{"id": split.id}]}).batch
    conflict = get_only_conflict(split.batch)
    assert ("Basalt" in conflict.reason, conflict.batch_ids) == (True, [later.pk])


def test_restore_entity_restores_one_paper_of_bulk_deletion_with_its_status():
    kelp, herons = add_paper("Kelp"), add_paper("Herons", ["Ada Moss"])
    edit_paper(kelp.pk, {"hidden": True})
    delete_papers([kelp.pk, herons.pk])
    delete_author(get_author("Ada Moss").pk)
    restore_entity("paper", kelp.pk)
    assert [get_paper(paper).status for paper in (kelp, herons)] == ["hidden", "deleted"]
    assert "now deleted" in get_error_fields(restore_entity, "paper", herons.pk)["__all__"]


@pytest.fixture(params=["one transaction", "many transactions"])
def import_three_papers(request, monkeypatch):
    if request.param == "many transactions":
        set_import_batch_size(monkeypatch, 1)
        monkeypatch.setattr("papers.undo.runner.MAX_ATOMIC_CHANGES", 1)
    return lambda: load_records(
        make_record("Kelp", ["Ada Moss"], venue="arXiv", text=["Text."]),
        make_record("Herons", ["Ivo Renn"], venue="FERN"),
        make_record("Kelp", ["Moss, Ada"], venue="FERN"),
    )


def test_undone_import_can_be_redone_or_imported_again(import_three_papers):
    imported = import_three_papers().batch
    loaded, max_id = take_snapshot(), Paper.objects.latest("pk").pk
    undone = undo_batch(imported.pk).batch
    assert take_snapshot() == set()
    delete_paper(add_paper("Unrelated").pk)
    undo_batch(undone.pk)
    assert take_snapshot() > loaded
    second_undo = undo_batch(imported.pk).batch

    assert import_three_papers().counts["created"] == 3
    assert Paper.objects.earliest("pk").pk > max_id
    assert "source record" in get_error_fields(undo_batch, second_undo.pk)["__all__"]


def test_partial_undo_of_import_skips_papers_edited_later(import_three_papers):
    imported = import_three_papers().batch
    herons = Paper.objects.get(title="Herons")
    edit = edit_paper(herons.pk, {"abstract": "Mine."}).batch
    assert get_only_conflict(imported).batch_ids == [edit.pk]

    conflicts = undo_batch(imported.pk, partly=True).conflicts
    assert [conflict.entity_id for conflict in conflicts] == [herons.pk]
    assert (Paper.objects.get().abstract, get_printed_names(herons)) == ("Mine.", ["Ivo Renn"])
    assert (Author.objects.get().paper_count, Venue.objects.get().paper_count) == (1, 1)
    undo_batch(edit.pk)
    undo_batch(imported.pk)
    assert take_snapshot() == set()


def test_undo_import_ignores_its_own_version_links_after_edits_were_undone(import_three_papers):
    report = import_three_papers()
    for outcome in report.outcomes:
        undo_batch(edit_paper(outcome.paper_id, {"hidden": True}).batch.pk)
    undo_batch(report.batch.pk)
    assert take_snapshot() == set()


def test_undo_import_is_blocked_by_later_link_or_direct_write(import_three_papers):
    imported = import_three_papers().batch
    herons = Paper.objects.get(title="Herons")
    link = link_versions(add_paper("Basalt").pk, herons.pk).batch
    assert get_only_conflict(imported).batch_ids == [link.pk]
    undo_batch(link.pk)
    herons.abstract = "From a script."
    herons.save()
    assert get_only_conflict(imported).entity_id == herons.pk


def test_undo_import_keeps_authors_only_while_referenced_or_edited():
    first = load_records(make_record("Kelp", ["Ada Moss", "Ivo Renn"], venue="FERN")).batch
    second = load_records(make_record("Herons", ["Ada Moss"], venue="FERN")).batch
    edit_author(get_author("Ivo Renn").pk, {"aliases": ["I. Renn"]})
    undo_batch(first.pk)
    assert dict(Author.objects.values_list("name", "paper_count")) == {"Ada Moss": 1, "Ivo Renn": 0}
    undo_batch(second.pk)
    assert (Author.all_objects.get().name, Venue.all_objects.count()) == ("Ivo Renn", 0)


def test_undo_of_running_import_is_rejected():
    batch = load_records(make_record("Kelp")).batch
    Batch.objects.update(finished_at=None)
    assert "still running" in get_error_fields(undo_batch, batch.pk)["__all__"]


def test_undo_batch_command_undoes_and_lists_batches():
    batch = load_records(make_record("Kelp")).batch
    output = io.StringIO()
    for arguments in ([batch.pk], []):
        call_command("undo_batch", *arguments, stdout=output, verbosity=0)
    assert "Import from test (undone)" in output.getvalue()
    assert not Paper.all_objects.exists()
    with pytest.raises(CommandError, match="no batch"):
        call_command("undo_batch", 10**30, verbosity=0)


def test_undo_import_is_blocked_by_later_link_or_merge(import_three_papers):
    imported = import_three_papers().batch
    herons = Paper.objects.get(title="Herons")
    other = create_paper({"title": "Herons"}).id
    for operation, ids in [(link_versions, (other, herons.pk)), (merge_papers, (herons.pk, other))]:
        later = operation(*ids).batch
        conflict = get_only_conflict(imported)
        assert (conflict.entity_id, conflict.batch_ids) == (herons.pk, [later.pk])
        undo_batch(later.pk)


def test_long_import_check_reads_only_papers_changed_later(monkeypatch):
    set_import_batch_size(monkeypatch, 1)
    monkeypatch.setattr("papers.undo.runner.MAX_ATOMIC_CHANGES", 1)
    counts = []
    for size in (2, 8):
        report = load_records(*(make_record(f"Kelp {size} {n}", ["Ada Moss"]) for n in range(size)))
        edit_paper(report.outcomes[1].paper_id, {"abstract": "Mine."})
        with CaptureQueriesContext(connection) as queries, pytest.raises(UndoBlocked) as blocked:
            undo_batch(report.batch.pk)
        assert len(blocked.value.conflicts) == 1
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_long_import_check_query_count_is_independent_of_author_and_paper_count(monkeypatch):
    set_import_batch_size(monkeypatch, 1)
    counts = []
    for size in (3, 9):
        names = [f"Ada Moss{size}{letter}" for letter in "abcdefghi"[:size]]
        # The inverted name updates an author that an earlier save created.
        records = [make_record(f"Kelp {n}", names) for n in range(size)]
        batch = load_records(*records, make_record("Ferns", [f"Moss{size}a, Ada"])).batch
        add_paper(f"Later {size}")
        with CaptureQueriesContext(connection) as queries:
            assert find_long_import_conflicts(batch) == []
        counts.append(len(queries))

        others = [name.replace("Ada", "Ivo") for name in names]
        undone = undo_batch(
            load_records(make_record("One", others), make_record("Two", others)).batch.pk
        ).batch
        add_paper(f"Still later {size}")
        with CaptureQueriesContext(connection) as queries:
            assert find_long_import_conflicts(undone) == []
        counts.append(len(queries))
    assert counts[:2] == counts[2:]


def test_undo_of_redo_is_rejected_while_its_root_is_undone():
    kelp = add_paper("Teh kelp")
    edit = edit_paper(kelp.pk, {"title": "The kelp"}).batch
    redo = undo_batch(undo_batch(edit.pk).batch.pk).batch
    second_undo = undo_batch(edit.pk).batch
    assert f"undone, by batch {second_undo.pk}" in get_error_fields(undo_batch, redo.pk)["__all__"]
    undo_batch(second_undo.pk)
    undo_batch(redo.pk)
    assert get_paper(kelp).title == "Teh kelp"
