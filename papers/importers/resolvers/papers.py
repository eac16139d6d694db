"""Finds the paper that a record describes. A wrong merge loses a paper, so the rules are strict."""

from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import islice

from django.db.models import Max

from papers.bibliography.conflicts import (
    IDENTIFIER_PREFIX,
    LOCATION_FEATURES,
    Features,
    add_features,
    extract_features,
    find_conflicts,
    find_identifier_conflicts,
    has_equal_values,
    is_common_title,
    is_generic_title,
)
from papers.bibliography.identifiers import SINGLE_SCHEMES
from papers.bibliography.match_keys import are_titles_different, fold_text, make_title_key
from papers.bibliography.record import Contributor, Identifier, Kind, Record, get_name
from papers.changelog.operations import are_linked
from papers.changelog.rows import SourceRecordRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import select_rows
from papers.duplicates.verdicts import get_different_pairs
from papers.importers.incoming_record import IncomingRecord
from papers.importers.privacy.removed_identifiers import find_former_owners
from papers.importers.resolvers.feature_index import MAX_CANDIDATES, FeatureIndex
from papers.importers.resolvers.venues import VenueResolver
from papers.importers.rows import get_source_key, to_identifiers
from papers.models import Batch, Change, Paper, SourceRecord, Status
from papers.models import Identifier as StoredIdentifier
from papers.selectors.identifiers import ROLE_ORDER

_POSITION_FIELDS = ("year", "month", "day", *LOCATION_FEATURES)
_MAX_UNINDEXED_PAPERS = 4
_COMPARED_RELATIONS = ("identifiers", "sources", "authors", "versions")

_GroupKey = int | Identifier  # A match key or an identifier, which several papers can share.


def is_stub(paper: TrackedEntity) -> bool:
    sources = paper.sources
    return bool(sources) and all(row["data"].get("supplement") for row in sources)


class PaperResolver:
    """Stored papers and the unit of work's new ones, by identifier and by match key."""

    def __init__(self, unit_of_work: UnitOfWork, venues: VenueResolver) -> None:
        self.identity_map = unit_of_work.papers
        self.venues = venues
        self.by_identifier: dict[tuple[Identifier, str], set[int]] = {}  # With the role.
        self.by_match_key: dict[int, set[int]] = defaultdict(set)
        self.by_title_key: dict[str, set[int]] = defaultdict(set)  # Only new papers.
        self.former_owners: dict[Identifier, int] = {}  # Of identifiers that a curator removed.
        self._features: dict[int, Features] = {}
        self._indexes: dict[_GroupKey, FeatureIndex] = {}
        self._earlier_indexes: dict[_GroupKey, FeatureIndex] = {}
        self._edited_ids: set[int] = set()  # By other writers, since the earlier transaction.
        self._last_seq = 0

    def reuse_indexes(self, earlier: "PaperResolver", batch: Batch | None) -> None:
        """Reuse the previous transaction's indexes: rebuilding them would be quadratic."""
        self._last_seq = Change.objects.aggregate(seq=Max("seq"))["seq"] or 0
        if earlier._indexes:
            self._earlier_indexes = earlier._indexes
            changes = Change.objects.filter(seq__gt=earlier._last_seq).exclude(batch=batch)
            rows = changes.values_list("type", "entry_id")
            self._edited_ids = {pk for entity_type, pk in rows if entity_type == "paper"}

    def prepare(self, incoming_records: list[IncomingRecord], known_ids: list[int]) -> None:
        records = (incoming.record for incoming in incoming_records)
        identifiers = {identifier for record in records for identifier in record.identifiers}
        values = {identifier.value for identifier in identifiers}
        keys = {incoming.match_key for incoming in incoming_records}
        ids = list(known_ids)
        self.former_owners |= find_former_owners(identifiers)
        for scheme, value, role, paper_id in select_rows(
            StoredIdentifier, ["scheme", "value", "role", "paper_id"], "value", values
        ):
            identifier = Identifier(scheme, value)
            self.by_identifier.setdefault((identifier, role), set()).add(paper_id)
            if identifier not in self._earlier_indexes:
                ids.append(paper_id)
        for key, paper_id in (
            *select_rows(Paper, ["match_key", "id"], "match_key", keys),
            *select_rows(SourceRecord, ["match_key", "paper_id"], "match_key", keys),
        ):
            self.by_match_key[key].add(paper_id)
            if key not in self._earlier_indexes:
                ids.append(paper_id)
        self.identity_map.load(ids, *_COMPARED_RELATIONS)

    def register_identifiers(self, paper: TrackedEntity) -> None:
        for row in paper.identifiers:
            key = Identifier(row["scheme"], row["value"]), row["role"]
            self.by_identifier.setdefault(key, set()).add(paper.id)

    def register(self, paper: TrackedEntity, incoming: IncomingRecord) -> None:
        self.register_identifiers(paper)
        self.by_match_key[incoming.match_key].add(paper.id)
        if paper.is_new:
            self.by_title_key[make_title_key(paper["title"])].add(paper.id)
        keys: list[_GroupKey] = [incoming.match_key, *incoming.record.identifiers]
        indexes = [self._indexes[key] for key in keys if key in self._indexes]
        if indexes or paper.id in self._features:
            if paper.is_new and len(paper.sources) == 1:
                self._features[paper.id] = {}  # The record's features are already extracted.
            features = self._get_features(paper)
            add_features(features, self._extract_features(incoming))
            features["is_preprint"] = {paper["kind"] == Kind.PREPRINT}
            for index in indexes:
                index.add_paper(paper.id, features)

    def invalidate_features(self, paper: TrackedEntity) -> None:
        """Call after removing source records from `paper`."""
        self._features.pop(paper.id, None)

    def get_owners(self, identifier: Identifier) -> Iterator[tuple[str, TrackedEntity]]:
        """Yield (role, paper) for each paper that has `identifier`, the role "own" first."""
        for role in ROLE_ORDER:
            for paper in self._iter_owners(identifier, role):
                yield role, paper
        if identifier in self.former_owners:
            yield "own", self.identity_map.get_survivor(self.former_owners[identifier])

    def _iter_owners(self, identifier: Identifier, role: str) -> Iterator[TrackedEntity]:
        if ids := self.by_identifier.get((identifier, role)):
            row = {"scheme": identifier.scheme, "value": identifier.value, "role": role}
            for paper_id in sorted(ids):
                if row in self.identity_map[paper_id].identifiers:
                    yield self.identity_map.get_survivor(paper_id)

    def find(self, incoming: IncomingRecord, run_keys: Container[int] = ()) -> TrackedEntity | None:
        """`run_keys` holds the hash of (source, key) of each record that this run has imported."""
        for identifier in incoming.record.identifiers:
            for role, paper in self._find_identifier_candidates(identifier, incoming):
                if is_stub(paper):
                    return paper
                is_shared = incoming.is_owner_of(identifier) and role != "named"
                if is_shared and self._should_trust_identifier(paper, incoming, run_keys):
                    return paper

        if not self.by_match_key.get(incoming.match_key):
            return None
        versions = list(self._iter_versions_by_identifier(incoming))
        for paper in self._find_title_candidates(incoming):
            if paper not in versions and self._is_same_edition(paper, incoming):
                return paper
        return None

    def link_versions(self, paper: TrackedEntity, incoming: IncomingRecord) -> None:
        """Link `paper` to its versions, unless a curator edited the links or rejected the pair."""
        for other in self._find_versions(paper, incoming):
            if other is paper or other["status"] == Status.DELETED:
                continue
            is_curated = "versions" in paper["curated"] or "versions" in other["curated"]
            ids = min(paper.id, other.id), max(paper.id, other.id)
            if not (is_curated or are_linked(paper, other) or ids in self._different_pairs):
                paper.versions = [*paper.versions, {"other_id": other.id}]

    @cached_property
    def _different_pairs(self) -> set[tuple[int, int]]:
        return get_different_pairs("paper")

    def _find_versions(self, paper: TrackedEntity, incoming: IncomingRecord) -> list[TrackedEntity]:
        """Return the preprints of a published record, or the publications of a preprint."""
        record = incoming.record
        if record.supplement:
            return []
        versions = list(self._iter_versions_by_identifier(incoming))
        ids = self.by_match_key.get(incoming.match_key)
        if ids and ids != {paper.id} and record.authors and not is_common_title(record.title):
            is_preprint, features = paper["kind"] == Kind.PREPRINT, incoming.features
            query: Features = {"is_preprint": {not is_preprint}, "signs": features["signs"]}
            versions += [
                other
                for other in self._filter_group(incoming.match_key, ids, query)
                if (other["kind"] == Kind.PREPRINT) != is_preprint
                and has_equal_values(features, self._get_features(other), "signs")
            ]
        return versions

    def _iter_versions_by_identifier(self, incoming: IncomingRecord) -> Iterator[TrackedEntity]:
        for identifier in incoming.record.identifiers:
            role = "named" if incoming.is_owner_of(identifier) else "own"
            yield from islice(self._iter_owners(identifier, role), MAX_CANDIDATES)

    def _find_identifier_candidates(
        self, identifier: Identifier, incoming: IncomingRecord
    ) -> Iterator[tuple[str, TrackedEntity]]:
        """Yield the owners of `identifier`; if many, those of the same title and location."""
        disputing_ids = self.by_identifier.get((identifier, "disputed"), set())
        if len(disputing_ids) <= MAX_CANDIDATES:
            yield from islice(self.get_owners(identifier), 2 * MAX_CANDIDATES)
            return
        yield from islice(self.get_owners(identifier), 1)
        names = ("title", "first author", "year", *(f"{n} number" for n in LOCATION_FEATURES))
        query = _select_features(incoming.features, (*names, "month", f"{IDENTIFIER_PREFIX}pmid"))
        for paper in self._filter_group(identifier, disputing_ids, query):
            yield "disputed", paper

    def _find_title_candidates(self, incoming: IncomingRecord) -> list[TrackedEntity]:
        """The query has only features in which `find_conflicts` accepts no disagreement."""
        features = self._extract_features(incoming)
        names = ["signs", "year", "venue", *LOCATION_FEATURES]
        names += [name for name in features if name.startswith(IDENTIFIER_PREFIX)]
        if f"{IDENTIFIER_PREFIX}openreview" in names:
            names.remove(f"{IDENTIFIER_PREFIX}openreview")
        if "pages" not in features:
            names += ["month", "day" if "day" in features else "abstract"]
        query = _select_features(features, names)
        return self._filter_group(incoming.match_key, self.by_match_key[incoming.match_key], query)

    def _filter_group(
        self, key: _GroupKey, paper_ids: set[int], query: Features
    ) -> list[TrackedEntity]:
        """Return a small group whole, and the papers of a large one that `query` admits."""
        if len(paper_ids) <= _MAX_UNINDEXED_PAPERS:
            return [self.identity_map.get_survivor(paper_id) for paper_id in sorted(paper_ids)]
        if key not in self._indexes:
            index = self._indexes[key] = self._earlier_indexes.pop(key, FeatureIndex())
            stale_ids = (paper_ids - index.paper_ids) | (paper_ids & self._edited_ids)
            for paper in self.identity_map.load(stale_ids, *_COMPARED_RELATIONS):
                survivor = self.identity_map.get_survivor(paper.id)
                index.add_paper(paper.id, self._get_features(survivor))
        ids = [pk for pk in self._indexes[key].find_candidates(query) if pk in paper_ids]
        candidates = self.identity_map.load(ids, *_COMPARED_RELATIONS)
        return [self.identity_map.get_survivor(paper.id) for paper in candidates]

    def _extract_features(self, incoming: IncomingRecord) -> Features:
        if incoming.record.supplement:
            return _select_features(incoming.features, ["title", "signs"])
        venue = self.venues.find(incoming.record.venue)
        return incoming.features | {"venue": {venue.id}} if venue else incoming.features

    def _get_features(self, paper: TrackedEntity) -> Features:
        """Return the features of the paper from its current values and its source records."""
        if paper.id not in self._features:
            features: Features = {"is_preprint": {paper["kind"] == Kind.PREPRINT}}
            if paper["curated"] or len(paper.sources) != 1 or is_stub(paper):
                features |= extract_features(_build_record(paper))
            if paper["venue_id"]:
                features["venue"] = {paper["venue_id"]}
            for row in paper.sources:
                add_features(features, self._extract_features(IncomingRecord.from_row(row)))
            self._features[paper.id] = features
        return self._features[paper.id]

    def _should_trust_identifier(
        self, paper: TrackedEntity, incoming: IncomingRecord, run_keys: Container[int]
    ) -> bool:
        """Whether to trust a shared identifier: sources have wrong DOIs, and chapters share one."""
        record, rows = incoming.record, paper.sources[:MAX_CANDIDATES]
        if _has_other_id(paper, record, "acl"):
            return False
        titles = {paper["title"], *(row["data"].get("title", paper["title"]) for row in rows)}
        if all(are_titles_different(title, record.title) for title in titles):
            return False
        if not find_identifier_conflicts(
            record.title, incoming.features, self._get_features(paper)
        ):
            return True
        return any(
            incoming.is_same_entry(IncomingRecord.from_row(row))
            for row in rows
            if hash(get_source_key(row)) not in run_keys
        )

    def _is_same_edition(self, paper: TrackedEntity, incoming: IncomingRecord) -> bool:
        """Compare `incoming` with the current values of `paper` and with its source records."""
        record, features = incoming.record, self._get_features(paper)
        if find_conflicts(record.title, incoming.features, features):
            return False
        if not self._is_title_sufficient(paper, incoming):
            return False
        sources = [IncomingRecord.from_row(row).record for row in paper.sources[:MAX_CANDIDATES]]
        disputed = {scheme for scheme in SINGLE_SCHEMES if _has_other_id(paper, record, scheme)}
        if disputed and not any(_is_repeat(record, earlier, disputed) for earlier in sources):
            return False
        venue = self.venues.find(record.venue)
        if record.venue and not venue:
            return False
        editions = [(paper["venue_id"], paper["year"])]
        for earlier in sources:
            if (earlier_venue := self.venues.find(earlier.venue)) or not earlier.venue:
                editions.append((earlier_venue.id if earlier_venue else None, earlier.year))
        return (venue.id if venue else None, record.year) in editions

    def _is_title_sufficient(self, paper: TrackedEntity, incoming: IncomingRecord) -> bool:
        """A generic title, or a record without authors, needs more evidence."""
        record = incoming.record
        if record.authors and (
            not is_generic_title(record.title)
            or has_equal_values(incoming.features, self._get_features(paper), "volume", "pages")
            or _is_export_of(paper, record)
        ):
            return True
        if record.supplement:
            return False
        # The same entry of a revised file, or a record that would republish a hidden paper.
        return any(
            row["match_key"] == incoming.match_key
            and (paper["status"] != Status.PUBLIC or _has_same_origin(row, incoming))
            and all(row["data"].get(n) == (getattr(record, n) or None) for n in _POSITION_FIELDS)
            for row in paper.sources[:MAX_CANDIDATES]
        )


def _is_export_of(paper: TrackedEntity, record: Record) -> bool:
    """Whether `record` has the cite key and location of `paper`, as the catalogue's exports do."""
    return bool(record.cite_key) and all(
        fold_text(getattr(record, field)) == fold_text(paper[field])
        for field in ("cite_key", *LOCATION_FEATURES)
    )


def _has_same_origin(row: SourceRecordRow, incoming: IncomingRecord) -> bool:
    """Whether `row` has the source of `incoming`, and its cite key or location."""
    if row["source"] != incoming.source:
        return False
    if cite_key := incoming.record.cite_key:
        return bool(row["data"].get("cite_key") == cite_key)
    return bool(incoming.place) and row["place"] == incoming.place


def _select_features(features: Features, names: Container[str]) -> Features:
    return {name: values for name, values in features.items() if name in names}


def _build_record(paper: TrackedEntity) -> Record:
    return Record(
        authors=[Contributor(get_name(row)) for row in paper.authors],
        identifiers=to_identifiers(paper.identifiers),
        **{name: paper[name] for name in ("title", "abstract", *_POSITION_FIELDS)},
    )


def _has_other_id(paper: TrackedEntity, record: Record, scheme: str) -> bool:
    stored = {row["value"] for row in paper.identifiers if row["scheme"] == scheme}
    values = {identifier.value for identifier in record.identifiers if identifier.scheme == scheme}
    return bool(stored and values and not stored & values)


def _is_repeat(record: Record, earlier: Record, schemes: set[str]) -> bool:
    """Whether `record` repeats the wrong identifiers of `earlier`, which a curator corrected.

    Their real owner can be very similar, so here an empty value does not match a non-empty one.
    """
    shared = {common.scheme for common in set(record.identifiers) & set(earlier.identifiers)}
    return schemes <= shared and all(
        fold_text(getattr(record, field)) == fold_text(getattr(earlier, field))
        for field in LOCATION_FEATURES
    )
