"""Conversion of a paper's chunks to the headings, paragraphs and gaps of the reader page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from papers.bibliography.record import SECTION_SEPARATOR
from papers.db.bulk import Row
from papers.presentation.passage_links import extract_letters

# Offsets include headings and white space. A larger distance between chunks is missing text.
_MAX_CHUNK_DISTANCE = 300
_HEADING = re.compile(r"(?!Table|Figure)[A-Z](?:(?!REF\d|FORM\d)[^=]){1,70}[\w)?]")
_MAX_HEADING_WORDS = 8
_MAX_HEADING_DEPTH = 3
_FRONT_MATTER_LINE_COUNT = 12

ABSTRACT_INDEX = -1  # The index of the chunk that represents the abstract.


@dataclass(slots=True)
class Line:
    """A heading, a paragraph, or the part of a paragraph that is in one chunk."""

    text: str
    chunk: Row
    is_heading: bool = False  # If so, `text` is the full section path.
    is_stored: bool = True  # False for a heading that comes from the chunk's section.
    is_continuation: bool = False  # It continues the previous line's paragraph.
    follows_gap: bool = False
    is_truncated: bool = False
    linked_range: tuple[int, int] | None = None  # The offsets of the linked passage in `text`.

    @property
    def heading(self) -> tuple[int, str]:
        """The depth and title of a heading line."""
        path = self.text.split(SECTION_SEPARATOR)
        return min(len(path), _MAX_HEADING_DEPTH), path[-1]


def build_lines(chunks: Sequence[Row]) -> list[Line]:
    has_sections = any(chunk["section"] for chunk in chunks)
    lines: list[Line] = []
    previous = None
    for chunk in chunks:
        follows_gap = _is_after_gap(chunk, previous)
        is_same_section = previous and previous["section"] == chunk["section"]
        chunk_lines = [] if is_same_section else list(_iter_new_headings(chunk, previous))
        is_joined = not (chunk_lines or follows_gap) and _is_continuation(chunk, previous)
        raw_lines = _remove_overlap(chunk, previous).split("\n")
        for index, line_text in enumerate(raw_lines):
            if line_text := line_text.strip():
                # A chunk's last line may be a truncated sentence, so it is never a heading.
                is_complete = index < len(raw_lines) - 1
                is_heading = not has_sections and is_complete and _is_heading(line_text)
                continues = is_joined and not (index or is_heading or lines[-1].is_heading)
                chunk_lines.append(Line(line_text, chunk, is_heading, is_continuation=continues))
        if chunk_lines:
            chunk_lines[0].follows_gap = follows_gap
            chunk_lines[-1].is_truncated = chunk["excerpt"]
        lines += chunk_lines
        previous = chunk if lines else None
    return lines


def prepend_abstract(lines: list[Line], abstract: str) -> list[Line]:
    """Prepend `abstract` to `lines`, unless the source's text already includes it."""
    front_matter = lines[:_FRONT_MATTER_LINE_COUNT]
    if not (lines and abstract) or any(line.text.lower() == "abstract" for line in front_matter):
        return lines
    front_text = "".join(line.text for line in front_matter)
    if extract_letters(abstract[:60]) in extract_letters(front_text):
        return lines
    chunk = {"index": ABSTRACT_INDEX, "section": "Abstract", "text": abstract, "start_char": 0}
    paragraphs = [Line(text, chunk) for text in abstract.split("\n") if text.strip()]
    return [Line("Abstract", chunk, is_heading=True, is_stored=False), *paragraphs, *lines]


def _is_after_gap(chunk: Row, previous: Row | None) -> bool:
    if previous is None:
        return chunk["index"] > 0 and chunk["start_char"] > 0
    distance = chunk["start_char"] - previous["end_char"]
    skips_index = chunk["index"] > previous["index"] + 1
    return distance > _MAX_CHUNK_DISTANCE or (skips_index and distance > 2)


def _iter_new_headings(chunk: Row, previous: Row | None) -> Iterator[Line]:
    """Yield the headings in the section path of `chunk` that `previous` has not opened."""
    path = chunk["section"].split(SECTION_SEPARATOR) if chunk["section"] else []
    previous_path = previous["section"].split(SECTION_SEPARATOR) if previous else []
    for depth in range(1, len(path) + 1):
        if path[:depth] != previous_path[:depth] or depth == len(path):
            yield Line(SECTION_SEPARATOR.join(path[:depth]), chunk, True, is_stored=False)


def _remove_overlap(chunk: Row, previous: Row | None) -> str:
    text = chunk["text"]
    overlap = previous["end_char"] - chunk["start_char"] if previous else 0
    if previous and overlap > 0 and previous["text"].rstrip().endswith(text[:overlap].strip()):
        return text[overlap:]
    return text


def _is_continuation(chunk: Row, previous: Row | None) -> bool:
    if not previous or previous["excerpt"] or previous["text"].endswith("\n"):
        return False
    # Two characters between chunks are a paragraph break.
    return chunk["start_char"] - previous["end_char"] < 2 and chunk["start_char"] > 0


def _is_heading(line: str) -> bool:
    """Detect a heading in text from a source that supplies no sections."""
    if len(line) > 300:
        return False
    is_short = line.count(" ") < _MAX_HEADING_WORDS
    return SECTION_SEPARATOR in line or (is_short and bool(_HEADING.fullmatch(line)))
