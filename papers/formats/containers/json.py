"""Streams the objects of a JSON or JSON Lines file, unwrapping API envelopes."""

import json
import re
from collections.abc import Generator, Iterator
from typing import IO, Any

from papers.bibliography.problems import CodedMessage, replace_text
from papers.bibliography.record import Problem
from papers.formats.base import (
    HEAD_SIZE,
    MAX_NESTING,
    MAX_RECORD_SIZE,
    Fields,
    FormatError,
    InputFile,
    RowOrProblem,
    UnreadableFile,
    make_size_error,
)

# Keys under which APIs and crawlers put their list of records.
_ENVELOPE_KEYS = {"items", "results", "notes", "rows", "data", "papers", "submissions"}
_RECORD_KEYS = {"id", "title", "content"}
# QASPER and some crawlers write one object, keyed by arXiv or OpenReview id.
_PAPER_ID = re.compile(r"\d{4}\.\d{4,5}|[a-z-]+/\d{7}|(?=.*[A-Z])[\w-]{8,14}")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[\]{]|\[[^\n]*+\s*+\{\s*"')
_TOKEN_START = re.compile(r"[^\s,\ufeff]")
_MAX_TOKEN_LENGTH = 32
_INVALID = "is not valid JSON ({})"
_TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"

# The standard decoder can start at an offset, and accepts the NaN that pandas writes.
_decode = json.JSONDecoder(strict=False, parse_constant=lambda name: None).raw_decode


class _ParseError(FormatError):
    """A value is invalid JSON or exceeds a limit."""

    def to_fatal(self, prefix: str, pronoun: str = "that") -> UnreadableFile:
        text = f"{prefix}{self}; nothing after {pronoun} was read"
        return UnreadableFile(replace_text(str(self), text))


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


class _Cursor:
    """A position in a JSON stream. The buffer drops text before `start`, which `mark` sets."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream = stream
        self.buffer = "\n"
        self.position = self.start = self.line = 0

    def _read_more(self) -> bool:
        dropped = max(0, self.start - _MAX_TOKEN_LENGTH)  # Keeps the entry's indentation.
        kept = len(self.buffer) - dropped
        if kept > MAX_RECORD_SIZE:
            raise make_size_error(f"the entry at line {self.line}")
        text = self.stream.read(min(max(HEAD_SIZE, kept), MAX_RECORD_SIZE + 1 - kept))
        self.buffer = self.buffer[dropped:] + text
        self.position -= dropped
        self.start -= dropped
        return bool(text)

    def mark(self) -> None:
        self.line += self.buffer.count("\n", self.start, self.position)
        self.start = self.position

    def peek(self) -> str:
        """Return the next character that is not whitespace or a comma, or "" at the end."""
        while not (match := _TOKEN_START.search(self.buffer, self.position)):
            self.position = len(self.buffer)
            if not self._read_more():
                return ""
        self.position = match.start()
        return match[0]

    def consume(self, character: str) -> bool:
        is_next = self.peek() == character
        self.position += is_next
        return is_next

    def parse_value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self.buffer, self.position)
            except RecursionError:
                raise _ParseError(_TOO_DEEP, code="nesting_too_deep") from None
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self.buffer) - _MAX_TOKEN_LENGTH
                line = self.line + self.buffer.count("\n", self.start, error.pos)
                if (near_end or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                cause = f"{error.msg.removesuffix(' at').lower()} at line {line}"
                raise _ParseError(_INVALID, cause, code="invalid_json") from None
            except ValueError:
                message = "holds a number with too many digits"
                raise _ParseError(message, code="number_too_long") from None
            length = end - self.position
            if end > len(self.buffer) - _MAX_TOKEN_LENGTH and self._read_more():
                continue  # A number can continue in the unread text.
            if isinstance(value, dict | list) and _is_too_deep(value):
                raise _ParseError(_TOO_DEEP, code="nesting_too_deep")
            self.position += length
            return value

    def skip_entry(self, error: _ParseError) -> bool:
        """Advance to the next object that starts a line at the marked entry's indentation."""
        prefix = self.buffer[max(0, self.start - _MAX_TOKEN_LENGTH) : self.start]
        indentation = re.search(r"(?:\n\[?)([ \t]*)\Z", prefix)
        if not indentation:
            raise error.to_fatal(f"line {self.line} ")
        next_entry = re.compile(rf"\n{indentation[1]}(?=\{{)")
        self.position = self.start
        while not (match := next_entry.search(self.buffer, self.position)):
            self.position = max(self.start, len(self.buffer) - _MAX_TOKEN_LENGTH)
            self.mark()
            if not self._read_more():
                self.position = len(self.buffer)
                return False
        self.position = match.end()
        return True


def _is_keyed_paper(name: str, value: Any) -> bool:
    return isinstance(value, dict) and bool(_PAPER_ID.fullmatch(name))


def _unwrap_envelope(fields: Fields) -> list[Any] | None:
    """Return the records of a decoded envelope, or None. `_read_object` streams the same ones."""
    if not fields or not _RECORD_KEYS.isdisjoint(fields):
        return None
    if isinstance(fields.get("message"), dict):
        return [fields["message"]]
    if all(_is_keyed_paper(name, value) and "title" in value for name, value in fields.items()):
        return [{"id": name, **value} for name, value in fields.items()]
    values = (value for name, value in fields.items() if name in _ENVELOPE_KEYS)
    return [value for value in values if type(value) is list] or None


def _iter_rows(location: str, value: Any) -> Iterator[RowOrProblem]:
    if isinstance(value, list):
        for item in value:
            yield from _iter_rows(location, item)
    elif not isinstance(value, dict):
        message = CodedMessage("not_an_object", "is not a JSON object: {}", json.dumps(value)[:40])
        yield Problem(location, message)
    elif "row_idx" in value and isinstance(value.get("row"), dict):  # Hugging Face's rows API.
        yield location, value["row"]
    elif (contents := _unwrap_envelope(value)) is not None:
        yield from _iter_rows(location, contents)
    else:
        yield location, value


def _read_array(cursor: _Cursor, may_be_envelope: bool = False) -> Iterator[RowOrProblem]:
    number = 0
    while not cursor.consume("]"):
        if not cursor.peek():
            raise UnreadableFile(f"the JSON is cut off after item {number}", code="truncated_file")
        cursor.mark()
        number += 1
        location = f"item {number}, line {cursor.line}"
        try:
            if may_be_envelope and cursor.consume("{"):
                may_be_envelope = yield from _read_object(cursor, location)
            else:
                yield from _iter_rows(location, cursor.parse_value())
        except _ParseError as error:
            if not cursor.skip_entry(error):
                raise error.to_fatal(f"item {number} ", "it") from None
            yield Problem(location, str(error))


def _read_object(
    cursor: _Cursor, location: str, is_root: bool = True
) -> Generator[RowOrProblem, None, bool]:
    """Stream an object by member, since an envelope can be huge. Return whether it was one."""
    fields: Fields = {}
    is_envelope = False
    while not cursor.consume("}"):
        name = cursor.parse_value()
        if not isinstance(name, str) or not cursor.consume(":"):
            raise _ParseError(_INVALID, "expecting a name and a colon", code="invalid_json")
        if name in _ENVELOPE_KEYS and _RECORD_KEYS.isdisjoint(fields) and cursor.consume("["):
            is_envelope = True
            yield from _read_array(cursor)
        elif name == "message" and is_root and cursor.consume("{"):
            is_envelope = True
            yield from _read_object(cursor, location, is_root=False)
        else:
            value = cursor.parse_value()
            is_keyed = not fields and _is_keyed_paper(name, value)
            if is_keyed and (is_envelope or "title" in value):
                is_envelope = True
                cursor.mark()
                yield f"paper {name}", {"id": name, **value}
            else:
                fields[name] = value
    if not is_envelope or not _RECORD_KEYS.isdisjoint(fields):
        yield from _iter_rows(location, fields)
    return is_envelope


def can_read(file: InputFile) -> bool:
    return bool(_JSON_START.match(file.head_text)) or file.suffix in {".json", ".jsonl", ".ndjson"}


def read(file: InputFile) -> Iterator[RowOrProblem]:
    cursor = _Cursor(file.open_text())
    may_be_envelope = True
    while cursor.peek():
        cursor.mark()
        location = f"line {cursor.line}"
        first_line = cursor.line
        try:
            if may_be_envelope and cursor.consume("["):
                yield from _read_array(cursor, may_be_envelope)
            elif may_be_envelope and cursor.consume("{"):
                may_be_envelope = yield from _read_object(cursor, location)
            else:
                yield from _iter_rows(location, cursor.parse_value())
        except _ParseError as error:
            if cursor.line != first_line or (not cursor.skip_entry(error) and may_be_envelope):
                raise error.to_fatal("") from None
            yield Problem(location, str(error))
