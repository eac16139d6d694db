"""Rows of a Parquet file, converted to JSON types."""

from collections.abc import Iterator
from typing import Any

import msgspec

from papers.bibliography.record import Problem
from papers.formats.base import (
    MAX_RECORD_SIZE,
    MEGABYTE,
    InputFile,
    RowOrProblem,
    UnreadableFile,
    check_expansion,
    make_size_error,
)

_BATCH_SIZE = 64


def can_read(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1")


def _iter_rows(file: InputFile, table: Any) -> Iterator[RowOrProblem]:
    size = file.path.stat().st_size
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    check_expansion(size, sum(group.total_byte_size for group in groups))
    row_number = expanded_size = 0
    for batch in table.iter_batches(_BATCH_SIZE, use_threads=False):
        # Dictionary encoding stores a repeated value once, so the declared sizes can be too low.
        expanded_size += batch.nbytes
        check_expansion(size, expanded_size)
        for fields in batch.to_pylist():
            row_number += 1
            encoded = msgspec.json.encode(fields, enc_hook=str)  # Dates become text, NaN null.
            if len(encoded) > MAX_RECORD_SIZE:
                yield Problem(f"row {row_number}", str(make_size_error()))
            else:
                yield f"row {row_number}", msgspec.json.decode(encoded)
        if file.progress:
            file.progress(size * row_number // max(row_number, table.metadata.num_rows))


def read(file: InputFile) -> Iterator[RowOrProblem]:
    import pyarrow
    import pyarrow.parquet

    stream = file.enter_context(file.path.open("rb"))
    if stream.read(4) != b"PAR1":
        raise UnreadableFile("is Parquet inside gzip; unpack it first", code="compressed_parquet")
    try:
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=MEGABYTE, pre_buffer=False)
        yield from _iter_rows(file, table)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        cause = " ".join(str(error).split())[:120]
        message = "is a Parquet file that is damaged or cut off ({})"
        raise UnreadableFile(message, cause, code="damaged_parquet") from None
