"""Linking papers as versions of one work. Either paper may store the link."""

from papers.changelog.curated_fields import mark_curated
from papers.changelog.operations import (
    OperationResult,
    are_linked,
    build_result,
    get_label,
    get_live_entity,
    get_referenced_entity,
    set_summary,
)
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.db.bulk import select_rows
from papers.exceptions import make_validation_error
from papers.models import VersionLink


def get_linking_papers(unit_of_work: UnitOfWork, paper: TrackedEntity) -> list[TrackedEntity]:
    """Return the papers that store a version link to `paper`."""
    rows = select_rows(VersionLink, ["paper_id"], "other_id", [paper.id])
    return unit_of_work.papers.load((row[0] for row in rows), "versions")


def add_version_link(paper: TrackedEntity, other: TrackedEntity) -> None:
    if paper is not other and not are_linked(paper, other):
        paper.versions = [*paper.versions, {"other_id": other.id}]
        other.touched = True


def remove_version_link(paper: TrackedEntity, other: TrackedEntity) -> bool:
    """Remove the link in either direction, and return whether there was one."""
    was_linked = False
    for owner, target in ((paper, other), (other, paper)):
        if {"other_id": target.id} in owner.versions:
            owner.versions = [row for row in owner.versions if row["other_id"] != target.id]
            target.touched = was_linked = True
    return was_linked


def link_versions(paper_id: int, other_id: int, *, actor: str = "") -> OperationResult:
    if paper_id == other_id:
        raise make_validation_error("A paper cannot be a version of itself.", "other")
    with begin_operation("link", actor=actor) as unit_of_work:
        paper = get_live_entity(unit_of_work.papers, paper_id)
        other = get_referenced_entity(unit_of_work.papers, other_id, "other")
        add_version_link(paper, other)
        set_summary(unit_of_work, f"Linked {get_label(paper)} and {get_label(other)} as versions")
    return build_result(unit_of_work, paper_id)


def unlink_versions(paper_id: int, other_id: int, *, actor: str = "") -> OperationResult:
    """Remove the link, and mark `versions` as curated on both papers, so imports add no link."""
    with begin_operation("unlink", actor=actor) as unit_of_work:
        paper = get_live_entity(unit_of_work.papers, paper_id)
        other = get_referenced_entity(unit_of_work.papers, other_id, "other")
        if remove_version_link(paper, other):
            mark_curated(paper, "versions")
            mark_curated(other, "versions")
        set_summary(unit_of_work, f"Unlinked {get_label(paper)} and {get_label(other)}")
    return build_result(unit_of_work, paper_id)
