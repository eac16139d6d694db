"""Separates records that the looser matching rules of earlier releases merged into one paper."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from papers.bibliography.conflicts import (
    IDENTIFIER_PREFIX,
    LOCATION_FEATURES,
    describe_conflicts,
    find_conflicts,
    find_identifier_conflicts,
)
from papers.bibliography.identifiers import SINGLE_SCHEMES
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Identifier
from papers.changelog.rows import SourceRecordRow
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import select_rows
from papers.importers.field_rules.precedence import FIELDS
from papers.importers.field_rules.provenance import load_records_with, reapply_sources
from papers.importers.incoming_record import MATCHED_FLAG, IncomingRecord
from papers.importers.report import ImportReport, Outcome
from papers.importers.resolvers import Resolvers
from papers.importers.resolvers.feature_index import MAX_CANDIDATES
from papers.importers.resolvers.source_keys import SourceKeys, StoredKey
from papers.importers.rows import (
    SourceKey,
    clear_origin,
    expire_text,
    find_changed_fields,
    get_source_key,
    get_values,
    has_text,
    unmark_field,
)
from papers.models import Change, Paper, SourceRecord, Status

# Every release has compared these, so a conflict in them comes from a later update of a record.
_ALWAYS_COMPARED = {*LOCATION_FEATURES, *(IDENTIFIER_PREFIX + name for name in SINGLE_SCHEMES)}


class MergeRepairer:
    """Checks the papers that an import run matches again. `import_record` imports one record."""

    def __init__(
        self,
        report: ImportReport,
        keys: SourceKeys,
        import_record: Callable[[IncomingRecord], Outcome | None],
    ) -> None:
        self.report, self.keys, self.import_record = report, keys, import_record
        self.candidate_ids: set[int] = set()  # The batch's known papers with several records.
        self.checked_ids: set[int] = set()
        # For records that this run has yet to count: the repair's outcome, or why there was none.
        self.outcomes: dict[SourceKey, Outcome] = {}
        self.blocked_messages: dict[SourceKey, str] = {}

    def prepare(self, resolvers: Resolvers, paper_ids: Iterable[int]) -> None:
        rows = select_rows(SourceRecord, ["paper_id"], "paper_id", set(paper_ids))
        counts = Counter(row[0] for row in rows)
        self.candidate_ids = {paper_id for paper_id, count in counts.items() if count > 1}
        self.checked_ids = set()
        resolvers.unit_of_work.papers.load(self.candidate_ids, "sources")

    def repair_paper(self, resolvers: Resolvers, paper_id: int) -> None:
        if paper_id in self.checked_ids:
            return
        self.checked_ids.add(paper_id)
        paper = resolvers.unit_of_work.papers[paper_id]
        if not _find_misplaced_records(paper.sources, {}):
            return
        duplicate_ids = [row[0] for row in select_rows(Paper, ["id"], "merged_into_id", [paper_id])]
        conflicts = _find_misplaced_records(paper.sources, _get_premerge_papers(duplicate_ids))
        is_restricted = paper["status"] != Status.PUBLIC or paper["text_hidden"]
        if not (duplicate_ids or is_restricted or paper["curated"] or paper["pdf"]):
            self._split_records(resolvers, paper, conflicts)
            return
        for source_key, description in conflicts.items():
            self.blocked_messages[source_key] = _format_blocked_message(paper, description)

    def find_hidden_original(
        self, paper: TrackedEntity, incoming: IncomingRecord
    ) -> StoredKey | None:
        """Block `incoming` if it belonged to a hidden `paper` until another record took its key."""
        if paper["status"] == Status.PUBLIC:
            return None
        changes = Change.objects.filter(type="paper", entry_id=paper.id, before__has_key="sources")
        states = filter(None, changes.values_list("before", flat=True))
        if all(row["digest"] != incoming.digest for state in states for row in state["sources"]):
            return None
        message = _format_blocked_message(paper, "content")
        self.blocked_messages[incoming.source, incoming.key] = message
        return StoredKey(incoming.source, incoming.key, paper.id, incoming.digest)

    def _split_records(
        self, resolvers: Resolvers, paper: TrackedEntity, conflicts: dict[SourceKey, str]
    ) -> None:
        rows = paper.sources
        resolvers.prepare([IncomingRecord.from_row(row) for row in rows], [paper.id])
        moved_keys = conflicts.keys() | _find_dependent_supplements(rows, conflicts)
        moved = [row for row in rows if get_source_key(row) in moved_keys]
        kept = [row for row in rows if get_source_key(row) not in moved_keys]
        chunks, text_source = [], paper["origins"].get("chunks")
        if any(map(has_text, moved)):
            kept = list(map(expire_text, kept))
            if not any(map(has_text, kept)):
                chunks, paper.chunks = paper.chunks, []
                clear_origin(paper, "chunks")
        paper.sources = kept
        changed_fields = _rebuild_fields(resolvers, paper, moved)
        if changed_fields:
            self.outcomes[get_source_key(kept[0])] = Outcome("updated", fields=changed_fields)
        for row in kept:
            self.keys.register(StoredKey(*get_source_key(row), paper.id, row["digest"]))

        for row in sorted(moved, key=lambda row: bool(row["data"].get("supplement"))):
            outcome = self.import_record(IncomingRecord.from_row(row))
            target = resolvers.unit_of_work.papers[(outcome and outcome.paper_id) or paper.id]
            self._store_row(target, expire_text(row))
            if chunks and has_text(row) and not target.chunks:
                target.chunks, chunks = chunks, []
                target["origins"] = target["origins"] | {"chunks": text_source or row["source"]}
            if outcome and target is not paper and get_source_key(row) in conflicts:
                self.outcomes[get_source_key(row)] = outcome
                template = (
                    "separated from “{title}” (paper {}), into which an earlier "
                    "import merged it: they differ in {conflict}"
                )
                context = {"title": paper["title"], "conflict": conflicts[get_source_key(row)]}
                warn = partial(self.report.add_warning, row["file"], row["place"], target.id)
                warn("record_separated", template, paper.id, **context)

    def _store_row(self, paper: TrackedEntity, row: SourceRecordRow) -> None:
        """Keep the stored row, which has keys that its Record lacks."""
        others = [other for other in paper.sources if get_source_key(other) != get_source_key(row)]
        flag = {MATCHED_FLAG: True} if others else {}
        paper.sources = [*others, row | {"data": row["data"] | flag}]
        self.keys.register(StoredKey(*get_source_key(row), paper.id, row["digest"]))


def _format_blocked_message(paper: TrackedEntity, description: str) -> str:
    template = (
        "an earlier import merged this record into “{}”, although they differ in {conflict}. "
        "That paper has been edited, hidden or merged, so it is left as it is: "
        "check it, and add this record as a paper if it is another one"
    )
    return CodedMessage("wrong_merge", template, paper["title"], conflict=description)


def _get_premerge_papers(duplicate_ids: list[int]) -> dict[SourceKey, int]:
    """Return the paper that each source record had before a curator's first merge of it."""
    changes = Change.objects.filter(
        type="paper", entry_id__in=duplicate_ids, after__status=Status.MERGED.value
    )
    return {
        get_source_key(row): paper_id
        for paper_id, before in changes.order_by("-seq").values_list("entry_id", "before")
        for row in (before or {}).get("sources", ())
    }


def _find_misplaced_records(
    rows: list[SourceRecordRow], premerge_papers: dict[SourceKey, int]
) -> dict[SourceKey, str]:
    """Return the records that conflict with earlier ones of the paper, with what differs."""
    rows = [row for row in rows if "title" in row["data"] and "supplement" not in row["data"]]
    if sum(MATCHED_FLAG not in row["data"] for row in rows) < 2:
        return {}
    accepted: dict[int | None, list[IncomingRecord]] = {}
    misplaced: dict[SourceKey, str] = {}
    descriptions_by_identifier: dict[Identifier, str] = {}
    for row in rows:
        incoming = IncomingRecord.from_row(row)
        group = accepted.setdefault(premerge_papers.get(get_source_key(row)), [])
        identifiers = set(incoming.record.identifiers)
        sharing = [other for other in group if identifiers & set(other.record.identifiers)]
        description = ""
        if MATCHED_FLAG not in row["data"]:
            description = describe_conflicts(_compare_records(incoming, group, sharing))
        if not (description or sharing):  # It may have joined through a misplaced record.
            inherited = map(descriptions_by_identifier.get, incoming.record.identifiers)
            description = next(filter(None, inherited), "")
        if description:
            misplaced[get_source_key(row)] = description
            descriptions_by_identifier.update(dict.fromkeys(identifiers, description))
        elif len(group) < MAX_CANDIDATES:
            group.append(incoming)
    return misplaced


def _compare_records(
    incoming: IncomingRecord, group: list[IncomingRecord], sharing: list[IncomingRecord]
) -> set[str]:
    """`sharing` holds the records of `group` that share an identifier with `incoming`."""
    title, features = incoming.record.title, incoming.features
    if any(incoming.is_same_entry(other) for other in sharing):
        return set()
    if sharing:
        return {
            name
            for other in sharing
            for name in find_identifier_conflicts(title, features, other.features)
        }
    others = [other.features for other in group if other.match_key == incoming.match_key]
    conflicts = set().union(*(find_conflicts(title, features, other) for other in others))
    return conflicts - _ALWAYS_COMPARED


def _find_dependent_supplements(
    rows: list[SourceRecordRow], misplaced: dict[SourceKey, str]
) -> set[SourceKey]:
    """Return the texts and reviews that name only identifiers of misplaced records."""
    identifiers = {
        get_source_key(row): set(IncomingRecord.from_row(row).record.identifiers) for row in rows
    }
    supplements = {get_source_key(row) for row in rows if row["data"].get("supplement")}
    moved = set().union(*(identifiers[key] for key in misplaced))
    kept_keys = identifiers.keys() - supplements - misplaced.keys()
    kept = set().union(*(identifiers[key] for key in kept_keys))
    return {
        key
        for key in supplements
        # A key without "+" is that of a text whose paper --paper specified.
        if identifiers[key] & moved and not identifiers[key] & kept and key[1].startswith("+")
    }


def _rebuild_fields(
    resolvers: Resolvers, paper: TrackedEntity, removed_rows: list[SourceRecordRow]
) -> list[str]:
    """Rebuild what `removed_rows` supplied from the other sources. Return the changed fields."""
    removed_fields = {name for row in removed_rows for name in row["data"]}
    previous = get_values(paper, (name for name in FIELDS if name in removed_fields))
    for name in previous:
        unmark_field(paper, name, "derived")
        reapply_sources(resolvers, paper, name, load_records_with(paper.sources, name))
    resolvers.papers.invalidate_features(paper)
    return find_changed_fields(paper, previous)
