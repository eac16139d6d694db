import io
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection

from papers.models import Author, Change, Chunk, Paper, Venue
from tests.support.factories import add_paper


def run_verify():
    output = io.StringIO()
    try:
        call_command("verify", stdout=output, stderr=io.StringIO())
    except CommandError:
        return False, output.getvalue()
    return True, output.getvalue()


def create_merge_chain():
    first, second, third = Paper.objects.order_by("pk")
    for source, target in ((first, second), (second, third)):
        Paper.objects.filter(pk=source.pk).update(status="merged", merged_into=target)


def delete_chunks_with_sql():
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {Chunk._meta.db_table}")


@pytest.mark.parametrize(
    ("corrupt", "expected"),
    [
        (lambda: Paper.objects.update(byline=[]), "Papers with a wrong byline, key or count"),
        (lambda: Author.objects.update(paper_count=9), "Authors with a wrong byline, key or count"),
        (lambda: Author.objects.update(status="deleted"), "by a deleted or merged author: 1"),
        (lambda: Venue.objects.update(status="deleted"), "in a deleted or merged venue: 1"),
        (lambda: Paper.objects.update(pdf="pdf/lost.pdf"), "missing from the storage: 3"),
        (lambda: Change.objects.filter(type="venue").delete(), "disagree with the change log: 1"),
        (lambda: Paper.objects.update(revision=1), "out of date in the index: 3"),
        (create_merge_chain, "merged into one that was merged itself: 1"),
        (delete_chunks_with_sql, "whose text differs in the index: 1"),
    ],
)
def test_verify_reports_each_kind_of_inconsistency(catalogue, corrupt, expected):
    add_paper("Moss on Stones", ["Ada Moss"], venue="FERN", text=["It grows slowly."])
    add_paper("Lichens")
    add_paper("Ferns")
    assert run_verify() == (True, "The catalogue is sound, and the index agrees. Papers: 3.\n")
    corrupt()
    passed, output = run_verify()
    assert not passed
    assert expected in output


def test_verify_reports_row_with_missing_paper(catalogue):
    paper = add_paper("Moss on Stones", text=["It grows slowly."])
    with (
        connection.constraint_checks_disabled(),
        suppress(IntegrityError),
    ):  # PostgreSQL rejects it.
        Chunk.objects.update(paper_id=paper.pk + 1)
    passed, output = run_verify()
    assert passed == (connection.vendor == "postgresql")
    assert passed or "Rows of papers_chunk that refer to a missing row: 1" in output
