"""Lookup tables of the candidate authors for a batch of records, loaded in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from django.db.models import Max

from papers.bibliography.match_keys import is_initials, make_name_key
from papers.bibliography.record import Record
from papers.changelog.tracking import IdentityMap, TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import select_rows
from papers.importers.resolvers.coauthor_index import CoauthorIndex, Schemes
from papers.models import Author, AuthorAlias, AuthorIdentifier, Authorship, Change

# Enough to recognise a collaboration of thousands, without comparing all its pairs.
_MAX_COAUTHORS = 50
_CACHE_THRESHOLD = 30  # A name with this many papers or authors stays cached.


class AuthorIndex:
    """Stored authors and the unit of work's new ones, by name, by id and by co-author."""

    def __init__(self, unit_of_work: UnitOfWork) -> None:
        self.unit_of_work = unit_of_work
        self.by_id: dict[tuple[str, str], int] = {}
        self.by_name: dict[str, list[int]] = defaultdict(list)
        self.by_private_name: dict[str, list[int]] = defaultdict(list)
        self.coauthors = CoauthorIndex(partial(_is_identified, unit_of_work.authors))
        self.new_papers: dict[int, list[int]] = defaultdict(list)
        # By name key: the number of authors checked, and those who had no identifier.
        self._unidentified: dict[str, tuple[int, list[int]]] = {}
        self._loaded_keys: set[str] = set()
        self._coauthor_keys: set[str] = set()
        self._last_seq = 0

    def inherit_cache(self, earlier: "AuthorIndex") -> None:
        """Reuse the previous batch's entries for frequent names. Needs the write lock.

        Reading every paper of "Y. Wang" for each batch would make a long import quadratic.
        """
        self._last_seq = Change.objects.aggregate(seq=Max("seq"))["seq"] or 0
        authorships = earlier.coauthors.by_name
        prolific = _filter_frequent(earlier._coauthor_keys, authorships)
        frequent = prolific | _filter_frequent(earlier._loaded_keys, earlier.by_name)
        if not frequent or not self.unit_of_work.batch:
            return
        log = Change.objects.filter(seq__gt=earlier._last_seq)
        changes = list(log.values_list("batch_id", "type", "entry_id", "action"))
        if any(change[0] != self.unit_of_work.batch.pk for change in changes):
            return  # Another writer has committed since.
        self._loaded_keys, self._coauthor_keys = frequent, prolific
        self.by_name.update(_select_keys(frequent, earlier.by_name))
        self.by_private_name.update(_select_keys(frequent, earlier.by_private_name))
        self._unidentified.update(_select_keys(frequent, earlier._unidentified))
        if prolific:
            earlier.coauthors.is_identified = self.coauthors.is_identified
            self.coauthors = earlier.coauthors
            for key in authorships.keys() - prolific:
                self.coauthors.remove_name(key)
            self._reload_authorships(changes)

    def _reload_authorships(self, changes: list[tuple[Any, str, int, str]]) -> None:
        papers = {entity_id for _, entity_type, entity_id, _ in changes if entity_type == "paper"}
        # A new alias also applies to the author's earlier papers.
        changed_ids = {row[2] for row in changes if row[1] == "author" and row[3] != "created"}
        papers |= _load_paper_ids(changed_ids)
        rows = select_rows(Authorship, ["author_id", "paper_id"], "paper_id", papers)
        keys_by_author = _load_name_keys({row[0] for row in rows})
        authors_by_paper: dict[int, dict[str, int]] = {paper_id: {} for paper_id in papers}
        for author_id, paper_id in sorted(map(tuple, rows)):
            for key in self._coauthor_keys.intersection(keys_by_author[author_id]):
                authors_by_paper[paper_id].setdefault(key, author_id)
        if changed_ids:  # New co-authors are checked for ids, which would take two queries each.
            author_ids = {pk for by_key in authors_by_paper.values() for pk in by_key.values()}
            self.unit_of_work.authors.load(author_ids, "identifiers")
        for paper_id, by_key in authors_by_paper.items():
            self.coauthors.replace(paper_id, by_key)

    def prepare(self, records: Iterable[Record]) -> None:
        keys: set[str] = set()
        abbreviated: set[str] = set()
        coauthor_keys: set[str] = set()
        id_values: set[str] = set()
        for record in records:
            names = {make_name_key(str(author.name)): author.name for author in record.authors}
            keys.update(names, (make_name_key(str(editor)) for editor in record.editors))
            if initials := [key for key, name in names.items() if is_initials(name)]:
                abbreviated.update(initials)
                coauthor_keys.update(names)
            id_values.update(value for author in record.authors for value in author.ids.values())

        new_keys = keys - self._loaded_keys
        self._loaded_keys |= new_keys
        columns = ["name_key", "id", "merged_into_id"]
        for key, author_id, merged_into in select_rows(Author, columns, "name_key", new_keys):
            if not merged_into:  # Else the name is the survivor's alias, until a split moves it.
                self.by_name[key].append(author_id)
        columns = ["key", "author_id", "private"]
        for key, author_id, private in select_rows(AuthorAlias, columns, "key", new_keys):
            self.by_name[key].append(author_id)
            if private:
                self.by_private_name[key].append(author_id)
        ids = [pk for key in keys - abbreviated for pk in self.by_name[key][:_CACHE_THRESHOLD]]
        columns = ["scheme", "value", "author_id"]
        for scheme, value, author_id in select_rows(AuthorIdentifier, columns, "value", id_values):
            ids.append(self.by_id.setdefault((scheme, value), author_id))
        self.unit_of_work.authors.load(ids, "identifiers", "aliases")
        self._load_authorships(coauthor_keys - self._coauthor_keys)

    def _load_authorships(self, keys: set[str]) -> None:
        self._coauthor_keys |= keys
        keys_by_author = defaultdict(list)
        for key in keys:
            for author_id in self.by_name[key]:
                keys_by_author[author_id].append(key)
        columns = ["author_id", "paper_id"]
        for author_id, paper_id in select_rows(Authorship, columns, "author_id", keys_by_author):
            for key in keys_by_author[author_id]:
                if paper_id not in self.coauthors.by_name[key]:
                    self.coauthors.add(key, paper_id, author_id)

    def find_by_identifier(self, scheme: str, value: str) -> TrackedEntity | None:
        author_id = self.by_id.get((scheme, value))
        return self.unit_of_work.authors.get_survivor(author_id) if author_id else None

    def find_namesakes(self, key: str) -> list[TrackedEntity]:
        return list(dict.fromkeys(self._iter_survivors(self.by_name[key])))

    def find_only_match(self, key: str) -> TrackedEntity | None:
        authors = map(self.unit_of_work.authors.get_survivor, self.by_name[key])
        first = next(authors, None)
        return first if all(other is first for other in authors) else None

    def iter_unidentified_namesakes(self, key: str) -> Iterator[TrackedEntity]:
        """An import removes no identifier, so identified authors are checked only once."""
        authors, author_ids = self.unit_of_work.authors, self.by_name[key]
        checked_count, ids = self._unidentified.get(key, (0, []))
        authors.load(author_ids[checked_count:], "identifiers")
        candidate_ids = (*ids, *author_ids[checked_count:])
        ids = [pk for pk in candidate_ids if not authors.get_survivor(pk).identifiers]
        self._unidentified[key] = len(author_ids), ids
        return self._iter_survivors(ids)

    def find_by_private_name(self, key: str) -> Iterator[TrackedEntity]:
        return self._iter_survivors(self.by_private_name.get(key, ()))

    def iter_namesakes_by_coauthor(
        self, key: str, coauthor_keys: list[str], new_schemes: Iterable[str] = ()
    ) -> Iterator[TrackedEntity]:
        """Yield the authors named `key` who have a paper with one of `coauthor_keys`.

        Authors with an id in `new_schemes`, those of a record's unknown ids, may be omitted.
        """
        others = (other for other in coauthor_keys[:_MAX_COAUTHORS] if other != key)
        author_ids = self.by_name[key]
        if len(author_ids) < 2:  # One joint paper suffices, however many a collaboration has.
            matches = (self.coauthors.has_joint_paper(key, other) for other in others)
            return self._iter_survivors(author_ids if author_ids and any(matches) else ())
        ids = self.coauthors.iter_authors_with(key, others, frozenset(new_schemes))
        return map(self.unit_of_work.authors.get_survivor, ids)

    def _iter_survivors(self, ids: Iterable[int]) -> Iterator[TrackedEntity]:
        """Yield in id order, and load lazily: the first is usually enough."""
        return map(self.unit_of_work.authors.get_survivor, sorted(set(ids)))

    def register_authorship(self, author: TrackedEntity, key: str, paper_id: int) -> None:
        self.coauthors.add(key, paper_id, author.id)
        if key != author["name_key"]:
            self.coauthors.add(author["name_key"], paper_id, author.id)
        self.new_papers[author.id].append(paper_id)

    def get_papers(self, author: TrackedEntity) -> list[TrackedEntity]:
        ids = {*_load_paper_ids([author.id]), *self.new_papers[author.id]}
        return self.unit_of_work.papers.load(sorted(ids), "authors")


def _is_identified(authors: IdentityMap, author_id: int, schemes: Schemes) -> bool:
    rows = authors.get_survivor(author_id).identifiers if schemes else ()
    return any(row["scheme"] in schemes for row in rows)


def _filter_frequent(keys: set[str], by_key: dict[str, Any]) -> set[str]:
    return {key for key in keys if len(by_key[key]) >= _CACHE_THRESHOLD}


def _select_keys(keys: set[str], by_key: dict[str, Any]) -> dict[str, Any]:
    return {key: by_key[key] for key in keys & by_key.keys()}


def _load_paper_ids(author_ids: Iterable[int]) -> set[int]:
    return {row[0] for row in select_rows(Authorship, ["paper_id"], "author_id", author_ids)}


def _load_name_keys(author_ids: set[int]) -> dict[int, list[str]]:
    keys = defaultdict(list)
    for author_id, key in (
        *select_rows(Author, ["id", "name_key"], "id", author_ids),
        *select_rows(AuthorAlias, ["author_id", "key"], "author_id", author_ids),
    ):
        keys[author_id].append(key)
    return keys
