"""RIS, as reference managers and literature databases write it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from papers.bibliography.identifiers import normalize_identifier, split_isbn_and_issn
from papers.bibliography.names import format_inverted_name, is_truncated, parse_list_item
from papers.bibliography.record import Contributor, Identifier, Item, Kind, Name, Record
from papers.bibliography.redaction import is_personal_communication, mark_personal_communication
from papers.bibliography.text.markup import escape_html_lookalikes, from_html
from papers.formats import common
from papers.formats.base import MAX_RECORD_SIZE, InputFile, make_empty_warning, make_size_error

# Reference types by kind. The writer uses the first.
_TYPES: dict[str, tuple[str, ...]] = {
    Kind.ARTICLE: ("JOUR", "EJOUR", "JFULL", "MGZN", "NEWS", "INPR"),
    Kind.CONFERENCE: ("CPAPER", "CONF"),
    Kind.PREPRINT: ("UNPB", "PREPRINT"),
    Kind.BOOK: ("BOOK", "EBOOK", "EDBOOK"),
    Kind.CHAPTER: ("CHAP", "ECHAP"),
    Kind.THESIS: ("THES",),
    Kind.REPORT: ("RPRT",),
}
_KINDS = {name: str(kind) for kind, names in _TYPES.items() for name in names}
# Word processors introduce no-break spaces and en dashes.
_TAG = re.compile(r"([A-Z][A-Z0-9]|PMID|DOI)(?:\s{1,3}[-–](?:\s|$)|\s\s-|(?<=PMID)- )")
_START = re.compile(r"^[ \t\ufeff]*TY\s{1,3}[-–]", re.MULTILINE)
_LIST_TAGS = {"AU", "A1", "A2", "A3", "ED", "KW", "SN", "UR", "L1", "L2"}
_LABELLED_NOTE = re.compile(r"(Venue|Citation Key|arXiv|PMID): (.+)")
_CITE_KEY = re.compile(r"[a-z][\w:./-]+")  # Any other ID is a database's record number.
_CONTINUATION = "\n      "

Tags = dict[str, list[str]]


def _split_entries(lines: Iterable[str]) -> Iterator[tuple[int, Tags]]:
    """Yield each record's first line number and its values by tag. TY or ER can be missing."""
    tags: Tags = defaultdict(list)
    fields: list[tuple[str, list[str]]] = []
    first_line = size = record_indent = 0

    def flush_record() -> Iterator[tuple[int, Tags]]:
        for tag, parts in fields:
            values = parts if tag in _LIST_TAGS else ["\n".join(parts)]
            tags[tag] += filter(None, map(str.strip, values))
        if len(tags) > 1 or "TY" in tags:
            yield first_line, tags

    for line_number, line in enumerate(lines, 1):
        text = line.lstrip(" \t\ufeff").rstrip()
        indent = len(line) - len(line.lstrip(" \t"))
        match = _TAG.match(text) if not fields or indent <= record_indent + 1 else None
        tag = match[1] if match else ""
        # A TY tag directly after another does not start a record.
        if tag == "ER" or (tag == "TY" and fields and fields[-1][0] != "TY"):
            yield from flush_record()
            tags, fields = defaultdict(list), []
        if match and tag != "ER":
            if not fields:
                first_line, size, record_indent = line_number, 0, indent
            fields.append((tag, [text[match.end() :]]))
        elif fields:
            fields[-1][1].append(text)
        size += len(line) if fields else 0
        if size > MAX_RECORD_SIZE:
            raise make_size_error(f"the record at line {first_line}")
    yield from flush_record()


def _parse_contributors(values: list[str]) -> list[Contributor]:
    contributors = []
    for value in values:
        # EndNote marks an organization with a trailing comma.
        if value.endswith(",") and "," not in value[:-1].replace(",,", ""):
            contributors.append(Contributor(Name(literal=value[:-1].replace(",,", ","))))
        else:
            contributors += parse_list_item(value)
    return contributors


def _clean_keyword(keyword: str) -> str:
    """RIS allows no asterisk in a keyword, so a leading one is a major topic mark."""
    return "" if keyword == "n/a" else common.strip_major_topic_mark(keyword)


def _to_record(tags: Tags, warnings: list[str]) -> Record:
    def pop_all(*names: str) -> list[str]:
        return [value for name in names for value in tags.pop(name, [])]

    def pop_first(*names: str) -> str:
        return next((tags[name].pop(0) for name in names if tags.get(name)), "")

    ris_type, notes = pop_first("TY"), set(tags.get("N1", []))
    kind = _KINDS.get(ris_type.upper(), "")
    title = pop_first("TI", "T1", "CT", *(["BT"] if kind == Kind.BOOK else []), "ST")
    authors = pop_all("AU", "A1")
    record = Record(
        kind=kind or common.infer_kind(" ".join([ris_type, *tags.get("M3", [])])),
        title=from_html(title),
        authors=_parse_contributors(authors),
        authors_truncated=any(map(is_truncated, authors)),
        abstract=from_html("\n\n".join(pop_all("AB") or pop_all("N2"))),
        container=from_html(pop_first("JF", "T2", "BT", "JO", "JA", "J2", "J1")),
        volume=pop_first("VL", "VO"),
        issue=pop_first("IS"),
        pages=common.format_page_range(pop_first("SP"), pop_first("EP")) or pop_first("C7"),
        publisher=pop_first("PB", "PU"),
        language=pop_first("LA"),
        keywords=[
            keyword if f"Keyword: {keyword}" in notes else _clean_keyword(keyword)
            for keyword in pop_all("KW")
        ],
    )
    if kind == Kind.CONFERENCE and not record.container:  # Scopus has the proceedings in C3.
        record.container = from_html(pop_first("C3"))
    # Ovid fills an article's A2 with the authors that it cites.
    editors = pop_all("ED") + ([] if kind == Kind.ARTICLE else pop_all("A2"))
    record.editors = [editor.name for editor in _parse_contributors(editors)]
    common.set_date(record, pop_all("PY", "Y1", "DA"), warnings)
    record.isbn, record.issn = split_isbn_and_issn(" ".join(pop_all("SN")))
    record.links = common.extract_links(" ".join(tags.get("L1", [])), "pdf")
    record.links += common.extract_links(" ".join(pop_all("UR") or pop_all("L2")))
    doi = pop_first("DO", "DOI", "DI")
    record.identifiers = common.build_identifiers(doi=doi, pmid=pop_first("PMID"))
    if not any(identifier.scheme == "doi" for identifier in record.identifiers):
        candidates = (value for tag in ("L3", "M3", "L2") for value in tags.get(tag, []))
        record.identifiers += filter(None, (normalize_identifier("doi", v) for v in candidates))
    key = tags.get("ID") or [""]
    record.cite_key = key[0] if _CITE_KEY.fullmatch(key[0]) else ""
    for note in tags.get("N1", []):
        common.set_retraction(record, note)
        if note_match := _LABELLED_NOTE.fullmatch(note):
            if note_match[1] == "Venue":
                common.set_venue(record, note_match[2])
            elif note_match[1] == "Citation Key":
                record.cite_key = note_match[2]
            else:
                record.identifiers.append(Identifier(note_match[1], note_match[2]))
    record.extra = {tag: values for tag, values in tags.items() if values}
    # ICOMM is an e-mail or instant message in Zotero, and a web page in Mendeley.
    is_message = ris_type.upper() == "ICOMM" and not record.links
    if is_message or is_personal_communication(ris_type, *tags.get("M3", [])):
        mark_personal_communication(record)
    return record


def can_read(file: InputFile) -> bool:
    has_end_tag = file.suffix == ".ris" and re.search(r"(?m)^ER  ?-", file.head_text)
    return bool(_START.search(file.head_text[:2000]) or has_end_tag)


def read(file: InputFile) -> Iterator[Item]:
    number = 0
    for number, (line, tags) in enumerate(_split_entries(file.iter_lines()), 1):
        yield from common.convert_with_warnings(f"record {number}, line {line}", _to_record, tags)
    if not number:
        yield make_empty_warning("RIS records")


def _format_name(name: Name) -> str:
    if name.given or parse_list_item(format_inverted_name(name)) == [Contributor(name)]:
        return format_inverted_name(name)
    return str(name).replace(",", ",,") + ","


def _iter_tags(record: Record) -> Iterator[tuple[str, str]]:
    yield "TY", _TYPES.get(record.kind, ("GEN",))[0]
    key = common.get_cite_key(record)
    yield "ID", key
    yield "TI", escape_html_lookalikes(record.title)
    yield from (("AU", _format_name(author.name)) for author in record.authors)
    editor_tag = "ED" if record.kind == Kind.ARTICLE else "A2"
    yield from ((editor_tag, _format_name(editor)) for editor in record.editors)
    yield "T2", escape_html_lookalikes(common.get_container_title(record))
    yield "PY", f"{record.year:04}" if record.year else ""
    if record.month:
        day = f"{record.day:02}" if record.day else ""
        yield "DA", f"{record.year:04}/{record.month:02}/{day}/"
    yield "VL", record.volume
    yield "IS", record.issue
    start, _, end = record.pages.partition("–")
    yield from [("SP", start), ("EP", end)] if start != end else [("SP", record.pages)]
    yield "PB", record.publisher
    yield from (("SN", number) for number in (record.isbn, record.issn))
    yield "DO", common.get_identifier_value(record, "doi")
    yield "UR", common.get_citation_url(record)
    yield "L1", common.get_link_url(record, "pdf")
    yield "LA", record.language
    yield "M3", "Other" if record.kind == Kind.OTHER else ""
    yield from (("KW", keyword) for keyword in record.keywords)
    yield "AB", escape_html_lookalikes(record.abstract)
    yield "N1", common.format_retraction_note(record)
    for label, value in (
        ("Citation Key", "" if _CITE_KEY.fullmatch(key) else key),
        ("Venue", common.get_explicit_venue(record)),
        ("arXiv", common.get_identifier_value(record, "arxiv")),
        ("PMID", common.get_identifier_value(record, "pmid")),
        *(("Keyword", word) for word in record.keywords if _clean_keyword(word) != word),
    ):
        yield "N1", f"{label}: {value}" if value else ""


def write(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        # Continuation lines are indented, so that they cannot be parsed as tags.
        lines = (
            f"{tag}  - {_CONTINUATION.join(value.splitlines())}\n"
            for tag, value in _iter_tags(record)
            if value
        )
        yield f"{''.join(lines)}ER  - \n\n".replace("\n", "\r\n")
