"""A record with its source and keys, computed before the write lock is taken."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec

from papers.bibliography.conflicts import Features, extract_features, is_common_title
from papers.bibliography.fulltext.first_page import FirstPage
from papers.bibliography.match_keys import compute_hash64, make_match_key, make_title_key
from papers.bibliography.record import Identifier, Kind, Record
from papers.bibliography.redaction import get_unredacted_record
from papers.changelog.rows import SourceRecordRow
from papers.db.bulk import Row
from papers.importers.report import ImportIssue, Outcome

_encode = msgspec.msgpack.Encoder(order="deterministic").encode
# These identify the published version, so on a preprint they are only references to it.
_PUBLISHER_SCHEMES = ("doi", "acl")
# In the data of a source record that joined a paper under the current rules: it needs no repair.
MATCHED_FLAG = "matched"


@dataclass(slots=True)
class IncomingRecord:
    record: Record
    source: str
    key: str
    digest: int
    file: str = ""
    place: str = ""
    paper_id: int | None = None  # The value of --paper.
    warnings: list[ImportIssue] = field(default_factory=list)  # From its reader.
    unmatched_message: str = ""  # The reader's problem, reported if no paper matches.
    size: int = 0  # Of the encoded record, in bytes.
    _match_key: int | None = None
    _features: Features | None = None

    @classmethod
    def from_record(
        cls, record: Record, source: str, file: str, paper_id: int | None = None, **fields: Any
    ) -> Self:
        place, record.place = record.place, ""
        encoded = _encode(record)
        digest = compute_hash64(encoded)
        record.place = place
        key = record.provider_id[:500] or _make_content_key(record, digest)
        if record.supplement:
            key = f"for {paper_id}: {key}" if paper_id else f"+{key}"
        return cls(record, source, key, digest, file, place, paper_id, size=len(encoded), **fields)

    @classmethod
    def from_row(cls, row: SourceRecordRow) -> "IncomingRecord":
        record = msgspec.convert(row["data"], Record)
        return cls(record, row["source"], row["key"], row["digest"], row["file"], row["place"])

    @property
    def has_content_key(self) -> bool:
        return self.key.startswith("content ")

    @property
    def features(self) -> Features:
        if self._features is None:
            self._features = extract_features(self.record)
        return self._features

    def is_same_entry(self, other: "IncomingRecord") -> bool:
        """Whether both are one entry of a bibliography, by source, cite key, title and authors."""
        key = self.record.cite_key
        return (
            bool(key)
            and (self.source, key) == (other.source, other.record.cite_key)
            and self.match_key == other.match_key
            and not is_common_title(self.record.title)  # Generated cite keys repeat.
        )

    @property
    def match_key(self) -> int:
        if self._match_key is None:
            names = [str(author.name) for author in self.record.authors]
            self._match_key = make_match_key(make_title_key(self.record.title), names)
        return self._match_key

    def to_source_row(self, previous: Row) -> SourceRecordRow:
        """Return its SourceRecord row. Empty values keep those of its `previous` data."""
        data = msgspec.to_builtins(msgspec.structs.replace(self.record, chunks=[], place=""))
        # The text is stored once, as chunks.
        if indexes := [chunk.index for chunk in self.record.chunks]:
            data["chunk_span"] = [min(indexes), max(indexes)]
        if previous:
            still_derived = [name for name in previous.get("derived", ()) if name not in data]
            data = previous | data | {"derived": [*self.record.derived, *still_derived]}
        return {
            "source": self.source,
            "key": self.key,
            "digest": self.digest,
            "match_key": self.match_key,
            "file": self.file,
            "place": self.place,
            "data": data,
        }

    def make_outcome(self, paper_id: int | None) -> Outcome:
        return Outcome("unchanged", self.record.title, paper_id, [], self.place, self.file)

    def is_owner_of(self, identifier: Identifier) -> bool:
        """Whether the identifier is the paper's own, and not that of another version."""
        record = self.record
        if identifier.scheme == "arxiv":
            return record.kind == Kind.PREPRINT or record.supplement
        return not (
            record.kind == Kind.PREPRINT
            and identifier.scheme in _PUBLISHER_SCHEMES
            and any(other.scheme == "arxiv" for other in record.identifiers)
        )


@dataclass(kw_only=True)
class IncomingDocument(IncomingRecord):
    """A PDF or text file. `record.identifiers` are candidates: a first page cites other works."""

    path: Path
    first_page: FirstPage
    publish: str  # The value of --publish.
    rejected_identifier: Identifier | None = None  # Its paper's title does not head the page.


def _make_content_key(record: Record, digest: int) -> str:
    """Return a key that ignores abstract and notes, if the other fields identify the paper."""
    if (original := get_unredacted_record(record)) is not record:  # Keys predate redaction.
        record = original
        digest = compute_hash64(_encode(msgspec.structs.replace(original, place="")))
    if record.supplement or not (record.authors or record.identifiers):
        return f"content {digest}"
    names = [str(author.name) for author in record.authors]
    locator = record.venue, record.container, record.year, record.volume, record.issue, record.pages
    return f"content {compute_hash64(_encode((record.title, names, locator, record.identifiers)))}"
