"""Reads the catalogue's state through the ORM, independently of the code under test."""

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from papers import models
from papers.importers import runner
from papers.models import Author, Paper
from papers.undo import UndoBlocked, preview_undo, undo_batch

_MODELS = (
    *(models.Paper, models.Author, models.Venue, models.Authorship, models.Identifier),
    *(models.Chunk, models.Review, models.Citation, models.VersionLink, models.SourceRecord),
    *(models.AuthorAlias, models.AuthorIdentifier, models.VenueAlias),
)


def take_snapshot():
    """Return every row, without revisions, timestamps and the ids of child rows."""
    rows = set()
    for model in _MODELS:
        ignored = {"revision", "changed_at"} if issubclass(model, models.Entity) else {"id"}
        for row in model._base_manager.values():
            kept = {name: _sort_keys(row[name]) for name in row if name not in ignored}
            rows.add(f"{model.__name__} {kept}")
    return rows


def _sort_keys(value):
    if isinstance(value, dict):
        return {key: _sort_keys(value[key]) for key in sorted(value)}
    return [_sort_keys(item) for item in value] if isinstance(value, list) else value


def set_import_batch_size(monkeypatch, row_count):
    """Make imports commit every `row_count` rows, without pausing between transactions."""
    monkeypatch.setattr(runner, "BATCH_ROWS", row_count)
    monkeypatch.setattr(runner, "_SQLITE_GAP", 0)


def get_paper(paper_id):
    return Paper.all_objects.get(pk=getattr(paper_id, "pk", paper_id))


def get_author(name):
    return Author.objects.get(name=name)


def get_printed_names(paper_id):
    return [name for _, name in get_paper(paper_id).byline]


def get_error_fields(operation, *arguments, **options):
    """Return `operation`'s validation messages by field. Assert that it wrote nothing."""
    before, batches = take_snapshot(), models.Batch.objects.count()
    with pytest.raises(ValidationError) as error:
        operation(*arguments, **options)
    assert (take_snapshot(), models.Batch.objects.count()) == (before, batches)
    return {field: " ".join(messages) for field, messages in error.value.message_dict.items()}


def get_only_conflict(batch):
    """Return the undo's only conflict. Assert that the preview has it and nothing is written."""
    before = take_snapshot()
    with CaptureQueriesContext(connection) as queries:
        preview = preview_undo(batch.pk)
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    with pytest.raises(UndoBlocked) as blocked:
        undo_batch(batch.pk)
    assert take_snapshot() == before
    assert preview == (blocked.value.conflicts, True)
    [conflict] = blocked.value.conflicts
    return conflict
