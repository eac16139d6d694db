"""Rows of a table that was saved as text from Hugging Face's data set viewer.

The header has each column's name and type. Cells end in `|` and can span lines, and a `|` inside a
cell is not escaped.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Problem
from papers.formats.base import (
    MAX_RECORD_SIZE,
    Fields,
    InputFile,
    InvalidEntry,
    RowOrProblem,
    make_size_error,
)
from papers.formats.coercion import as_integer, as_number

_TRUNCATED = CodedMessage("truncated_file", "the last row is cut off")
_HEADER_RULE = re.compile(r"^\|(?:-+\|){2,}[ \xa0]*$", re.MULTILINE)
_COLUMN = re.compile(r"(\w+)\s+(dict|list|sequence|string|u?int|float|null|bool)")
_CELL_SEPARATOR = re.compile(r"(?:^|[ \xa0])\|(?:[ \xa0](?!\|)|(?=[ \xa0]\|)|$)")
_NUMBER = re.compile(r"-?[\d,.]+(e[-+]?\d+)?|null")
_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')


class _Column(NamedTuple):
    name: str
    type: str

    def matches(self, cell: str) -> bool:
        if self.type in ("int", "uint", "float"):
            return bool(_NUMBER.fullmatch(cell.strip()))
        if self.type in ("list", "sequence"):
            return cell.lstrip().startswith(("[", "null"))
        return True

    def parse(self, cell: str) -> Any:
        if cell.strip() == "null":
            return None
        if self.type in ("int", "uint"):
            return as_integer(cell)
        if self.type == "float":
            return as_number(cell.replace(",", ""))
        if self.type in ("dict", "list", "sequence"):
            try:
                # Saving the page as Markdown adds backslashes that JSON does not allow.
                return json.loads(_ESCAPE.sub(r"\1", cell), strict=False)
            except (ValueError, RecursionError):
                message = "the {} cell is not valid JSON"
                raise InvalidEntry(message, self.name, code="invalid_json_cell") from None
        return cell


def can_read(file: InputFile) -> bool:
    head = file.head_text[:4000].replace("\r", "\n")
    rule = _HEADER_RULE.search(head)
    return bool(rule and len(_COLUMN.findall(head, 0, rule.start())) > 1)


def _is_row_end(columns: list[_Column], cells: list[str]) -> bool:
    return all(map(_Column.matches, columns[-2:], cells[-2:]))


def _parse_row(columns: list[_Column], cells: list[str]) -> Fields:
    extra_count = len(cells) - len(columns)
    # Extra separators belong to the chunk's text, unless another row ends among them.
    is_merged = any(_is_row_end(columns, cells[i - 2 : i]) for i in range(len(columns), len(cells)))
    text_indexes = [index for index, column in enumerate(columns) if column.name == "chunk"]
    if extra_count > 0 and text_indexes and not is_merged:
        span = slice(text_indexes[0], text_indexes[0] + extra_count + 1)
        cells[span] = [" | ".join(cells[span])]
    elif extra_count:
        message = "has {} cells where the table has {} columns"
        raise InvalidEntry(message, len(cells), len(columns), code="wrong_cell_count")
    return {column.name: column.parse(cell) for column, cell in zip(columns, cells, strict=True)}


def read(file: InputFile) -> Iterator[RowOrProblem]:
    lines = enumerate(file.iter_lines(), 1)
    header = ""
    for _, line in lines:
        if _HEADER_RULE.match(line.lstrip()):
            break
        header += line
    columns = [_Column(*match) for match in _COLUMN.findall(header)]
    has_json = any(column.type == "dict" for column in columns)
    cells: list[str] = []
    pieces: list[str] = []
    size = first_line = 0
    for line_number, line in lines:
        if not size and not line.strip():
            continue
        first_line = first_line if size else line_number
        size += len(line)
        if size > MAX_RECORD_SIZE:
            raise make_size_error(f"the row at line {first_line}")
        in_json_string = has_json and line.lstrip().startswith('"')
        *closed_pieces, rest = [line] if in_json_string else _CELL_SEPARATOR.split(line)
        for piece in closed_pieces:
            cells.append("".join([*pieces, piece]))
            pieces = []
        pieces.append(rest)
        ends_in_separator = len(cells) > 1 and closed_pieces and not rest.strip()
        if ends_in_separator and _is_row_end(columns, cells):
            try:
                yield f"line {first_line}", _parse_row(columns, cells)
            except ValueError as error:
                yield Problem(f"line {first_line}", str(error))
            cells, pieces, size = [], [], 0
    # After the last row, text without a separator is the page's footer.
    if cells or "".join(pieces).startswith("{"):
        yield Problem(f"line {first_line}", _TRUNCATED)
