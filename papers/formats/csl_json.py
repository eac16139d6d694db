"""CSL-JSON, as Zotero, Pandoc and DOI content negotiation write it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from papers.bibliography.names import parse_contributor
from papers.bibliography.record import Contributor, Item, Kind, Name, Problem, Record
from papers.bibliography.redaction import is_personal_communication, mark_personal_communication
from papers.bibliography.text.markup import escape_html_lookalikes, from_html
from papers.formats import common
from papers.formats.base import Fields, RowOrProblem
from papers.formats.coercion import as_integer, as_list, as_text, get_first_text, get_unused_fields

# Item types by kind. The writer uses the first. In CSL, "article" is a preprint.
_TYPES: dict[str, tuple[str, ...]] = {
    Kind.ARTICLE: ("article-journal", "article-magazine", "article-newspaper", "journal-article"),
    Kind.CONFERENCE: ("paper-conference", "proceedings-article"),
    Kind.PREPRINT: ("article", "posted-content"),
    Kind.BOOK: ("book",),
    Kind.CHAPTER: ("chapter", "book-chapter", "entry-encyclopedia", "entry-dictionary"),
    Kind.THESIS: ("thesis",),
    Kind.REPORT: ("report",),
}
KINDS_BY_TYPE = {name: str(kind) for kind, names in _TYPES.items() for name in names}
_PLAIN_FIELDS = {
    "volume": "volume",
    "issue": "issue",
    "page": "pages",
    "ISBN": "isbn",
    "ISSN": "issn",
    "language": "language",
}
_MAPPED = {
    *_PLAIN_FIELDS, "type", "title", "author", "editor", "abstract", "container-title", "issued",
    "publisher", "DOI", "PMID", "PMCID", "URL", "keyword", "categories", "citation-key",
}  # fmt: skip
_NAME_KEYS = ("family", "given", "suffix", "literal")
_ET_AL = re.compile(r"et\.? al\.?|(and )?others", re.IGNORECASE)
_DISTINCTIVE_KEYS = {"issued", "container-title", "DOI", "URL", "citation-key", "accessed"}


def parse_person(person: Any) -> Contributor:
    if isinstance(person, str):
        return parse_contributor(person)
    parts = {key: as_text(value) for key, value in person.items() if isinstance(value, str)}
    particles = (parts.get(key, "") for key in ("dropping-particle", "non-dropping-particle"))
    # "d'" and "al-" are joined to the name, and "van" is followed by a space.
    prefix = "".join(p if p.endswith(("'", "’", "-")) else f"{p} " for p in particles if p)
    name = Name(
        parts.get("given", ""),
        prefix + parts.get("family", "").strip('"'),
        parts.get("suffix", ""),
        parts.get("literal") or parts.get("name", ""),
    )
    # `affiliation` and `ORCID` are extensions by DOI registries.
    institutions = (item for item in as_list(person.get("affiliation")) if isinstance(item, dict))
    affiliation = "; ".join(filter(None, (as_text(item.get("name")) for item in institutions)))
    return Contributor(name, affiliation, {"orcid": parts["ORCID"]} if "ORCID" in parts else {})


def _set_date(record: Record, issued: Any, warnings: list[str]) -> None:
    if not isinstance(issued, dict):
        common.set_date(record, [as_text(issued)], warnings)
    elif (ranges := as_list(issued.get("date-parts"))) and as_list(ranges[0]):
        parts = ranges[0] if isinstance(ranges[0], list) else ranges
        year, month, day = map(as_integer, [*parts, None, None][:3])
        if year is None:
            common.set_date(record, [as_text(parts[0])], warnings)
        elif month and 12 < month <= 24:  # A season.
            record.year = year
        else:
            record.year, record.month, record.day = year, month, day
    else:
        common.set_date(record, [issued.get("raw"), issued.get("literal")], warnings)


def _to_record(item: Fields, warnings: list[str]) -> Record:
    def get_text(*names: str) -> str:
        return next(filter(None, (get_first_text(item.get(name)) for name in names)), "")

    custom = item["custom"] if isinstance(item.get("custom"), dict) else {}
    if isinstance(publisher := item.get("publisher"), dict):
        publisher = publisher.get("name")
    item_type, item_id = get_text("type"), get_text("id")
    default_kind = "" if item_type in ("", "document") else Kind.OTHER.value
    is_key = item_id.isalnum() and not item_id.isdigit()  # Zotero's numeric ids are not keys.
    record = Record(
        title=from_html(get_text("title")),
        authors=[parse_person(person) for person in as_list(item.get("author"))],
        editors=[parse_person(person).name for person in as_list(item.get("editor"))],
        abstract=from_html(get_text("abstract")),
        kind=KINDS_BY_TYPE.get(item_type, default_kind),
        container=from_html(get_text("container-title", "event-title")),
        publisher=get_first_text(publisher),
        keywords=[as_text(keyword) for keyword in as_list(item.get("categories"))]
        or common.split_keywords("; ".join(map(as_text, as_list(item.get("keyword"))))),
        links=common.extract_links(as_text(custom.get("pdf")), "pdf")
        + common.extract_links(get_text("URL")),
        cite_key=get_text("citation-key") or (item_id if is_key else ""),
        extra=get_unused_fields(item, _MAPPED),
    )
    if record.authors and _ET_AL.fullmatch(str(record.authors[-1].name)):
        record.authors, record.authors_truncated = record.authors[:-1], True
    record.kind = record.kind or common.infer_kind(as_text(custom.get("kind")))
    for name, field in _PLAIN_FIELDS.items():
        setattr(record, field, ", ".join(map(as_text, as_list(item.get(name)))))
    _set_date(record, item.get("issued"), warnings)
    noted_arxiv_id = common.find_arxiv_id(f"{get_text('number')}\n{get_text('note')}")
    record.identifiers = common.build_identifiers(
        doi=get_text("DOI", "doi"),
        arxiv=as_text(custom.get("arxiv")) or noted_arxiv_id,
        pmid=get_text("PMID"),
        pmcid=get_text("PMCID"),
    )
    if record.kind == Kind.PREPRINT and record.container and "custom" not in item:
        record.kind = ""  # Some programs use "article" for any article: infer the kind later.
    common.set_venue(record, as_text(custom.get("venue")))
    common.set_retraction(record, get_text("note"))
    if is_personal_communication(item_type, get_text("genre"), record.container):
        mark_personal_communication(record)
    return record


def can_read(item: Fields) -> bool:
    people = as_list(item.get("author"))
    has_names = any(isinstance(p, dict) and p.keys() & {"family", "literal"} for p in people)
    has_keys = bool(_DISTINCTIVE_KEYS & item.keys()) or ("id" in item and "title" in item)
    return has_names or ("type" in item and has_keys)


def read(rows: Iterable[RowOrProblem]) -> Iterator[Item]:
    for row in rows:
        if isinstance(row, Problem):
            yield row
        else:
            yield from common.convert_with_warnings(row[0], _to_record, row[1])


def _drop_empty(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value}


def _to_csl_name(name: Name) -> Fields:
    return _drop_empty({part: getattr(name, part) for part in _NAME_KEYS})


def _to_csl(record: Record) -> Fields:
    date = [part for part in (record.year, record.month, record.day) if part]
    custom = {
        "kind": record.kind if record.kind in (Kind.OTHER, Kind.PREPRINT) else "",
        "venue": common.get_explicit_venue(record),
        "arxiv": common.get_identifier_value(record, "arxiv"),
        "pdf": common.get_link_url(record, "pdf"),
    }
    item = {
        "id": common.get_cite_key(record),
        "citation-key": common.get_cite_key(record),
        "type": _TYPES.get(record.kind, ("document",))[0],
        "title": escape_html_lookalikes(record.title),
        "author": [_to_csl_name(author.name) for author in record.authors],
        "editor": [_to_csl_name(editor) for editor in record.editors],
        "container-title": escape_html_lookalikes(common.get_container_title(record)),
        "issued": {"date-parts": [date]} if date else None,
        **{name: getattr(record, field) for name, field in _PLAIN_FIELDS.items()},
        "page": record.pages.replace("–", "-"),
        "publisher": record.publisher,
        **{
            key: common.get_identifier_value(record, key.lower())
            for key in ("DOI", "PMID", "PMCID")
        },
        "URL": common.get_citation_url(record),
        "keyword": common.join_keywords(record.keywords),
        "abstract": escape_html_lookalikes(record.abstract),
        "status": "retracted" if record.retracted else "",
        "note": common.format_retraction_note(record),
        "custom": _drop_empty(custom),
    }
    return _drop_empty(item)


def write(records: Iterable[Record]) -> Iterator[str]:
    yield "["
    for index, record in enumerate(records):
        item = msgspec.json.format(msgspec.json.encode(_to_csl(record)), indent=2).decode()
        yield f",\n{item}" if index else f"\n{item}"
    yield "\n]\n"
