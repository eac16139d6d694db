"""The chunk data set: one row per chunk, which identifies its paper by URL and title."""

from collections.abc import Iterable, Iterator

from papers.bibliography.identifiers import parse_identifier
from papers.bibliography.record import ChunkRecord, Item, Link, Record
from papers.formats.base import Fields, InvalidEntry, LocatedRow, RowOrProblem, make_problem
from papers.formats.coercion import as_integer, as_list, as_text
from papers.formats.grouping import read_groups

_ELLIPSES = ("...", "…")


def _get_paper_key(row: Fields) -> str:
    url = as_text(row.get("source_url"))
    key = parse_identifier(url) or url.strip() or as_text(row.get("title"))
    if not key:
        message = "the chunk has neither a source_url nor a title"
        raise InvalidEntry(message, code="chunk_without_paper")
    return str(key)


def _parse_number(row: Fields, column: str) -> int | None:
    number = as_integer(row.get(column))
    if (number is None and as_text(row.get(column)).strip()) or (number or 0) < 0:
        message, value = "{} must be a whole number from 0, not {}", repr(str(row[column])[:40])
        raise InvalidEntry(message, column, value, code="invalid_chunk_number")
    return number


def _to_chunk(row: Fields) -> ChunkRecord:
    text = as_text(row.get("chunk")).replace("\r\n", "\n")
    index = _parse_number(row, "chunk_idx")
    if index is None:
        raise InvalidEntry("the chunk has no chunk_idx", code="missing_chunk_index")
    if not text.strip():
        raise InvalidEntry("the chunk is empty", code="empty_chunk")
    start = _parse_number(row, "chunk_start_char") or 0
    end = _parse_number(row, "chunk_end_char") or start + len(text)
    if end < start:
        message = "chunk_end_char is less than chunk_start_char"
        raise InvalidEntry(message, code="reversed_chunk_span")
    # A complete chunk can lack some whitespace. The viewer's excerpts end in an ellipsis.
    is_excerpt = text.rstrip().endswith(_ELLIPSES) and end - start > len(text) + 1
    return ChunkRecord(index, text, start, end, as_text(row.get("section")), is_excerpt)


def _read_paper(rows: list[LocatedRow]) -> Iterator[Item]:
    chunks: dict[int, ChunkRecord] = {}
    title = ""
    for location, row in rows:
        try:
            title = title or as_text(row.get("title")).strip()
            chunk = _to_chunk(row)
            if chunks.setdefault(chunk.index, chunk) != chunk:
                message = "an earlier row has another text for chunk {}"
                raise InvalidEntry(message, chunk.index, code="conflicting_chunk")
        except ValueError as error:
            yield make_problem(location, error)
    if chunks:
        location, row = rows[0]
        url = as_text(row.get("source_url"))
        yield Record(
            title=title,
            identifiers=as_list(parse_identifier(url)),
            links=[Link("page", url)],
            chunks=[chunks[index] for index in sorted(chunks)],
            provider="Chunks",
            provider_id=f"{_get_paper_key(row)[:400]}#{min(chunks)}",
            supplement=True,
            partial_text=True,
            place=location,
        )


def can_read(row: Fields) -> bool:
    return "chunk" in row and "chunk_idx" in row


def read(rows: Iterable[RowOrProblem]) -> Iterator[Item]:
    return read_groups(rows, _get_paper_key, _read_paper)
