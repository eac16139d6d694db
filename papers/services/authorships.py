"""Reading authorship rows, and building them from the `authors` value of an edit."""

from collections import defaultdict
from typing import Any

from papers.bibliography.match_keys import are_names_compatible, is_initials, make_name_key
from papers.bibliography.record import (
    Contributor,
    Name,
    NameColumns,
    Record,
    get_name,
    to_name_columns,
)
from papers.changelog.operations import get_label, get_referenced_entity, quote_label
from papers.changelog.registry import PAPER
from papers.changelog.rows import AuthorshipRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row, select_rows
from papers.exceptions import make_validation_error
from papers.importers.resolvers.author_index import AuthorIndex
from papers.models import Authorship
from papers.models.base import LIVE


def get_author_papers(unit_of_work: UnitOfWork, author: TrackedEntity) -> list[TrackedEntity]:
    """Return the author's papers, including deleted and merged ones, which undo can restore."""
    rows = select_rows(Authorship, ["paper_id"], "author_id", [author.id])
    return unit_of_work.papers.load((row[0] for row in rows), "authors")


def get_authorship(paper: TrackedEntity, author: TrackedEntity) -> AuthorshipRow:
    return next(row for row in paper.authors if row["author_id"] == author.id)


def replace_authorship(
    paper: TrackedEntity, author: TrackedEntity, changes: Any
) -> list[AuthorshipRow]:
    return [row | changes if row["author_id"] == author.id else row for row in paper.authors]


def get_name_key(row: NameColumns) -> str:
    return make_name_key(str(get_name(row)))


def get_private_name_keys(author: TrackedEntity) -> set[str]:
    return {alias["key"] for alias in author.aliases if alias["private"]}


def get_public_name_keys(author: TrackedEntity) -> set[str]:
    aliases = {alias["key"] for alias in author.aliases if not alias["private"]}
    return aliases | {get_name_key(author)}


def get_spellings(author: TrackedEntity, papers: list[TrackedEntity]) -> list[str]:
    """Return the author's name and aliases, and the names that `papers` print for the author."""
    printed = [str(get_name(get_authorship(paper, author))) for paper in papers]
    return [str(get_name(author)), *(row["name"] for row in author.aliases), *printed]


def _get_orcid(author: TrackedEntity) -> str:
    return next((row["value"] for row in author.identifiers if row["scheme"] == "orcid"), "")


def build_authorships(
    unit_of_work: UnitOfWork, paper: TrackedEntity, items: list[Row]
) -> list[Row]:
    """Return the authorship rows for the cleaned `authors` items, creating missing authors."""
    current_rows = {row["author_id"]: row for row in paper.authors}
    resolver = _InputAuthorResolver(unit_of_work, items, current_rows)
    rows: dict[int, Row] = {}
    for item in items:
        author = resolver.resolve(item)
        if author.id in rows:
            raise make_validation_error(
                f"{get_label(author)} is listed twice. "
                "For two people of one name, add the second as an author first.",
                "authors",
            )
        resolver.record_orcid(author, item.get("orcid", ""))
        rows[author.id] = _build_authorship(author, item, current_rows.get(author.id))
    return list(rows.values())


def _build_authorship(author: TrackedEntity, item: Row, current_row: AuthorshipRow | None) -> Row:
    row: Any = current_row or PAPER.children["authors"].make_row(
        author_id=author.id,
        matched_by_name=not (item.get("id") or item.get("orcid")),
        **to_name_columns(get_name(author)),
    )
    name = item["name"]
    # A name that was entered as one string does not replace the stored split of the same name.
    if name and not (name.guessed and str(name) == str(get_name(row))):
        is_public = make_name_key(str(name)) in get_public_name_keys(author)
        # After a private rename, any other spelling may be the former name.
        printed = get_name(author) if get_private_name_keys(author) and not is_public else name
        row = row | to_name_columns(printed)
    return row | {"affiliation": item.get("affiliation", row["affiliation"])}


class _InputAuthorResolver:
    """Resolves names to authors as an import does, but rejects an ambiguous name."""

    def __init__(
        self, unit_of_work: UnitOfWork, items: list[Row], current_rows: dict[int, AuthorshipRow]
    ) -> None:
        self.authors = unit_of_work.authors
        explicit_ids = {item["id"] for item in items if item.get("id")}
        self.authors.load([*current_rows, *explicit_ids], "aliases", "identifiers")
        contributors = [
            Contributor(item["name"] or Name(), ids={"orcid": item.get("orcid", "")})
            for item in items
        ] + [Contributor(get_name(author)) for author in self.authors.load(explicit_ids)]
        self.name_keys = [make_name_key(str(contributor.name)) for contributor in contributors]
        self.index = AuthorIndex(unit_of_work)
        self.index.prepare([Record(authors=contributors)])
        self.current_by_key = defaultdict(list)
        for author_id, row in current_rows.items():
            if author_id not in explicit_ids:
                self.current_by_key[get_name_key(row)].append(self.authors[author_id])

    def resolve(self, item: Row) -> TrackedEntity:
        if item.get("id"):
            return get_referenced_entity(self.authors, item["id"], "authors")
        name, orcid = item["name"], item.get("orcid", "")
        key = make_name_key(str(name))
        matches = [author for author in self.index.find_namesakes(key) if author["status"] in LIVE]
        owner = self.index.find_by_identifier("orcid", orcid)
        if owner and (owner in matches or are_names_compatible(str(name), str(get_name(owner)))):
            return owner
        if (current := self.current_by_key[key]) and not (orcid and _get_orcid(current[0])):
            return current.pop(0)
        if is_initials(name):
            matches = list(self.index.iter_namesakes_by_coauthor(key, self.name_keys))
        matches = [author for author in matches if not (orcid and _get_orcid(author))]
        if len(matches) > 1:
            # A name without an identifier does not select among namesakes that have identifiers.
            matches = [
                author
                for author in matches
                if not author.identifiers or key in get_private_name_keys(author)
            ]
        if len(matches) > 1:
            label, ids = quote_label(str(name)), ", ".join(str(author.id) for author in matches)
            message = f"Several authors are called {label}. Choose one by id: {ids}."
            raise make_validation_error(message, "authors")
        if matches:
            return matches[0]
        author = self.authors.create(to_name_columns(name) | {"split_guessed": name.guessed})
        self.index.by_name[key].append(author.id)
        return author

    def record_orcid(self, author: TrackedEntity, orcid: str) -> None:
        owner = self.index.find_by_identifier("orcid", orcid)
        if not orcid or owner is author:
            return
        if owner:
            message = f"The ORCID {orcid} belongs to {get_label(owner)}."
            raise make_validation_error(message, "authors")
        if current_orcid := _get_orcid(author):
            message = f"{get_label(author)} has another ORCID, {current_orcid}."
            raise make_validation_error(message, "authors")
        author.identifiers = [*author.identifiers, {"scheme": "orcid", "value": orcid}]
        self.index.by_id["orcid", orcid] = author.id
