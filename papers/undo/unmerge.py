"""When a merge is undone, reassigns to the duplicate what later imports gave the survivor."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from papers.bibliography.match_keys import make_name_key
from papers.bibliography.record import Record, get_name
from papers.changelog.curated_fields import get_field_name
from papers.changelog.denormalization import make_slug
from papers.changelog.registry import AUTHOR, VENUE
from papers.changelog.rows import AliasRow, AuthorshipRow, IdentifierRow, SourceRecordRow
from papers.changelog.tracking import TrackedEntity, load_children
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row
from papers.importers.incoming_record import IncomingRecord
from papers.models import Change, Paper
from papers.services.authors import add_aliases
from papers.services.authorships import (
    get_authorship,
    get_private_name_keys,
    get_public_name_keys,
    replace_authorship,
)
from papers.services.private_rename import conceal_names_in_paper
from papers.undo.conflicts import ConflictError
from papers.undo.subsequent_changes import SubsequentChanges

_Identifier = tuple[str, str]  # Scheme and value.


def check_source_records(
    subsequent: SubsequentChanges, duplicate: TrackedEntity, survivor: TrackedEntity
) -> None:
    """Raise ConflictError if a later import applied a record of `duplicate` to `survivor`."""
    imported_by = {
        key: batch_id
        for batch_id, before, after in subsequent.get_imported_values(survivor, "sources")
        for key in set(map(_get_source_key, after)) - set(map(_get_source_key, before))
    }
    if not imported_by:
        return
    earlier_sources = [row for row in survivor.sources if _get_source_key(row) not in imported_by]
    survivor_keys = _get_paper_match_keys(survivor, earlier_sources)
    duplicate_keys = _get_paper_match_keys(duplicate, duplicate.sources) - survivor_keys
    batch_ids = {
        imported_by[_get_source_key(row)]
        for row in survivor.sources
        if _get_source_key(row) in imported_by
        and duplicate_keys & {*_get_match_keys(row), *_get_owned_identifiers(row)}
    }
    if batch_ids:
        reason = f"a later import put a record of it into paper {survivor.id}"
        raise ConflictError(reason, *survivor.key, [], sorted(batch_ids, reverse=True))


def _get_source_key(source: SourceRecordRow) -> tuple[str, str]:
    return source["source"], source["key"]


def _get_owned_identifiers(source: SourceRecordRow) -> set[_Identifier]:
    incoming = IncomingRecord.from_row(source)
    owned = filter(incoming.is_owner_of, incoming.record.identifiers)
    return {(identifier.scheme, identifier.value) for identifier in owned}


def _get_match_keys(source: Mapping[str, Any]) -> set[Hashable]:
    """Return the record's title and author key: alone, with its year, and with its venue."""
    key, data = source["match_key"], source["data"]
    details = (data.get("year"), make_name_key(data.get("venue", {}).get("name", "")))
    return {key, *((key, detail) for detail in details if detail)}


def _get_paper_match_keys(paper: TrackedEntity, sources: list[SourceRecordRow]) -> set[Hashable]:
    """Return every key by which an import could have matched `paper`."""
    paper_as_source = {"match_key": paper["match_key"], "data": {"year": paper["year"]}}
    keys = set().union(*map(_get_match_keys, sources)) or _get_match_keys(paper_as_source)
    return keys | _to_id_set(paper.identifiers)


def _to_id_set(rows: list[IdentifierRow]) -> set[_Identifier]:
    return {(row["scheme"], row["value"]) for row in rows}


@dataclass
class Unmerge:
    """Moves to `duplicate` the papers and rows that belong to it. One subclass per entity type."""

    unit_of_work: UnitOfWork
    subsequent: SubsequentChanges
    duplicate: TrackedEntity
    survivor: TrackedEntity

    def reassign(self) -> None:
        raise NotImplementedError

    def _find_imported_papers(self, column: str, lookup: str) -> list[tuple[TrackedEntity, Row]]:
        """Return the survivor's papers whose uncurated `column` a later import set.

        Each comes with its values before that import. `lookup` leads from `Paper` to the survivor.
        """
        paper_ids = Paper.all_objects.filter(**{lookup: self.survivor.id}).values("pk")
        changes = self.subsequent.get_imports().filter(type="paper", entry_id__in=paper_ids)
        rows = changes.order_by("-seq").values_list("entry_id", "action", "before")
        old_values = {
            paper_id: before or {}
            for paper_id, action, before in rows
            if action == Change.Action.CREATED or column in (before or ())
        }
        papers = self.unit_of_work.papers.load(old_values, "authors", "sources")
        field = get_field_name(column)
        return [(paper, old_values[paper.id]) for paper in papers if field not in paper["curated"]]


class AuthorUnmerge(Unmerge):
    def reassign(self) -> None:
        """Reassign papers by person id or spelling, with the ids and aliases imported from them."""
        duplicate, survivor = self.duplicate, self.survivor
        self.imported_ids: list[IdentifierRow] = self._get_imported_rows("identifiers")
        self.imported_aliases: list[AliasRow] = self._get_imported_rows("aliases")
        candidates = [
            paper
            for paper, before in self._find_imported_papers("authors", "authorships__author")
            if _has_author(paper.authors, survivor)
            and not _has_author(paper.authors, duplicate)
            and not _has_author(before.get("authors", []), survivor)
        ]
        if not (candidates or self.imported_ids or self.imported_aliases):
            return
        loaded = self.unit_of_work.papers.loaded.values()
        reverted = [paper for paper in loaded if "authors" in paper.original_values]
        load_children(reverted, "sources")
        papers = [paper for paper in reverted if _has_author(paper.authors, duplicate)]
        while True:
            for paper in papers:
                self._move_imported_rows(paper)
            if not (papers := list(filter(self._is_by_duplicate, candidates))):
                return
            for paper in papers:
                paper.authors = replace_authorship(paper, survivor, {"author_id": duplicate.id})
                conceal_names_in_paper(self.unit_of_work, paper)
            candidates = [paper for paper in candidates if _has_author(paper.authors, survivor)]

    def _get_imported_rows(self, name: str) -> list[Any]:
        imports = self.subsequent.get_imported_values(self.survivor, name)
        return [row for _, before, after in imports for row in after if row not in before]

    def _is_by_duplicate(self, paper: TrackedEntity) -> bool:
        key, ids = _get_imported_mention(paper, self.survivor)
        if ids & _to_id_set(self.duplicate.identifiers):
            return True
        survivor_ids = _to_id_set(self.survivor.identifiers) - _to_id_set(self.imported_ids)
        duplicate_keys = _get_name_keys(self.duplicate) - _get_name_keys(self.survivor)
        return key in duplicate_keys and not ids & survivor_ids

    def _move_imported_rows(self, paper: TrackedEntity) -> None:
        """Move to the duplicate the ids and aliases that the survivor got from `paper`."""
        duplicate, survivor = self.duplicate, self.survivor
        key, ids = _get_imported_mention(paper, duplicate)
        moved_ids = [
            row
            for row in survivor.identifiers
            if row in self.imported_ids and (row["scheme"], row["value"]) in ids
        ]
        # A private alias on another author would make that author's name private too.
        is_private = bool(get_private_name_keys(duplicate))
        moved_aliases = [
            row
            for row in survivor.aliases
            if row in self.imported_aliases and (row["key"], row["private"]) == (key, is_private)
        ]
        survivor.identifiers = [row for row in survivor.identifiers if row not in moved_ids]
        survivor.aliases = [row for row in survivor.aliases if row not in moved_aliases]
        duplicate.identifiers = duplicate.identifiers + moved_ids
        add_aliases(duplicate, moved_aliases)


class VenueUnmerge(Unmerge):
    def reassign(self) -> None:
        """Reassign the papers whose source gives the duplicate's slug or one of its names."""
        name_keys = {row["key"] for row in self.duplicate.aliases}
        for paper, _ in self._find_imported_papers("venue_id", "venue"):
            venue = next((record.venue for record in _iter_origin_records(paper, "venue")), None)
            if not venue or paper["venue_id"] != self.survivor.id:
                continue
            slug = venue.slug and make_slug(venue.slug)
            matches_name = make_name_key(venue.name) in name_keys and slug != self.survivor["slug"]
            if matches_name or slug == self.duplicate["slug"]:
                paper["venue_id"] = self.duplicate.id


UNMERGE_CLASSES = {AUTHOR: AuthorUnmerge, VENUE: VenueUnmerge}


def _has_author(authorships: list[AuthorshipRow], author: TrackedEntity) -> bool:
    return any(row["author_id"] == author.id for row in authorships)


def _get_name_keys(author: TrackedEntity) -> set[str]:
    return get_public_name_keys(author) | get_private_name_keys(author)


def _get_imported_mention(
    paper: TrackedEntity, author: TrackedEntity
) -> tuple[str, set[_Identifier]]:
    """Return the name key and person ids that `paper`'s source gives for `author`."""
    authorship = get_authorship(paper, author)
    for record in () if "authors" in paper["curated"] else _iter_origin_records(paper, "authors"):
        if len(record.authors) == len(paper.authors):
            contributor = record.authors[paper.authors.index(authorship)]
            return make_name_key(str(contributor.name)), set(contributor.ids.items())
    return make_name_key(str(get_name(authorship))), set()


def _iter_origin_records(paper: TrackedEntity, field: str) -> Iterator[Record]:
    """Yield the records of the source that supplied `field`."""
    for row in paper.sources:
        if row["source"] == paper["origins"].get(field) and field in row["data"]:
            yield IncomingRecord.from_row(row).record
