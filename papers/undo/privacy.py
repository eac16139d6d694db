"""Prevents an undo from lifting a restriction or retraction that a later operation requires."""

from collections import defaultdict
from collections.abc import Iterable

from papers.bibliography import withheld
from papers.bibliography.record import Review
from papers.changelog.registry import INTERNAL_FIELDS
from papers.changelog.restrictions import (
    REQUIRED_RESTRICTIONS_KEY,
    RESTRICTION_FIELDS,
    apply_restriction,
    is_restrictive,
)
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.models import Batch, Change, Status
from papers.undo.batch_chain import get_root_kind
from papers.undo.conflicts import ConflictError
from papers.undo.subsequent_changes import SubsequentChanges, filter_in_batches

_TEXT_FIELDS = {"chunks", "pdf"}
_RESTRICTION_LABELS = {
    "status": "it off the site",
    "text_hidden": "its text hidden",
    "pdf_public": "its PDF private",
    "retracted": "it retracted",
}


class PrivacyChecker:
    """Loads the papers' later restrictions once, then checks each paper without a query."""

    def __init__(self, subsequent: SubsequentChanges) -> None:
        self.subsequent = subsequent
        self.is_merge = False
        self.restricting_batches: dict[tuple[int, str], list[int]] = {}

    def load_restrictions(self, changes: Iterable[Change]) -> None:
        ids = set()
        for change in changes:
            after = change.after or {}
            if change.type == "paper" and after.keys() & RESTRICTION_FIELDS:
                ids |= {change.entry_id, after.get("merged_into_id") or change.entry_id}
        if ids:
            self.is_merge = get_root_kind(self.subsequent.batch) == "merge"
            self.restricting_batches |= _find_restricting_batches(self.subsequent, ids)

    def check_paper(self, paper: TrackedEntity, later_fields: set[str]) -> None:
        """Raise ConflictError if the reverted `paper` would publish restricted data."""
        lifted = [field for field in RESTRICTION_FIELDS if _is_lifted(paper, field)]
        for field in lifted:
            if batch_ids := self.restricting_batches.get((paper.id, field)):
                reason = f"a later operation keeps {_RESTRICTION_LABELS[field]}"
                raise ConflictError(reason, *paper.key, [], batch_ids)
        if "text_hidden" in lifted and (fields := later_fields & _TEXT_FIELDS):
            raise ConflictError("that would publish text which came later", *paper.key, fields)
        if "sources" in later_fields and _restores_withheld_value(paper, later_fields):
            reason = "that would publish a value which OpenReview has since withheld"
            raise ConflictError(reason, *paper.key, ["sources"])
        has_later_notice = "retraction_notice" in later_fields and paper["retraction_notice"]
        if "retracted" in lifted and has_later_notice:
            reason = "a later change set its retraction notice"
            raise ConflictError(reason, *paper.key, ["retraction_notice"])
        if "status" in lifted and self.is_merge and (fields := later_fields - INTERNAL_FIELDS):
            reason = "that would publish later changes, which may be the hidden duplicate's"
            raise ConflictError(reason, *paper.key, fields)
        set_only_later = later_fields - paper.original_values.keys()
        is_published_later = "text_hidden" in set_only_later and not paper["text_hidden"]
        if is_published_later and "chunks" in paper.get_changed_fields() and paper.chunks:
            reason = "its text has been shown since, and the earlier text was hidden"
            raise ConflictError(reason, *paper.key, ["text_hidden"])

    def copy_restrictions(self, duplicate: TrackedEntity, survivor: TrackedEntity) -> None:
        """Copy later restrictions between the papers of a merge that is undone or redone."""
        later_fields = self.subsequent.get_changed_fields("paper", {survivor.id: 0})[survivor.id]
        for field in ("status", "text_hidden"):
            if field not in later_fields and (survivor.id, field) not in self.restricting_batches:
                continue
            # Hiding a merged paper hid both, and a merge hides the survivor of a hidden paper.
            is_redone = duplicate["status"] == Status.MERGED
            source, target = (duplicate, survivor) if is_redone else (survivor, duplicate)
            if is_restrictive(field, source.get_stored(field)):
                apply_restriction(target, field)


def restore_required_restrictions(
    unit_of_work: UnitOfWork, root: Batch, subsequent: SubsequentChanges
) -> None:
    """On a redo, set the restrictions that `root` required and that were lifted since the undo."""
    for field, ids in root.details.get(REQUIRED_RESTRICTIONS_KEY, {}).items():
        later_fields = subsequent.get_changed_fields("paper", dict.fromkeys(ids, 0))
        lifted = unit_of_work.papers.load(pk for pk in ids if field in later_fields[pk])
        survivor_ids = [paper["merged_into_id"] or paper.id for paper in lifted]
        for paper in unit_of_work.papers.load(survivor_ids):
            apply_restriction(paper, field)


def _is_lifted(paper: TrackedEntity, field: str) -> bool:
    if paper["status"] == Status.MERGED or is_restrictive(field, paper[field]):
        return False
    return is_restrictive(field, paper.get_stored(field))


def _restores_withheld_value(paper: TrackedEntity, later_fields: set[str]) -> bool:
    """Whether the reverted `paper` regains a withheld field, link or review."""
    # A field that is no longer curated is reset to its sources, which lack the withheld values.
    fields = {*paper["curated"], *later_fields}.intersection(paper.get_changed_fields())
    source_data = [row["data"] for row in paper.sources]
    names = {withheld.split_name(n)[0] for data in source_data for n in data.get("withheld", ())}
    if any(paper[field] for field in fields & names):
        return True
    if "links" in fields:
        kinds = {kind for name, kind in withheld.LINKS.items() if name in names}
        stored_links = paper.get_stored("links")
        if any(link["kind"] in kinds and link not in stored_links for link in paper["links"]):
            return True
    if "reviews" not in fields:
        return False
    public_reviews = [Review(**row) for data in source_data for row in data.get("reviews", ())]
    public_reviews += [Review(**row) for row in paper.get_stored("reviews")]
    return any(
        review not in public_reviews
        and (withheld.format_review_name(review) in names or withheld.PAPER in names)
        for review in (Review(**row) for row in paper.reviews)
    )


def _find_restricting_batches(
    subsequent: SubsequentChanges, ids: set[int]
) -> dict[tuple[int, str], list[int]]:
    """Map paper id and field to the later active batches that set or required the restriction."""
    active = Batch.objects.filter(pk__gt=subsequent.batch.pk, undone_by=None).exclude(kind="undo")
    batch_ids = defaultdict(list)
    changes = subsequent.get_queryset().filter(
        batch__in=active, after__has_any_keys=RESTRICTION_FIELDS
    )
    for queryset in filter_in_batches(changes, "paper", ids):
        for paper_id, batch_id, after in queryset.values_list("entry_id", "batch_id", "after"):
            for field, value in (after or {}).items():
                if field in RESTRICTION_FIELDS and is_restrictive(field, value):
                    batch_ids[paper_id, field].append(batch_id)
    for batch in active.filter(details__has_key=REQUIRED_RESTRICTIONS_KEY):
        for field, paper_ids in batch.details[REQUIRED_RESTRICTIONS_KEY].items():
            for paper_id in ids.intersection(paper_ids):
                batch_ids[paper_id, field].append(batch.pk)
    return {key: sorted(values, reverse=True) for key, values in batch_ids.items()}
