"""CSV and TSV."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, Self

from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Item, Problem, Record
from papers.formats.base import MAX_RECORD_SIZE, InputFile, UnreadableFile
from papers.formats.common import is_text
from papers.formats.spreadsheets.mapping import (
    MAX_HEADER_ROW,
    SheetRow,
    read_sheet,
    score_header,
    to_row,
)

_DELIMITERS = ",;\t|"
_SUFFIXES = (".csv", ".tsv", ".tab")
_MAX_LENIENT_ROW_LENGTH = 20_000
_MAX_REREAD_LINES = 1_000_000

csv.field_size_limit(MAX_RECORD_SIZE)


class _Header(NamedTuple):
    score: int = 0
    width: int = 0
    delimiter: str = ","
    line_index: int = 0  # Among the non-blank lines.


def _get_head_lines(file: InputFile) -> list[str]:
    return [line[:_MAX_LENIENT_ROW_LENGTH] for line in file.head_text.splitlines() if line.strip()]


def _detect_header(file: InputFile) -> _Header:
    headers = (
        _Header(score_header(cells, file.options.columns), len(cells), delimiter, index)
        for index, line in enumerate(_get_head_lines(file)[:MAX_HEADER_ROW])
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    )
    return max(headers, key=lambda header: (header.score, header.width), default=_Header())


class _PushbackLines:
    """A line iterator for `csv.reader` that can push back the lines of the current row."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.lines = lines
        self.pending: deque[str] = deque()
        self.row_lines: list[str] = []
        self.size = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if self.size > MAX_RECORD_SIZE:
            raise csv.Error
        line = self.pending.popleft() if self.pending else next(self.lines)
        self.row_lines.append(line)
        self.size += len(line)
        return line


def _read_rows(file: InputFile, delimiter: str, width: int) -> Iterator[SheetRow | Problem]:
    lines = _PushbackLines(file.iter_lines(newline=""))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line_number, reread_count = 1, 0
    while True:
        location = f"line {line_number}"
        lines.row_lines, lines.size = [], 0
        try:
            yield location, next(reader)
        except StopIteration:
            return
        except csv.Error:
            # An unclosed quotation mark has consumed later rows: push their lines back.
            lines.pending.extendleft(reversed(lines.row_lines[1:]))
            reread_count += len(lines.row_lines)
            del lines.row_lines[1:]
            if reread_count > _MAX_REREAD_LINES:
                text = f"has too many unclosed quotation marks; nothing after {location} was read"
                raise UnreadableFile(text, code="unclosed_quotes") from None
            yield _parse_lenient_row(location, lines.row_lines[0], delimiter, width)
        line_number += len(lines.row_lines)


def _parse_lenient_row(location: str, line: str, delimiter: str, width: int) -> SheetRow | Problem:
    """Parse a line with invalid quoting, if an interpretation yields `width` cells."""
    line = line.strip("\r\n")
    if line.count('"') % 2 == 0 and len(line) <= _MAX_LENIENT_ROW_LENGTH:
        # IEEE Xplore does not escape quotation marks, and edited files have spaces around them.
        separator = re.escape(delimiter)
        value = rf' *"(.*?)" *(?:{separator}|$)|([^{separator}]*)(?:{separator}|$)'
        for pattern in (value, value.replace(".*?", '[^"]*')):
            matches = re.findall(pattern, line)
            if len(matches) - (not line.endswith(delimiter)) == width:
                return location, [quoted or plain for quoted, plain in matches[:width]]
    message = "a quotation mark is not closed; within a value, write it twice"
    return Problem(location, CodedMessage("unclosed_delimiter", message))


def can_read(file: InputFile) -> bool:
    if not is_text(file) or file.suffix in _SUFFIXES:
        return is_text(file)
    header = _detect_header(file)
    if header.score < 2 or not header.line_index:
        return header.score >= 2
    # Prose can also contain "title, abstract, keywords", so require rows of the header's width.
    rows = csv.reader(_get_head_lines(file)[header.line_index + 1 :], delimiter=header.delimiter)
    width_matches = [len(row) == header.width for row in islice(rows, 5)]
    return sum(width_matches) * 2 > len(width_matches)


def read(file: InputFile) -> Iterator[Item]:
    header = _detect_header(file)
    return read_sheet(_read_rows(file, header.delimiter, header.width), file.options.columns)


def _format_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    # Quoting every value keeps it in one cell even if Excel splits at semicolons.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def write(records: Iterable[Record]) -> Iterator[str]:
    # Excel detects UTF-8 only by a byte-order mark.
    yield "\ufeff" + ",".join(to_row(Record())) + "\r\n"
    for record in records:
        yield _format_line(to_row(record).values())
