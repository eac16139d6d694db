"""Runs an import in batches of records, each written in transactions of whole papers."""

import math
import pickle
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from django.db import connection
from django.utils import timezone

from papers.bibliography.record import Item, VenueRecord
from papers.changelog.rows import SourceRecordRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, write_transaction
from papers.db.bulk import select_rows
from papers.importers.batching import Task, attach_warnings, make_task, split_into_batches
from papers.importers.dry_run import DryRunUnitOfWork
from papers.importers.field_rules.completion import complete_record
from papers.importers.field_rules.dependent_fields import keep_corrections
from papers.importers.field_rules.precedence import FIELDS, RecordMerger, report_overrides
from papers.importers.field_rules.reviews import has_equal_reviews
from papers.importers.fulltext.matching import find_supplemented_paper, format_unmatched_message
from papers.importers.fulltext.publishing import DocumentImporter
from papers.importers.incoming_record import MATCHED_FLAG, IncomingDocument, IncomingRecord
from papers.importers.merge_repair import MergeRepairer
from papers.importers.privacy.redaction import apply_redactions
from papers.importers.privacy.withholding import apply_withholding
from papers.importers.problems import store_problems
from papers.importers.report import ImportIssue, ImportReport, Outcome, Warn
from papers.importers.resolvers import Resolvers
from papers.importers.resolvers.source_keys import SourceKeys, StoredKey
from papers.importers.rows import find_changed_fields, get_source_key, get_values
from papers.models import Batch, Paper, Status
from papers.signals import changes_committed

BATCH_ROWS = 10_000  # About 2,000 plain papers, or 150 with their text.
# A transaction takes no further record after this time, however few rows it has.
MAX_APPLY_SECONDS = 1.0
# Seconds between transactions. SQLite has no lock queue: a waiting writer polls every 100 ms.
_SQLITE_GAP = 0.12


def import_records(
    records: Iterable[Item],
    *,
    source: str,
    actor: str = "",
    dry_run: bool = False,
    strict: bool = False,
) -> ImportReport:
    """Import `records`, which `normalize_record` must have processed."""
    items = list(records)
    return run_import(
        lambda report: (make_task(item, source, "") for item in items),
        summary=f"Import from {source}",
        actor=actor,
        dry_run=dry_run,
        strict=strict,
    )


def run_import(
    read_tasks: Callable[[ImportReport], Iterable[Task]],
    *,
    summary: str,
    actor: str,
    dry_run: bool,
    strict: bool,
) -> ImportReport:
    if dry_run or strict:
        report = ImportReport(dry_run=True)
        with tempfile.TemporaryFile() as spill_file:
            ImportRunner(report, DryRunUnitOfWork(spill_file)).run(read_tasks(report))
        report.rejected = strict and bool(report.counts["skipped"] or report.unreadable)
        if dry_run or report.rejected:
            return report
    report = ImportReport(batch=Batch.objects.create(kind="import", actor=actor, summary=summary))
    ImportRunner(report, UnitOfWork()).run(read_tasks(report))
    changes_committed.send_robust(UnitOfWork, bulk=False)
    return report


class ImportRunner:
    def __init__(self, report: ImportReport, unit_of_work: UnitOfWork) -> None:
        self.report = report
        self.keys = SourceKeys()
        self.repairer = MergeRepairer(report, self.keys, self._import_record)
        # By paper id and source: the fields supplied in this run, for papers of several records.
        self.supplied_fields: dict[tuple[int, str], set[str]] = {}
        self.resolvers = Resolvers(unit_of_work)  # Replaced per transaction, except in a dry run.
        self.uncurated_ids: set[int] = set()
        self.stored_problem_count = 0
        self.last_commit_time = 0.0

    def run(self, tasks: Iterable[Task]) -> None:
        # Text can precede its paper, so unmatched supplements are tried again at the end.
        with tempfile.TemporaryFile() as spill_file:
            count = 0
            for batch in split_into_batches(attach_warnings(tasks), BATCH_ROWS):
                for incoming in self._write_batch(batch):
                    pickle.dump(incoming, spill_file)
                    count += 1
            spill_file.seek(0)
            unmatched = (pickle.load(spill_file) for _ in range(count))
            for batch in split_into_batches(unmatched, BATCH_ROWS):
                for incoming in self._write_batch(batch):
                    message = incoming.unmatched_message or format_unmatched_message(incoming)
                    self.report.add_issue(ImportIssue(incoming.file, incoming.place, message, True))
                    self._report_warnings(incoming, None)
        self._record_progress(finished=True)

    def _write_batch(self, batch: list[Task]) -> list[IncomingRecord]:
        """Return the supplements that matched no paper."""
        if self.report.dry_run:
            unmatched = self._apply_tasks(deque(batch), math.inf)
            self.resolvers.unit_of_work.save()
            return unmatched
        unmatched, start, task_limit = [], 0, len(batch)
        while pending := deque(batch[start : start + task_limit]):
            task_count = len(pending)
            unmatched += self._commit_tasks(pending)
            applied_count = task_count - len(pending)
            # After a timeout, prepare only as many tasks as the next transaction may reach.
            start, task_limit = start + applied_count, 2 * applied_count
        return unmatched

    def _commit_tasks(self, pending: deque[Task]) -> list[IncomingRecord]:
        if connection.vendor == "sqlite":
            time.sleep(max(0.0, self.last_commit_time + _SQLITE_GAP - time.monotonic()))
        with write_transaction(self.report.batch, bulk=True) as unit_of_work:
            previous, self.resolvers = self.resolvers, Resolvers(unit_of_work)
            self.keys.clear_cache()
            self.resolvers.authors.index.inherit_cache(previous.authors.index)
            self.resolvers.papers.reuse_indexes(previous.papers, self.report.batch)
            del previous  # With its unit of work, it uses as much memory as this batch will.
            unmatched = self._apply_tasks(pending, MAX_APPLY_SECONDS)
            self._record_progress()
        self.last_commit_time = time.monotonic()
        return unmatched

    def _record_progress(self, *, finished: bool = False) -> None:
        if (batch := self.report.batch) is None:
            return
        store_problems(batch, self.report.problems[self.stored_problem_count :])
        self.stored_problem_count = len(self.report.problems)
        batch.details = {**self.report.get_totals(), "files": self.report.files}
        batch.finished_at = timezone.now() if finished else None
        batch.save(update_fields=["details", "finished_at"])

    def _prepare(self, incoming_records: list[IncomingRecord]) -> None:
        self.keys.load(incoming_records)
        self.supplied_fields.clear()
        changed, known_ids, unchanged_ids = [], [], []
        for incoming in incoming_records:
            stored = self.keys.get_stored(incoming.source, incoming.key)
            if stored and _is_unchanged(incoming, stored):
                unchanged_ids.append(stored.paper_id)
            else:
                changed.append(incoming)
                known_ids += [stored.paper_id] if stored else []
        self.resolvers.prepare(changed, known_ids)
        self.repairer.prepare(self.resolvers, unchanged_ids + known_ids)
        # The paper of an unchanged record need not be loaded if it is public and not curated.
        rows = select_rows(Paper, ["id", "curated", "status"], "id", unchanged_ids)
        self.uncurated_ids = {row[0] for row in rows if not row[1] and row[2] == Status.PUBLIC}

    def _apply_tasks(self, pending: deque[Task], max_seconds: float) -> list[IncomingRecord]:
        """Apply tasks from `pending`, at least one, until `max_seconds` have passed."""
        self._prepare([task for task in pending if isinstance(task, IncomingRecord)])
        deadline = time.monotonic() + max_seconds
        unmatched = []
        while pending:
            task = pending.popleft()
            if isinstance(task, ImportIssue):
                self.report.add_issue(task)
            elif isinstance(task, VenueRecord):
                self.resolvers.venues.apply_description(task)
                self.report.venues_described += 1
            elif outcome := self._process_record(task):
                self.report.add_outcome(outcome)
                self._report_warnings(task, outcome.paper_id)
                self.keys.run_keys.add(hash((task.source, task.key)))
            else:
                unmatched.append(task)
            if time.monotonic() >= deadline:
                break
        return unmatched

    def _report_warnings(self, incoming: IncomingRecord, paper_id: int | None) -> None:
        for warning in incoming.warnings:
            warning.paper_id = paper_id
            self.report.add_issue(warning)

    def _process_record(self, incoming: IncomingRecord) -> Outcome | None:
        """Import `incoming`, after any repair of the paper that it was imported into before."""
        papers = self.resolvers.unit_of_work.papers
        key_owner = self.keys.get_stored(incoming.source, incoming.key)
        stored = self.keys.resolve(incoming, papers)
        if stored is None and key_owner:
            paper = papers.get_survivor(key_owner.paper_id)
            stored = self.repairer.find_hidden_original(paper, incoming)
        if stored is None:
            return self._import_record(incoming)
        source_key = stored.source, stored.key
        if stored.paper_id in self.repairer.candidate_ids or stored.source != incoming.source:
            self.repairer.repair_paper(self.resolvers, stored.paper_id)
            stored = self.keys.get_stored(*source_key) or stored
        paper_id = stored.paper_id
        outcome = incoming.make_outcome(paper_id)
        if message := self.repairer.blocked_messages.get(source_key):
            self.report.add_issue(
                ImportIssue(outcome.file, outcome.place, message, False, paper_id)
            )
            return outcome
        is_unchanged = _is_unchanged(incoming, stored)
        if not is_unchanged or paper_id not in self.uncurated_ids or incoming.record.chunks:
            outcome = self._import_record(incoming, paper_id, is_unchanged=is_unchanged) or outcome
        if repair := self.repairer.outcomes.pop(source_key, None):
            outcome.action = repair.action
            outcome.fields = list(dict.fromkeys(repair.fields + outcome.fields))
        return outcome

    def _import_record(
        self, incoming: IncomingRecord, paper_id: int | None = None, *, is_unchanged: bool = False
    ) -> Outcome | None:
        """Apply `incoming` to the paper `paper_id`, or else to a matching or a new paper."""
        outcome, papers = incoming.make_outcome(paper_id), self.resolvers.unit_of_work.papers
        if incoming.record.supplement:
            paper = find_supplemented_paper(self.resolvers.papers, incoming, paper_id)
        elif paper_id:
            paper = papers.get_survivor(paper_id)
        else:
            paper = self.resolvers.papers.find(incoming, self.keys.run_keys)
        if paper is None:
            if not incoming.record.title:
                return None
            paper, outcome.action = papers.create({}), "created"
        outcome.paper_id = paper.id
        warn = partial(self.report.add_warning, incoming.file, incoming.place, paper.id)
        if paper["status"] == Status.DELETED:
            warn("deleted_paper", "a curator deleted “{}”, so it is not imported", paper["title"])
            return outcome
        report_overrides(paper, incoming.record, self.resolvers.venues, warn)
        if not is_unchanged:
            withheld_fields = apply_withholding(self.resolvers, paper, incoming, warn)
            complete_record(self.resolvers, paper, incoming)
            fields = (name for name in FIELDS if getattr(incoming.record, name) not in ("", []))
            previous = {} if outcome.action == "created" else get_values(paper, fields)
            self._merge_record(paper, incoming, warn)
            if changed_fields := withheld_fields + find_changed_fields(paper, previous):
                outcome.action, outcome.fields = "updated", list(dict.fromkeys(changed_fields))
        if incoming.record.chunks and isinstance(incoming, IncomingDocument):
            DocumentImporter(paper, incoming, self.report, warn).apply(outcome)
        return outcome

    def _merge_record(self, paper: TrackedEntity, incoming: IncomingRecord, warn: Warn) -> None:
        """Apply the values of `incoming`, store it as a source record, and link its versions."""
        sources = list(paper.sources)
        index, previous = len(sources), {}
        if self.keys.get_stored(incoming.source, incoming.key):
            for row_index, row in enumerate(sources):
                if row["source"] == incoming.source and row["key"] == incoming.key:
                    index, previous = row_index, row["data"]
        supplied_fields = self._get_supplied_fields(paper, incoming.source)
        RecordMerger(self.resolvers, paper, incoming, warn, previous, supplied_fields).apply()

        row = incoming.to_source_row(previous)
        if len(sources) > bool(previous):
            row["data"][MATCHED_FLAG] = True
        sources[index : index + 1] = [row]
        paper.sources = sources
        apply_redactions(self.resolvers.unit_of_work, paper, incoming, previous, warn)
        keep_corrections(self.resolvers.venues, paper, incoming.record)
        if supplied_fields:
            supplied_fields.update(_list_fields(row))
        self.keys.register(StoredKey(incoming.source, incoming.key, paper.id, incoming.digest))
        self.resolvers.papers.link_versions(paper, incoming)
        self.resolvers.papers.register(paper, incoming)

    def _get_supplied_fields(self, paper: TrackedEntity, source: str) -> set[str]:
        """Return the fields that `source` has supplied for `paper` in this run."""
        fields = self.supplied_fields.get((paper.id, source)) or {
            name
            for row in paper.sources
            if row["source"] == source and hash(get_source_key(row)) in self.keys.run_keys
            for name in _list_fields(row)
        }
        if fields:
            self.supplied_fields[paper.id, source] = fields
        return fields


def _list_fields(row: SourceRecordRow) -> list[str]:
    return ["chunks" if name == "chunk_span" else name for name in row["data"]]


def _is_unchanged(incoming: IncomingRecord, stored: StoredKey) -> bool:
    is_identical = stored.digest == incoming.digest and stored.source == incoming.source
    # Version 0.2.0 stored one of each group of equal reviews, under the same digest.
    return is_identical and not has_equal_reviews(incoming.record)
