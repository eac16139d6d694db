"""Plain-text citations in the APA 7, IEEE, ACM and Chicago (author–date) styles.

A CSL processor would take several times as long as the rest of the paper's page.
Titles keep their source's capitalization, because proper nouns cannot be detected.
"""

import re
from collections.abc import Sequence
from typing import Any

from papers.bibliography.identifiers import get_identifier_url
from papers.bibliography.names import format_inverted_name
from papers.bibliography.record import Identifier, Kind, Name, Record
from papers.formats.common import get_citation_url, get_container_title, get_identifier_value

STYLES = {"apa": "APA", "ieee": "IEEE", "acm": "ACM", "chicago": "Chicago"}

_CONTAINED_KINDS = (Kind.CONFERENCE, Kind.CHAPTER)
_STANDALONE_KINDS = (Kind.BOOK, Kind.REPORT)
_TERMINAL_PUNCTUATION = (".", "?", "!", "。", "？", "！")


def format_citation(record: Record, style: str) -> str:
    text = " ".join(filter(None, _FORMATTERS[style](record)))
    return f"{text} (Retracted)" if record.retracted else text


def format_short_citation(
    title: str, byline: Sequence[Any], year: int | None, venue_name: str
) -> str:
    """Format columns of a paper's row as "Ada Moss et al. (2020). Title. FERN."."""
    names = [name for _, name in byline]
    authors = f"{names[0]} et al." if len(names) > 3 else _join_names(names, "and")
    opening = _join(" ", authors, f"({year})" if year else "")
    parts = (opening, title) if authors else (title, opening)
    return _join(" ", *map(_add_period, (*parts, venue_name)))


def _format_apa(record: Record) -> list[str]:
    names = [_join(", ", *_get_abbreviated_parts(author.name)) for author in record.authors]
    if len(names) > 20:
        authors = f"{', '.join(names[:19])}, … {names[-1]}"
    else:
        authors = _join_names(names, "&", comma_for_two=True)
    date, title = f"({record.year or 'n.d.'}).", _add_period(record.title)
    container = get_container_title(record)
    if container and record.kind in _CONTAINED_KINDS:
        editors = _join_names(list(map(_format_initials_first, record.editors)), "&")
        editors = editors and f"{editors} ({'Eds' if record.editors[1:] else 'Ed'}.),"
        details = _join(", ", _add_label("Vol.", record.volume), _format_pages(record))
        source = _join(" ", "In", editors, container, details and f"({details})")
    else:
        numbers = record.volume + (record.issue and f"({record.issue})")
        source = _join(", ", container, numbers, record.pages)
    opening = [_add_period(authors), date, title] if authors else [title, date]
    return [*opening, _add_period(source), _add_period(_get_publisher(record)), _get_url(record)]


def _format_ieee(record: Record) -> list[str]:
    names = [_format_initials_first(author.name) for author in record.authors]
    authors = f"{names[0]} et al." if len(names) > 6 else _join_names(names, "and")
    container, year = get_container_title(record), str(record.year or "")
    numbers = _join(", ", _add_label("vol.", record.volume), _add_label("no.", record.issue))
    if container and record.kind in _CONTAINED_KINDS:
        source = _join(", ", f"in {container}", numbers, year, _format_pages(record))
    else:
        publisher = _get_publisher(record)
        source = _join(", ", container, numbers, publisher, _format_pages(record), year)
    doi = get_identifier_value(record, "doi")
    source = _join(", ", source, _add_label("doi:", doi))
    title = _quote_title(record, "," if source else ".")
    online = "" if doi else _add_label("[Online]. Available:", _get_url(record))
    return [authors and f"{authors},", title, _add_period(source), online]


def _format_acm(record: Record) -> list[str]:
    authors = _join_names([str(author.name) for author in record.authors], "and")
    container, year = get_container_title(record), str(record.year or "")
    if container and record.kind in _CONTAINED_KINDS:
        source = [f"In {container}", _join(", ", record.publisher, record.pages)]
    else:
        numbers = _join(", ", record.volume, record.issue)
        issue = _join(" ", container, numbers, numbers and year and f"({year})")
        source = [_join(", ", issue, record.pages), _get_publisher(record)]
    return [*map(_add_period, (authors, year or "[n.d.]", record.title, *source)), _get_url(record)]


def _format_chicago(record: Record) -> list[str]:
    names = [str(author.name) for author in record.authors]
    names[:1] = [format_inverted_name(author.name) for author in record.authors[:1]]
    if len(names) > 6:
        authors = f"{', '.join(names[:3])}, et al."
    else:
        authors = _join_names(names, "and", comma_for_two=True)
    container = get_container_title(record)
    if container and record.kind in _CONTAINED_KINDS:
        editors = _add_label("edited by", _join_names(list(map(str, record.editors)), "and"))
        source = _join(", ", f"In {container}", editors, record.pages)
    else:
        issue = _join(" ", container, record.volume, record.issue and f"({record.issue})")
        source = _join(": " if record.volume or record.issue else ", ", issue, record.pages)
    date, title = f"{record.year or 'n.d'}.", _quote_title(record, ".")
    opening = [_add_period(authors), date, title] if authors else [title, date]
    return [*opening, *map(_add_period, (source, _get_publisher(record), _get_url(record)))]


_FORMATTERS = {
    "apa": _format_apa,
    "ieee": _format_ieee,
    "acm": _format_acm,
    "chicago": _format_chicago,
}


def _join(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))


def _add_label(label: str, value: str) -> str:
    return value and f"{label} {value}"


def _add_period(text: str) -> str:
    return text if not text or text.endswith(_TERMINAL_PUNCTUATION) else f"{text}."


def _join_names(names: Sequence[str], conjunction: str, *, comma_for_two: bool = False) -> str:
    if len(names) < 2:
        return "".join(names)
    comma = "," if comma_for_two or len(names) > 2 else ""
    return f"{', '.join(names[:-1])}{comma} {conjunction} {names[-1]}"


def _format_initials(given: str) -> str:
    """Abbreviate "Jean-Paul A.B." to "J.-P. A. B.", unless the script has no letter case."""
    if given.lower() == given.upper():
        return given
    words = re.findall(r"(-?)([^\W\d_])[^\s.-]*", given)
    return "".join(f"{hyphen or ' '}{letter.upper()}." for hyphen, letter in words).strip()


def _get_abbreviated_parts(name: Name) -> tuple[str, str, str]:
    return name.literal or name.family, _format_initials(name.given), name.suffix


def _format_initials_first(name: Name) -> str:
    family, initials, suffix = _get_abbreviated_parts(name)
    return _join(" ", initials, family, suffix)


def _quote_title(record: Record, punctuation: str) -> str:
    if record.kind in _STANDALONE_KINDS:
        return _add_period(record.title)
    title = record.title.removesuffix(".") if punctuation == "," else record.title
    return f"“{title}{'' if title.endswith(_TERMINAL_PUNCTUATION) else punctuation}”"


def _format_pages(record: Record) -> str:
    return _add_label("pp." if re.search("[-–,]", record.pages) else "p.", record.pages)


def _get_publisher(record: Record) -> str:
    """Return the publisher, unless it repeats the container. All styles omit it for a journal."""
    is_redundant = record.kind == Kind.ARTICLE or record.publisher == get_container_title(record)
    return "" if is_redundant else record.publisher


def _get_url(record: Record) -> str:
    doi = get_identifier_value(record, "doi")
    return get_identifier_url(Identifier("doi", doi)) if doi else get_citation_url(record)
