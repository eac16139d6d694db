"""The normalization that every Record passes through once, regardless of its format."""

import math
import re
from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace

from papers.bibliography.dates import trim_to_valid_date
from papers.bibliography.fields import (
    MAX_ABSTRACT,
    MAX_AUTHORS,
    MAX_COUNT,
    MAX_TITLE,
    MAX_URL,
    MAX_VALUE,
    PAPER_FIELDS,
    PaperField,
)
from papers.bibliography.identifiers import (
    find_identifiers,
    get_arxiv_year,
    normalize_identifier,
    normalize_orcid,
    parse_identifier,
    split_isbn_and_issn,
)
from papers.bibliography.problems import CodedMessage, replace_text
from papers.bibliography.record import (
    Contributor,
    Identifier,
    Kind,
    Link,
    Name,
    Problem,
    Record,
    VenueKind,
    VenueRecord,
)
from papers.bibliography.redaction import (
    is_personal_communication,
    mark_personal_communication,
    redact_record,
)
from papers.bibliography.text.sanitization import (
    sanitize_json,
    sanitize_keeping_length,
    sanitize_line,
    sanitize_lines,
    sanitize_paragraphs,
)
from papers.bibliography.venues import make_arxiv_venue, parse_venue

_PROVIDER_FIELDS = (PaperField("provider", public=False), PaperField("provider_id", public=False))
# The text fields without a rule of their own. A value over `max_length` is dropped.
_GENERIC_TEXT_FIELDS = [
    field
    for field in (*PAPER_FIELDS, *_PROVIDER_FIELDS)
    if Record.__annotations__[field.name] is str
    and field.name not in ("title", "container", "abstract", "retraction_notice", "kind")
]
_KINDS = {kind.value for kind in Kind}
_VENUE_KINDS = {kind.value for kind in VenueKind}
KIND_BY_VENUE: dict[str, str] = {
    VenueKind.CONFERENCE: Kind.CONFERENCE.value,
    VenueKind.WORKSHOP: Kind.CONFERENCE.value,
    VenueKind.JOURNAL: Kind.ARTICLE.value,
    VenueKind.REPOSITORY: Kind.PREPRINT.value,
}
_PAGE_RANGE = re.compile(r" ?[-‐‑‒–—−]+ ?")
_PAGE_PLACEHOLDER = re.compile(r"n/a|undefined|no pagination specified", re.IGNORECASE)
# "Abstract Meaning Representation" starts an abstract too, so a bare label needs a known next word.
_ABSTRACT_LABEL = re.compile(
    r"\A(?:Abstract[.:]\s+|ABSTRACT[.:]?\s+|Abstract\n+|Abstract (?=(?:The|This|We|In|An?"
    r"|Background|Objectives?|Introduction|Purpose|Since|During|Despite|Although)\b))+(?=\S)"
)
_HTTP_URL = re.compile(r"https?://[^\s/?#]+\S*", re.IGNORECASE)

WarningCallback = Callable[[str], None]


class InvalidRecord(ValueError):
    """A record that cannot be imported. The message states the cause."""


def normalize_record(record: Record, problems: list[Problem] | None = None) -> Record:
    """Normalize `record` in place and return it.

    An invalid value is dropped, and a Problem about it is appended to `problems`.
    """

    def report(message: str) -> None:
        if problems is not None:
            message = replace_text(message, sanitize_line(message))
            problems.append(Problem(record.place, message, skipped=False))

    record.place = sanitize_line(record.place)
    _normalize_text(record, report)
    _normalize_people(record, report)
    _normalize_identifiers(record, report)
    _normalize_numbers(record, report)
    _infer_missing_fields(record)
    _normalize_attachments(record)
    if not record.title and not record.supplement:
        raise InvalidRecord(CodedMessage("missing_title", "it has no title"))
    if is_personal_communication(record.container, record.publisher):
        mark_personal_communication(record)
    author_count = len(record.authors)
    redact_record(record)
    if len(record.authors) < author_count:
        template = "left out an author whose name is only an e-mail address"
        report(CodedMessage("email_only_author", template))
    return record


def normalize_venue(venue: VenueRecord) -> VenueRecord | None:
    name, full_name, slug = map(_truncate_line, (venue.name, venue.full_name, venue.slug))
    if not (name or full_name):
        return None
    kind = str(venue.kind) if venue.kind in _VENUE_KINDS else ""
    return VenueRecord(name or full_name, full_name, slug, kind)


@lru_cache(maxsize=1024)  # A volume's papers all repeat their venue.
def _truncate_line(text: str) -> str:
    return sanitize_line(text)[:MAX_VALUE].rstrip()


def _check_length(value: str, label: str, report: WarningCallback, limit: int = MAX_VALUE) -> bool:
    """Return whether `value` has 1 to `limit` characters, and report it if it has more."""
    if len(value) > limit:
        template = "left out the {label} “{}…”: it is over {limit} characters long"
        report(CodedMessage("value_too_long", template, value[:40], label=label, limit=limit))
    return 0 < len(value) <= limit


def _normalize_text(record: Record, report: WarningCallback) -> None:
    for unit, size, limit in (
        ("characters in its title", len(record.title), MAX_TITLE),
        ("characters in its venue", len(record.container), MAX_TITLE),
        ("characters in its abstract", len(record.abstract), MAX_ABSTRACT),
        ("authors and editors", len(record.authors) + len(record.editors), MAX_AUTHORS),
    ):
        if size > limit:
            template = "it has {} {unit}; the limit is {limit:,}"
            raise InvalidRecord(
                CodedMessage("field_too_large", template, f"{size:,}", unit=unit, limit=limit)
            )
    record.title = sanitize_line(record.title)
    record.container = sanitize_line(record.container)
    record.abstract = _ABSTRACT_LABEL.sub("", sanitize_paragraphs(record.abstract))
    record.retraction_notice = sanitize_paragraphs(record.retraction_notice)
    for field in _GENERIC_TEXT_FIELDS:
        if value := getattr(record, field.name):
            value = sanitize_paragraphs(value) if field.multiline else sanitize_line(value)
            is_valid = _check_length(value, field.name, report, field.max_length)
            setattr(record, field.name, value if is_valid else "")
    numbers = [number for number in (record.isbn, record.issn) if number]
    if numbers and all(any(split_isbn_and_issn(number)) for number in numbers):
        record.isbn, record.issn = split_isbn_and_issn(" ".join(numbers))  # Exports confuse them.
    record.pages = record.pages and _PAGE_RANGE.sub(
        "–", _PAGE_PLACEHOLDER.sub("", record.pages)
    ).strip("– ")
    if record.decision.lower() == "unknown":
        record.decision = ""
    record.kind = str(record.kind) if record.kind in _KINDS or not record.kind else Kind.OTHER.value
    if record.venue:
        record.venue = normalize_venue(record.venue)
    if record.keywords:
        keywords: dict[str, str] = {}
        for keyword in map(sanitize_line, record.keywords):
            if _check_length(keyword, "keyword", report):
                keywords.setdefault(keyword.casefold(), keyword)
        record.keywords = list(keywords.values())


def _normalize_people(record: Record, report: WarningCallback) -> None:
    authors = []
    for author in record.authors:
        if name := _normalize_name(author.name, report):
            ids = _normalize_person_ids(author, report) if author.ids else {}
            authors.append(Contributor(name, sanitize_line(author.affiliation), ids))
    record.authors = authors
    record.editors = [
        name for editor in record.editors if (name := _normalize_name(editor, report))
    ]


def _normalize_name(name: Name, report: WarningCallback) -> Name | None:
    if name.family and not (name.suffix or name.literal):
        printed = f"{name.given} {name.family}"
        if len(printed) <= MAX_VALUE and sanitize_line(printed) == printed:
            return name
    given, family, suffix, literal = map(
        sanitize_line, (name.given, name.family, name.suffix, name.literal)
    )
    if literal:
        name = Name(literal=literal)
    elif family:
        name = Name(given, family, suffix, guessed=name.guessed)
    else:
        name = Name(family=given, suffix=suffix if given else "")
    return name if _check_length(str(name), "name", report) else None


def _normalize_person_ids(author: Contributor, report: WarningCallback) -> dict[str, str]:
    ids = {}
    for scheme, raw_value in author.ids.items():
        value = normalize_orcid(raw_value) if scheme == "orcid" else sanitize_line(raw_value)
        if _check_length(value, "person id", report):
            ids[sanitize_line(scheme)[:30]] = value
        elif scheme == "orcid" and raw_value.strip():
            template = "left out the ORCID “{}” of {}: it is not valid"
            report(CodedMessage("invalid_orcid", template, raw_value[:60], author.name))
    return ids


def _normalize_identifiers(record: Record, report: WarningCallback) -> None:
    identifiers: dict[Identifier, None] = {}
    for raw in record.identifiers:
        if identifier := normalize_identifier(raw.scheme, sanitize_line(raw.value)):
            identifiers[identifier] = None
        elif raw.value.strip():
            template = "left out the {} identifier “{}”: it is malformed"
            report(CodedMessage("malformed_identifier", template, raw.scheme, raw.value[:80]))
            record.extra = {**record.extra, f"malformed {raw.scheme}": raw.value}
    links: dict[str, Link] = {}
    for link in record.links:
        url = sanitize_line(link.url).replace(" ", "%20")
        if len(url) <= MAX_URL and _HTTP_URL.fullmatch(url):
            links.setdefault(url, Link(sanitize_line(link.kind)[:30] or "page", url))
    record.links = list(links.values())

    # A link to code or data may contain a DOI too, but not the paper's.
    urls = [link.url for link in record.links if link.kind in ("page", "pdf")]
    for existing in identifiers:
        urls = [url for url in urls if not url.endswith(f"/{existing.value}.pdf")]
    implied = list(map(parse_identifier, urls))
    if record.container[:4].lower() in ("arxi", "corr"):
        implied += find_identifiers(f"{record.container} {record.volume}")
    schemes = {identifier.scheme for identifier in identifiers}
    for identifier in implied:
        if identifier and identifier.scheme not in schemes:
            identifiers[identifier] = None
            schemes.add(identifier.scheme)
    record.identifiers = list(identifiers)


def _keep_finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _normalize_numbers(record: Record, report: WarningCallback) -> None:
    year, month, day = record.year, record.month, record.day
    record.year, record.month, record.day = trim_to_valid_date(year, month, day)
    if year and not record.year:
        template = "left out the year {}: it is not between 1 and 9999"
        report(CodedMessage("invalid_year", template, year))
    for part, value in (("month", month), ("day", day)):
        if value and record.year and not getattr(record, part):
            template = "left out the {part} {}: the date is not in the calendar"
            report(CodedMessage("invalid_date_part", template, value, part=part))
    if not 0 <= (record.citation_count or 0) <= MAX_COUNT:
        record.citation_count = None
    record.normalized_citation_count = _keep_finite(record.normalized_citation_count)


def _infer_missing_fields(record: Record) -> None:
    def set_derived(field: str, value: object) -> None:
        if value and getattr(record, field) != value:
            setattr(record, field, value)
            record.derived = list(dict.fromkeys([*record.derived, field]))

    if record.container and not (record.venue and record.year):
        venue, year = parse_venue(record.container, record.kind)
        set_derived("venue", record.venue or venue)
        set_derived("year", record.year or year)
    arxiv_id = next((item.value for item in record.identifiers if item.scheme == "arxiv"), "")
    if arxiv_id and not record.venue and record.kind not in (Kind.THESIS, Kind.BOOK):
        set_derived("venue", make_arxiv_venue())
    if not record.venue:
        return
    if record.venue.name.lower() in ("arxiv", "corr"):
        record.venue = replace(make_arxiv_venue(), full_name=record.venue.full_name)
    if record.venue.kind == VenueKind.REPOSITORY and record.kind not in (Kind.THESIS, Kind.BOOK):
        set_derived("kind", Kind.PREPRINT.value)
        set_derived("year", record.year or (arxiv_id and get_arxiv_year(arxiv_id)))
    elif not record.kind:
        set_derived("kind", KIND_BY_VENUE.get(record.venue.kind))


def _normalize_attachments(record: Record) -> None:
    for chunk in record.chunks:
        if not (0 <= chunk.index <= MAX_COUNT and 0 <= chunk.start_char <= chunk.end_char):
            template = "chunk {} has a negative position or ends before it starts"
            raise InvalidRecord(CodedMessage("invalid_chunk_span", template, chunk.index))
        if chunk.end_char > MAX_COUNT:
            template = f"chunk {{}} ends past character {MAX_COUNT:,}"
            raise InvalidRecord(CodedMessage("chunk_end_too_large", template, chunk.index))
        chunk.text = sanitize_keeping_length(chunk.text)
        chunk.section = sanitize_line(chunk.section)
    for review in record.reviews:
        for field in ("key", "kind", "title", "reviewer", "rating_label", "confidence_label"):
            setattr(review, field, sanitize_line(getattr(review, field)))
        review.key, review.text = review.key[:MAX_VALUE], sanitize_lines(review.text)
        review.rating = _keep_finite(review.rating)
        review.confidence = _keep_finite(review.confidence)
    for reference in record.references:
        if identifier := reference.identifier:
            reference.identifier = normalize_identifier(identifier.scheme, identifier.value)
        reference.title = sanitize_line(reference.title)
        reference.text = sanitize_line(reference.text)
        reference.year = trim_to_valid_date(reference.year, None, None)[0]
    record.references = [
        item for item in record.references if item.identifier or item.title or item.text
    ]
    if record.extra:
        try:
            record.extra = sanitize_json(record.extra)
        except ValueError as error:
            raise InvalidRecord(str(error)) from None
