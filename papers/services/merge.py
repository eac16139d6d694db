"""Merging two papers, authors or venues.

The keys that imports match on move to the survivor. The duplicate's row remains as a redirect.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from papers.bibliography.fields import get_field_names
from papers.bibliography.match_keys import make_name_key
from papers.bibliography.record import get_name
from papers.changelog.curated_fields import get_field_name, mark_curated, set_curated_values
from papers.changelog.operations import (
    OperationResult,
    build_result,
    describe_paper,
    get_label,
    get_live_entity,
    get_referenced_entity,
    set_summary,
)
from papers.changelog.registry import AUTHOR, PAPER, VENUE, EntitySpec
from papers.changelog.restrictions import (
    apply_restriction,
    is_restrictive,
    record_required_restriction,
)
from papers.changelog.text_visibility import merge_text_visibility, outranks_text
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork, begin_operation
from papers.db.bulk import select_rows
from papers.duplicates.verdicts import delete_decided_suggestions
from papers.exceptions import make_validation_error
from papers.importers.field_rules import precedence
from papers.importers.field_rules.dependent_fields import (
    update_dependent_fields,
    update_venue_papers,
)
from papers.importers.field_rules.reviews import find_additional_reviews
from papers.models import Paper, Status
from papers.models.base import LIVE
from papers.selectors.identifiers import ROLE_ORDER
from papers.services.authors import add_aliases, make_alias_row, set_name
from papers.services.authorships import (
    get_author_papers,
    get_authorship,
    get_private_name_keys,
    get_public_name_keys,
    get_spellings,
    replace_authorship,
)
from papers.services.private_rename import conceal_names_everywhere, conceal_names_in_paper
from papers.services.versions import add_version_link, get_linking_papers, remove_version_link

PAPER_CHOICES = get_field_names(mergeable=True)
_DATE_COLUMNS = ("year", "month", "day")  # Taken together, as the field `year`.
_EMPTY_VALUES: tuple[object, ...] = (None, "", [])


def _merge_entities(
    spec: EntitySpec,
    merge_values: Callable[[UnitOfWork, TrackedEntity, TrackedEntity], None],
    survivor_id: int,
    duplicate_id: int,
    *,
    actor: str = "",
    revision: int | None = None,
    duplicate_revision: int | None = None,
) -> OperationResult:
    """Call `merge_values`, then redirect the duplicate and its own duplicates to the survivor."""
    if survivor_id == duplicate_id:
        message = f"Choose another {spec.type}: one cannot be merged into itself."
        raise make_validation_error(message, "duplicate")
    with begin_operation("merge", actor=actor) as unit_of_work:
        entities = unit_of_work.get_identity_map(spec.type)
        survivor = get_live_entity(entities, survivor_id, revision)
        duplicate = get_referenced_entity(entities, duplicate_id, "duplicate", duplicate_revision)
        summary = f"Merged the {spec.type} {get_label(duplicate)} into {get_label(survivor)}"
        set_summary(unit_of_work, summary)
        merge_values(unit_of_work, survivor, duplicate)
        already_merged = select_rows(spec.model, ["id"], "merged_into_id", [duplicate_id])
        for entity in entities.load([duplicate_id, *(row[0] for row in already_merged)]):
            entity.update({"status": Status.MERGED.value, "merged_into_id": survivor_id})
        unit_of_work.save()
        delete_decided_suggestions(spec.type, survivor_id)
    return build_result(unit_of_work, survivor_id)


def merge_papers(
    survivor_id: int,
    duplicate_id: int,
    take: Iterable[str] = (),
    *,
    keep: Iterable[str] = (),
    **options: Any,
) -> OperationResult:
    """Copy the fields in `take`, and those that the survivor lacks, from the duplicate.

    The fields in `keep` are not copied even where the duplicate's value would be preferred.
    `options` are the keyword arguments of `_merge_entities`.
    """
    selected = set(take)
    if unknown := selected.difference(PAPER_CHOICES):
        message = f"{min(unknown)} is not one of {', '.join(PAPER_CHOICES)}."
        raise make_validation_error(message, "take")
    merge_values = partial(_merge_paper, selected=selected, keep=keep)
    return _merge_entities(PAPER, merge_values, survivor_id, duplicate_id, **options)


def _merge_paper(
    unit_of_work: UnitOfWork,
    survivor: TrackedEntity,
    duplicate: TrackedEntity,
    selected: set[str],
    keep: Iterable[str],
) -> None:
    for field in set(keep).intersection(PAPER_CHOICES):
        mark_curated(survivor, *map(get_field_name, _get_columns(field)))
    previous = {column: survivor[column] for column in map(precedence.get_column_name, selected)}
    _merge_columns(survivor, duplicate, selected)
    changed = {column: old for column, old in previous.items() if survivor[column] != old}
    update_dependent_fields(unit_of_work, survivor, changed)
    _merge_lists(survivor, duplicate)
    _merge_restrictions(unit_of_work, survivor, duplicate)
    conceal_names_in_paper(unit_of_work, survivor)
    linked_ids = [row["other_id"] for row in duplicate.versions]
    linked = unit_of_work.papers.load(linked_ids, "versions")
    for other in linked + get_linking_papers(unit_of_work, duplicate):
        remove_version_link(duplicate, other)
        add_version_link(survivor, other)
    survivor.sources = survivor.sources + duplicate.sources
    duplicate.update({"sources": [], "identifiers": []})


def propose_duplicate_fields(survivor_id: int, duplicate_id: int) -> set[str]:
    """Return the fields that a merge copies by default, and the duplicate's curated ones."""
    papers = UnitOfWork().papers
    survivor, duplicate = papers[survivor_id], papers[duplicate_id]
    corrected = set(duplicate["curated"] if duplicate.sources else ()) - set(survivor["curated"])
    _merge_columns(survivor, duplicate, set())
    preferred = corrected | set(map(get_field_name, survivor.get_changed_fields()))
    return {
        field
        for field in PAPER_CHOICES
        if preferred & set(map(get_field_name, _get_columns(field)))
    }


def _get_columns(field: str) -> tuple[str, ...]:
    return _DATE_COLUMNS if field == "year" else (precedence.get_column_name(field),)


def _has_full_chunks(paper: TrackedEntity) -> bool:
    return not all(chunk["excerpt"] for chunk in paper.chunks)


def _is_duplicate_preferred(survivor: TrackedEntity, duplicate: TrackedEntity, column: str) -> bool:
    field = get_field_name(column)
    if field in survivor["curated"]:
        return False
    if column == "chunks" and outranks_text(duplicate, survivor):
        return True
    if column == "chunks" and outranks_text(survivor, duplicate):
        return False
    if field in duplicate["curated"]:
        return survivor[column] in _EMPTY_VALUES
    if duplicate[column] in _EMPTY_VALUES:
        return False
    if column == "chunks" and _has_full_chunks(duplicate) and not _has_full_chunks(survivor):
        return True
    has_more_authors = column == "authors" and len(duplicate[column]) > len(survivor[column])
    if has_more_authors and precedence.has_truncated_authors(survivor):
        return True
    replaces_derived = field in survivor["derived"] and field not in duplicate["derived"]
    return survivor[column] in _EMPTY_VALUES or replaces_derived


def _has_source_conflict(survivor: TrackedEntity, duplicate: TrackedEntity, column: str) -> bool:
    """Whether an update of the duplicate's source record would replace the survivor's value."""
    source = survivor["origins"].get(get_field_name(column))
    shared = any(row["source"] == source for row in duplicate.sources)
    return shared and duplicate[column] not in (*_EMPTY_VALUES, survivor[column])


def _copy_column(survivor: TrackedEntity, duplicate: TrackedEntity, column: str) -> None:
    """Copy a column together with its state in `origins`, `derived` and `curated`."""
    field = get_field_name(column)
    survivor[column] = duplicate[column]
    origins = {name: source for name, source in survivor["origins"].items() if name != field}
    if field in duplicate["origins"]:
        origins[field] = duplicate["origins"][field]
    survivor["origins"] = origins
    if (field in duplicate["derived"]) != (field in survivor["derived"]):
        survivor["derived"] = sorted(set(survivor["derived"]) ^ {field})
    if field in duplicate["curated"]:
        mark_curated(survivor, field)


def _merge_columns(survivor: TrackedEntity, duplicate: TrackedEntity, selected: set[str]) -> None:
    for field in PAPER_CHOICES:
        columns = _get_columns(field)
        if field in selected:
            set_curated_values(survivor, {column: duplicate[column] for column in columns})
        elif _is_duplicate_preferred(survivor, duplicate, columns[0]):
            for column in columns if survivor[columns[0]] != duplicate[columns[0]] else columns[:1]:
                _copy_column(survivor, duplicate, column)
        elif _has_source_conflict(survivor, duplicate, columns[0]):
            mark_curated(survivor, field)
    for larger, smaller in (("year", "month"), ("month", "day")):
        is_equal = all(survivor[part] == duplicate[part] for part in ("year", larger))
        if is_equal and _is_duplicate_preferred(survivor, duplicate, smaller):
            _copy_column(survivor, duplicate, smaller)


def _merge_lists(survivor: TrackedEntity, duplicate: TrackedEntity) -> None:
    keys: dict[str, Callable[..., object]] = {
        "keywords": str.casefold,
        "links": lambda row: row["url"],
        "identifiers": lambda row: (row["scheme"], row["value"]),
    }
    additions = {"reviews": find_additional_reviews(survivor, duplicate)}
    for field, key in keys.items():
        existing_keys = set(map(key, survivor[field]))
        additions[field] = [item for item in duplicate[field] if key(item) not in existing_keys]
    for field, added in additions.items():
        if added:
            survivor[field] = survivor[field] + added
            # An import replaces the whole keyword list, which would drop the duplicate's.
            if field == "keywords" or field in duplicate["curated"]:
                mark_curated(survivor, field)
    roles = {(row["scheme"], row["value"]): row["role"] for row in duplicate.identifiers}
    rows = []
    for row in survivor.identifiers:
        other = roles.get((row["scheme"], row["value"]), row["role"])
        rows.append(row | {"role": min(row["role"], other, key=ROLE_ORDER.__getitem__)})
    survivor.identifiers = rows


def _merge_restrictions(
    unit_of_work: UnitOfWork, survivor: TrackedEntity, duplicate: TrackedEntity
) -> None:
    """Apply the duplicate's restrictions: a merge publishes nothing and loses no retraction."""
    for field in ("status", "retracted"):
        if is_restrictive(field, duplicate[field]):
            apply_restriction(survivor, field)
            record_required_restriction(unit_of_work, [survivor], field)
    if merge_text_visibility(survivor, duplicate):
        record_required_restriction(unit_of_work, [survivor], "text_hidden")
    if duplicate["pdf"] and not survivor["pdf"]:
        survivor.update({name: duplicate[name] for name in ("pdf", "pdf_public")})


def _merge_author(
    unit_of_work: UnitOfWork, survivor: TrackedEntity, duplicate: TrackedEntity
) -> None:
    """Papers keep their printed names, unless either author was renamed privately."""
    _merge_names(unit_of_work, survivor, duplicate)
    for paper in get_author_papers(unit_of_work, duplicate):
        if all(row["author_id"] != survivor.id for row in paper.authors):
            changes = {"author_id": survivor.id, "matched_by_name": False}
            paper.authors = replace_authorship(paper, duplicate, changes)
        elif paper["status"] in LIVE:
            label = describe_paper(paper.id, paper["title"], paper["status"])
            raise make_validation_error(
                f"Both are authors of {label}. "
                "If it lists one person twice, take one off it first.",
                "duplicate",
            )
        else:
            extra = get_authorship(paper, duplicate)
            paper.authors = [row for row in paper.authors if row is not extra]
    survivor.identifiers = survivor.identifiers + duplicate.identifiers
    duplicate.update({"aliases": [], "identifiers": []})
    if get_private_name_keys(survivor):
        conceal_names_everywhere(unit_of_work, survivor)


def _merge_names(
    unit_of_work: UnitOfWork, survivor: TrackedEntity, duplicate: TrackedEntity
) -> None:
    """Keep a privately renamed author's name. The other's spellings may be the former name."""
    names = [str(get_name(survivor)), str(get_name(duplicate))]
    aliases = [*duplicate.aliases, *map(make_alias_row, names)]
    duplicate_keys = get_private_name_keys(duplicate)
    uses_duplicate_name = make_name_key(names[0]) in duplicate_keys or (
        duplicate_keys and not get_private_name_keys(survivor)
    )
    preferred, other = (duplicate, survivor) if uses_duplicate_name else (survivor, duplicate)
    if get_private_name_keys(preferred):
        public_keys = get_public_name_keys(preferred)
        spellings = get_spellings(other, get_author_papers(unit_of_work, other))
        rows = [make_alias_row(name, private=True) for name in spellings]
        aliases += [row for row in rows if row["key"] not in public_keys]
    if uses_duplicate_name:
        set_name(survivor, get_name(duplicate))
    add_aliases(survivor, aliases)


def _merge_venue(
    unit_of_work: UnitOfWork, survivor: TrackedEntity, duplicate: TrackedEntity
) -> None:
    rows = select_rows(Paper, ["id"], "venue_id", [duplicate.id])
    for paper in unit_of_work.papers.load(row[0] for row in rows):
        paper["venue_id"] = survivor.id
    for field in ("full_name", "kind"):
        if not survivor[field] and field not in survivor["curated"]:
            survivor[field] = duplicate[field]
    update_venue_papers(unit_of_work, survivor, duplicate.id, duplicate.values)
    survivor.aliases = survivor.aliases + duplicate.aliases
    duplicate.aliases = []


merge_authors = partial(_merge_entities, AUTHOR, _merge_author)
merge_venues = partial(_merge_entities, VENUE, _merge_venue)
PAPER.merge, AUTHOR.merge, VENUE.merge = merge_papers, merge_authors, merge_venues
