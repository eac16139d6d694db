"""Converts BibTeX and BibLaTeX entries to and from `Record`."""

import re
from collections.abc import Iterable, Iterator

from papers.bibliography.dates import MONTHS
from papers.bibliography.identifiers import normalize_identifier, parse_identifier
from papers.bibliography.names import is_truncated
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Identifier, Item, Kind, Problem, Record
from papers.bibliography.redaction import (
    is_personal_communication,
    mark_personal_communication,
    mark_private,
)
from papers.bibliography.text.latex import from_latex, split_outside_braces, to_latex
from papers.bibliography.text.markup import from_html
from papers.formats import common
from papers.formats.base import InputFile, make_empty_warning
from papers.formats.bibtex.names import format_name_list, parse_name_list
from papers.formats.bibtex.parser import Entry, read_entries
from papers.formats.coercion import get_unused_fields

# Entry types by kind. The writer uses the first.
_TYPES: dict[str, tuple[str, ...]] = {
    Kind.ARTICLE: ("article",),
    Kind.CONFERENCE: ("inproceedings", "conference"),
    Kind.BOOK: ("book", "proceedings", "mvbook", "collection", "mvcollection", "booklet"),
    Kind.CHAPTER: ("incollection", "inbook", "bookinbook", "inreference", "book_section"),
    Kind.THESIS: ("phdthesis", "mastersthesis", "thesis"),
    Kind.REPORT: ("techreport", "report"),
}
_KINDS = {name: str(kind) for kind, names in _TYPES.items() for name in names}
_CONTAINER_FIELD: dict[str, str] = {
    Kind.ARTICLE: "journal",
    Kind.CONFERENCE: "booktitle",
    Kind.CHAPTER: "booktitle",
}
_PUBLISHER_FIELD: dict[str, str] = {Kind.THESIS: "school", Kind.REPORT: "institution"}
# Fields that an entry inherits from its `crossref` or `xdata` parent.
_INHERITED_KEYS = (
    "booktitle", "journal", "journaltitle", "editor", "year", "month", "date", "volume", "number",
    "publisher", "isbn", "issn", "language",
)  # fmt: skip
# NASA's ADS names a journal by a macro that AASTeX defines.
_JOURNAL_MACROS = {
    r"\aap": "Astronomy & Astrophysics",
    r"\aj": "The Astronomical Journal",
    r"\apj": "The Astrophysical Journal",
    r"\apjl": "The Astrophysical Journal Letters",
    r"\apjs": "The Astrophysical Journal Supplement Series",
    r"\araa": "Annual Review of Astronomy and Astrophysics",
    r"\jcap": "Journal of Cosmology and Astroparticle Physics",
    r"\mnras": "Monthly Notices of the Royal Astronomical Society",
    r"\nat": "Nature",
    r"\pasj": "Publications of the Astronomical Society of Japan",
    r"\pasp": "Publications of the Astronomical Society of the Pacific",
    r"\prd": "Physical Review D",
    r"\prl": "Physical Review Letters",
}
_UNDEFINED_MACRO = "left out its {}: no @string defines the macro “{}”"
_MISSING_CROSSREF = "its crossref “{}” is not in the file"
_PARENT_FIELD = re.compile(r'(?:crossref|xdata)\s*=\s*[{"]([^{}"]+)', re.IGNORECASE)
_ENTRY_START = re.compile(r"^[ \t]*@ *\w+\s*[{(]\s*(?:[^\s,]*\s*,|[\w-]+\s*=)", re.MULTILINE)


class _FieldTracker:
    """An entry's fields. Tracks which are used, so that the rest can go to `Record.extra`."""

    def __init__(self, values: dict[str, str]) -> None:
        self.values = values
        self.used: set[str] = set()

    def get_raw(self, *names: str) -> str:
        for name in names:
            if value := self.values.get(name, "").strip():
                self.used.add(name)
                return value
        return ""

    def get_text(self, *names: str) -> str:
        return _decode_text(self.get_raw(*names))

    def get_verbatim(self, *names: str) -> str:
        """Return a URL or identifier without the escapes that exporters add."""
        value = self.get_raw(*names).replace("\\textunderscore", "_")
        return re.sub(r"\\url|[\\{}]", "", value.replace("\\textasciitilde", "~"))


def _decode_text(value: str) -> str:
    if "{\\textless}" in value:  # Mendeley escapes HTML tags in titles.
        value = value.replace("{\\textless}", "<").replace("{\\textgreater}", ">")
    if "&" in value:
        value = re.sub(r"(?:\{\\&\}|\\&)(?=#?\w+;)", "&", value)
    return from_latex(from_html(value) if "<" in value or "&" in value else value)


def _to_record(entry: Entry, parents: dict[str, Entry], warnings: list[str]) -> Record:
    for name, macro in entry.undefined.items():
        warnings.append(CodedMessage("undefined_macro", _UNDEFINED_MACRO, name, macro[:60]))
    fields = _FieldTracker(_inherit_fields(entry, parents, warnings) | entry.fields)
    journal, book = ("journaltitle", "journal"), ("booktitle", "eventtitle")
    record = Record(
        title=": ".join(filter(None, (fields.get_text("title"), fields.get_text("subtitle")))),
        authors=parse_name_list(fields.get_raw("author", "authors")),
        authors_truncated=is_truncated(fields.get_raw("author", "authors")),
        editors=[editor.name for editor in parse_name_list(fields.get_raw("editor", "editors"))],
        abstract=fields.get_text("abstract"),
        kind=_KINDS.get(entry.type, ""),
        container=fields.get_text(*(journal + book if entry.type == "article" else book + journal)),
        volume=fields.get_text("volume"),
        issue=fields.get_text("number", "issue"),
        pages=fields.get_text("pages", "articleno", "article-number", "art_number", "eid"),
        publisher=fields.get_text("publisher", "school", "institution", "organization"),
        isbn=fields.get_text("isbn"),
        issn=fields.get_text("issn"),
        language=fields.get_text("language", "langid"),
        cite_key=entry.key,
    )
    record.container = _JOURNAL_MACROS.get(record.container, record.container)
    has_chapter_title = len(fields.values.get("chapter", "").split()) > 2
    if entry.type == "inbook" and has_chapter_title and not record.container:
        record.title, record.container = fields.get_text("chapter"), record.title
    if record.kind == Kind.BOOK and record.title in ("", record.container):
        # A volume repeats its title in `booktitle`, for `crossref`.
        record.title, record.container = record.container, ""
    keywords = fields.get_raw("keywords", "keyword", "author_keywords")
    record.keywords = [_decode_text(keyword) for keyword in common.split_keywords(keywords)]
    dates = fields.get_verbatim("date"), fields.get_text("year")
    common.set_date(record, dates, warnings, fields.get_text("month"), fields.get_text("day"))
    record.links = common.extract_links(fields.get_verbatim("pdf"), "pdf")
    record.links += common.extract_links(fields.get_verbatim("url", "link", "ee", "bdsk-url-1"))
    if "://" in (published := fields.values.get("howpublished", "")):
        record.links += common.extract_links(fields.get_verbatim("howpublished"))
    elif fields.values.keys() & {"venueseries", "pubstate"} or published[:5].lower() == "arxiv":
        record.container = record.container or fields.get_text("howpublished")
    if fields.get_raw("pubstate") == "prepublished":
        record.kind = Kind.PREPRINT.value
    record.kind = record.kind or common.infer_kind(fields.get_raw("entrysubtype"))
    record.identifiers = _get_identifiers(entry.key, fields)
    common.set_venue(record, fields.get_text("venueseries"))
    common.set_retraction(record, from_latex(fields.values.get("note", "")))
    record.extra = get_unused_fields(entry.fields | entry.undefined, fields.used)
    _mark_private_values(record, entry)
    return record


def _mark_private_values(record: Record, entry: Entry) -> None:
    # Mendeley repeats the owner's tags in `keywords`.
    if tags := entry.fields.get("mendeley-tags"):
        mark_private(record, "keywords", [_decode_text(tag) for tag in common.split_keywords(tags)])
    if record.container:
        return
    descriptions = (entry.fields.get(name, "") for name in ("type", "howpublished", "note"))
    if entry.type in ("letter", "email") or is_personal_communication(entry.type, *descriptions):
        mark_personal_communication(record)


def _inherit_fields(entry: Entry, parents: dict[str, Entry], warnings: list[str]) -> dict[str, str]:
    inherited: dict[str, str] = {}
    keys = f"{entry.fields.get('crossref', '')},{entry.fields.get('xdata', '')}"
    for key in _split_parent_keys(keys):
        if parent := parents.get(key):
            values = {"booktitle": parent.fields.get("title", "")} | parent.fields
            inherited |= {name: values[name] for name in _INHERITED_KEYS if name in values}
            if entry.type in ("inbook", "bookinbook") and "author" in values:
                inherited["author"] = values["author"]
        elif not entry.fields.keys() & {"booktitle", "journal"}:
            warnings.append(CodedMessage("missing_crossref", _MISSING_CROSSREF, key[:100]))
    if entry.fields.keys() & {"year", "date"}:
        inherited.pop("date", None)
    return inherited


def _split_parent_keys(value: str) -> list[str]:
    return list(filter(None, split_outside_braces(value.lower(), ",")))


def _get_identifiers(key: str, fields: _FieldTracker) -> list[Identifier]:
    identifiers = common.build_identifiers(
        doi=fields.get_verbatim("doi"), pmid=fields.get_raw("pmid"), pmcid=fields.get_raw("pmcid")
    )
    archive = fields.get_raw("eprinttype", "archiveprefix").strip("{}").lower()
    note = fields.values.get("note", "")
    eprint = fields.get_verbatim("eprint", "arxivid") or common.find_arxiv_id(note)
    if archive in ("pubmed", "pmid") and eprint:
        identifiers.append(Identifier("pmid", eprint))
    elif archive in ("", "arxiv") and (arxiv := normalize_identifier("arxiv", eprint)):
        identifiers.append(arxiv)
    else:
        fields.used -= {"eprint", "arxivid", "eprinttype", "archiveprefix"}
    if key.startswith("DBLP:") and "/" in key and (dblp := parse_identifier(key)):
        identifiers.append(dblp)
    return identifiers


def _load_parents(file: InputFile) -> dict[str, Entry]:
    """Return the entries that `crossref` or `xdata` names. They come last, so need a first pass."""
    with InputFile(file.path, file.options) as reopened:
        keys = {
            key
            for line in reopened.iter_lines()
            if "=" in line and ("crossref" in line.lower() or "xdata" in line.lower())
            for value in _PARENT_FIELD.findall(line)
            for key in _split_parent_keys(value)
        }
        if not keys:
            return {}
        entries = (item for item in read_entries(reopened.iter_lines()) if isinstance(item, Entry))
        return {entry.key.lower(): entry for entry in entries if entry.key.lower() in keys}


def can_read(file: InputFile) -> bool:
    if file.suffix in (".bib", ".bibtex", ".biblatex"):
        return common.is_text(file)
    text = file.head_text
    return text.startswith(("@", "%", "Scopus")) and bool(_ENTRY_START.search(text))


def read(file: InputFile) -> Iterator[Item]:
    parents = _load_parents(file)
    has_entries = False
    for entry in read_entries(file.iter_lines()):
        has_entries = True
        if isinstance(entry, Problem):
            yield entry
        elif entry.type not in ("xdata", "set"):
            yield from common.convert_with_warnings(entry.location, _to_record, entry, parents)
    if not has_entries:
        yield make_empty_warning("BibTeX entries")


def _escape_url(url: str) -> str:
    return url.replace("{", "%7B").replace("}", "%7D").replace("\\", "%5C")


def _format_entry(record: Record) -> str:
    entry_type = _TYPES.get(record.kind, ("misc",))[0]
    container, venue = common.get_container_title(record), common.get_explicit_venue(record)
    container_field = _CONTAINER_FIELD.get(record.kind, "howpublished")
    if container_field == "howpublished" and record.venue and record.venue.name != "arXiv":
        venue = record.venue.name  # Makes the reader treat `howpublished` as a container.
    arxiv_id = common.get_identifier_value(record, "arxiv")
    url, pdf = common.get_citation_url(record), common.get_link_url(record, "pdf")
    fields = {
        "title": to_latex(record.title, keep_capitals=True),
        "author": format_name_list([author.name for author in record.authors]),
        "editor": format_name_list(record.editors),
        container_field: to_latex(container),
        "venueseries": to_latex(venue),
        "year": f"{record.year:04}" if record.year else "",
        "month": MONTHS[record.month - 1] if record.month else "",
        "day": str(record.day or ""),
        "volume": to_latex(record.volume),
        "number": to_latex(record.issue),
        "pages": to_latex(record.pages).replace("–", "--"),
        _PUBLISHER_FIELD.get(record.kind, "publisher"): to_latex(record.publisher),
        "isbn": to_latex(record.isbn),
        "issn": to_latex(record.issn),
        "doi": _escape_url(common.get_identifier_value(record, "doi")),
        "eprint": arxiv_id,
        "archiveprefix": "arXiv" if arxiv_id else "",
        "pmid": common.get_identifier_value(record, "pmid"),
        "pubstate": "prepublished" if record.kind == Kind.PREPRINT else "",
        "entrysubtype": "other" if record.kind == Kind.OTHER else "",
        "url": _escape_url(url),
        "pdf": _escape_url(pdf),
        "language": to_latex(record.language),
        "keywords": common.join_keywords([to_latex(keyword) for keyword in record.keywords]),
        "note": to_latex(common.format_retraction_note(record)),
        "abstract": to_latex(record.abstract),
    }
    lines = (
        f"  {name} = {value},\n" if name == "month" else f"  {name} = {{{value}}},\n"
        for name, value in fields.items()
        if value
    )
    return f"@{entry_type}{{{common.get_cite_key(record)},\n{''.join(lines)}}}\n"


def write(records: Iterable[Record]) -> Iterator[str]:
    for index, record in enumerate(records):
        yield f"\n{_format_entry(record)}" if index else _format_entry(record)
