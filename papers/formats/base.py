"""Format declarations, the input file, errors, and the limits that all readers share."""

import codecs
import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Item, Problem, Record

MEGABYTE = 1024 * 1024
MAX_RECORD_SIZE = 32 * MEGABYTE
MAX_NESTING = 100
MAX_EXPANSION = 200  # Bibliographic data has a compression ratio of 5 to 40.
HEAD_SIZE = 64 * 1024

# A mapping raises ValueError for an invalid value, and the others for a value of the wrong type.
CONVERSION_ERRORS = (
    ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError,
)  # fmt: skip

Fields = dict[str, Any]
LocatedRow = tuple[str, Fields]  # A row's location in the file, and its fields.
RowOrProblem = LocatedRow | Problem
RowReader = Callable[[Iterable[RowOrProblem]], Iterator[Item]]


class FormatError(Exception):
    """With a `code`, `message` is the template of a `CodedMessage` for the other arguments."""

    def __init__(self, message: str, *values: object, code: str = "", **context: object) -> None:
        super().__init__(CodedMessage(code, message, *values, **context) if code else message)


class InvalidEntry(FormatError, ValueError):
    """One entry cannot be converted. Reading continues with the next."""


class UnreadableFile(FormatError):
    """The file, or the rest of it, cannot be read. The message is one line, without its path."""


class UnknownFormat(UnreadableFile):
    """The file is not in a supported format."""


@dataclass(frozen=True)
class ReadOptions:
    format: str = ""
    encoding: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # Column headers by field name.


def check_expansion(compressed_size: int, size: int) -> None:
    if size > max(MAX_RECORD_SIZE, compressed_size * MAX_EXPANSION):
        message = f"expands to more than {MAX_EXPANSION} times its size, which is the limit"
        raise UnreadableFile(message, code="expansion_too_large")


def make_size_error(subject: str = "") -> UnreadableFile:
    text = f"{subject} is larger than the limit of {MAX_RECORD_SIZE // MEGABYTE} MB for one record"
    return UnreadableFile(text.lstrip(), code="record_too_large")


def make_empty_warning(description: str = "records", location: str = "") -> Problem:
    return Problem(location, CodedMessage("no_records", f"holds no {description}"), skipped=False)


class _ProgressStream(io.RawIOBase):
    """A file's decompressed content. Calls `progress` with the offset in `raw` after each read."""

    def __init__(self, raw: io.BufferedReader, progress: Callable[[int], None] | None) -> None:
        self.raw = raw
        self.content = gzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw  # noqa: SIM115
        self.progress = progress
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.content.readinto1(buffer)
        self.size += count
        position = self.raw.tell()
        check_expansion(position, self.size)
        if self.progress:
            self.progress(position)
        return count


class InputFile(ExitStack):
    """A file to read. Each stream starts at offset 0, decompresses gzip, and closes on exit."""

    def __init__(
        self, path: Path, options: ReadOptions, progress: Callable[[int], None] | None = None
    ) -> None:
        super().__init__()
        self.path = path
        self.options = options
        self.progress = progress
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.use_encoding(options.encoding or "UTF-8")

    def use_encoding(self, name: str) -> None:
        try:
            " ".encode(name)
        except (LookupError, ValueError):
            message = "{} is not a known text encoding; give another with --encoding"
            raise UnreadableFile(message, name, code="unknown_encoding") from None
        self.encoding = "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name

    @cached_property
    def head(self) -> bytes:
        """The first `HEAD_SIZE` bytes, for format detection."""
        with self.path.open("rb") as raw:
            return io.BufferedReader(_ProgressStream(raw, None)).read(HEAD_SIZE)

    @cached_property
    def head_text(self) -> str:
        """`head` decoded leniently, without leading whitespace. Only for format detection."""
        return self.head.decode(self.encoding, errors="replace").lstrip()

    def open_binary(self) -> IO[bytes]:
        raw = self.enter_context(self.path.open("rb"))
        return io.BufferedReader(_ProgressStream(raw, self.progress), HEAD_SIZE)

    def open_text(self, newline: str | None = None) -> IO[str]:
        return io.TextIOWrapper(self.open_binary(), self.encoding, newline=newline)

    def iter_lines(self, newline: str | None = None) -> Iterator[str]:
        """Yield lines with their terminators. Raise at a line over `MAX_RECORD_SIZE`."""
        stream = self.open_text(newline)
        while line := stream.readline(MAX_RECORD_SIZE + 1):
            if len(line) > MAX_RECORD_SIZE:
                raise make_size_error("a line")
            yield line

    def read_all(self, limit: int) -> bytes:
        """Return the entire content, up to `limit` bytes, for a format that cannot be streamed."""
        content = self.open_binary().read(limit + 1)
        if len(content) > limit:
            message = f"is larger than the limit of {limit // MEGABYTE} MB for its format"
            raise UnreadableFile(message, code="file_too_large")
        return content


@dataclass(frozen=True)
class Format:
    """A row of the table in `registry`."""

    name: str
    label: str
    module_name: str  # Relative to this package.
    # A format with an `extension` can be exported: its module defines `write(records)`.
    extension: str = ""
    media_type: str = ""
    export_label: str = ""  # If it differs from `label`.
    complete: bool = False  # The export includes chunks, reviews and references.

    @cached_property
    def module(self) -> ModuleType:
        """The format's module. It is imported on first use, to keep process startup fast."""
        return import_module(f"{__package__}.{self.module_name}")

    def write(self, records: Iterable[Record]) -> Iterator[str]:
        return self.module.write(records)


class FileFormat(Format):
    """A format with its own syntax. Its module defines `can_read(file)` and `read(file)`."""


class RowFormat(Format):
    """A format of rows in any container. Its module defines `can_read(row)` and `read(rows)`."""


def make_problem(location: str, error: Exception) -> Problem:
    if isinstance(error, ValueError):
        return Problem(location, str(error))
    if isinstance(error, KeyError):
        return Problem(location, CodedMessage("missing_field", "the field {} is missing", error))
    message = "a field does not have the form that this format prescribes ({})"
    return Problem(location, CodedMessage("malformed_field", message, error))


def try_convert(location: str, convert: Callable[..., Record], *args: Any) -> Record | Problem:
    """Return `convert(*args)` with its `place` set, or a `Problem` if the conversion fails."""
    try:
        record = convert(*args)
    except CONVERSION_ERRORS as error:
        return make_problem(location, error)
    record.place = location
    return record


def make_row_reader(convert: Callable[[Fields], Record]) -> RowReader:
    """Return the `read` function of a row format in which each row is one record."""

    def read(rows: Iterable[RowOrProblem]) -> Iterator[Item]:
        for row in rows:
            yield row if isinstance(row, Problem) else try_convert(row[0], convert, row[1])

    return read
