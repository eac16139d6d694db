"""Reads a field's values from a paper's source records, and resets the field to them."""

from typing import Any

from papers.changelog.rows import SourceRecordRow
from papers.changelog.tracking import TrackedEntity, load_children
from papers.changelog.unit_of_work import UnitOfWork
from papers.importers.field_rules.precedence import RecordMerger
from papers.importers.incoming_record import IncomingRecord
from papers.importers.resolvers import Resolvers
from papers.importers.rows import clear_origin, clear_value, expire_text, unmark_field


def load_records_with(source_rows: list[SourceRecordRow], field: str) -> list[IncomingRecord]:
    return [IncomingRecord.from_row(row) for row in source_rows if field in row["data"]]


def get_source_values(source_rows: list[SourceRecordRow], field: str) -> list[tuple[str, Any]]:
    """Return (source, `Record` value) for each of `source_rows` that has `field`."""
    records = load_records_with(source_rows, field)
    return [(incoming.source, getattr(incoming.record, field)) for incoming in records]


def reset_to_source(unit_of_work: UnitOfWork, resets: list[tuple[TrackedEntity, str]]) -> None:
    """Remove the curator's override of each (paper, field), and apply the source records again.

    One call takes all of them, so that two papers resolve to the same new venue or author.
    """
    load_children([paper for paper, _ in resets], "sources")
    record_lists = [_rank_records(paper, field) for paper, field in resets]
    resolvers = Resolvers(unit_of_work)
    resolvers.prepare([incoming for records in record_lists for incoming in records], [])
    for paper in list(unit_of_work.papers.loaded.values()):
        if paper.is_new or "identifiers" in paper.original_values:
            resolvers.papers.register_identifiers(paper)
    for (paper, field), records in zip(resets, record_lists, strict=True):
        unmark_field(paper, field, "curated")
        if field == "chunks":
            paper.sources = list(map(expire_text, paper.sources))
        elif records or field != "title":
            reapply_sources(resolvers, paper, field, records)


def _rank_records(paper: TrackedEntity, field: str) -> list[IncomingRecord]:
    """Return the source records that have `field`, those of its origin first."""
    records = load_records_with(paper.sources, field)
    records.sort(key=lambda incoming: incoming.source != paper["origins"].get(field))
    return sorted(records, key=_rank_author_list) if field == "authors" else records


def _rank_author_list(incoming: IncomingRecord) -> tuple[bool, int]:
    """Sort key: complete lists first, then truncated ones from longest to shortest."""
    record = incoming.record
    return record.authors_truncated, -len(record.authors) if record.authors_truncated else 0


def reapply_sources(
    resolvers: Resolvers, paper: TrackedEntity, field: str, records: list[IncomingRecord]
) -> None:
    """Rebuild `field` from `records`, of which the first takes precedence."""
    clear_origin(paper, field)
    if field == "authors" and records:
        # Mark the list as replaceable, not empty, so that unchanged names keep their author ids.
        paper["origins"] = paper["origins"] | {field: records[0].source}
        paper["derived"] = sorted({*paper["derived"], field})
        if records[0].record.authors_truncated:  # It would not replace a longer list.
            paper.authors = paper.authors[: len(records[0].record.authors)]
    else:
        clear_value(paper, field)

    for index, incoming in enumerate(records):
        locked_fields = [field] if index else []
        merger = RecordMerger(resolvers, paper, incoming, lambda *_, **__: None, {}, locked_fields)
        merger.apply([field])
    if field == "identifiers":
        resolvers.papers.register_identifiers(paper)
    if paper["year"] is None:
        paper["month"] = None
    if paper["month"] is None:
        paper["day"] = None
