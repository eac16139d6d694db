"""Excel workbooks. Their size is limited, because calamine loads an entire sheet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from papers.bibliography.problems import replace_text
from papers.bibliography.record import Item, Problem
from papers.formats.base import MEGABYTE, InputFile, UnknownFormat, UnreadableFile, check_expansion
from papers.formats.spreadsheets.mapping import read_sheet

MAX_UNPACKED_SIZE = 256 * MEGABYTE
MAX_CELLS = 10_000_000

_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_DAMAGED = "is a workbook that is damaged, or protected by a password"


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_expansion(len(content), size)
        if size > MAX_UNPACKED_SIZE:
            message = f"unpacks to more than the limit of {MAX_UNPACKED_SIZE // MEGABYTE} MB"
            raise UnreadableFile(f"{message}; save it as CSV", code="workbook_too_large")
        # calamine allocates every cell up to the last non-empty one.
        if any(_count_spanned_cells(archive.read(item)) > MAX_CELLS for item in archive.infolist()):
            message = f"has a sheet that spans more than the limit of {MAX_CELLS:,} cells"
            raise UnreadableFile(f"{message}; save it as CSV", code="sheet_too_large")


def _count_spanned_cells(sheet: bytes) -> int:
    row_count, last_column = 0, b""
    for cell in _CELL.finditer(sheet):
        row_count = max(row_count, int(cell[2]))
        last_column = max(last_column, cell[1].upper().rjust(7))
    column_count = 0
    for letter in last_column.strip():
        column_count = column_count * 26 + letter - ord("A") + 1
    return row_count * column_count


def _iter_sheets(content: bytes) -> Iterator[tuple[str, list[list[Any]]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                yield sheet.name, cells.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise UnreadableFile(_DAMAGED, code="damaged_workbook") from None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's panics are not Exceptions.
            raise
        raise UnreadableFile(_DAMAGED, code="damaged_workbook") from None


def can_read(file: InputFile) -> bool:
    return file.head.startswith(b"PK\x03\x04") and (b"xl/" in file.head or file.suffix == ".xlsx")


def read(file: InputFile) -> Iterator[Item]:
    skipped_sheets: dict[str, UnknownFormat] = {}
    has_records = False
    for name, cells in _iter_sheets(file.read_all(MAX_UNPACKED_SIZE)):
        rows = ((f"sheet {name}, row {row_number}", row) for row_number, row in enumerate(cells, 1))
        try:
            yield from read_sheet(rows, file.options.columns)
            has_records = True
        except UnknownFormat as error:
            if cells:
                skipped_sheets[name] = error
    if not has_records:
        raise next(iter(skipped_sheets.values()), UnknownFormat("is empty", code="empty_file"))
    for name, reason in skipped_sheets.items():
        message = replace_text(str(reason), f"passed over: it {reason}")
        yield Problem(f"sheet {name}", message, skipped=False)
