"""Creating, editing and deleting papers. `PAPER_CLEANERS` lists the accepted values."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError

from papers.bibliography.record import get_name, to_name_columns
from papers.changelog.curated_fields import set_curated_values
from papers.changelog.operations import (
    OperationResult,
    build_result,
    describe_paper,
    get_label,
    get_live_entities,
    get_live_entity,
    get_referenced_entity,
    set_summary,
)
from papers.changelog.registry import PAPER
from papers.changelog.restrictions import record_required_restriction
from papers.changelog.rows import IdentifierRow
from papers.changelog.text_visibility import set_text_hidden
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.db.bulk import Row
from papers.exceptions import make_validation_error
from papers.importers.field_rules import provenance
from papers.importers.field_rules.dependent_fields import (
    DEPENDENT_FIELDS,
    is_dependent,
    propagate_reset,
    update_dependent_fields,
)
from papers.importers.field_rules.precedence import FIELDS
from papers.importers.rows import get_column_name
from papers.models import Identifier, Status
from papers.services.authorships import build_authorships
from papers.services.entities import begin_edit
from papers.services.private_rename import conceal_names_in_paper
from papers.services.validation.fields import Values, clean_values
from papers.services.validation.paper import PAPER_CLEANERS, check_date
from papers.services.venues import find_or_create_venue

# No source supplies these, so they are never marked as curated.
_VISIBILITY_FLAGS = ("text_hidden", "pdf_public")
# For each input field: the restricted column, and the input value that restricts it.
_RESTRICTIONS = {
    "hidden": ("status", True),
    "text_hidden": ("text_hidden", True),
    "pdf_public": ("pdf_public", False),
    "retracted": ("retracted", True),
}
_RESETTABLE_FIELDS = (*FIELDS, "versions")
_BULK_CLEANERS = {
    name: cleaner
    for name, cleaner in PAPER_CLEANERS.items()
    if name not in PAPER.children and name != "title"
} | dict.fromkeys(("add_keywords", "remove_keywords"), PAPER_CLEANERS["keywords"])


def get_paper_values(paper_id: int) -> Row:
    """Return the current values for `edit_paper`, except chunks, reviews and references."""
    paper = UnitOfWork().papers[paper_id]
    return {name: paper[name] for name in PAPER_CLEANERS if name in PAPER.defaults} | {
        "hidden": paper["status"] == Status.HIDDEN,
        "venue": paper["venue_id"],
        "identifiers": paper.identifiers,
        "authors": [
            {"id": row["author_id"], "affiliation": row["affiliation"]}
            | to_name_columns(get_name(row))
            for row in paper.authors
        ],
    }


def create_paper(values: Values, *, actor: str = "") -> OperationResult:
    cleaned = clean_values({"title": "", **values}, PAPER_CLEANERS)
    with begin_operation("create", actor=actor) as unit_of_work:
        paper = unit_of_work.papers.create({})
        _apply_values(unit_of_work, paper, cleaned)
        set_summary(unit_of_work, f"Added the paper {get_label(paper)}")
    return build_result(unit_of_work, paper.id)


def edit_paper(
    paper_id: int,
    values: Values,
    *,
    hand_back: Iterable[str] = (),
    actor: str = "",
    revision: int | None = None,
) -> OperationResult:
    """Apply `values`, and mark the changed fields as curated, so that imports keep them.

    The fields in `hand_back` are reset to their sources' values, regardless of `values`.
    """
    reset_fields = set(hand_back)
    if unknown := reset_fields.difference(_RESETTABLE_FIELDS):
        raise make_validation_error(f"No source supplies a paper's {min(unknown)}.", "hand_back")
    values = {name: value for name, value in values.items() if name not in reset_fields}
    cleaned = clean_values(values, PAPER_CLEANERS)
    with begin_operation("edit", actor=actor) as unit_of_work:
        paper = get_live_entity(unit_of_work.papers, paper_id, revision)
        _apply_values(unit_of_work, paper, cleaned)
        for field in _RESETTABLE_FIELDS:
            if field in reset_fields and field in paper["curated"]:
                _reset_to_source(unit_of_work, paper, field)
        check_date(paper["year"], paper["month"], paper["day"])
        set_summary(unit_of_work, f"{_get_summary_verb(paper)} {get_label(paper)}")
    return build_result(unit_of_work, paper_id)


def _reset_to_source(unit_of_work: UnitOfWork, paper: TrackedEntity, field: str) -> None:
    if field == "versions":
        paper["curated"] = [name for name in paper["curated"] if name != field]
    else:
        dependents = [name for name in DEPENDENT_FIELDS.get(field, ()) if is_dependent(paper, name)]
        if field == "identifiers" and "links" not in paper["curated"]:
            dependents.append("links")
        previous = {get_column_name(field): paper[get_column_name(field)]}
        provenance.reset_to_source(unit_of_work, [(paper, name) for name in (field, *dependents)])
        propagate_reset(unit_of_work, paper, previous)
        conceal_names_in_paper(unit_of_work, paper)


def edit_papers(
    ids: Iterable[int], values: Values, *, actor: str = "", summary: str = ""
) -> OperationResult:
    """Apply `values` to several papers in one operation. The result's id is 0."""
    cleaned = clean_values(values, _BULK_CLEANERS)
    added = cleaned.pop("add_keywords", [])
    removed = {keyword.casefold() for keyword in cleaned.pop("remove_keywords", [])}
    with begin_operation("bulk edit", actor=actor) as unit_of_work:
        papers = get_live_entities(unit_of_work.papers, ids)
        if papers and isinstance(cleaned.get("venue"), str):
            cleaned["venue"] = find_or_create_venue(unit_of_work, cleaned["venue"]).id
        for name, (field, restrictive_value) in _RESTRICTIONS.items():
            if cleaned.get(name) is restrictive_value:
                record_required_restriction(unit_of_work, papers, field)
        for paper in papers:
            try:
                _apply_values(unit_of_work, paper, cleaned)
            except ValidationError as error:
                if not error.message_dict.keys() & {"month", "day"}:
                    raise
                # Whether a date is valid depends on the paper, so the message names it.
                message = f"Paper {paper.id}, {get_label(paper)}: {error.messages[0]}"
                raise make_validation_error(message) from None
            if added or removed:
                kept = [text for text in paper["keywords"] if text.casefold() not in removed]
                set_curated_values(paper, clean_values({"keywords": kept + added}, PAPER_CLEANERS))
        edited = unit_of_work.papers.get_dirty()
        set_summary(unit_of_work, summary or f"Edited {_describe_papers(edited)}")
    return build_result(unit_of_work, 0)


def delete_paper(paper_id: int, *, actor: str = "", revision: int | None = None) -> OperationResult:
    """Mark the paper as deleted. The row remains, so its URL returns 410 and imports skip it."""
    with begin_edit(PAPER, paper_id, "Deleted", actor, revision, "delete") as (unit_of_work, paper):
        paper["status"] = Status.DELETED.value
    return build_result(unit_of_work, paper_id)


def delete_papers(ids: Iterable[int], *, actor: str = "") -> OperationResult:
    with begin_operation("delete", actor=actor) as unit_of_work:
        papers = get_live_entities(unit_of_work.papers, ids)
        for paper in papers:
            paper["status"] = Status.DELETED.value
        set_summary(unit_of_work, f"Deleted {_describe_papers(papers)}")
    return build_result(unit_of_work, 0)


def _describe_papers(papers: list[TrackedEntity]) -> str:
    return get_label(papers[0]) if len(papers) == 1 else f"{len(papers):,} papers"


def _get_summary_verb(paper: TrackedEntity) -> str:
    changed = paper.get_changed_fields()
    if changed == ["status"]:
        return "Hid" if paper["status"] == Status.HIDDEN else "Showed"
    return "Retracted" if "retracted" in changed and paper["retracted"] else "Edited"


def _apply_values(unit_of_work: UnitOfWork, paper: TrackedEntity, cleaned: Row) -> None:
    columns = dict(cleaned)
    if "hidden" in columns:
        paper["status"] = (Status.HIDDEN if columns.pop("hidden") else Status.PUBLIC).value
    if "text_hidden" in columns:
        set_text_hidden(paper, columns["text_hidden"])
    paper.update({name: columns.pop(name) for name in _VISIBILITY_FLAGS if name in columns})
    if paper["pdf_public"] and not paper["pdf"]:
        raise make_validation_error(f"{get_label(paper)} has no PDF to publish.", "pdf_public")
    if paper["retracted"] and columns.get("retracted") is False:
        columns["retraction_notice"] = ""  # The API and exports would still include it.
    has_new_notice = columns.get("retraction_notice") not in (None, "", paper["retraction_notice"])
    if has_new_notice and not columns.get("retracted", paper["retracted"]):
        message = "A retraction notice requires retracted to be true."
        raise make_validation_error(message, "retraction_notice")
    if "venue" in columns:
        columns["venue_id"] = _resolve_venue_id(unit_of_work, columns.pop("venue"))
    if "authors" in columns:
        columns["authors"] = build_authorships(unit_of_work, paper, columns["authors"])
    if "identifiers" in columns:
        columns["identifiers"] = _build_identifier_rows(paper, columns["identifiers"])
    previous = {name: paper[name] for name, value in columns.items() if paper[name] != value}
    if {"authors", "editors"} & set(set_curated_values(paper, columns)):
        conceal_names_in_paper(unit_of_work, paper)
    if not paper.is_new:
        update_dependent_fields(unit_of_work, paper, previous)
    check_date(paper["year"], paper["month"], paper["day"])


def _resolve_venue_id(unit_of_work: UnitOfWork, venue: int | str | None) -> int | None:
    if isinstance(venue, str):
        return find_or_create_venue(unit_of_work, venue).id
    return get_referenced_entity(unit_of_work.venues, venue, "venue").id if venue else None


def _build_identifier_rows(paper: TrackedEntity, items: list[Any]) -> list[IdentifierRow]:
    """An item without a role keeps its current role; the default role is `own`."""
    roles = {(row["scheme"], row["value"]): row["role"] for row in paper.identifiers}
    rows = {}
    for row in items:
        key = row["scheme"], row["value"]
        rows[key] = row | {"role": row["role"] or roles.get(key, Identifier.Role.OWN.value)}
    owners = Identifier.objects.filter(
        value__in=[value for _, value in rows], role=Identifier.Role.OWN
    ).exclude(paper_id=paper.id)
    for existing in owners.select_related("paper"):
        if rows.get((existing.scheme, existing.value), {}).get("role") == Identifier.Role.OWN:
            raise make_validation_error(_describe_conflict(existing), "identifiers")
    unchanged = [rows.get(key) for key in roles] == paper.identifiers and len(rows) == len(roles)
    return paper.identifiers if unchanged else list(rows.values())


def _describe_conflict(existing: Identifier) -> str:
    owner = describe_paper(existing.paper_id, existing.paper.title, existing.paper.status)
    if existing.paper.status == Status.DELETED:
        return f"{existing} belongs to {owner}. Undo its deletion to use or change it."
    return f"{existing} already belongs to {owner}. If they are the same paper, merge them."
