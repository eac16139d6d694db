"""Factories for records and papers."""

import io
import json

from django.core.management import call_command

from papers.bibliography.names import parse_contributor
from papers.bibliography.normalization import normalize_record
from papers.bibliography.record import ChunkRecord, Record, VenueRecord
from papers.importers import import_records
from papers.models import Paper


def make_record(title, authors=(), venue=None, text=(), **fields):
    """Build a Record from plain strings: authors' names, a venue's name, the chunks' texts."""
    chunks, start = [], 0
    for index, words in enumerate(text):
        chunks.append(ChunkRecord(index, words, start, start + len(words)))
        start += len(words) + 1
    return normalize_record(
        Record(
            title=title,
            authors=[parse_contributor(a) if isinstance(a, str) else a for a in authors],
            venue=VenueRecord(venue) if isinstance(venue, str) else venue,
            **{"chunks": chunks, **fields},
        )
    )


def load_records(*records, source="test"):
    return import_records(records, source=source)


def add_paper(title, authors=(), **fields):
    return Paper.all_objects.get(
        pk=load_records(make_record(title, authors, **fields)).outcomes[0].paper_id
    )


def import_papers(*arguments):
    """Run the command, and return what --json prints."""
    output = io.StringIO()
    call_command(
        "import_papers", *map(str, arguments), "--json", stdout=output, stderr=io.StringIO()
    )
    return json.loads(output.getvalue())
