"""Converting the raw text of a PDF into sections of clean paragraphs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from papers.bibliography.fulltext.chunking import Section, split_into_chunks
from papers.bibliography.fulltext.headings import Heading, find_headings
from papers.bibliography.record import SECTION_SEPARATOR, ChunkRecord

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# PDFium puts U+0002 or U+FFFE in place of a hyphen and the line end after it.
_BROKEN_WORD = re.compile(r"(?<=\w)(?:[\x02\ufffe]\r?\n?|\xad\r?\n)(?=\w)")
# TeX draws an accent as a glyph of its own, which comes out before its letter.
_ACCENTS = {"´": "\u0301", "¨": "\u0308", "ˇ": "\u030c", "˜": "\u0303", "ˆ": "\u0302"}
_DETACHED_ACCENT = re.compile(
    r"([´¨])([aeiouyıAEIOU])|(ˇ)([cszreCSZR])|(˜)([ano])|(ˆ)([aeo])(?=\w)"
)
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HYPHENATED_END = re.compile(r"([^\W\d_]+)-$")
_SENTENCE_END = re.compile(r"[.?!:][\"”’)\]]?$")
_PAGE_NUMBER = re.compile(r"(?:page )?[-– ]*#(?: ?(?:/|of) ?#)?[-– ]*")
_BLANK_LINES = re.compile(r"\n\s*\n")
_MARGIN_LINE_COUNT = 3
_MAX_PRINTED_LINE_LENGTH = 200


def _combine_accent(match: re.Match[str]) -> str:
    accent, letter = filter(None, match.groups())
    return letter.replace("ı", "i") + _ACCENTS[accent]


def clean_line(text: str) -> str:
    """Return `text` as one line, without ligatures, control characters or repeated spaces."""
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _split_page(page: str) -> list[str]:
    page = _DETACHED_ACCENT.sub(_combine_accent, _BROKEN_WORD.sub("-\n", page))
    return [clean_line(line) for line in _BLANK_LINES.sub("\n\n", page).strip().splitlines()]


def clean_lines(page: str) -> list[str]:
    """Return the cleaned lines of `page` that are not blank."""
    return [line for line in _split_page(page) if line]


def _get_margin_patterns(lines: list[str]) -> dict[int, str]:
    """Return the top and bottom lines of a page by index, with numbers replaced by #."""
    non_blank = [index for index, line in enumerate(lines) if line]
    return {
        index: re.sub(r"\d+", "#", lines[index].lower())
        for index in non_blank[:_MARGIN_LINE_COUNT] + non_blank[-_MARGIN_LINE_COUNT:]
        if len(lines[index]) <= _MAX_PRINTED_LINE_LENGTH
    }


def _remove_running_heads(pages: list[list[str]]) -> Iterator[str]:
    margins = [_get_margin_patterns(lines) if len(pages) > 1 else {} for lines in pages]
    page_counts = Counter(line for margin in margins for line in set(margin.values()))
    min_count = max(2, len(pages) // 3)  # Left and right pages have different heads.
    for lines, margin in zip(pages, margins, strict=True):
        for index, line in enumerate(lines):
            pattern = margin.get(index)
            if not pattern or not (
                page_counts[pattern] >= min_count or _PAGE_NUMBER.fullmatch(pattern)
            ):
                yield line


class _LineJoiner:
    """Reverses line wrapping, using the line width and the vocabulary of the whole text."""

    def __init__(self, lines: list[str]) -> None:
        lengths = sorted(len(line) for line in lines if line) or [0]
        self.full_width = lengths[len(lengths) * 3 // 4]
        self.words: set[str] = set()
        after_hyphen = False
        for line in lines:
            words = _WORD.findall(line.lower())
            hyphenated = line.endswith("-")
            self.words.update(words[after_hyphen : len(words) - hyphenated])
            after_hyphen = hyphenated

    def _is_one_word(self, left: str, following: str) -> bool:
        match = _WORD.match(following)
        if not match:
            return False
        right = match[0].partition("-")[0]
        if (left + right).lower() in self.words:
            return True
        if right[0].isupper() != left.isupper() or f"{left}-{right}".lower() in self.words:
            return False
        return not all(len(half) > 3 and half.lower() in self.words for half in (left, right))

    def _is_paragraph_end(self, line: str, following: str) -> bool:
        if not following:
            return True
        wrapped = 0.8 * self.full_width <= len(line) <= _MAX_PRINTED_LINE_LENGTH
        return not wrapped and not following[0].islower() and bool(_SENTENCE_END.search(line[-2:]))

    def iter_paragraphs(self, lines: list[str]) -> Iterator[str]:
        pieces: list[str] = []
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            if not line:
                continue
            if self._is_paragraph_end(line, following):
                yield "".join([*pieces, line])
                pieces = []
            elif line.endswith("-") and (hyphenated := _HYPHENATED_END.search(line[-40:])):
                pieces.append(line[:-1] if self._is_one_word(hyphenated[1], following) else line)
            else:
                pieces.append(line + " ")


def extract_sections(pages: list[str]) -> list[Section]:
    lines = list(_remove_running_heads([_split_page(page) for page in pages]))
    joiner = _LineJoiner(lines)
    sections = []
    ancestors: list[Heading] = []
    start = 0
    for index, heading in [*sorted(find_headings(lines).items()), (len(lines), Heading(0, ""))]:
        path = SECTION_SEPARATOR.join(parent.title for parent in ancestors if parent.title)
        sections.append(Section(path, list(joiner.iter_paragraphs(lines[start:index]))))
        ancestors = [*(parent for parent in ancestors if parent.level < heading.level), heading]
        start = index + 1
    return sections


def extract_chunks(*pages: str) -> list[ChunkRecord]:
    """Return the cleaned chunks of raw text, passed as one string or as one per page."""
    return split_into_chunks(extract_sections(list(pages)))
