"""Splitting a paper's full text into chunks."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from papers.bibliography.record import ChunkRecord

MAX_CHUNK_LENGTH = 1000
PARAGRAPH_BREAK = "\n\n"
_WINDOW_LENGTH = 16 * MAX_CHUNK_LENGTH

_UNSPLITTABLE = re.compile(
    r"\$[^$\n]{1,300}\$"
    r"|\b(?:[A-Z]|al|cf|e\.g|i\.e|Eqs?|Figs?|Sec|Tab|No|pp|[Vv]ol|vs|resp|approx|Dr|Prof)\. "
)


class Section(NamedTuple):
    path: str  # Headings, joined by SECTION_SEPARATOR.
    paragraphs: list[str]


def join_sections(sections: Iterable[Section]) -> str:
    """Return the text that chunk offsets refer to. It does not include the headings."""
    return PARAGRAPH_BREAK.join(text for section in sections for text in section.paragraphs)


def _split_text(text: str) -> Iterator[tuple[int, str]]:
    """Yield each chunk with its offset in `text`, in linear time.

    For each chunk the splitter scans to the next sentence end, however distant, so it is given one
    window at a time. Chunks near the end of a window are discarded and split again in the next.
    """
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter(MAX_CHUNK_LENGTH)
    start = 0
    while start < len(text):
        window = text[start : start + _WINDOW_LENGTH]
        is_last = start + len(window) == len(text)
        limit = len(window) if is_last else len(window) - 2 * MAX_CHUNK_LENGTH
        chunks = [chunk for chunk in splitter.chunk_indices(window) if chunk[0] < limit]
        yield from ((start + offset, chunk) for offset, chunk in chunks)
        start += chunks[-1][0] + len(chunks[-1][1]) if chunks and not is_last else limit


def split_into_chunks(sections: Iterable[Section]) -> list[ChunkRecord]:
    """Split at paragraph ends, else at sentence ends. No chunk spans two sections."""
    chunks: list[ChunkRecord] = []
    section_start = 0
    for section in sections:
        if not section.paragraphs:
            continue
        text = join_sections([section])
        # The splitter would take "et al." for a sentence end, so it gets a text of equal length
        # in which abbreviations and formulas are plain words.
        masked = _UNSPLITTABLE.sub(lambda match: "X" * len(match[0]), text)
        for offset, piece in _split_text(masked):
            start = section_start + offset
            content = text[offset : offset + len(piece)]
            end = start + len(content)
            chunks.append(ChunkRecord(len(chunks), content, start, end, section.path))
        section_start += len(text) + len(PARAGRAPH_BREAK)
    return chunks
