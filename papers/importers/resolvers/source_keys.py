"""Finds a record that was imported before, by its key and digest."""

from collections import defaultdict
from typing import NamedTuple

from papers.bibliography.conflicts import (
    find_conflicts,
    has_other_authors,
    is_brief_title,
    is_common_title,
)
from papers.bibliography.match_keys import are_titles_different
from papers.changelog.tracking import IdentityMap
from papers.db.bulk import select_rows
from papers.importers.incoming_record import IncomingRecord
from papers.importers.rows import get_source_key
from papers.models import SourceRecord


class StoredKey(NamedTuple):
    source: str
    key: str
    paper_id: int
    digest: int


def build_variant_key(incoming: IncomingRecord) -> str:
    """Return the key of a record whose own key belongs to another record of its source."""
    return f"{incoming.key} {incoming.digest}"


class SourceKeys:
    """The source records that one import run has looked up or written."""

    def __init__(self) -> None:
        self.run_keys: set[int] = set()  # Hashes of the (source, key) of this run's records.
        self._by_key: dict[str, dict[str, StoredKey]] = defaultdict(dict)  # Then by source.
        self._reserved: set[tuple[str, str]] = set()  # Keys of the batch's unchanged records.

    def clear_cache(self) -> None:
        self._by_key.clear()

    def register(self, stored: StoredKey) -> None:
        self._by_key[stored.key][stored.source] = stored
        if not stored.digest:  # Expired, so its record no longer counts as unchanged.
            self._reserved.discard((stored.source, stored.key))

    def get_stored(self, source: str, key: str) -> StoredKey | None:
        return self._by_key[key].get(source) if key in self._by_key else None

    def is_unchanged(self, incoming: IncomingRecord) -> bool:
        stored = self.get_stored(incoming.source, incoming.key)
        return stored is not None and stored.digest == incoming.digest

    def load(self, incoming_records: list[IncomingRecord]) -> None:
        """Read the batch's stored keys, and restore the variant key that a record had before."""
        self._load_keys({incoming.key for incoming in incoming_records})
        self._reserved = {
            (incoming.source, incoming.key)
            for incoming in incoming_records
            if self.is_unchanged(incoming)
        }
        known = (incoming for incoming in incoming_records if incoming.key in self._by_key)
        changed = [incoming for incoming in known if not self.is_unchanged(incoming)]
        self._load_keys(set(map(build_variant_key, changed)))
        for incoming in changed:
            stored = self.get_stored(incoming.source, incoming.key)
            variant = self.get_stored(incoming.source, build_variant_key(incoming))
            if not (stored and variant):
                continue
            if variant.paper_id != stored.paper_id or self._is_used(incoming):
                incoming.key = variant.key

    def _load_keys(self, keys: set[str]) -> None:
        for row in select_rows(SourceRecord, StoredKey._fields, "key", keys):
            self._by_key[row[1]].setdefault(row[0], StoredKey(*row))

    def _is_used(self, incoming: IncomingRecord) -> bool:
        source_key = incoming.source, incoming.key
        return source_key in self._reserved or hash(source_key) in self.run_keys

    def resolve(self, incoming: IncomingRecord, papers: IdentityMap) -> StoredKey | None:
        """Return the stored record that `incoming` repeats or updates, from any source.

        Sets `incoming.key` to its variant if the key belongs to a different record.
        """
        stored = self.get_stored(incoming.source, incoming.key)
        if stored and stored.digest == incoming.digest:
            return stored
        if incoming.key not in self._by_key:
            return None
        variant_key = build_variant_key(incoming)
        copies = [*self._by_key[incoming.key].values(), *self._by_key.get(variant_key, {}).values()]
        exact_copy = next((copy for copy in copies if copy.digest == incoming.digest), None)
        if stored:
            if not (self._is_used(incoming) or _is_different_record(incoming, stored, papers)):
                return stored
            incoming.key = variant_key
            return self.get_stored(incoming.source, variant_key) or exact_copy
        # Under another file name. Its identifier may have been corrected, and be another's.
        is_distinctive = incoming.record.identifiers or not incoming.record.authors
        if exact_copy or not (incoming.has_content_key and is_distinctive):
            return exact_copy
        matches = (copy for copy in copies if not _is_different_record(incoming, copy, papers))
        return next(matches, None)


def _is_different_record(incoming: IncomingRecord, stored: StoredKey, papers: IdentityMap) -> bool:
    """Whether `incoming` describes another paper than the stored record with the same key."""
    if incoming.record.supplement:
        return False
    rows = papers.get_survivor(stored.paper_id).sources
    row = next((row for row in rows if get_source_key(row) == (stored.source, stored.key)), None)
    if row is None:
        return False
    earlier, title = IncomingRecord.from_row(row), incoming.record.title
    if not incoming.has_content_key:  # Files that number their own rows reuse ids.
        return are_titles_different(title, earlier.record.title) and has_other_authors(
            incoming.features, earlier.features
        )
    # A content key covers neither month and day, nor abstract and links.
    conflicts = find_conflicts(title, incoming.features, earlier.features)
    if not conflicts or is_common_title(title):
        return bool(conflicts)
    if incoming.record.identifiers:
        return False
    is_same_entry = incoming.is_same_entry(earlier) and not is_brief_title(title)
    if conflicts & {"month", "day"} and not is_same_entry:
        return True
    # It is a correction, unless the source has several records that it could be.
    similar = SourceRecord.objects.filter(source=stored.source, match_key=incoming.match_key)
    return similar[:2].count() > 1
