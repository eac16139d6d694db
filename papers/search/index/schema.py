"""The collections of documents in the index, and their fields."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from papers.models import Author, Venue

# An index of another layout is rebuilt. Increment it when fields, documents or analysis change.
LAYOUT = 5

# The cost of the author facet grows with the number of distinct authors, and most have one or two
# papers. Authors with this many also go in `prolific_author`, which usually suffices for the facet.
MIN_PROLIFIC_PAPERS = 16

Document = dict[str, Any]


class FieldKind(Enum):
    TEXT = auto()  # Space-separated terms, with positions. A phrase never spans two values.
    WORDS = auto()  # Space-separated terms, without positions.
    NUMBER = auto()  # For filters, facets and sorting.
    LABEL = auto()  # An untokenized string, for filters and facets.
    KEY = auto()  # A number, for filters only.
    FACET = auto()  # A number, for facets only.
    SORT_NUMBER = auto()  # The sort keys of lists end in the id, so they can be cursors.
    SORT_TEXT = auto()  # The same, in hexadecimal digits.


@dataclass(frozen=True, eq=False)
class Collection:
    name: str
    owner_field: str  # Holds the id of the entity whose changes invalidate the document.
    fields: dict[str, FieldKind]


# A chunk repeats these from its paper, so that the same filters apply to passages.
_SHARED_FIELDS = {
    "id": FieldKind.NUMBER,
    "year": FieldKind.NUMBER,
    "venue": FieldKind.NUMBER,
    "author": FieldKind.NUMBER,
    "keyword": FieldKind.LABEL,
    "kind": FieldKind.LABEL,
    "decision": FieldKind.LABEL,
    "flags": FieldKind.WORDS,
    "title_stems": FieldKind.TEXT,
    "title_words": FieldKind.WORDS,
    "keyword_stems": FieldKind.TEXT,
    "keyword_words": FieldKind.WORDS,
    "author_words": FieldKind.TEXT,
    "venue_words": FieldKind.TEXT,
}
_TEXT_FIELDS = {"stems": FieldKind.TEXT, "words": FieldKind.WORDS}
_NAME_FIELDS = {
    "id": FieldKind.NUMBER,
    "words": FieldKind.WORDS,
    "by_papers": FieldKind.SORT_NUMBER,
}

PAPERS = Collection(
    "papers",
    "id",
    {
        **_SHARED_FIELDS,
        **_TEXT_FIELDS,
        "body_stems": FieldKind.TEXT,
        "keys": FieldKind.KEY,
        "prolific_author": FieldKind.FACET,
        "occasional_author": FieldKind.KEY,
        "revision": FieldKind.SORT_NUMBER,
        "by_title": FieldKind.SORT_TEXT,
        "title_start": FieldKind.SORT_NUMBER,
        "oldest": FieldKind.SORT_NUMBER,
        "newest": FieldKind.SORT_NUMBER,
        "least_cited": FieldKind.SORT_NUMBER,
        "most_cited": FieldKind.SORT_NUMBER,
    },
)
CHUNKS = Collection(
    "chunks",
    "paper",
    {**_SHARED_FIELDS, **_TEXT_FIELDS, "paper": FieldKind.NUMBER, "place": FieldKind.SORT_NUMBER},
)
AUTHORS = Collection("authors", "id", _NAME_FIELDS)
VENUES = Collection("venues", "id", _NAME_FIELDS)
COLLECTIONS = (PAPERS, CHUNKS, AUTHORS, VENUES)
NAME_COLLECTIONS: dict[type[Author | Venue], Collection] = {Author: AUTHORS, Venue: VENUES}
