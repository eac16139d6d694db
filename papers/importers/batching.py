"""The tasks of an import run, and their grouping into batches."""

from collections.abc import Iterable, Iterator

from papers.bibliography.record import Item, Problem, Record, VenueRecord
from papers.importers.incoming_record import IncomingRecord
from papers.importers.report import ImportIssue

Task = IncomingRecord | VenueRecord | ImportIssue

_BYTES_PER_ROW = 2000
_ROWS_PER_VENUE = 10  # Each takes several queries.


def make_task(item: Item, source: str, file: str, paper_id: int | None = None) -> Task:
    if isinstance(item, Record):
        return IncomingRecord.from_record(item, source, file, paper_id)
    if not isinstance(item, Problem):
        return item
    if not (record := item.withdrawal):
        return ImportIssue(file, item.place, item.message, item.skipped)
    record.place = item.place
    return IncomingRecord.from_record(record, record.provider, file, unmatched_message=item.message)


def attach_warnings(tasks: Iterable[Task]) -> Iterator[Task]:
    """Move the warnings that follow a record to its `warnings`, so they get its `paper_id`."""
    incoming: IncomingRecord | None = None
    for task in tasks:
        if incoming and isinstance(task, ImportIssue) and _is_about(task, incoming):
            incoming.warnings.append(task)
            continue
        if incoming:
            yield incoming
        incoming = task if isinstance(task, IncomingRecord) else None
        if not incoming:
            yield task
    if incoming:
        yield incoming


def _is_about(issue: ImportIssue, incoming: IncomingRecord) -> bool:
    # An issue without a `place` is about the whole file.
    is_same_location = (issue.file, issue.place) == (incoming.file, incoming.place)
    return is_same_location and bool(issue.place) and not issue.skipped


def split_into_batches(tasks: Iterable[Task], max_rows: int) -> Iterator[list[Task]]:
    batch: list[Task] = []
    row_count = 0
    for task in tasks:
        batch.append(task)
        row_count += _estimate_row_count(task)
        if row_count >= max_rows:
            yield batch
            batch, row_count = [], 0
    if batch:
        yield batch


def _estimate_row_count(task: Task) -> int:
    if not isinstance(task, IncomingRecord):
        return _ROWS_PER_VENUE if isinstance(task, VenueRecord) else 1
    record = task.record
    name_count = len(record.authors) + len(record.editors) // 4
    attachment_count = len(record.chunks) + len(record.references) + len(record.reviews) * 5
    other_count = len(record.identifiers) // 4 + len(task.warnings) + task.size // _BYTES_PER_ROW
    return 1 + name_count + attachment_count + other_count
