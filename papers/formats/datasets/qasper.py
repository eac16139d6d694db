"""QASPER: the sectioned text of arXiv papers, in its original layout and in Hugging Face's."""

from typing import Any

from papers.bibliography.fulltext.chunking import Section, split_into_chunks
from papers.bibliography.fulltext.extraction import clean_line
from papers.bibliography.identifiers import format_arxiv_number
from papers.bibliography.record import SECTION_SEPARATOR, Identifier, Record
from papers.bibliography.text.latex import from_pasted_latex
from papers.formats.base import Fields, make_row_reader
from papers.formats.coercion import as_list, as_text, get_unused_fields

_MAPPED = {"id", "title", "abstract", "full_text", "figures_and_tables"}


def _to_objects(value: Any) -> list[Fields]:
    """Return a list of objects. Hugging Face stores one as an object of parallel lists."""
    if isinstance(value, dict):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return as_list(value)


def _to_section(name: Any, paragraphs: Any) -> Section:
    headings = filter(None, map(clean_line, as_text(name).split(SECTION_SEPARATOR.strip())))
    cleaned = filter(None, map(clean_line, map(as_text, as_list(paragraphs))))
    return Section(SECTION_SEPARATOR.join(headings), list(cleaned))


def _to_record(row: Fields) -> Record:
    raw_id = row.get("id")
    arxiv_id = format_arxiv_number(raw_id) if isinstance(raw_id, float) else as_text(raw_id)
    sections = [
        _to_section(section.get("section_name"), section.get("paragraphs"))
        for section in _to_objects(row["full_text"])
    ]
    captions = [figure.get("caption") for figure in _to_objects(row.get("figures_and_tables"))]
    return Record(
        title=from_pasted_latex(as_text(row.get("title"))),
        abstract=from_pasted_latex(as_text(row.get("abstract"))),
        identifiers=[Identifier("arxiv", arxiv_id)],
        chunks=split_into_chunks([*sections, _to_section("Figures and tables", captions)]),
        extra=get_unused_fields(row, _MAPPED),
        provider="QASPER",
        provider_id=arxiv_id,
        supplement=True,
    )


def can_read(row: Fields) -> bool:
    return "id" in row and isinstance(row.get("full_text"), list | dict)


read = make_row_reader(_to_record)
