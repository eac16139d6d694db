"""Finds or creates the author of a printed name. docs/importing.md states the rules."""

from collections.abc import Iterable
from typing import Any

from papers.bibliography.match_keys import (
    are_names_compatible,
    are_names_related,
    is_initials,
    make_name_key,
)
from papers.bibliography.record import Contributor, Name, Record, get_name, to_name_columns
from papers.changelog.rows import AliasRow, AuthorshipRow, IdentifierRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.importers.report import Warn
from papers.importers.resolvers.author_index import AuthorIndex
from papers.models import Author, Status

_Assigned = dict[TrackedEntity, str]  # The authors already on a paper, with their name keys.


class AuthorResolver:
    def __init__(self, unit_of_work: UnitOfWork) -> None:
        self.identity_map = unit_of_work.authors
        self.index = AuthorIndex(unit_of_work)

    def prepare(self, records: Iterable[Record]) -> None:
        self.index.prepare(records)

    def resolve_authorships(
        self, paper: TrackedEntity, contributors: list[Contributor], warn: Warn
    ) -> list[AuthorshipRow]:
        """Return the paper's new `authors` rows. A name already on it keeps its author id."""
        keys = [make_name_key(str(contributor.name)) for contributor in contributors]
        earlier: dict[str, list[int]] = {}
        for row in paper.authors:
            earlier.setdefault(make_name_key(str(get_name(row))), []).append(row["author_id"])

        rows: list[Any] = [None] * len(contributors)
        assigned: _Assigned = {}
        # Resolve names with ids first, so that a namesake without one cannot take their author.
        for position in sorted(range(len(keys)), key=lambda index: not contributors[index].ids):
            contributor, key = contributors[position], keys[position]
            ids = self._filter_credible_ids(contributor, assigned, warn) if contributor.ids else {}
            author = self._find_by_ids(ids) if ids else None
            if author is None and key in earlier:
                kept = (self.identity_map[author_id] for author_id in earlier[key])
                author = next((old for old in kept if _is_available(old, ids, assigned)), None)
            if author is None:
                author = self._resolve_by_name(contributor.name, key, ids, keys, assigned)
            self._update_author(author, contributor.name, key, ids)
            assigned[author] = key
            rows[position] = {
                **to_name_columns(_get_printed_name(author, contributor.name)),
                "author_id": author.id,
                "affiliation": contributor.affiliation,
                "matched_by_name": not ids,
            }
        for author, key in assigned.items():
            self.index.register_authorship(author, key, paper.id)
        return rows

    def get_public_name(self, name: Name) -> Name:
        """Return `name`, or the author's current name if `name` is a private alias."""
        key = make_name_key(str(name))
        for author in self.index.find_by_private_name(key):
            if any(alias["private"] and alias["key"] == key for alias in author.aliases):
                return get_name(author)
        return name

    def _filter_credible_ids(
        self, contributor: Contributor, assigned: _Assigned, warn: Warn
    ) -> dict[str, str]:
        name = str(contributor.name)
        credible = {}
        for scheme, value in contributor.ids.items():
            owner = self.index.find_by_identifier(scheme, value)
            # ORCIDs are entered manually and can be a colleague's. A source's own ids are verified.
            are_similar = are_names_compatible if scheme == "orcid" else are_names_related
            if owner and not any(are_similar(name, known) for known in _get_spellings(owner)):
                template = "{} {} is given to {} but belongs to {}"
                warn("person_id_conflict", template, scheme, value, name, get_name(owner))
            elif owner not in assigned:
                credible[scheme] = value
        return credible

    def _find_by_ids(self, ids: dict[str, str]) -> TrackedEntity | None:
        if "orcid" in ids and (owner := self.index.find_by_identifier("orcid", ids["orcid"])):
            return owner
        for scheme, value in ids.items():
            owner = self.index.find_by_identifier(scheme, value)
            if owner and not _has_other_id(owner, ids):
                return owner
        return None

    def _resolve_by_name(
        self,
        name: Name,
        key: str,
        ids: dict[str, str],
        keys: list[str],
        assigned: _Assigned,
    ) -> TrackedEntity:
        if is_initials(name):
            for author in self.index.iter_namesakes_by_coauthor(key, keys, ids):
                if _is_available(author, ids, assigned):
                    return author
            return self._create(name, key)

        only_match = self.index.find_only_match(key)
        if only_match and _is_available(only_match, ids, assigned):
            return only_match
        if ids:
            if only_match and only_match.identifiers:
                self._release_papers_matched_by_name(only_match, name, key)
        elif self.index.by_name[key]:
            for author in self.index.iter_unidentified_namesakes(key):
                if author not in assigned:
                    return author
        return self._create(name, key)

    def _release_papers_matched_by_name(self, author: TrackedEntity, name: Name, key: str) -> None:
        """Move papers matched only by name to a new author: two authors with ids share it."""
        if author["curated"] or Author.all_objects.filter(merged_into=author.id).exists():
            return

        def is_matched_by_name(row: AuthorshipRow) -> bool:
            by_name = row["author_id"] == author.id and row["matched_by_name"]
            return by_name and make_name_key(str(get_name(row))) == key

        papers = [
            paper
            for paper in self.index.get_papers(author)
            if "authors" not in paper["curated"] and any(map(is_matched_by_name, paper.authors))
        ]
        if papers:
            new_author = self._create(name, key)
            for paper in papers:
                paper.authors = [
                    row | {"author_id": new_author.id} if is_matched_by_name(row) else row
                    for row in paper.authors
                ]
                self.index.register_authorship(new_author, key, paper.id)

    def _create(self, name: Name, key: str) -> TrackedEntity:
        values = {**to_name_columns(name), "name_key": key, "split_guessed": name.guessed}
        author = self.identity_map.create(values)
        self.index.by_name[key].append(author.id)
        return author

    def _update_author(
        self, author: TrackedEntity, name: Name, key: str, ids: dict[str, str]
    ) -> None:
        """Add the `ids`, the spelling and the given/family split of `name` to `author`."""
        if author["status"] == Status.DELETED:
            author["status"] = Status.PUBLIC
        for scheme, value in () if "identifiers" in author["curated"] else ids.items():
            if self.index.by_id.setdefault((scheme, value), author.id) == author.id:
                row = IdentifierRow(scheme=scheme, value=value)
                if row not in author.identifiers:
                    author.identifiers = [*author.identifiers, row]

        if key == author["name_key"]:
            if author["split_guessed"] and not name.guessed and not author["curated"]:
                self._apply_name_split(author, name)
        elif all(alias["key"] != key for alias in author.aliases):
            self.index.by_name[key].append(author.id)
            alias: AliasRow = {"name": str(name), "key": key, "private": has_private_name(author)}
            if is_initials(get_name(author)) and not is_initials(name) and not author["curated"]:
                alias |= {"name": str(get_name(author)), "key": author["name_key"]}
                author.update({**to_name_columns(name), "name_key": key})
                author["split_guessed"] = name.guessed
            author.aliases = [*author.aliases, alias]
            if alias["private"]:
                self.index.by_private_name[alias["key"]].append(author.id)

    def _apply_name_split(self, author: TrackedEntity, name: Name) -> None:
        guessed_name = get_name(author)
        author["split_guessed"] = False
        if make_name_key(guessed_name.family) == make_name_key(name.family):
            return
        author.update(to_name_columns(name))
        for paper in self.index.get_papers(author):
            if "authors" not in paper["curated"]:
                paper["authors"] = [
                    row | to_name_columns(name)
                    if row["author_id"] == author.id and get_name(row) == guessed_name
                    else row
                    for row in paper.authors
                ]


def has_private_name(author: TrackedEntity) -> bool:
    return any(alias["private"] for alias in author.aliases)


def _get_spellings(author: TrackedEntity) -> list[str]:
    return [str(get_name(author)), *(alias["name"] for alias in author.aliases)]


def _has_other_id(author: TrackedEntity, ids: dict[str, str]) -> bool:
    """Whether `author` has another id in a scheme of `ids`, and so is another person."""
    for scheme, value in ids.items():
        values = [row["value"] for row in author.identifiers if row["scheme"] == scheme]
        if values and value not in values:
            return True
    return False


def _is_available(author: TrackedEntity, ids: dict[str, str], assigned: _Assigned) -> bool:
    return author not in assigned and not _has_other_id(author, ids)


def _get_printed_name(author: TrackedEntity, name: Name) -> Name:
    if author.aliases and has_private_name(author):
        return get_name(author)
    if name.guessed and str(name) == str(get_name(author)):
        return get_name(author)
    return name
