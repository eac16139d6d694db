"""Links that identify a passage by its text, because an import changes chunk ids and offsets.

A link has the opening words, and the length and checksum of the passage's letters. It ignores
spacing, case and punctuation, so it survives rechunking, new line breaks and hyphenation.
"""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote
from zlib import crc32

from papers.presentation.urls import build_paper_text_path

_NON_LETTERS = re.compile(r"[\W_]+")
_ASCII_NON_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_WORD_SEPARATORS = re.compile(r"[\x00-/:-@\[-`{-\xa0\u2000-\u206f]+")
_OPENING_LENGTH = 48
_MAX_CANDIDATES = 1000
_PARAMETER = re.compile(r"([^.]*)\.([0-9]{1,9})\.([0-9a-f]{8})\.([0-9]{1,10})")


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _remove_non_letters(normalized: str) -> str:
    # Most non-letters are ASCII, which `bytes.translate` removes much faster than a pattern.
    remainder = normalized.encode().translate(None, _ASCII_NON_LETTERS).decode()
    return remainder if remainder.isascii() else _NON_LETTERS.sub("", remainder)


def extract_letters(text: str) -> str:
    return _remove_non_letters(_normalize(text))


def build_passage_url(paper_id: int, text: str, start_char: int = 0) -> str:
    """Return the permanent path of `text`. `start_char` only disambiguates identical passages."""
    normalized = _normalize(text)
    letters = _remove_non_letters(normalized)
    start = normalized.find(letters[:1])
    opening = _WORD_SEPARATORS.sub("-", normalized[start : start + 2 * _OPENING_LENGTH]).strip("-")
    if len(opening) > _OPENING_LENGTH:
        opening = opening[:_OPENING_LENGTH].rsplit("-", 1)[0]
    parameter = f"{quote(opening)}.{len(letters)}.{crc32(letters.encode()):08x}.{start_char}"
    return f"{build_paper_text_path(paper_id)}?passage={parameter}#passage"


@dataclass(frozen=True)
class PassageLink:
    opening: str
    length: int
    checksum: int
    start_char: int

    @classmethod
    def parse(cls, parameter: str) -> "PassageLink | None":
        if not (match := _PARAMETER.fullmatch(parameter)):
            return None
        return cls(match[1].replace("-", " "), int(match[2]), int(match[3], 16), int(match[4]))

    def find_openings(self, letters: str) -> list[int]:
        """Return the offsets of the opening words in `letters`, a result of `extract_letters`."""
        opening = extract_letters(self.opening)
        offsets: list[int] = []
        offset = letters.find(opening) if opening else -1
        while offset >= 0 and len(offsets) < _MAX_CANDIDATES:
            offsets.append(offset)
            offset = letters.find(opening, offset + 1)
        return offsets

    def matches_at(self, letters: str, offset: int) -> bool:
        return crc32(letters[offset : offset + self.length].encode()) == self.checksum
