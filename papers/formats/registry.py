"""The table of import and export formats, and `read_file`, which detects and reads any of them."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from papers.bibliography.normalization import normalize_record, normalize_venue
from papers.bibliography.problems import CodedMessage, get_code_and_value, replace_text
from papers.bibliography.record import Item, Problem, Record, VenueRecord
from papers.bibliography.text.sanitization import sanitize_line
from papers.formats.base import (
    HEAD_SIZE,
    FileFormat,
    InputFile,
    ReadOptions,
    RowFormat,
    RowOrProblem,
    UnknownFormat,
    UnreadableFile,
    make_empty_warning,
    try_convert,
)
from papers.formats.containers import huggingface_viewer, json, parquet
from papers.formats.containers.row_dispatch import detect_row_format, read_mixed_rows

# Detection takes the first format that matches, so the most specific tests come first.
_TABLE = (
    FileFormat("pdf", "PDF", "pdf"),
    FileFormat("acl", "ACL Anthology XML", "providers.acl"),
    FileFormat("acl-venue", "an ACL Anthology venue", "providers.acl_venue"),
    FileFormat("arxiv-atom", "an arXiv Atom feed", "providers.arxiv_atom"),
    FileFormat("dblp", "dblp XML", "providers.dblp"),
    FileFormat("xlsx", "Excel workbook", "spreadsheets.xlsx"),
    FileFormat("bibtex", "BibTeX", "bibtex.mapping", "bib", "application/x-bibtex"),
    FileFormat("medline", "MEDLINE text", "medline"),
    FileFormat("ris", "RIS", "ris", "ris", "application/x-research-info-systems"),
    FileFormat("csv", "CSV or TSV", "spreadsheets.csv", "csv", "text/csv", export_label="CSV"),
    FileFormat("text", "plain text", "plain_text"),
    RowFormat(
        "jsonl", "Paper Catalogue JSON Lines", "jsonl", "jsonl", "application/jsonl",
        export_label="JSON Lines", complete=True,
    ),
    RowFormat("papers", "the paper data set", "datasets.papers"),
    RowFormat("chunks", "the chunk data set", "datasets.chunks"),
    RowFormat("openreview", "OpenReview notes", "providers.openreview"),
    RowFormat("openreview-flat", "flattened OpenReview submissions", "providers.openreview_flat"),
    RowFormat("qasper", "QASPER", "datasets.qasper"),
    RowFormat("crossref", "Crossref works", "providers.crossref"),
    RowFormat("openalex", "OpenAlex works", "providers.openalex"),
    RowFormat("arxiv", "the arXiv snapshot", "providers.arxiv"),
    RowFormat(
        "csl-json", "CSL-JSON", "csl_json", "json", "application/vnd.citationstyles.csl+json"
    ),
)  # fmt: skip
FORMATS = {row.name: row for row in _TABLE}
WRITERS = {
    row.name: replace(row, label=row.export_label or row.label) for row in _TABLE if row.extension
}
WRITERS_BY_EXTENSION = {writer.extension: writer for writer in WRITERS.values()}
_ROW_FORMATS = [row for row in _TABLE if isinstance(row, RowFormat)]

_CONTAINERS = [parquet, huggingface_viewer, json]
_MAX_DETECTION_ROWS = 20
_UNNAMED_VENUE = CodedMessage("unnamed_venue", "the venue has no name")

# Common unsupported formats: a pattern for the first bytes, a description, and advice.
_UNSUPPORTED = [
    (rb"(\xef\xbb\xbf)?\s*FN (Clarivate|Thomson|ISI)", "Web of Science text", "export RIS instead"),
    (rb"(\xef\xbb\xbf)?\s*%0 [A-Z]", "EndNote tagged text", "export RIS instead"),
    (rb"(?s)PK\x03\x04.*word/", "a Word document", "save it as PDF"),
    (rb"(?s)PK\x03\x04.*opendocument", "an OpenDocument file", "save it as xlsx, CSV or PDF"),
    (rb"PK\x03\x04", "a zip archive", "unpack it and import the directory"),
    (rb"(?s).{257}ustar", "a tar archive", "unpack it and import the directory"),
    (rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!", "compression but gzip", "unpack it"),
    (rb"\xd0\xcf\x11\xe0", "an old Word or Excel file", "save it as xlsx, CSV or PDF"),
    (rb"\{\\rtf", "rich text", "save it as PDF or plain text"),
    (rb"SQLite format 3", "a database file", "export BibTeX, RIS or CSL-JSON from its program"),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the data with git lfs pull"),
    (rb"(?s).{0,200}<xml>\s*<records>", "EndNote XML", "export RIS instead"),
    (rb"(?s).{0,400}<PubmedArticleSet", "PubMed XML", "save the PubMed format instead"),
    (rb"(?s).{0,200}<(rdf:RDF|mods)", "RDF or MODS", "export BibTeX, RIS or CSL-JSON instead"),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", "download the data that it shows"),
]


def _read_rows(rows: Iterator[RowOrProblem], row_format: RowFormat | None) -> Iterable[Item]:
    """Read `rows` as `row_format`, or detect each row's format if that is None."""
    if row_format:
        return row_format.module.read(rows)
    head: list[RowOrProblem] = []
    for row in islice(rows, _MAX_DETECTION_ROWS):
        head.append(row)
        if not isinstance(row, Problem) and (detected := detect_row_format(row[1], _ROW_FORMATS)):
            return read_mixed_rows(chain(head, rows), detected, _ROW_FORMATS)
    if not head:
        return [make_empty_warning()]
    if isinstance(first := head[0], Problem):
        is_other_data = get_code_and_value(first.message)[0] == "not_an_object"
        error_class = UnknownFormat if is_other_data else UnreadableFile
        raise error_class(replace_text(first.message, f"{first.place} {first.message}"))
    message = "holds objects of no known format (with the fields {})"
    raise UnknownFormat(message, repr(", ".join(islice(first[1], 6))[:120]), code="unknown_fields")


def _read_items(file: InputFile) -> Iterable[Item]:
    """Read `file` in the requested format, or else in the detected one."""
    if file.options.format and file.options.format not in FORMATS:
        message = f"--format must be one of {', '.join(sorted(FORMATS))}"
        raise UnreadableFile(message, code="invalid_format_option")
    if not file.head_text and len(file.head) < HEAD_SIZE:
        raise UnknownFormat("is empty", code="empty_file")
    requested = FORMATS.get(file.options.format)
    if isinstance(requested, FileFormat):
        return requested.module.read(file)
    for container in _CONTAINERS:
        if container.can_read(file):
            return _read_rows(container.read(file), requested)
    if requested:
        message = f"is not JSON, JSON Lines or Parquet, as {requested.label} must be"
        raise UnreadableFile(message, code="not_a_container")
    for pattern, description, advice in _UNSUPPORTED:
        if re.match(pattern, file.head) and b"xl/" not in file.head:  # xlsx is a zip archive too.
            message = f"is {description}, which is not supported; {advice}"
            raise UnknownFormat(message, code="unsupported_format")
    for file_format in _TABLE:
        if isinstance(file_format, FileFormat) and file_format.module.can_read(file):
            return file_format.module.read(file)
    if file.head.startswith((b"\xff\xfe", b"\xfe\xff")) and not file.options.encoding:
        raise UnreadableFile("is UTF-16 text, not UTF-8; pass --encoding utf-16", code="utf16_text")
    message = "is in no known format; if it is one that is supported, pass --format"
    raise UnknownFormat(message, code="unknown_format")


def _normalize_items(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Record):
            warnings: list[Problem] = []
            result = try_convert(sanitize_line(item.place), normalize_record, item, warnings)
            yield result
            if isinstance(result, Record):
                yield from warnings
        elif isinstance(item, VenueRecord):
            yield normalize_venue(item) or Problem("", _UNNAMED_VENUE)
        else:
            item.place = sanitize_line(item.place)
            item.message = replace_text(item.message, sanitize_line(item.message))
            yield item


def read_file(
    path: Path, options: ReadOptions, progress: Callable[[int], None] | None = None
) -> Iterator[Item]:
    """Yield the normalized records of `path`, and a `Problem` for each invalid one.

    `progress` is called with the number of bytes read. `UnreadableFile` can be raised after valid
    items have been yielded.
    """
    try:
        if path.exists() and not path.is_file():
            raise UnreadableFile("is not a regular file", code="not_a_regular_file")
        with InputFile(path, options, progress) as file:
            yield from _normalize_items(_read_items(file))
    except UnicodeError:
        raise UnreadableFile(
            "is not {} text; name its encoding with --encoding, "
            "such as --encoding cp1252 or --encoding utf-16",
            options.encoding or "UTF-8",
            code="wrong_encoding",
        ) from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        message = "is a gzip file that is damaged or cut off"
        raise UnreadableFile(message, code="damaged_gzip") from None
    except OSError as error:
        raise UnreadableFile((error.strerror or str(error)).lower()) from None
