"""Streams the entries of an XML file, parsing each separately.

A malformed entry therefore does not affect others, a fragment needs no root, and no DTD is read.
The only entities are HTML's named characters, so nothing is expanded or fetched.
"""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import TYPE_CHECKING, TypeAlias

from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Problem
from papers.formats.base import (
    HEAD_SIZE,
    MAX_RECORD_SIZE,
    InputFile,
    UnreadableFile,
    make_size_error,
)

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"  # A string, so that lxml is imported only to parse XML.

_NON_MARKUP = r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
_DECLARED_ENCODING = re.compile(r"""<\?xml[^>]{1,40}encoding=["']([\w.-]+)""")
_NAMED_ENTITY = re.compile(rf"(?s){_NON_MARKUP}|&(\w+;)")
_NAMESPACE = re.compile(r"""\sxmlns(?::\w+)?=(?:"[^"]*"|'[^']*')""")


def find_first_tag(file: InputFile) -> str:
    """Return the file's first start tag, or "" if it is not XML."""
    if not file.head_text.startswith("<"):
        return ""
    tags = re.finditer(rf"(?s){_NON_MARKUP}|(<[A-Za-z][^<>]*>)", file.head_text)
    return next((tag[1] for tag in tags if tag[1]), "")


def _to_character_references(entity: re.Match[str]) -> str:
    characters = html5.get(entity[1] or "")
    return "".join(f"&#{ord(char)};" for char in characters) if characters else entity[0]


def _split_entries(file: InputFile, entries: str, parents: str) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each entry, and of each start or end tag of a parent."""
    token = re.compile(
        rf"(?s){_NON_MARKUP}|<(/?)(?:({entries})|({parents}))(?:\s[^<>]*|/)?>",
    )
    declared = _DECLARED_ENCODING.match(file.head_text)
    if declared and not file.options.encoding:
        file.use_encoding(declared[1])
    stream = file.open_text()
    buffer = ""
    start: int | None = None  # The offset of the open entry.
    scan_offset = line_offset = 0
    line = 1

    def slice_buffer(begin: int, end: int) -> tuple[int, str]:
        nonlocal line_offset, line
        line += buffer.count("\n", line_offset, begin)
        line_offset = begin
        return line, buffer[begin:end]

    while block := stream.read(min(max(HEAD_SIZE, len(buffer)), MAX_RECORD_SIZE + 1 - len(buffer))):
        buffer += block
        for tag in token.finditer(buffer, scan_offset):
            slash, entry, parent = tag.groups()
            if slash is None and tag.end() == len(buffer):
                scan_offset = tag.start()  # The comment can continue in the next block.
                break
            scan_offset = tag.end()
            if slash is None:
                continue
            if start is not None:
                yield slice_buffer(start, tag.end() if slash and entry else tag.start())
            start = tag.start() if entry and not slash else None
            if parent:
                yield slice_buffer(*tag.span())
        else:
            open_offset = buffer.rfind("<", scan_offset)
            scan_offset = open_offset if open_offset >= 0 else len(buffer)
        keep_offset = scan_offset if start is None else start
        slice_buffer(keep_offset, keep_offset)
        buffer, scan_offset, line_offset = buffer[keep_offset:], scan_offset - keep_offset, 0
        start = None if start is None else 0
        if len(buffer) > MAX_RECORD_SIZE:
            raise make_size_error(f"the entry at line {line}")
    if start is not None:
        raise UnreadableFile(f"is cut off in the entry at line {line}", code="truncated_file")


def read(file: InputFile, entries: str, parents: str) -> Iterator[tuple[str, Element] | Problem]:
    """Yield (location, element) for entries, and for parents without children. Tags are regexes."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    namespaces = "".join(_NAMESPACE.findall(find_first_tag(file)))
    is_parent = re.compile(rf"</?(?:{parents})[\s/>]").match
    depth = line = 0
    for line, source in _split_entries(file, entries, parents):
        if is_parent(source):
            if source.startswith("</"):
                depth -= 1
                continue
            depth += not source.endswith("/>")
            source = source.removesuffix(">").removesuffix("/") + "/>"
        if "&" in source:
            source = _NAMED_ENTITY.sub(_to_character_references, source)
        try:
            yield f"line {line}", etree.fromstring(f"<_{namespaces}>{source}</_>", parser)[0]
        except etree.XMLSyntaxError as error:
            cause = re.sub(r",? line \d+.*| and _$", "", " ".join(error.msg.split()))
            error_line = line + (error.lineno or 1) - 1
            message = "is not well-formed XML at line {}: {}"
            yield Problem(f"line {line}", CodedMessage("invalid_xml", message, error_line, cause))
    if not line:
        raise UnreadableFile("holds no entries of this XML format", code="no_xml_entries")
    if depth > 0:
        raise UnreadableFile("is cut off: its last end tags are missing", code="truncated_file")


def get_text(element: "Element | None") -> str:
    """Return the text of `element` and its descendants."""
    if element is None:
        return ""
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""
