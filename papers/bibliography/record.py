"""`Record`, the description of a paper that every reader yields and every writer takes.

Text is plain Unicode. The only markup is TeX maths between dollar signs.
"""

from enum import StrEnum
from typing import Any, Protocol

from msgspec import Struct


class Kind(StrEnum):
    ARTICLE = "article"
    CONFERENCE = "conference"
    PREPRINT = "preprint"
    BOOK = "book"
    CHAPTER = "chapter"
    THESIS = "thesis"
    REPORT = "report"
    OTHER = "other"


class VenueKind(StrEnum):
    CONFERENCE = "conference"
    WORKSHOP = "workshop"
    JOURNAL = "journal"
    REPOSITORY = "repository"
    OTHER = "other"


class Name(Struct, frozen=True, omit_defaults=True):
    """A name as printed. A mononym is stored in `family`, an organisation in `literal`."""

    given: str = ""
    family: str = ""
    suffix: str = ""
    literal: str = ""
    guessed: bool = False  # The split into given and family name was inferred.

    def __str__(self) -> str:
        if self.given and self.family and not (self.suffix or self.literal):
            return f"{self.given} {self.family}"  # Fast path: imports call this very often.
        return self.literal or " ".join(filter(None, (self.given, self.family, self.suffix)))


NAME_PARTS = ("given", "family", "suffix", "literal")


class NameColumns(Protocol):
    """A row or tracked entity that can be indexed by each of `NAME_PARTS`."""

    def __getitem__(self, key: Any, /) -> Any: ...


def get_name(row: NameColumns) -> Name:
    """Return the name in the columns of an author or an authorship."""
    return Name(row["given"], row["family"], row["suffix"], row["literal"])


def to_name_columns(name: Name) -> dict[str, Any]:
    return {
        "given": name.given,
        "family": name.family,
        "suffix": name.suffix,
        "literal": name.literal,
    }


class Contributor(Struct, omit_defaults=True):
    name: Name
    affiliation: str = ""
    ids: dict[str, str] = {}  # By scheme: orcid, acl, dblp, openreview, openalex, scopus…


class Identifier(Struct, frozen=True):
    scheme: str  # doi, arxiv, acl, openreview, dblp, openalex, pmid…
    value: str

    def __str__(self) -> str:
        return f"{self.scheme}:{self.value}"


class Link(Struct, frozen=True):
    kind: str  # page, pdf, code, data, video…
    url: str


class VenueRecord(Struct, omit_defaults=True):
    """A venue across all its years. Records with the same name key or slug share a venue."""

    name: str
    full_name: str = ""
    slug: str = ""  # The source's id for the venue, if any.
    kind: str = ""


class ChunkRecord(Struct, omit_defaults=True):
    index: int
    text: str
    start_char: int
    end_char: int
    section: str = ""  # A path of headings, joined by SECTION_SEPARATOR.
    excerpt: bool = False


SECTION_SEPARATOR = " ::: "


class Review(Struct, omit_defaults=True):
    """A public review, meta-review or decision note. Readers skip those that are not public."""

    key: str = ""  # The source's id for the review.
    kind: str = "review"  # review, meta-review, decision, comment
    title: str = ""
    reviewer: str = ""
    text: str = ""
    rating: float | None = None
    rating_label: str = ""
    confidence: float | None = None
    confidence_label: str = ""


class Reference(Struct, omit_defaults=True):
    identifier: Identifier | None = None
    title: str = ""
    year: int | None = None
    text: str = ""  # The reference as printed.
    incoming: bool = False  # The work described cites this paper, not the reverse.


class Record(Struct, omit_defaults=True, kw_only=True):
    title: str = ""
    authors: list[Contributor] = []
    authors_truncated: bool = False  # The source omits some authors, as with "et al."
    editors: list[Name] = []
    abstract: str = ""
    kind: str = ""
    year: int | None = None
    month: int | None = None
    day: int | None = None
    venue: VenueRecord | None = None
    container: str = ""  # The journal or volume title as printed.
    volume: str = ""
    issue: str = ""
    pages: str = ""
    publisher: str = ""
    isbn: str = ""
    issn: str = ""
    language: str = ""
    keywords: list[str] = []
    links: list[Link] = []
    identifiers: list[Identifier] = []
    decision: str = ""
    citation_count: int | None = None
    normalized_citation_count: float | None = None
    retracted: bool = False
    retraction_notice: str = ""
    cite_key: str = ""  # The preferred key; a new paper gets it unless it is in use.
    chunks: list[ChunkRecord] = []
    reviews: list[Review] = []
    references: list[Reference] = []

    derived: list[str] = []  # Inferred fields, such as a year from an arXiv id.
    extra: dict[str, Any] = {}  # The source's other values, as JSON. For curators only.

    provider: str = ""  # The source that the format implies, such as "OpenReview".
    provider_id: str = ""
    # Text or reviews for the paper that `identifiers` match. With a title it can create that paper.
    supplement: bool = False
    # `chunks` are numbered rows, and the source's other records may contain more of the same text.
    partial_text: bool = False
    # The provider's non-public values, by the names in `papers.bibliography.withheld`.
    withheld: list[str] = []
    # When the provider last changed the paper and each review, in milliseconds, by those names.
    modified_at: dict[str, int] = {}
    place: str = ""  # The location in the input file: "line 12", "entry moss2020".


class Problem(Struct):
    """An import error or warning. `skipped` means that one record was not imported."""

    place: str
    message: str
    skipped: bool = True
    # If the record is not public: a supplement that withholds it from a paper imported earlier.
    withdrawal: Record | None = None


# What a reader yields. A VenueRecord describes a venue without a paper.
Item = Record | VenueRecord | Problem
