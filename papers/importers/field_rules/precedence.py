"""Decides whether a record's value replaces its paper's. docs/importing.md states the rules."""

from collections.abc import Callable, Container, Iterable
from typing import Any

import msgspec

from papers.bibliography.cite_keys import clean_cite_key
from papers.bibliography.fields import get_field_names
from papers.bibliography.identifiers import SINGLE_SCHEMES
from papers.bibliography.match_keys import make_citable_title_key, make_name_key
from papers.bibliography.record import Identifier, Record, get_name
from papers.changelog.operations import describe_paper
from papers.changelog.registry import PAPER
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row
from papers.importers.field_rules.reviews import merge_reviews
from papers.importers.fulltext.chunks import merge_chunks
from papers.importers.incoming_record import IncomingRecord
from papers.importers.report import Warn
from papers.importers.resolvers import Resolvers
from papers.importers.resolvers.authors import has_private_name
from papers.importers.resolvers.papers import is_stub
from papers.importers.resolvers.venues import VenueResolver
from papers.importers.rows import get_column_name, to_identifiers
from papers.models import Status

PLAIN_FIELDS = get_field_names(plain=True, editable=True)
FIELDS = (
    *PLAIN_FIELDS,
    *("venue", "authors", "editors", "links", "identifiers", "chunks", "reviews", "references"),
)
# A supplement is authoritative for these. Its other values are placeholders for a full record's.
_SUPPLEMENT_FIELDS = frozenset({"chunks", "reviews", "references", "decision"})


class RecordMerger:
    """Applies one record to one paper.

    `previous` is the record's data from an earlier run. `locked_fields` are those that its source
    has already supplied for this paper in this run.
    """

    def __init__(
        self,
        resolvers: Resolvers,
        paper: TrackedEntity,
        incoming: IncomingRecord,
        warn: Warn,
        previous: Row | None = None,
        locked_fields: Container[str] = (),
    ) -> None:
        self.resolvers, self.paper, self.incoming, self.warn = resolvers, paper, incoming, warn
        self.record = incoming.record
        self.previous = previous or {}
        self.locked_fields = locked_fields
        self.origins = dict(paper["origins"])
        self.derived = list(paper["derived"])
        self.fills_stub = not self.record.supplement and is_stub(paper)

    def apply(self, fields: Iterable[str] = FIELDS) -> None:
        paper, record = self.paper, self.record
        curated = paper["curated"]
        for field in fields:
            value = getattr(record, field)
            if (not value and (value != 0 or value is False)) or field in curated:
                continue
            if field in _SETTERS:
                _SETTERS[field](self)
            elif self.can_set(field):
                self.set_value(field, value)
        if not paper["title"]:
            paper["title"] = record.title
        paper.update({"origins": self.origins, "derived": self.derived})
        if record.cite_key and not paper["cite_key"] and not self._has_private_name():
            paper["cite_key"] = clean_cite_key(record.cite_key)

    def can_set(self, field: str) -> bool:
        if not self.paper[get_column_name(field)]:
            return True
        is_weak, is_stored_weak = self._is_weak(field), field in self.derived
        if is_stored_weak and (self.fills_stub or not is_weak):
            return True
        is_equal_rank = is_weak == is_stored_weak
        return is_equal_rank and self.is_origin(field) and field not in self.locked_fields

    def is_origin(self, field: str) -> bool:
        """Whether the record's source supplied the paper's value of `field`."""
        return self.origins.get(field) == self.incoming.source

    def set_value(self, field: str, value: Any) -> None:
        self.paper[get_column_name(field)] = value
        self.origins[field] = self.incoming.source
        if self._is_weak(field) != (field in self.derived):
            self.derived = sorted({*self.derived} ^ {field})

    def _is_weak(self, field: str) -> bool:
        record = self.record
        return field in record.derived or (record.supplement and field not in _SUPPLEMENT_FIELDS)

    def _has_private_name(self) -> bool:
        authors, resolver = self.resolvers.unit_of_work.authors, self.resolvers.authors
        return any(
            has_private_name(authors[row["author_id"]]) for row in self.paper.authors
        ) or any(resolver.get_public_name(editor) != editor for editor in self.record.editors)

    def _set_year(self) -> None:
        self._set_date_part("year", finer_parts=("month", "day"))

    def _set_month(self) -> None:
        if self.record.year == self.paper["year"]:
            self._set_date_part("month", finer_parts=("day",))

    def _set_day(self) -> None:
        if (self.record.year, self.record.month) == (self.paper["year"], self.paper["month"]):
            self._set_date_part("day", finer_parts=())

    def _set_date_part(self, field: str, finer_parts: tuple[str, ...]) -> None:
        """A new value clears `finer_parts`, which belong to the old one, unless one is curated."""
        if not self.can_set(field):
            return
        paper, value = self.paper, getattr(self.record, field)
        if paper[field] not in (None, value) and set(finer_parts).isdisjoint(paper["curated"]):
            for part in finer_parts:
                paper[part] = None
                self.origins.pop(part, None)
        self.set_value(field, value)

    def _set_venue(self) -> None:
        if self.record.venue and self.can_set("venue"):
            self.set_value("venue", self.resolvers.venues.resolve(self.record.venue).id)

    def _set_authors(self) -> None:
        """A truncated list never replaces a longer one, and a longer one always replaces it."""
        record, paper = self.record, self.paper
        if record.authors_truncated and len(record.authors) < len(paper.authors):
            return
        is_longer = len(record.authors) > len(paper.authors) and not self._is_weak("authors")
        if (is_longer and has_truncated_authors(paper)) or self.can_set("authors"):
            rows = self.resolvers.authors.resolve_authorships(paper, record.authors, self.warn)
            self.set_value("authors", rows)

    def _set_editors(self) -> None:
        if self.can_set("editors"):
            names = [self.resolvers.authors.get_public_name(name) for name in self.record.editors]
            self.set_value("editors", msgspec.to_builtins(names))

    def _set_links(self) -> None:
        """Treat each kind of link as a separate field."""
        links = [{"kind": link.kind, "url": link.url} for link in self.record.links]
        kinds = {link["kind"] for link in links}
        previous_links = self.previous.get("links", ())
        replaced = [link for link in previous_links if link not in links and link["kind"] in kinds]
        kept = [link for link in self.paper["links"] if link not in replaced]
        filled_kinds = {link["kind"] for link in kept if link not in links}
        added = [link for link in links if link not in kept and link["kind"] not in filled_kinds]
        self.paper["links"] = kept + added
        self.origins.setdefault("links", self.incoming.source)

    def _set_identifiers(self) -> None:
        identifiers, rows = self.record.identifiers, self.paper.identifiers
        if (self.record.supplement and rows) or self.incoming.paper_id:
            return  # A first page also prints the identifiers of other works.
        schemes = {identifier.scheme for identifier in identifiers}
        previous = to_identifiers(self.previous.get("identifiers", ()))
        replaced = {old for old in previous if old.scheme in schemes} - set(identifiers)
        if self.fills_stub:
            replaced |= set(identifiers)  # Only a full record determines their roles.
        rows = [row for row in rows if Identifier(row["scheme"], row["value"]) not in replaced]
        kept = to_identifiers(rows)
        for identifier in identifiers:
            if identifier in kept:
                continue
            stored = next((other for other in kept if other.scheme == identifier.scheme), None)
            if stored and stored not in identifiers and identifier.scheme in SINGLE_SCHEMES:
                template = "gives {}, but the paper keeps {}"
                self.warn("conflicting_identifier", template, identifier, stored)
            else:
                role = self._choose_role(identifier)
                rows.append({"scheme": identifier.scheme, "value": identifier.value, "role": role})
        self.paper.identifiers = rows
        self.origins.setdefault("identifiers", self.incoming.source)

    def _choose_role(self, identifier: Identifier) -> str:
        if not self.incoming.is_owner_of(identifier):
            return "named"
        for role, other in self.resolvers.papers.get_owners(identifier):
            if role == "own" and other is not self.paper:
                owner = f"“{other['title']}”"
                if other["status"] != Status.PUBLIC:
                    owner = describe_paper(other.id, other["title"], other["status"])
                template = "{} already belongs to {owner}; both papers are kept"
                self.warn("shared_identifier", template, identifier, owner=owner)
                return "disputed"
        return "own"

    def _set_references(self) -> None:
        if self.can_set("references"):
            rows = [
                PAPER.children["references"].make_row(
                    **(msgspec.structs.asdict(cited.identifier) if cited.identifier else {}),
                    title=cited.title,
                    title_key=make_citable_title_key(cited.title),
                    year=cited.year,
                    text=cited.text,
                    incoming=cited.incoming,
                )
                for cited in self.record.references
            ]
            self.set_value("references", rows)


# Fields with rules of their own. Any other field is copied if `can_set` allows it.
_SETTERS: dict[str, Callable[[RecordMerger], None]] = {
    "year": RecordMerger._set_year,
    "month": RecordMerger._set_month,
    "day": RecordMerger._set_day,
    "venue": RecordMerger._set_venue,
    "authors": RecordMerger._set_authors,
    "editors": RecordMerger._set_editors,
    "links": RecordMerger._set_links,
    "identifiers": RecordMerger._set_identifiers,
    "chunks": merge_chunks,
    "reviews": merge_reviews,
    "references": RecordMerger._set_references,
}


def has_truncated_authors(paper: TrackedEntity) -> bool:
    """Whether the source record that supplied the paper's authors has `authors_truncated`."""
    return any(
        row["data"].get("authors_truncated")
        and row["source"] == paper["origins"].get("authors")
        and len(row["data"].get("authors", ())) == len(paper.authors)
        for row in paper.sources
    )


def report_overrides(
    paper: TrackedEntity, record: Record, venues: VenueResolver, warn: Warn
) -> None:
    """Warn about each curated field of `paper` for which `record` has another value."""
    for field in paper["curated"]:
        if field in paper["derived"]:
            continue
        if field == "authors":
            value: Any = "; ".join(str(author.name) for author in record.authors)
            stored = "; ".join(str(get_name(row)) for row in paper.authors)
            differs = make_name_key(value) != make_name_key(stored)
        elif field == "venue":
            venue = venues.find(record.venue)
            value = record.venue.name if record.venue else ""
            differs = venue is None or venue.id != paper["venue_id"]
        elif field in PLAIN_FIELDS:
            value = getattr(record, field)
            differs = value != paper[field]
        else:
            continue
        if value and differs:
            text = str(value) if len(str(value)) <= 200 else f"{str(value)[:200]}…"
            template = "{}: kept the curator's value; the source gives “{}”"
            warn("curated_value", template, field, text)
