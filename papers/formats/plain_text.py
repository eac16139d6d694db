"""Plain text and Markdown files, as the full text of a paper."""

import re
from collections.abc import Iterator

from papers.bibliography.fulltext.extraction import extract_chunks
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Item, Problem
from papers.formats.base import InputFile
from papers.formats.fulltext import MAX_TEXT_SIZE, build_document_record

_FIRST_PAGE_LENGTH = 4000  # For text without page breaks.
_IGNORED_FILE_NAME = re.compile(
    r"(readme|licen[cs]e|copying|notice|changelog|changes|authors|contributing|manifest"
    r"|requirements|robots)(?![a-z]| [a-z])",
    re.IGNORECASE,
)


def can_read(file: InputFile) -> bool:
    return file.suffix in (".txt", ".text", ".md") and not _IGNORED_FILE_NAME.match(file.path.name)


def read(file: InputFile) -> Iterator[Item]:
    text = file.read_all(MAX_TEXT_SIZE).decode(file.encoding)
    # pdftotext ends each page with a form feed. A form feed within a line is a misdecoded glyph.
    pages = re.split(r"(?<=\n)\f", text)
    if chunks := extract_chunks(*pages):
        head = text[:_FIRST_PAGE_LENGTH]
        first_page = pages[0] if len(pages) > 1 else head.rpartition("\n")[0]
        yield build_document_record(file, first_page or head, chunks, is_pdf=False)
    else:
        yield Problem("", CodedMessage("no_text", "has no text"))
