"""The record of a PDF or plain text file, with the identifiers that match it to a paper."""

import re
from urllib.parse import unquote

from papers.bibliography.fulltext.extraction import clean_lines
from papers.bibliography.fulltext.first_page import FirstPage
from papers.bibliography.identifiers import find_identifiers, normalize_identifier
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import ChunkRecord, Identifier, Record
from papers.formats.base import MEGABYTE, InputFile

MAX_PDF_SIZE = 200 * MEGABYTE
MAX_TEXT_SIZE = 16 * MEGABYTE

NO_TEXT = CodedMessage("no_text", "has no text, as is usual for a scan; run it through OCR first")

_FILE_NAME_PATTERNS = {
    "doi": re.compile(r"(?<![\d.])(10\.\d{4,9})[/_:@-](\S+)"),
    "arxiv": re.compile(r"(?<![\d.])(\d{4}\.\d{4,5})(?!\d)|^([a-z-]+)_(\d{7})(?!\d)"),
    "acl": re.compile(r"(?<!\w)([A-Z]\d\d-\d{4}|\d{4}\.[a-z\d]+-[a-z\d]+\.\d+)(?!\d)"),
}
_ARXIV_STAMP = re.compile(r"arXiv:\S+v\d+ +\[[\w.-]+\]")
_BIBLIOGRAPHY = re.compile(r"^ *(references|bibliography):?\s?$", re.IGNORECASE | re.MULTILINE)

_NAME_SUFFIX = re.compile(r"(v\d+)?( ?\(\d+\))?")  # An arXiv version; a browser's copy number.
_DOI_AT_LINE_END = re.compile(r"(10\.\d{4,9}/\S*|\b10\.(?:\d{4,9})?)\n(?=(\S+)(?:\n(\S+))?)")
_CHAPTER_SUFFIX = re.compile(r"\n(?=_\d)")
_MAX_FIRST_PAGE_LENGTH = 20_000
_MAX_IDENTIFIERS = 50


class DocumentRecord(Record, kw_only=True):
    """The text of a file, with the first page by which it is matched to a paper."""

    first_page: FirstPage

    def to_record(self) -> Record:
        """Return the fields that are stored and digested, as a plain `Record`."""
        return Record(**{name: getattr(self, name) for name in Record.__struct_fields__})


def _get_stem(file: InputFile) -> str:
    return re.sub(r"(?i)(\.(pdf|te?xt|md))?(\.gz)?$", "", unquote(file.path.name), count=1)


def _is_named_by_identifier(file: InputFile) -> bool:
    """Return True for `N18-3011.pdf` and False for `N18-3011 notes.pdf`."""
    stem = _get_stem(file)
    matches = (pattern.match(stem) for pattern in _FILE_NAME_PATTERNS.values())
    return any(match and _NAME_SUFFIX.fullmatch(stem, match.end()) for match in matches)


def _find_printed_identifiers(text: str) -> list[Identifier]:
    """A DOI at the end of a line can continue on the next two, so return each candidate."""
    text = _CHAPTER_SUFFIX.sub("", text)
    unwrapped = [
        f"{start}{second} {start}{second}{third}"
        for start, second, third in _DOI_AT_LINE_END.findall(text)
    ]
    return find_identifiers(" ".join([text, *unwrapped]))[:_MAX_IDENTIFIERS]


def build_document_record(
    file: InputFile, page: str, chunks: list[ChunkRecord], *, is_pdf: bool
) -> DocumentRecord:
    lines = clean_lines(_BIBLIOGRAPHY.split(page[:_MAX_FIRST_PAGE_LENGTH], maxsplit=1)[0])
    name_ids = _find_own_identifiers(file, "")
    first_page = FirstPage(
        lines=lines,
        identifiers=_find_printed_identifiers("\n".join(lines)),
        file_identifier=name_ids[0] if name_ids and _is_named_by_identifier(file) else None,
        is_pdf=is_pdf,
    )
    return DocumentRecord(
        identifiers=_find_own_identifiers(file, page),
        chunks=chunks,
        supplement=True,
        first_page=first_page,
    )


def _find_own_identifiers(file: InputFile, first_page: str) -> list[Identifier]:
    """Return the identifiers that probably belong to the paper itself, most reliable first."""
    name = _get_stem(file)
    identifiers = [
        normalize_identifier(scheme, "/".join(filter(None, match.groups())))
        for scheme, pattern in _FILE_NAME_PATTERNS.items()
        if (match := pattern.search(name))
    ]
    if identifiers and identifiers[0] and identifiers[0].scheme == "doi":
        identifiers = identifiers[:1]  # The digits of a DOI can look like an arXiv id.
    identifiers += find_identifiers(" ".join(_ARXIV_STAMP.findall(first_page)))[:1]
    # Only the first printed identifier is used: later ones belong to cited works.
    printed_ids = find_identifiers(_BIBLIOGRAPHY.split(first_page, maxsplit=1)[0])
    own_ids = [item for item in printed_ids if item.scheme == "doi"] or [
        item for item in printed_ids if item.scheme == "arxiv" and not any(identifiers)
    ]
    return list(dict.fromkeys(filter(None, identifiers + own_ids[:1])))
