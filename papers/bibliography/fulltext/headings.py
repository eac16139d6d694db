"""Finding the section headings among the lines of a paper's raw text."""

import re
from typing import NamedTuple

_MARKDOWN = re.compile(r"(#{1,6}) +(\S.{0,150})")
_NUMBERED = re.compile(r"([1-9]\d?(?:\.[1-9]\d?){0,2}|[IVX]{1,4}(?=\.))(\.?) ([A-Z].{2,80})")
_LETTERED = re.compile(r"(?:Appendix )?([A-Z]):? ([A-Z].{2,35})")
_NOT_A_TITLE = re.compile(r"[.,;:]$|[=@]|\d\.\d|\d \d|[a-z]{2}\. |, \d|\bUniversit|\bet al\b")
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
_UNNUMBERED_TITLE = re.compile(
    r"abstract|references|bibliography|acknowledge?ments?|limitations|ethics statement"
    r"|(?:[a-z] )?appendi(?:x|ces)(?: [a-z])?",
    re.IGNORECASE,
)
_COMMON_TITLE = re.compile(
    r"introduction|background|related work|(?:materials and )?methods?|methodology|experiments?"
    r"|evaluation|results(?: and discussion)?|discussion|conclusions?(?: and future work)?",
    re.IGNORECASE,
)
_CAPITALS = re.compile(r"[A-Z][A-Z-]{4,}(?: [A-Z&-]+){0,6}")
_MAX_TITLE_WORDS = 12
_MAX_CANDIDATES = 1000  # Finding the outline is quadratic; a book has a few hundred.


class Heading(NamedTuple):
    level: int
    title: str


class _Candidate(NamedTuple):
    line_index: int
    number: tuple[int, ...]
    style: str
    title: str


def _parse_candidate(index: int, line: str) -> _Candidate | None:
    match = _NUMBERED.fullmatch(line)
    if not match or _NOT_A_TITLE.search(match[3]) or match[3].count(" ") >= _MAX_TITLE_WORDS:
        return None
    if match[1] in _ROMAN:
        return _Candidate(index, (_ROMAN.index(match[1]) + 1,), "roman", match[3])
    if match[1][0].isdigit():
        return _Candidate(index, tuple(map(int, match[1].split("."))), match[2], match[3])
    return None


def _count_skipped_numbers(before: tuple[int, ...], after: tuple[int, ...]) -> int | None:
    """Return how many headings are missing between two numbers, or None if out of order."""
    for depth, number in enumerate(after):
        previous = before[depth] if depth < len(before) else 0
        if number != previous:
            return number - previous - 1 + sum(after[depth + 1 :]) if number > previous else None
    return None


def _find_best_outline(candidates: list[_Candidate]) -> tuple[float, list[_Candidate]]:
    """Return the best-scoring increasing sequence. It excludes lists, footnotes and table rows."""
    outlines: list[tuple[float, list[_Candidate]]] = [(0, [])]
    for candidate in candidates:
        weight = 2 if _COMMON_TITLE.match(candidate.title) else 1
        options = []
        for score, outline in outlines:
            skipped = _count_skipped_numbers(
                outline[-1].number if outline else (), candidate.number
            )
            if skipped is not None and skipped <= 2:
                options.append((score + weight - 0.4 * skipped, outline))
        if options:
            score, outline = max(options, key=lambda option: option[0])
            outlines.append((score, [*outline, candidate]))
    return max(outlines, key=lambda option: option[0])


def _find_outline(lines: list[str]) -> list[_Candidate]:
    candidates = list(filter(None, map(_parse_candidate, range(len(lines)), lines)))[
        :_MAX_CANDIDATES
    ]
    outlines = [
        _find_best_outline(
            [item for item in candidates if item.style == style or len(item.number) > 1]
        )
        for style in ("", ".", "roman")
    ]
    outline = max(outlines, key=lambda option: option[0])[1]
    # A plain numbered list is not an outline.
    is_plausible = any(len(item.number) > 1 or _COMMON_TITLE.match(item.title) for item in outline)
    return outline if is_plausible else []


def _make_heading(level: int, title: str) -> Heading:
    return Heading(level, title.capitalize() if title.isupper() and len(title) > 6 else title)


def _find_appendices(lines: list[str], headings: dict[int, Heading]) -> dict[int, Heading]:
    """Return the lettered headings after the references: "A Proofs", "B More Results"."""
    starts = [index for index, heading in headings.items() if heading.title.lower() == "references"]
    appendices: dict[int, Heading] = {}
    for index in range(starts[-1] + 1, len(lines)) if starts else ():
        match = _LETTERED.fullmatch(lines[index])
        if not match or ord(match[1]) - ord("A") != len(appendices):
            continue
        # A cited title can start with "A" too, but fills its line.
        follows_reference = appendices or lines[index - 1][-1:] in ".0123456789"
        if follows_reference and not _NOT_A_TITLE.search(match[2]):
            appendices[index] = _make_heading(1, match[2])
    return appendices


def find_headings(lines: list[str]) -> dict[int, Heading]:
    """Return headings by line index: Markdown headings, or else numbered and standard ones."""
    markdown = {
        index: Heading(len(match[1]), match[2])
        for index, line in enumerate(lines)
        # "# of words" in a table is not a heading, and has no blank line above it.
        if (match := _MARKDOWN.fullmatch(line)) and not (index and lines[index - 1])
    }
    if len(markdown) > 1:
        first, *later = markdown.items()
        if all(first[1].level < heading.level for _, heading in later):
            markdown[first[0]] = Heading(first[1].level, "")  # The title is not a section.
        return markdown
    headings = {
        item.line_index: _make_heading(len(item.number), item.title)
        for item in _find_outline(lines)
    }
    numbered = len(headings) > 1
    for index, line in enumerate(lines):
        is_standard = _UNNUMBERED_TITLE.fullmatch(line) or (
            not numbered and _COMMON_TITLE.fullmatch(line)
        )
        if is_standard and line[0].isupper():
            headings[index] = _make_heading(1, line)
    if numbered:
        headings = _find_appendices(lines, headings) | headings
    if not numbered and sum(lines[index].isupper() for index in headings) > 2:
        for index, line in enumerate(lines):
            if _CAPITALS.fullmatch(line):
                headings[index] = _make_heading(1, line)
    return headings
