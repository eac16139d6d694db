"""Types of the child rows in a `TrackedEntity` and in the change log.

Each has its model's columns except the id, the owner's id and the position.
"""

from typing import Any, NotRequired, TypedDict


class AuthorshipRow(TypedDict):
    given: str
    family: str
    suffix: str
    literal: str
    author_id: int
    affiliation: str
    matched_by_name: bool


class IdentifierRow(TypedDict):
    scheme: str
    value: str
    role: NotRequired[str]  # Only a paper's identifiers have it.


class ChunkRow(TypedDict):
    index: int
    section: str
    text: str
    start_char: int
    end_char: int
    excerpt: bool


class ReviewRow(TypedDict):
    key: str
    kind: str
    title: str
    reviewer: str
    text: str
    rating: float | None
    rating_label: str
    confidence: float | None
    confidence_label: str


class ReferenceRow(TypedDict):
    scheme: str
    value: str
    title: str
    title_key: str
    year: int | None
    text: str
    incoming: bool


class VersionRow(TypedDict):
    other_id: int


class SourceRecordRow(TypedDict):
    source: str
    key: str
    digest: int
    match_key: int
    file: str
    place: str
    data: dict[str, Any]


class AliasRow(TypedDict):
    name: str
    key: str
    private: NotRequired[bool]  # Only an author's aliases have it.
