"""A streaming parser for .bib files that expands macros.

bibtexparser is not used because it loads the whole file and does not resolve `#`.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from papers.bibliography.dates import parse_month
from papers.bibliography.record import Problem
from papers.formats.base import MAX_NESTING, MAX_RECORD_SIZE, InvalidEntry, make_size_error

MAX_MACRO_SIZE = 100_000
# How many times a value can contain text that looks like the start of an entry.
_MAX_LOOKAHEAD = 8

_TYPE = r"[a-zA-Z][\w-]{0,40}"  # Mendeley has nonstandard types, such as book_section.
_START = re.compile(
    rf"^[ \t\ufeff]*@ *(?:{_TYPE}\s*(?:[{{(]|$|\S*,\s*$)|\{{)|(?<![\w\\])@{_TYPE} ?\{{"
)
_HEAD = re.compile(rf"[\s\ufeff]*@ *({_TYPE})?\s*([{{(])")
# EndNote writes no key, and the comma after a key is often missing.
_KEY = re.compile(
    r"\s*+(?:([^,={}\n]{0,300}?)\s*+(?:,|(?=[})][ \t]*+(?:\n|\Z)))|([^\s,={}]++)[ \t]*+\n(?!\s*+=))"
)
_SEPARATOR = re.compile(r"(?:[\s,]+|%.*)*")
_FIELD = re.compile(r"""([^\s=,{}"#@][^=,{}"#\n]{0,100}?)\s*=\s*""")
_FLAT_VALUE = re.compile(r"\{([^{}\\]*)\}")
_BARE_VALUE = re.compile(r"""[^\s,{}"#()=]*""")
_CONCATENATION = re.compile(r"\s*#\s*")
_DELIMITERS = re.compile(r'\\.|[{}"]')
_STRICT_DELIMITERS = re.compile(r'[{}"]')


@dataclass
class Entry:
    type: str
    key: str = ""
    line: int = 0
    fields: dict[str, str] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)  # Undefined macros by field name.

    @property
    def location(self) -> str:
        return f"entry {self.key[:100]}, line {self.line}" if self.key else f"line {self.line}"


class _UnclosedDelimiter(InvalidEntry):
    """The value may continue in the next block."""


class _Parser:
    def __init__(self, text: str, macros: dict[str, str], delimiters: re.Pattern[str]) -> None:
        self.text, self.macros, self.delimiters = text, macros, delimiters
        self.position = 0
        self.macro_size = 0

    def consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def parse_entry(self, entry: Entry) -> None:
        head = self.consume(_HEAD)
        if not head:
            if re.match(r"(?!\s*@comment).*\n\s*\w+\s*=", self.text, re.IGNORECASE):
                entry.type = "misc"
                raise InvalidEntry("its opening brace is missing", code="missing_opening_brace")
            return
        entry.type = (head[1] or "misc").lower()
        if entry.type in ("comment", "preamble"):
            if head[2] == "{":
                self.position -= 1
                self.parse_delimited()
            return
        if entry.type != "string" and (key := self.consume(_KEY)):
            entry.key = key[1] or key[2] or ""
        while self.consume(_SEPARATOR) and not self.text.startswith(("}", ")"), self.position):
            name = self.consume(_FIELD)
            if not name:
                rest = self.text[self.position : self.position + 30].partition("\n")[0]
                if not rest:
                    raise InvalidEntry("a closing brace is missing", code="unclosed_delimiter")
                message = "expected a field at “{}”; check the braces before it"
                raise InvalidEntry(message, rest, code="expected_field")
            self.parse_field(entry, name[1].lower())
        self.position += 1
        self.consume(_SEPARATOR)
        if self.consume(_FIELD) and self.text.startswith(("{", '"'), self.position):
            raise InvalidEntry("it has one closing brace too many", code="extra_closing_brace")

    def parse_field(self, entry: Entry, name: str) -> None:
        parts = [self.parse_value(entry, name)]
        while self.consume(_CONCATENATION):
            parts.append(self.parse_value(entry, name))
        if name in entry.undefined:
            return
        value = "".join(parts)
        if name in ("keywords", "keyword") and name in entry.fields:
            entry.fields[name] += f"\n{value}"
        elif not entry.fields.get(name):
            entry.fields[name] = value

    def parse_value(self, entry: Entry, name: str) -> str:
        if flat := self.consume(_FLAT_VALUE):
            return flat[1]
        if self.text.startswith(("{", '"'), self.position):
            return self.parse_delimited()
        bare = self.consume(_BARE_VALUE)
        word = bare[0] if bare else ""
        if word.lower() in self.macros:
            self.macro_size += len(self.macros[word.lower()])
            if self.macro_size > MAX_MACRO_SIZE:
                message = f"its macros expand past the limit of {MAX_MACRO_SIZE:,} characters"
                raise InvalidEntry(message, code="macros_too_large")
            return self.macros[word.lower()]
        if word[:1].isalpha() and not parse_month(word) and "://" not in word:
            entry.undefined[name] = word
        return word

    def parse_delimited(self) -> str:
        is_quoted = self.text[self.position] == '"'
        start, depth = self.position + 1, 0
        for match in self.delimiters.finditer(self.text, start):
            if depth == 0 and match[0] == ('"' if is_quoted else "}"):
                self.position = match.end()
                return self.text[start : match.start()]
            depth += (match[0] == "{") - (match[0] == "}")
            if depth > MAX_NESTING:
                message = f"its braces nest deeper than the limit of {MAX_NESTING} levels"
                raise InvalidEntry(message, code="nesting_too_deep")
            if depth < 0:
                break
        message = f"a closing {'quotation mark' if is_quoted else 'brace'} is missing"
        raise _UnclosedDelimiter(message, code="unclosed_delimiter")


def _split_blocks(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the line number and text from each apparent start of an entry to the next."""
    pieces: list[str] = []
    first_line = size = 0
    for line_number, line in enumerate(lines, 1):
        offset = 0
        if "@" in line and not line.lstrip().startswith("%"):
            for start in _START.finditer(line):
                if first_line:
                    yield first_line, "".join([*pieces, line[offset : start.start()]])
                pieces, first_line, size, offset = [], line_number, 0, start.start()
        if first_line:
            pieces.append(line[offset:])
            size += len(line) - offset
            if size > MAX_RECORD_SIZE:
                raise make_size_error(f"the entry at line {first_line}")
    if first_line:
        yield first_line, "".join(pieces)


def _parse_block(line: int, text: str, macros: dict[str, str]) -> tuple[Entry, ValueError | None]:
    entry = Entry("", line=line)
    try:
        _Parser(text, macros, _DELIMITERS).parse_entry(entry)
    except ValueError as error:
        # Most programs treat \} as an escape. BibTeX does not, so {C:\papers\} is a valid value.
        strict_entry = Entry("", line=line)
        try:
            _Parser(text, macros, _STRICT_DELIMITERS).parse_entry(strict_entry)
        except ValueError:
            return entry, error
        return strict_entry, None
    return entry, None


def read_entries(lines: Iterable[str]) -> Iterator[Entry | Problem]:
    macros: dict[str, str] = {}
    blocks = _split_blocks(lines)
    lookahead: deque[tuple[int, str]] = deque()
    while block := lookahead.popleft() if lookahead else next(blocks, None):
        line, text = block
        entry, error = _parse_block(line, text, macros)
        if isinstance(error, _UnclosedDelimiter):
            lookahead.extend(islice(blocks, _MAX_LOOKAHEAD - len(lookahead)))
            for count, (_, next_text) in enumerate(lookahead, 1):
                text += next_text
                extended, new_error = _parse_block(line, text, macros)
                if not new_error:
                    entry, error = extended, None
                    lookahead = deque(islice(lookahead, count, None))
                if not isinstance(new_error, _UnclosedDelimiter):
                    break
        if entry.type in ("", "comment", "preamble"):
            continue
        if error:
            yield Problem(entry.location, str(error), skipped=entry.type != "string")
        elif entry.type == "string":
            macros.update(entry.fields)
        else:
            yield entry
