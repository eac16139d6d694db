"""Reverts a batch's logged changes on tracked entities."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from papers.bibliography.record import NAME_PARTS
from papers.changelog.curated_fields import get_field_name
from papers.changelog.registry import AUTHOR, INTERNAL_FIELDS, PAPER
from papers.changelog.tracking import TrackedEntity, load_children
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row
from papers.importers.field_rules.precedence import FIELDS
from papers.importers.field_rules.provenance import reset_to_source
from papers.models import Change, Status
from papers.services.authorships import get_private_name_keys
from papers.services.private_rename import conceal_names, find_papers_naming, find_renamed_authors
from papers.undo.conflicts import ConflictError
from papers.undo.integrity import IntegrityChecker
from papers.undo.privacy import PrivacyChecker
from papers.undo.subsequent_changes import DIRECT_WRITE, SubsequentChanges
from papers.undo.three_way_merge import MergeConflict, revert_value
from papers.undo.unmerge import UNMERGE_CLASSES, check_source_records

# A later change to one field of a group blocks reverting any of them.
_FIELD_GROUPS = (set(NAME_PARTS), {"pdf", "pdf_public"})
_FIELD_LABELS = dict.fromkeys(NAME_PARTS, "name") | {
    "pdf": "PDF",
    "pdf_public": "PDF's visibility",
    "text_hidden": "text's visibility",
}
_FIELDS_WITH_NAMES = {"authors", "editors", "cite_key"}


class Reversal:
    """Reverts each entity completely, or skips it and records the conflict.

    With `is_out_of_order`, the batch's later saves are not reverted, or its earlier ones already
    are, so a value that only they have changed is not a conflict.
    """

    def __init__(
        self, unit_of_work: UnitOfWork, subsequent: SubsequentChanges, *, is_out_of_order: bool
    ) -> None:
        self.unit_of_work = unit_of_work
        self.subsequent = subsequent
        self.is_out_of_order = is_out_of_order
        self.privacy = PrivacyChecker(subsequent)
        self.reverted: dict[TrackedEntity, set[str]] = {}  # With its fields that changed later.
        self.conflicts: dict[TrackedEntity, ConflictError] = {}
        self.violations: list[tuple[TrackedEntity, ConflictError]] = []  # Any number per entity.
        self.created_entities: set[TrackedEntity] = set()  # Those that the batch created.

    def revert(self, changes: list[Change]) -> None:
        self.revert_unchecked(changes)
        for duplicate, survivor in self._get_merge_pairs():
            is_unmerged = duplicate.spec is PAPER and duplicate["status"] != Status.MERGED
            if is_unmerged and survivor not in self.conflicts:
                with self._skip_on_conflict(duplicate):
                    check_source_records(self.subsequent, duplicate, survivor)
        checker = IntegrityChecker(self.unit_of_work, list(self.reverted))
        # Skipping one entity can cause a violation in another.
        while violations := list(checker.find_violations(list(self.reverted))):
            self.violations += violations
            for entity, error in dict(violations).items():
                self._skip(entity, error)

    def revert_unchecked(self, changes: list[Change]) -> None:
        """Revert `changes`, which are ordered newest first, without the integrity checks."""
        self.privacy.load_restrictions(changes)
        by_type = defaultdict(list)
        for change in changes:
            by_type[change.type].append(change)
        for entity_type, group in by_type.items():
            identity_map = self.unit_of_work.get_identity_map(entity_type)
            identity_map.load(change.entry_id for change in group)
            for name in identity_map.spec.children:
                ids = [change.entry_id for change in group if name in (change.after or ())]
                load_children(identity_map.load(ids), name)
            min_seqs = {change.entry_id: change.seq for change in group}
            created_ids = {change.entry_id for change in group if _is_paper_creation(change)}
            later_fields = self.subsequent.get_changed_fields(entity_type, min_seqs, created_ids)
            for change in group:
                self._revert_change(change, later_fields[change.entry_id])

    def _revert_change(self, change: Change, later_fields: set[str]) -> None:
        identity_map = self.unit_of_work.get_identity_map(change.type)
        entity = identity_map.loaded.get(change.entry_id)
        if change.action == Change.Action.REMOVED:
            if entity is None:
                self.reverted[identity_map.create(change.before or {}, change.entry_id)] = set()
        elif entity is not None and entity not in self.conflicts:
            self.reverted[entity] = later_fields
            with self._skip_on_conflict(entity):
                if change.action == Change.Action.CREATED:
                    self._revert_creation(entity)
                else:
                    self._revert_update(entity, change.before or {}, change.after or {})

    @contextmanager
    def _skip_on_conflict(self, entity: TrackedEntity) -> Iterator[None]:
        try:
            yield
        except ConflictError as error:
            self._skip(entity, error)

    def _skip(self, entity: TrackedEntity, error: ConflictError) -> None:
        """Discard what was reverted on `entity`, and record `error`."""
        del self.reverted[entity]
        self.conflicts[entity] = error
        if entity.is_new:
            del self.unit_of_work.get_identity_map(entity.spec.type).loaded[entity.id]
        entity.values |= entity.original_values
        entity.original_values, entity.removed = {}, False

    def _revert_creation(self, entity: TrackedEntity) -> None:
        self.created_entities.add(entity)
        if later_fields := self.reverted[entity]:
            raise _build_conflict(entity, later_fields)
        entity.removed = True

    def _revert_update(self, entity: TrackedEntity, before: Row, after: Row) -> None:
        if all(entity[field] == value for field, value in before.items()):
            return
        status, later_fields = entity["status"], self.reverted[entity]
        is_gone = status == Status.MERGED or (status == Status.DELETED and entity.spec is not PAPER)
        if is_gone and "status" in later_fields:
            raise ConflictError(f"it has since been {status}", *entity.key, ["status"])
        if before.get("status") == Status.MERGED and later_fields:
            raise _build_conflict(entity, later_fields)
        for group in _FIELD_GROUPS:
            if group & before.keys() and (overlap := group & later_fields):
                raise _build_conflict(entity, overlap)

        overwritten = set()
        for field, value in before.items():
            try:
                entity[field] = revert_value(field, value, after[field], entity[field])
            except MergeConflict:
                if not self.is_out_of_order or later_fields & {field, DIRECT_WRITE}:
                    overwritten.add(field)
        if overwritten:
            raise _build_conflict(entity, overwritten)
        if entity.spec is PAPER:
            self.privacy.check_paper(entity, later_fields)
        if "curated" in entity.original_values and later_fields:
            # A field that was also edited later stays curated.
            kept = set(entity.get_stored("curated")) & set(map(get_field_name, later_fields))
            entity["curated"] = sorted({*entity["curated"], *kept})

    def reconcile(self) -> None:
        """Apply later imports, restrictions and private renames to the restored values."""
        papers = [paper for paper in self.reverted if paper.spec is PAPER and not paper.removed]
        # A source may have supplied a new value while the field was curated.
        if uncurated_fields := [
            (paper, field)
            for paper in papers
            if "sources" in self.reverted[paper] and "sources" not in paper.original_values
            for field in FIELDS
            if field in paper.get_stored("curated") and field not in paper["curated"]
        ]:
            reset_to_source(self.unit_of_work, uncurated_fields)
        linked_ids = [
            row["other_id"]
            for paper in papers
            if "versions" in paper.original_values
            for row in paper.versions + paper.get_stored("versions")
        ]
        for other in self.unit_of_work.papers.load(linked_ids):
            other.touched = not other.is_new
        for duplicate, survivor in self._get_merge_pairs():
            if duplicate.spec is PAPER:
                self.privacy.copy_restrictions(duplicate, survivor)
            unmerge_class = UNMERGE_CLASSES.get(duplicate.spec)
            if unmerge_class and duplicate["status"] != Status.MERGED:
                unmerge_class(self.unit_of_work, self.subsequent, duplicate, survivor).reassign()
        self._conceal_restored_names(papers)
        self._apply_private_renames()

    def _get_merge_pairs(self) -> list[tuple[TrackedEntity, TrackedEntity]]:
        """Return the duplicate and survivor of each merge that is being undone or redone."""
        pairs = []
        for entity in self.reverted:
            before, after = entity.get_stored("merged_into_id"), entity["merged_into_id"]
            if bool(before) != bool(after):
                identity_map = self.unit_of_work.get_identity_map(entity.spec.type)
                pairs += [(entity, survivor) for survivor in identity_map.load([before or after])]
        return pairs

    def _conceal_restored_names(self, papers: list[TrackedEntity]) -> None:
        """Only for authors whose aliases changed later, so that an immediate undo is exact."""
        restored = [
            paper
            for paper in papers
            if paper.is_new or _FIELDS_WITH_NAMES & {*paper.original_values}
        ]
        authors = find_renamed_authors(self.unit_of_work, restored)
        min_seqs = {author.id: 0 for author in authors}
        later_fields = self.subsequent.get_changed_fields("author", min_seqs)
        for author, author_papers in authors.items():
            if "aliases" in later_fields[author.id]:
                conceal_names(author, author_papers)

    def _apply_private_renames(self) -> None:
        """When a private rename is redone, apply it to the papers created or changed since."""
        for author in self.reverted:
            if author.spec is not AUTHOR or "aliases" not in author.original_values:
                continue
            stored_keys = {row["key"] for row in author.get_stored("aliases") if row["private"]}
            if get_private_name_keys(author) - stored_keys:
                papers = find_papers_naming(self.unit_of_work, author)
                ids = [paper.id for paper in papers]
                changed_ids = self.subsequent.get_created_or_changed_ids("paper", ids)
                conceal_names(author, [paper for paper in papers if paper.id in changed_ids])


def _is_paper_creation(change: Change) -> bool:
    return (change.type, change.action) == (PAPER.type, Change.Action.CREATED)


def _build_conflict(entity: TrackedEntity, fields: set[str]) -> ConflictError:
    """Return the error for later changes to `fields` of `entity`."""
    if "status" in fields:
        status = entity.get_stored("status")
        reason = f"it has since been {'made public' if status == Status.PUBLIC else status}"
    elif names := sorted(fields - INTERNAL_FIELDS - {DIRECT_WRITE}):
        labels = dict.fromkeys(_FIELD_LABELS.get(name) or get_field_name(name) for name in names)
        reason = f"a later change set its {', '.join(labels).replace('_', ' ')}"
    elif "sources" in fields:
        reason = "a later import or merge changed its source records"
    else:
        reason = "it was changed later"
    return ConflictError(reason, *entity.key, fields)
