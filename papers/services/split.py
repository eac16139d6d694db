"""Splitting an author row that represents two people."""

from collections import Counter
from collections.abc import Iterable

from papers.bibliography.record import get_name, to_name_columns
from papers.bibliography.text.pluralization import format_count
from papers.changelog.curated_fields import set_curated_values
from papers.changelog.denormalization import generate_cite_key
from papers.changelog.operations import (
    OperationResult,
    build_result,
    get_label,
    get_live_entity,
    get_referenced_entity,
    set_summary,
)
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.duplicates.verdicts import delete_decided_suggestions
from papers.exceptions import make_validation_error
from papers.models.base import LIVE
from papers.services.authors import add_aliases, get_requested_name, set_name
from papers.services.authorships import (
    get_author_papers,
    get_authorship,
    get_name_key,
    get_private_name_keys,
    replace_authorship,
)
from papers.services.private_rename import conceal_names
from papers.services.validation.fields import NAME_CLEANERS, clean_values


def split_author(
    author_id: int,
    paper_ids: Iterable[int],
    into: int | None = None,
    name: str = "",
    identifiers: Iterable[str] = (),
    *,
    actor: str = "",
) -> OperationResult:
    """Move papers and `scheme:value` identifiers to the author `into`, or to a new author.

    A new author gets `name`, by default the most frequent printed name on those papers.
    """
    name = clean_values({"name": name}, NAME_CLEANERS)["name"]
    if into == author_id:
        raise make_validation_error("Choose another author to move the papers to.", "into")
    with begin_operation("split", actor=actor) as unit_of_work:
        author = get_live_entity(unit_of_work.authors, author_id)
        papers = _select_papers(unit_of_work, author, set(paper_ids), allow_all=bool(into))
        if into:
            other = get_referenced_entity(unit_of_work.authors, into, "into")
        else:
            other = _create_author(unit_of_work, author, papers, name)
        changes = {"author_id": other.id, "matched_by_name": False}
        has_private_name = get_private_name_keys(author) or get_private_name_keys(other)
        if has_private_name:
            # One author's name on the other's paper would link a former name to the current one.
            changes |= to_name_columns(get_name(other))
        for paper in papers:
            if any(row["author_id"] == other.id for row in paper.authors):
                message = f"{get_label(other)} is already an author of {get_label(paper)}."
                raise make_validation_error(message, "into")
            old_key = generate_cite_key(paper)
            set_curated_values(paper, {"authors": replace_authorship(paper, author, changes)})
            is_generated = paper["cite_key"].partition("-")[0] == old_key
            if (
                get_private_name_keys(author)
                and is_generated
                and generate_cite_key(paper) != old_key
            ):
                paper["cite_key"] = ""  # The unit of work generates a new one.
        _move_identifiers(author, other, set(identifiers))
        if not has_private_name:
            _move_aliases(unit_of_work, author, other, papers)
        conceal_names(other, papers)
        count = format_count(len(papers), "paper")
        set_summary(unit_of_work, f"Split {count} from {get_label(author)} to {get_label(other)}")
        assert unit_of_work.batch
        unit_of_work.batch.details = {"authors": [author.id, other.id]}  # For the duplicate queue.
        unit_of_work.save()
        delete_decided_suggestions("author", other.id)
    return build_result(unit_of_work, other.id)


def _select_papers(
    unit_of_work: UnitOfWork, author: TrackedEntity, ids: set[int], *, allow_all: bool
) -> list[TrackedEntity]:
    papers = get_author_papers(unit_of_work, author)
    live_papers = {paper.id: paper for paper in papers if paper["status"] in LIVE}
    if not ids:
        raise make_validation_error("Choose the papers that belong to the other person.", "papers")
    if unknown := ids - live_papers.keys():
        message = f"{get_label(author)} is not an author of paper {min(unknown)}."
        raise make_validation_error(message, "papers")
    if ids == live_papers.keys() and not allow_all:
        raise make_validation_error(f"Leave at least one paper with {get_label(author)}.", "papers")
    return [live_papers[paper_id] for paper_id in sorted(ids)]


def _create_author(
    unit_of_work: UnitOfWork, author: TrackedEntity, papers: list[TrackedEntity], name: str
) -> TrackedEntity:
    name_counts = Counter(get_name(get_authorship(paper, author)) for paper in papers)
    other = unit_of_work.authors.create(to_name_columns(name_counts.most_common(1)[0][0]))
    if name:
        set_name(other, get_requested_name(other, {"name": name}))
    return other


def _move_identifiers(author: TrackedEntity, other: TrackedEntity, requested: set[str]) -> None:
    rows = {f"{row['scheme']}:{row['value']}": row for row in author.identifiers}
    if unknown := requested - rows.keys():
        message = f"{get_label(author)} has no identifier {min(unknown)}."
        raise make_validation_error(message, "identifiers")
    author.identifiers = [row for text, row in rows.items() if text not in requested]
    other.identifiers = other.identifiers + [rows[text] for text in sorted(requested)]


def _move_aliases(
    unit_of_work: UnitOfWork,
    author: TrackedEntity,
    other: TrackedEntity,
    moved: list[TrackedEntity],
) -> None:
    """Move the aliases that only the `moved` papers print, or imports would match `author`."""
    remaining = set(get_author_papers(unit_of_work, author)) - set(moved)
    keys = {get_name_key(get_authorship(paper, other)) for paper in moved}
    keys -= {get_name_key(get_authorship(paper, author)) for paper in remaining}
    add_aliases(other, [row for row in author.aliases if row["key"] in keys])
    author.aliases = [row for row in author.aliases if row["key"] not in keys]
