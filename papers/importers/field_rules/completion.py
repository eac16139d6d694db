"""Stops empty values inside list items from erasing stored ones.

A list replaces the one that its source supplied before. So before a record is stored, the
empty values in its list items are filled from that source's earlier records of the paper.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from papers.bibliography.match_keys import are_names_compatible, make_name_key
from papers.bibliography.record import Contributor, Name, Record, Reference, Review
from papers.changelog.tracking import TrackedEntity
from papers.importers.incoming_record import IncomingRecord
from papers.importers.resolvers import Resolvers

MAX_EARLIER_RECORDS = 10  # Keeps an import linear when thousands of records join one paper.

T = TypeVar("T")
Child = TypeVar("Child", Review, Reference)


def complete_record(resolvers: Resolvers, paper: TrackedEntity, incoming: IncomingRecord) -> None:
    """Replace `incoming.record` with a copy whose list items keep the source's earlier values."""
    rows = [row for row in paper.sources if row["source"] == incoming.source]
    if not rows:
        return
    original_authors = incoming.record.authors
    record = incoming.record = replace(incoming.record)
    for row in sorted(rows, key=lambda row: row["key"] != incoming.key)[:MAX_EARLIER_RECORDS]:
        earlier = IncomingRecord.from_row(row).record
        if row["key"] == incoming.key:
            _keep_omitted_items(record, earlier)
        record.authors = _complete_authors(record.authors, earlier.authors)
        record.editors = _complete_items(
            record.editors, earlier.editors, [_get_name_key], _complete_name
        )
        record.reviews = _complete_items(
            record.reviews, earlier.reviews, [_get_review_key], _complete_child
        )
        record.references = _complete_items(
            record.references, earlier.references, _REFERENCE_KEYS, _complete_reference
        )
    if record.authors != original_authors:
        resolvers.authors.prepare([record])


def _keep_omitted_items(record: Record, previous: Record) -> None:
    """Keep the longer author list, and the kinds of link and identifier that `record` omits."""
    is_shorter = record.authors_truncated and len(record.authors) < len(previous.authors)
    if is_shorter or not record.authors:
        record.authors_truncated = previous.authors_truncated
    if is_shorter:
        record.authors = previous.authors
    kinds = {link.kind for link in record.links}
    record.links = record.links + [link for link in previous.links if link.kind not in kinds]
    schemes = {identifier.scheme for identifier in record.identifiers}
    record.identifiers = record.identifiers + [
        identifier for identifier in previous.identifiers if identifier.scheme not in schemes
    ]


def _complete_items(
    items: list[T],
    earlier_items: list[T],
    key_functions: Iterable[Callable[[T], Hashable]],
    complete: Callable[[T, T], T],
) -> list[T]:
    """Pair each item with at most one earlier item, by the first non-empty key that they share."""
    matches: dict[int, int] = {}
    for get_key in key_functions:
        matched = set(matches.values())
        candidates: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, item in enumerate(earlier_items):
            if index not in matched and (key := get_key(item)):
                candidates[key].append(index)
        for index, item in enumerate(items):
            if index not in matches and (queue := candidates.get(get_key(item))):
                matches[index] = queue.popleft()
    return [
        complete(item, earlier_items[matches[index]]) if index in matches else item
        for index, item in enumerate(items)
    ]


def _get_name_key(name: Name) -> str:
    return make_name_key(str(name))


def _complete_name(name: Name, earlier: Name) -> Name:
    return earlier if name.guessed and str(name) == str(earlier) else name


def _complete_authors(authors: list[Contributor], earlier: list[Contributor]) -> list[Contributor]:
    key_functions: list[Callable[[Contributor], Hashable]] = [
        lambda author: author.ids.get("orcid"),
        lambda author: _get_name_key(author.name),
        lambda author: (make_name_key(author.name.family), author.name.given[:1]),
    ]
    return _complete_items(authors, earlier, key_functions, _complete_author)


def _complete_author(author: Contributor, earlier: Contributor) -> Contributor:
    has_other_id = any(earlier.ids.get(key, value) != value for key, value in author.ids.items())
    if has_other_id or not are_names_compatible(str(author.name), str(earlier.name)):
        return author
    return Contributor(
        _complete_name(author.name, earlier.name),
        author.affiliation or earlier.affiliation,
        earlier.ids | author.ids,
    )


def _get_review_key(review: Review) -> str:
    return review.key or review.text


_REFERENCE_KEYS: list[Callable[[Reference], Hashable]] = [
    lambda cited: cited.identifier and (cited.identifier, cited.incoming),
    lambda cited: cited.text and (cited.text, cited.incoming),
    lambda cited: cited.title and (cited.title.casefold(), cited.incoming),
]


def _complete_reference(reference: Reference, earlier: Reference) -> Reference:
    """Two works can share a title, so another identifier or year means another reference."""
    if reference.identifier != earlier.identifier or not reference.identifier:
        pairs = (reference.identifier, earlier.identifier), (reference.year, earlier.year)
        if any(new and old and new != old for new, old in pairs):
            return reference
    return _complete_child(reference, earlier)


def _complete_child(child: Child, earlier: Child) -> Child:
    blanks: dict[str, Any] = {
        name: getattr(earlier, name) for name, value in asdict(child).items() if value in ("", None)
    }
    for score in ("rating", "confidence"):  # A label belongs to the score that it came with.
        if score not in blanks and getattr(child, score, None) != getattr(earlier, score, None):
            blanks.pop(f"{score}_label", None)
    return replace(child, **blanks)
