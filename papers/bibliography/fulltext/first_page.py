"""The first page of a PDF or text file, and whether a given title heads it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from papers.bibliography.match_keys import are_titles_different, fold_text, make_title_key
from papers.bibliography.record import Identifier

_HEADER_LINE_COUNT = 15
_MAX_TITLE_LINE_COUNT = 6
_MAX_LINE_LENGTH = 500
_PREFIX_LENGTH = 6
_TEX_COMMAND = re.compile(r"\\[a-zA-Z]+")
_LINE_LABEL = re.compile(r"^(?:#+|title:) *", re.IGNORECASE)
# Words that make a heading that of a document about the paper.
_COMMENTARY = (
    r"notes?|comments?|commentary|reply|response|rebuttal|review|report|summary|erratum"
    r"|corrigendum|correction|supplement(?:ary \w+)?"
)
_COMMENTARY_WORD = re.compile(rf"\b(?:{_COMMENTARY})\b")
_COMMENTARY_LINE = re.compile(
    rf"(?:\w+ ){{0,2}}(?:{_COMMENTARY}) (?:on|to|of|for|about)"
    r"|(?:(?:my|private|reading) )*notes|referee(?: s)? report"
)


class TitleMatch(NamedTuple):
    """Sorts the best match first."""

    line_index: int
    edit_distance: int


@dataclass(frozen=True)
class FirstPage:
    lines: list[str]  # Cleaned, not blank, and above any list of references.
    identifiers: list[Identifier]  # All that it prints, those of cited works included.
    file_identifier: Identifier | None  # Set if the file's name is nothing but an identifier.
    is_pdf: bool

    def find_title(self, title: str) -> TitleMatch | None:
        """Return where `title` is printed as a heading. A mention in a sentence does not count."""
        title = _TEX_COMMAND.sub("", title)
        expected = _build_key(title)
        # A PDF can draw its title last, so there an exact match counts on any line.
        line_count = len(self.lines) if self.is_pdf else _HEADER_LINE_COUNT
        matches = []
        for index, heading in self._iter_headings(line_count):
            key = _build_key(heading)
            if key == expected or (index < _HEADER_LINE_COUNT and _is_variant(title, heading)):
                matches.append(TitleMatch(index, Levenshtein.distance(key, expected)))
        return min(matches, key=lambda match: match.edit_distance, default=None)

    def list_title_keys(self) -> set[str]:
        """Return the `title_key` of each possible title at the top of the page."""
        return {make_title_key(heading) for _, heading in self._iter_headings(_HEADER_LINE_COUNT)}

    def has_name(self, name: str) -> bool:
        return _build_key(name) in _build_key(" ".join(self.lines))

    def _iter_headings(self, line_count: int) -> Iterator[tuple[int, str]]:
        """Yield each run of consecutive lines that could be a title, with its first index."""
        lines = [_LINE_LABEL.sub("", line[:_MAX_LINE_LENGTH]) for line in self.lines]
        for start, line in enumerate(lines[:line_count]):
            for end in range(start, min(start + _MAX_TITLE_LINE_COUNT, len(lines))):
                yield start, " ".join(lines[start : end + 1])
            if _COMMENTARY_LINE.fullmatch(fold_text(line)):
                return


def _build_key(text: str) -> str:
    """Spaces are dropped: small capitals and hyphenation put them inside words."""
    return (fold_text(text) or text).replace(" ", "")


def _is_variant(title: str, heading: str) -> bool:
    """Whether `heading` is `title` with a footnote mark, a formula or a subtitle changed."""
    expected, key = _build_key(title), _build_key(heading)
    max_distance = min(3, len(expected) // 12)
    is_close = Levenshtein.distance(key, expected, score_cutoff=max_distance) <= max_distance
    if not is_close and key[:_PREFIX_LENGTH] != expected[:_PREFIX_LENGTH]:
        return False
    added_words = set(_COMMENTARY_WORD.findall(fold_text(heading))) - set(fold_text(title).split())
    return not added_words and not are_titles_different(title, heading)
