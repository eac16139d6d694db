"""Field conversions shared by the BibTeX, RIS, MEDLINE, CSL-JSON and spreadsheet formats."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from papers.bibliography.cite_keys import clean_cite_key, make_cite_key
from papers.bibliography.dates import describe_date_problem, parse_date, parse_month
from papers.bibliography.identifiers import get_identifier_url
from papers.bibliography.match_keys import fold_text
from papers.bibliography.record import (
    Identifier,
    Item,
    Kind,
    Link,
    Name,
    Problem,
    Record,
    VenueRecord,
)
from papers.bibliography.text.latex import split_outside_braces
from papers.bibliography.venues import parse_venue
from papers.formats.base import InputFile, try_convert

# The first pattern that matches a folded type name, such as "journalArticle", gives the kind.
_KIND_REGEX = {
    Kind.PREPRINT: "preprint|posted content|working paper",
    Kind.CONFERENCE: "conference|proceedings ?(?:article|paper)|inproceedings|workshop|proceeding$",
    Kind.CHAPTER: "chapter|book ?(?:section|part)|incollection|inbook",
    Kind.THESIS: "thesis|dissertation",
    Kind.ARTICLE: "article|journal|magazine|review|letter|editorial|erratum",
    Kind.REPORT: "report",
    Kind.BOOK: "book|monograph|proceedings",
    Kind.OTHER: "other|misc|web|data|software|patent",
}
_RETRACTED = re.compile(r"retracted(?:\.?$|: ?(.*))", re.IGNORECASE | re.DOTALL)
_PDF_URL = re.compile(r"\.pdf(?:$|[?#])|/pdf[/?]", re.IGNORECASE)
_SCHEMELESS_URL = re.compile(r"www\.\w|(?:[a-z\d-]+\.)+(?:org|com|net|edu|gov|io)/", re.IGNORECASE)
_TRAILING_RIS_TAG = re.compile(r"   [A-Z][A-Z0-9]  - ")


def convert_with_warnings(
    location: str, convert: Callable[..., Record], *args: Any
) -> Iterator[Item]:
    """Like `try_convert`, but also pass `convert` a list for warnings about dropped values."""
    warnings: list[str] = []
    yield try_convert(location, convert, *args, warnings)
    for warning in warnings:
        yield Problem(location, warning, skipped=False)


def is_text(file: InputFile) -> bool:
    """Return False for binary data and for UTF-16 read as UTF-8, which `registry` reports."""
    return bool(file.head_text) and file.head_text.count("\0") * 10 < len(file.head_text)


def infer_kind(description: str) -> str:
    text = fold_text(description)
    return next((kind.value for kind, regex in _KIND_REGEX.items() if re.search(regex, text)), "")


def set_date(
    record: Record, dates: Iterable[Any], warnings: list[str], month: str = "", day: str = ""
) -> None:
    """Set the year from the first of `dates`. A later date in that year can add month and day."""
    dates = list(filter(None, dates))
    for value in dates:
        parts = parse_date(value)
        if record.year in (None, parts[0]) and not record.month:
            record.year, record.month, record.day = parts
    # Web of Science has "SEP 22" in a field separate from the year.
    textual_dates = (text for text in dates if isinstance(text, str) and text[0].isalpha())
    month = month or next((text for text in textual_dates if not parse_date(text)[0]), "")
    if month and record.year and not record.month:
        record.month = parse_month(month)
        # A month name can include the day: "MAR 1".
        day = day or (month if re.search("[A-Za-z]", month) else "")
        if record.month and (number := re.search(r"(?<!\d)\d\d?(?!\d)", day)):
            record.day = int(number[0])
    if not record.month:
        # "SEP 22" is not an error if the year is known.
        suspect_dates = (value for value in dates if not record.year or parse_date(value)[0])
        warnings.extend([*filter(None, map(describe_date_problem, suspect_dates))][:1])


def split_keywords(text: str) -> list[str]:
    separator = r"[;|\n]" if len(split_outside_braces(text, r"[;|]")) > 1 else r"[,\n]"
    keywords = split_outside_braces(text, separator)
    return [word[1:-1] if re.fullmatch(r"\{[^{}]*\}", word) else word for word in keywords]


def strip_major_topic_mark(keyword: str) -> str:
    """Remove the asterisk that marks a major topic in medical databases. Keep "*-algebra"."""
    return re.sub(r"^\*+(?=[^*\-–])", "", keyword)


def join_keywords(keywords: list[str]) -> str:
    """Join with commas, or with semicolons if a keyword contains a separator."""
    if not any(separator in keyword for keyword in keywords for separator in ",;|"):
        return ", ".join(keywords)
    escaped = (f"{{{word}}}" if re.search("[;|]", word) else word for word in keywords)
    return "; ".join(escaped) + ";" * (len(keywords) == 1)


def extract_links(text: str, kind: str = "") -> list[Link]:
    """Return a link for each HTTP URL in `text`. Local file paths are ignored."""
    if _SCHEMELESS_URL.match(text):
        text = f"https://{text}"
    urls = re.findall(r"https?://(?:(?![;,|]https?://)\S)+", text, re.IGNORECASE)
    return [
        Link(kind or ("pdf" if _PDF_URL.search(url) else "page"), url.rstrip(";,")) for url in urls
    ]


def format_page_range(first: str, last: str) -> str:
    return f"{first}–{last}" if first and last and last != first and "-" not in first else first


def build_identifiers(**values: str) -> list[Identifier]:
    """Skip 0, which screening tools write for none, and strip the RIS tag that Rayyan appends."""
    return [
        Identifier(scheme, _TRAILING_RIS_TAG.split(value)[0])
        for scheme, value in values.items()
        if value.strip("0 ")
    ]


def find_arxiv_id(note: str) -> str:
    """Return the id in a Zotero note such as "arXiv:2101.00001 [cs]", or ""."""
    match = re.search(r"^arXiv: ?(\S+)", note, re.MULTILINE)
    return match[1] if match else ""


def set_venue(record: Record, name: str) -> None:
    """Set `record.venue` from a `name` that `get_explicit_venue` exported."""
    if name:
        parsed = parse_venue(record.container or name, record.kind)[0]
        is_same = parsed and parsed.name == name
        record.venue = parsed if is_same else VenueRecord(name, kind=parsed.kind if parsed else "")


def set_retraction(record: Record, note: str) -> None:
    if match := _RETRACTED.match(note):
        record.retracted, record.retraction_notice = True, match[1] or ""


def format_retraction_note(record: Record) -> str:
    if not record.retracted:
        return ""
    return f"Retracted: {record.retraction_notice}" if record.retraction_notice else "Retracted"


def get_container_title(record: Record) -> str:
    venue = record.venue
    return record.container or (venue.full_name or venue.name if venue else "")


def get_explicit_venue(record: Record) -> str:
    """Return the venue's name, or "" if a reader can derive it from the container."""
    if not record.venue:
        return ""
    implied = parse_venue(get_container_title(record), record.kind)[0]
    return "" if implied and implied.name == record.venue.name else record.venue.name


def get_identifier_value(record: Record, scheme: str) -> str:
    return next((item.value for item in record.identifiers if item.scheme == scheme), "")


def get_link_url(record: Record, kind: str) -> str:
    return next((link.url for link in record.links if link.kind == kind), "")


def get_citation_url(record: Record) -> str:
    """Return the URL of the paper's page, or else of its PDF."""
    pages = (
        get_identifier_url(identifier)
        for identifier in record.identifiers
        if identifier.scheme in ("acl", "openreview")
        or (identifier.scheme == "arxiv" and record.kind == Kind.PREPRINT)
    )
    return get_link_url(record, "page") or next(pages, "") or get_link_url(record, "pdf")


def get_cite_key(record: Record) -> str:
    """Return `record.cite_key`, or generate one: a record that is not stored may lack it."""
    if key := clean_cite_key(record.cite_key):
        return key
    name = record.authors[0].name if record.authors else Name()
    return make_cite_key(name.family or name.literal, record.year, record.title)
