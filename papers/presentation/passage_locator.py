"""Location of a passage link's text in the paper's current chunks."""

import re
from bisect import bisect_right
from enum import StrEnum
from itertools import accumulate

from papers.bibliography.text.maths import split_maths
from papers.presentation.passage_links import PassageLink, extract_letters
from papers.presentation.reader_layout import ABSTRACT_INDEX, Line

_MIN_OPENING_LETTERS = 20
# The request sets both the number of candidates and the length that is checksummed at each.
_MAX_CHECKSUM_LETTERS = 20_000_000
# Text without spaces is split after each punctuation mark.
_WORD = re.compile(r"[^\s。！？，；]+[。！？，；]*")


class PassageMatch(StrEnum):
    FULL = "full"
    OPENING = "opening"  # Only the opening words are still there.
    NONE = "none"


class _LetterSequence:
    """The concatenated letters of `lines`."""

    def __init__(self, lines: list[tuple[Line, str]]) -> None:
        self.lines = [line for line, _ in lines]
        self.text = "".join(letters for _, letters in lines)
        self.starts = [0, *accumulate(len(letters) for _, letters in lines)]

    def find_openings(self, link: PassageLink) -> list[int]:
        """Sort the opening's offsets by distance from `link.start_char`, the title's last."""

        def get_sort_key(offset: int) -> tuple[bool, int]:
            index = bisect_right(self.starts, offset) - 1
            return index == 0, abs(self.lines[index].chunk["start_char"] - link.start_char)

        return sorted(link.find_openings(self.text), key=get_sort_key)

    def mark_range(self, start: int, end: int) -> None:
        for line, first, last in zip(self.lines, self.starts, self.starts[1:], strict=False):
            if first < end and last > start:
                line.linked_range = _get_character_range(line.text, start - first, end - first)


def mark_passage(lines: list[Line], link: PassageLink, title: str) -> PassageMatch:
    """Set `linked_range` on the `lines` that contain the passage of `link`."""
    pairs = [(line, extract_letters(line.text)) for line in lines]
    stored = [pair for pair in pairs if pair[0].is_stored]
    if not link.length:  # A passage without letters is identified by its offset.
        for line, letters in stored:
            if not letters and line.chunk["start_char"] == link.start_char:
                line.linked_range = 0, len(line.text)
                return PassageMatch.FULL
    # The link may come from a source whose chunks included the title, or the headings too.
    title_pair = Line(title, lines[0].chunk), extract_letters(title)
    with_headings = [p for p in pairs if p[0].is_stored or p[0].chunk["index"] != ABSTRACT_INDEX]
    sequences = [_LetterSequence([title_pair, *variant]) for variant in (stored, with_headings)]
    openings = [(seq, offset) for seq in sequences for offset in seq.find_openings(link)]
    for sequence, offset in openings[: _MAX_CHECKSUM_LETTERS // max(link.length, 1)]:
        if link.matches_at(sequence.text, offset):
            sequence.mark_range(offset, offset + link.length)
            return PassageMatch.FULL
    length = len(extract_letters(link.opening))
    # An opening that is only in the title, which is line 0, does not locate the passage.
    openings = [(sequence, offset) for sequence, offset in openings if offset >= sequence.starts[1]]
    if openings and length >= _MIN_OPENING_LETTERS:
        sequence, offset = openings[0]
        sequence.mark_range(offset, offset + length)
        return PassageMatch.OPENING
    return PassageMatch.NONE


def _get_character_range(text: str, first: int, last: int) -> tuple[int, int]:
    """Convert a range of letters to the character range of the words and formulas around it."""
    spans: list[tuple[int, int]] = []
    offset = letter_offset = 0
    for segment, is_maths in split_maths(text):
        words = [(0, len(segment))] if is_maths else [m.span() for m in _WORD.finditer(segment)]
        for start, end in words:
            letter_count = len(extract_letters(segment[start:end]))
            # Punctuation between spaces belongs to the preceding word.
            is_attached = not letter_count and (letter_offset <= last if spans else first <= 0)
            if is_attached or (letter_offset < last and letter_offset + letter_count > first):
                spans.append((offset + start, offset + end))
            letter_offset += letter_count
        offset += len(segment)
    return (spans[0][0], spans[-1][1]) if spans else (0, len(text))
