"""Dispatches each row of a file to the reader of its format, since a file can mix formats."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO

from papers.bibliography.record import Item, Problem
from papers.formats.base import Fields, LocatedRow, RowFormat, RowOrProblem


def detect_row_format(fields: Fields, row_formats: Sequence[RowFormat]) -> RowFormat | None:
    return next((item for item in row_formats if item.module.can_read(fields)), None)


def read_mixed_rows(
    rows: Iterable[RowOrProblem], first_format: RowFormat, row_formats: Sequence[RowFormat]
) -> Iterator[Item]:
    """Stream the rows of `first_format`, then the spooled rows of each other format.

    Each reader gets all its rows in one call, because some join rows that are far apart.
    A row that no format can read has the format of the row before it.
    """
    spools: dict[RowFormat, IO[bytes]] = {}
    read_error: Exception | None = None

    def filter_rows(stack: ExitStack) -> Iterator[RowOrProblem]:
        nonlocal read_error
        row_format = first_format
        try:
            for row in rows:
                if isinstance(row, Problem):
                    yield row
                    continue
                row_format = detect_row_format(row[1], row_formats) or row_format
                if row_format is first_format:
                    yield row
                    continue
                if row_format not in spools:
                    spools[row_format] = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                pickle.dump(row, spools[row_format])
        except Exception as error:
            read_error = error  # Raised after the preceding rows have been read.

    with ExitStack() as stack:
        yield from first_format.module.read(filter_rows(stack))
        for row_format, spool in spools.items():
            yield from row_format.module.read(_load_rows(spool))
    if read_error:
        raise read_error


def _load_rows(spool: IO[bytes]) -> Iterator[LocatedRow]:
    size = spool.tell()
    spool.seek(0)
    while spool.tell() < size:
        yield pickle.load(spool)
