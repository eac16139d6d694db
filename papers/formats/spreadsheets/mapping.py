"""Converts spreadsheet rows to and from `Record`."""

import ast
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import chain, islice
from typing import Any

from papers.bibliography.dates import parse_date
from papers.bibliography.identifiers import format_arxiv_number
from papers.bibliography.match_keys import make_name_key
from papers.bibliography.names import format_inverted_name, is_truncated, parse_name, parse_names
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Contributor, Item, Kind, Name, Problem, Record
from papers.bibliography.redaction import (
    is_personal_communication,
    mark_personal_communication,
    mark_private,
)
from papers.bibliography.text.markup import escape_html_lookalikes, from_html
from papers.formats import common
from papers.formats.base import InvalidEntry, UnknownFormat, UnreadableFile, make_empty_warning
from papers.formats.coercion import as_integer, as_text
from papers.formats.datasets import chunks
from papers.formats.spreadsheets.columns import (
    Columns,
    find_private_columns,
    map_columns,
    normalize_header,
    validate_overrides,
)

MAX_HEADER_ROW = 30

Cells = Sequence[Any]
SheetRow = tuple[str, Cells]  # A row's location in the file, and its cells.

_NULL_VALUE = re.compile(
    r"N/?A|#N/A|n/a|NULL|null|NaN|nan|[Nn]one|\\N|[-–—?]|\[No [a-z ]+ available\]|<NA>|\[\]"
    r"|#(?:DIV/0|NULL|NUM|REF|VALUE)!|#NAME\?"
)
# A spreadsheet evaluates these as formulas, unless an apostrophe precedes them.
_FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")
_FORCED_TEXT = re.compile(r'="([^"]*)"')
_FOOTER = re.compile(r"(?:grand |sub)?(?:totals?|sum)\W*(?:\d.*)?|\W+", re.IGNORECASE)
_ESCAPE = r"""\\[\\'"]|\\u[\da-fA-F]{4}"""
_QUOTED = rf"""(?:'(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*")"""
_PYTHON_LIST = re.compile(rf"\[{_QUOTED}(?:, ?{_QUOTED})*\]")
_SCOPUS_ID = re.compile(r"\((\d{6,})\)")
_NAME_BOUNDARY = re.compile(r"(?<=[^\W\d_]{2})(?<!Mc)(?<!Mac)(?<![ -][DL][aei])(?=[^\W\d_])")
# Zotero's item types. A letter or note in a journal has a container, and is a paper.
_PRIVATE_ITEM_TYPES = ("letter", "note", "attachment", "annotation")
_PRIVATE_COLUMN = "the column {} stays private; to publish it, pass --column {option}"
_TOO_MANY_CELLS = (
    "it has {} cells for {} columns; put quotation marks around any value that holds the separator"
)
_PLAIN_FIELDS = (
    "volume", "issue", "publisher", "isbn", "issn", "language", "decision", "cite_key",
    "retraction_notice",
)  # fmt: skip


def _clean_cell(cell: Any) -> str:
    text = as_text(cell).strip()
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:]
    match = _FORCED_TEXT.fullmatch(text)
    return match[1] if match else text


def _parse_chunk_header(cells: Cells) -> list[str]:
    """Return the cells as the chunk data set's column names, or [] if they are not its header."""
    names = [re.sub(r"\W+", "_", _clean_cell(cell).lower()) for cell in cells]
    return names if chunks.can_read(dict.fromkeys(names, "")) else []


def score_header(cells: Cells, options: dict[str, str]) -> int:
    """Return the number of fields that `cells` map to, or 0 if they cannot be a header."""
    if _parse_chunk_header(cells):
        return len(cells)
    columns = map_columns(cells, validate_overrides(options))
    return len(columns) if "title" in columns else 0


def read_sheet(rows: Iterator[SheetRow | Problem], options: dict[str, str]) -> Iterator[Item]:
    """Detect the header among `rows` and convert the rest. `options` are the --column options."""
    rows = (row for row in rows if isinstance(row, Problem) or any(map(_clean_cell, row[1])))
    head = list(islice(rows, MAX_HEADER_ROW))
    header_index, location, headers = _find_header(head, options)
    data_rows = _iter_data_rows(chain(head[header_index + 1 :], rows), headers)
    if names := _parse_chunk_header(headers):
        yield from chunks.read(
            row if isinstance(row, Problem) else (row[0], dict(zip(names, row[1], strict=True)))
            for row in data_rows
        )
        return
    overrides = validate_overrides(options)
    columns = map_columns(headers, overrides)
    for field, header in overrides.items():
        if field not in columns:
            message = "has no column {}, which --column {}= asks for"
            raise UnreadableFile(message, repr(header), field, code="missing_column")
    used = set(chain.from_iterable(columns.values()))
    unused = {i: name or f"column {i + 1}" for i, name in enumerate(headers) if i not in used}
    if unused_headers := ", ".join(name for index, name in unused.items() if headers[index]):
        message = CodedMessage("unused_columns", "columns not used: {}", unused_headers)
        yield Problem(location, message, skipped=False)
    private = find_private_columns(headers, columns, overrides)
    for index, field in private.items():
        option = shlex.quote(f"{field}={headers[index]}")
        message = CodedMessage("private_column", _PRIVATE_COLUMN, headers[index], option=option)
        yield Problem(location, message, skipped=False)
    layout = columns, unused, private, "itemdoi" in map(normalize_header, headers)
    row = None
    for row in data_rows:
        if isinstance(row, Problem):
            yield row
        else:
            yield from common.convert_with_warnings(row[0], _to_record, row[1], *layout)
    if row is None:
        yield make_empty_warning("records under its header", location)


def _find_header(
    rows: list[SheetRow | Problem], options: dict[str, str]
) -> tuple[int, str, list[str]]:
    """Return the index, location and cleaned cells of the row that maps to the most fields."""
    candidates = [(index, *row) for index, row in enumerate(rows) if not isinstance(row, Problem)]
    if not candidates:
        raise UnknownFormat("is empty", code="empty_file")
    index, location, cells = max(candidates, key=lambda row: score_header(row[2], options))
    if not score_header(cells, options):
        cells = max((row[2] for row in candidates[:5]), key=lambda cells: sum(map(bool, cells)))
        names = ", ".join(filter(None, map(_clean_cell, cells)))[:200]
        message = "has no title column among {}; name it with --column title=HEADER"
        raise UnknownFormat(message, repr(names), code="missing_title_column")
    return index, location, list(map(_clean_cell, cells))


def _iter_data_rows(
    rows: Iterable[SheetRow | Problem], headers: list[str]
) -> Iterator[SheetRow | Problem]:
    width = len(headers)
    # Scopus writes one cell per funding text, which can be more than its header has.
    funding_index = max((i for i, name in enumerate(headers) if "Funding Text " in name), default=0)
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        location, cells = row[0], list(row[1])
        if funding_index and len(cells) > width:
            span = slice(funding_index, funding_index + len(cells) - width + 1)
            cells[span] = [" ".join(map(_clean_cell, cells[span]))]
        if any(map(_clean_cell, cells[width:])):
            message = CodedMessage("wrong_cell_count", _TOO_MANY_CELLS, len(cells), width)
            yield Problem(location, message)
        elif any(_clean_cell(cell) != name for cell, name in zip(cells, headers, strict=False)):
            yield location, cells[:width] + [""] * (width - len(cells))


def _to_record(
    cells: Cells,
    columns: Columns,
    unused: dict[int, str],
    private: dict[int, str],
    is_springer: bool,
    warnings: list[str],
) -> Record:
    def find_index(field: str) -> int | None:
        for index in columns.get(field, ()):
            value = _clean_cell(cells[index])
            if value and (field == "title" or not _NULL_VALUE.fullmatch(value)):
                return index
        return None

    def get_cell(field: str) -> Any:
        index = find_index(field)
        return "" if index is None else cells[index]

    def get_text(field: str) -> str:
        return _clean_cell(get_cell(field))

    def get_non_date(field: str) -> str:
        if isinstance(get_cell(field), date):
            message = "left out its {}: the spreadsheet has turned it into a date"
            warnings.append(CodedMessage("cell_became_date", message, field))
            return ""
        return get_number(field) if field in ("volume", "issue", "pages") else get_text(field)

    def get_number(field: str) -> str:
        # pandas writes 12.0 in a column with nulls. The catalogue's own export is literal.
        match = "series" not in columns and re.fullmatch(r"(\d+)\.0", get_text(field))
        return match[1] if match else get_text(field)

    record = Record(
        title=from_html(get_text("title")),
        authors=_parse_authors(_unpack_list(get_text("authors")), get_text("orcids"), is_springer),
        authors_truncated=is_truncated(_unpack_list(get_text("authors"))),
        editors=[editor.name for editor in parse_names(_unpack_list(get_text("editors")))],
        abstract=from_html(get_text("abstract")),
        kind=common.infer_kind(get_text("kind")),
        container=from_html(get_text("journal") or get_text("venue")),
        pages=get_non_date("pages")
        or common.format_page_range(get_number("first_page"), get_number("last_page"))
        or get_number("article_number"),
        keywords=common.split_keywords(_unpack_list(get_text("keywords"))),
        links=common.extract_links(get_text("pdf"), "pdf") + common.extract_links(get_text("url")),
        citation_count=_parse_count(get_text("citation_count"), warnings),
        retracted=get_text("retracted").lower() in ("true", "yes", "y", "x", "1", "retracted"),
        extra={name: value for i, name in unused.items() if (value := _clean_cell(cells[i]))},
    )
    for index in columns.get("numbered_authors", ()):
        record.authors += parse_names(f"{_clean_cell(cells[index])};")
    for field in _PLAIN_FIELDS:
        setattr(record, field, get_non_date(field))
    if get_text("journal") and not record.kind and not parse_date(record.container)[0]:
        record.kind, record.derived = Kind.ARTICLE.value, ["kind"]
    dates = get_text("year"), _decode_serial_date(get_text("date"))
    common.set_date(record, dates, warnings, get_text("month"), get_text("day"))
    arxiv = get_cell("arxiv_id")
    record.identifiers = common.build_identifiers(
        doi=get_text("doi"),
        arxiv=format_arxiv_number(arxiv) if isinstance(arxiv, float) else get_text("arxiv_id"),
        pmid=get_text("pmid").removesuffix(".0"),
        pmcid=get_text("pmcid"),
        openalex=get_text("openalex_id"),
    )
    common.set_venue(record, get_text("series"))
    has_metadata = record.authors or record.year or record.identifiers or record.container
    if not has_metadata and _FOOTER.fullmatch(record.title):
        message = "“{}” is a total or a remark, not a paper"
        raise InvalidEntry(message, record.title[:40], code="summary_row")
    for index, field in private.items():
        if find_index(field) == index:
            mark_private(record, field)
    is_private_type = get_text("kind").lower() in _PRIVATE_ITEM_TYPES and not record.container
    if is_private_type or is_personal_communication(get_text("kind")):
        mark_personal_communication(record)
    return record


def _unpack_list(text: str) -> str:
    """Convert a Python list literal, such as `['Ada Moss', 'Ivo Renn']`, to a `;` list."""
    if not _PYTHON_LIST.fullmatch(text) or not text.isprintable():
        return text
    return "".join(f"{item};" for item in ast.literal_eval(text))


def _parse_count(text: str, warnings: list[str]) -> int | None:
    count = as_integer(re.sub(r"[.'’](?=\d{3}(?!\d))", "", text))
    if text and count is None:
        message = "left out the citation count “{}”: it is not a whole number"
        warnings.append(CodedMessage("invalid_citation_count", message, text[:40]))
    return count


def _decode_serial_date(text: str) -> str | date:
    """Convert Excel's serial day number, which an unformatted date cell shows, to a date."""
    match = re.fullmatch(r"(\d{5})(?:[.,]\d+)?", text)
    return date(1899, 12, 30) + timedelta(int(match[1])) if match else text


def _parse_authors(text: str, orcids: str, is_springer: bool) -> list[Contributor]:
    if is_springer and not re.search("[,;]", text):
        # Springer's export has no separator between names: "Andy SmithTom Weber".
        text = _NAME_BOUNDARY.sub(
            lambda m: ";" * (text[m.start() - 1].islower() and text[m.start()].isupper()), text
        )
    authors = parse_names(text)
    if re.search(r"[^\W\d]\.?/\d{4}-", orcids) and "orcid.org" not in orcids:
        # Web of Science lists them in any order, each after its name: "Moss, Ada/0000-…".
        pairs = (item.rpartition("/") for item in orcids.split(";"))
        by_name = {make_name_key(str(parse_name(name))): orcid for name, _, orcid in pairs}
        orcids = ";".join(by_name.get(make_name_key(str(author.name)), "") for author in authors)
    ids = {"scopus": _SCOPUS_ID.findall(text), "orcid": re.split("[;|]", orcids)}
    for scheme, values in ids.items():
        if len(values) == len(authors):
            for author, value in zip(authors, map(str.strip, values), strict=True):
                if value and not _NULL_VALUE.fullmatch(value):
                    author.ids[scheme] = value
    return authors


def _format_names(names: list[Name]) -> str:
    formatted = [
        format_inverted_name(name)
        if name.given or parse_names(format_inverted_name(name)) == [Contributor(name)]
        else f"{{{name}}}"
        for name in names
    ]
    # Without a separator, "Soler Brines, Nuria Maria" would be parsed as two people.
    return "; ".join(formatted) + ";" * (len(names) == 1 and len(parse_names(formatted[0])) != 1)


def to_row(record: Record) -> dict[str, str]:
    orcids = [author.ids.get("orcid", "") for author in record.authors]
    row = {
        "cite_key": common.get_cite_key(record),
        "title": escape_html_lookalikes(record.title),
        "authors": _format_names([author.name for author in record.authors]),
        "year": record.year,
        "month": record.month,
        "day": record.day,
        "kind": record.kind,
        "venue": record.venue.name if record.venue else "",
        "container": escape_html_lookalikes(record.container),
        "volume": record.volume,
        "issue": record.issue,
        "pages": record.pages,
        "editors": _format_names(record.editors),
        "publisher": record.publisher,
        "doi": common.get_identifier_value(record, "doi"),
        "arxiv_id": common.get_identifier_value(record, "arxiv"),
        "pmid": common.get_identifier_value(record, "pmid"),
        "isbn": record.isbn,
        "issn": record.issn,
        "url": common.get_citation_url(record),
        "pdf": common.get_link_url(record, "pdf"),
        "orcids": "; ".join(orcids) if any(orcids) else "",
        "language": record.language,
        "keywords": common.join_keywords(record.keywords),
        "decision": record.decision,
        "citation_count": record.citation_count,
        "retracted": "yes" if record.retracted else "",
        "retraction_notice": record.retraction_notice,
        "abstract": escape_html_lookalikes(record.abstract),
    }
    texts = {name: as_text(value) for name, value in row.items()}
    return {name: f"'{text}" if _FORMULA.match(text) else text for name, text in texts.items()}
