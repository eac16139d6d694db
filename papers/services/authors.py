"""Creating, editing and deleting authors."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError

from papers.bibliography.match_keys import make_name_key
from papers.bibliography.record import NAME_PARTS, Name, get_name, to_name_columns
from papers.bibliography.text.pluralization import format_count
from papers.changelog.curated_fields import mark_curated, set_curated_values
from papers.changelog.operations import get_label, quote_label, set_summary
from papers.changelog.registry import AUTHOR
from papers.changelog.rows import AliasRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row
from papers.exceptions import make_validation_error
from papers.models import AuthorIdentifier, Paper
from papers.services.authorships import (
    get_author_papers,
    get_authorship,
    get_name_key,
    get_private_name_keys,
    replace_authorship,
)
from papers.services.entities import EntityService
from papers.services.validation.fields import (
    IDENTIFIER_CLEANERS,
    NAME_CLEANERS,
    assign_errors_to,
    clean_orcid,
    clean_values,
    extract_name,
    make_list_cleaner,
    make_text_cleaner,
)


def get_author_values(author_id: int) -> Row:
    """Return the current values in the form that `edit_author` takes, without private aliases."""
    author = UnitOfWork().authors[author_id]
    return to_name_columns(get_name(author)) | {
        "aliases": [row["name"] for row in author.aliases if not row["private"]],
        "identifiers": author.identifiers,
    }


def get_requested_name(author: TrackedEntity, cleaned: Row) -> Name:
    """Return the author's name with `cleaned` applied. An omitted name part keeps its value."""
    current = get_name(author)
    parts = {part: cleaned[part] for part in NAME_PARTS if part in cleaned}
    if "name" in cleaned and not any(parts.values()):
        values = to_name_columns(current) if cleaned["name"] == str(current) else cleaned
    elif parts.get("literal") or (current.literal and any(parts.values())):
        values = parts
    else:
        values = to_name_columns(current) | parts
    with assign_errors_to("family" if parts else "name"):
        if not (name := extract_name(values)):
            raise ValidationError("An author needs a name.")
    return Name(name.given, name.family, name.suffix, name.literal)


def set_name(author: TrackedEntity, name: Name) -> None:
    author.update(to_name_columns(name) | {"split_guessed": False})
    mark_curated(author, "name")


def make_alias_row(name: str, *, private: bool = False) -> AliasRow:
    return {"name": name, "key": make_name_key(name), "private": private}


def add_aliases(author: TrackedEntity, rows: Iterable[AliasRow]) -> None:
    """Add `rows`, except the author's own name. An alias is private if any row for its key is."""
    aliases = {row["key"]: row for row in author.aliases}
    for row in rows:
        existing = aliases.setdefault(row["key"], row)
        aliases[row["key"]] = existing | {"private": existing["private"] or row["private"]}
    aliases.pop(get_name_key(author), None)
    author.aliases = list(aliases.values())


def _clean_identifier(value: Any) -> Row:
    cleaned = clean_values(value, IDENTIFIER_CLEANERS)
    scheme, value = cleaned.get("scheme", "").lower(), cleaned.get("value", "")
    if not (scheme and value):
        raise ValidationError("Give a scheme, such as orcid or dblp, and a value.")
    return {"scheme": scheme, "value": clean_orcid(value) if scheme == "orcid" else value}


def _apply_values(unit_of_work: UnitOfWork, author: TrackedEntity, cleaned: Row) -> None:
    """A new name replaces the old one on the papers that print it; the old one becomes an alias."""
    if "aliases" in cleaned:
        author.aliases = [
            row for row in author.aliases if row["private"] or row["name"] in cleaned["aliases"]
        ]
        add_aliases(author, map(make_alias_row, cleaned["aliases"]))
    old, new = get_name(author), get_requested_name(author, cleaned)
    if new != old:
        set_name(author, new)
        set_summary(unit_of_work, f"Edited the author {get_label(author)}")  # Under the new name.
        add_aliases(author, [] if author.is_new else [make_alias_row(str(old))])
        for paper in get_author_papers(unit_of_work, author):
            if str(get_name(get_authorship(paper, author))) in (str(old), str(new)):
                authorships = replace_authorship(paper, author, to_name_columns(new))
                set_curated_values(paper, {"authors": authorships})
    if "identifiers" in cleaned or "orcid" in cleaned:
        _set_identifiers(author, cleaned)


def _set_identifiers(author: TrackedEntity, cleaned: Row) -> None:
    rows = cleaned.get("identifiers", author.identifiers)
    requested = {(row["scheme"], row["value"]): row for row in rows}
    if "orcid" in cleaned and ("orcid", cleaned["orcid"]) not in requested:
        requested = {key: row for key, row in requested.items() if key[0] != "orcid"}
        if cleaned["orcid"]:
            requested["orcid", cleaned["orcid"]] = {"scheme": "orcid", "value": cleaned["orcid"]}
    candidates = AuthorIdentifier.objects.filter(value__in=[value for _, value in requested])
    for existing in candidates.exclude(author_id=author.id).select_related("author"):
        if (existing.scheme, existing.value) in requested:
            raise make_validation_error(
                f"{existing} already belongs to author {existing.author_id}, "
                f"{quote_label(existing.author.name)}. If they are the same person, merge them.",
                "orcid" if existing.value == cleaned.get("orcid") else "identifiers",
            )
    current = {(row["scheme"], row["value"]) for row in author.identifiers}
    if requested.keys() != current:
        author.identifiers = list(requested.values())
    if current - requested.keys():
        mark_curated(author, "identifiers")  # The next import would restore the removed ones.


def _check_deletable(author: TrackedEntity) -> None:
    if paper_count := Paper.objects.filter(authorships__author_id=author.id).count():
        raise make_validation_error(
            f"{get_label(author)} is an author of {format_count(paper_count, 'paper')}. "
            "Merge the author into another, or change those papers first."
        )
    if get_private_name_keys(author):
        raise make_validation_error(
            f"{get_label(author)} has a private former name, which imports would print again. "
            "An author without public papers is not shown anywhere."
        )


_CLEANERS = NAME_CLEANERS | {
    "aliases": make_list_cleaner(make_text_cleaner(required=True), "Alias"),
    "identifiers": make_list_cleaner(_clean_identifier, "Identifier"),
    "orcid": clean_orcid,
}
_SERVICE = EntityService(AUTHOR, _CLEANERS, _apply_values, _check_deletable)
create_author, edit_author, delete_author = _SERVICE.create, _SERVICE.update, _SERVICE.delete
