"""Decides which chunks a paper keeps when a record has text."""

from typing import TYPE_CHECKING

from papers.changelog.rows import ChunkRow
from papers.changelog.text_visibility import is_unpublished, set_text_hidden
from papers.importers.incoming_record import IncomingDocument
from papers.importers.report import Warn
from papers.importers.rows import to_rows

if TYPE_CHECKING:
    from papers.importers.field_rules.precedence import RecordMerger


def merge_chunks(merger: "RecordMerger") -> None:
    if isinstance(merger.incoming, IncomingDocument):
        return  # DocumentImporter stores its text.
    if is_unpublished(merger.paper):
        template = "its text replaces the unpublished text from {}"
        merger.warn("unpublished_text_replaced", template, merger.origins.get("chunks"))
        merger.paper.chunks = []
        set_text_hidden(merger.paper, False)
        del merger.origins["text_hidden"]
    current = merger.paper.chunks
    rows = to_rows(merger.record.chunks)
    is_excerpt = any(row["excerpt"] for row in rows)
    if current and merger.record.partial_text and merger.is_origin("chunks"):
        rows = _replace_span(current, rows, merger.previous.get("chunk_span"))
    elif current and is_excerpt != any(row["excerpt"] for row in current):
        if is_excerpt:
            return
    elif not merger.can_set("chunks"):
        if not merger.is_origin("chunks") and rows != current:
            warn_of_other_source(merger.warn, merger.origins)
        return
    merger.set_value("chunks", rows)


def warn_of_other_source(warn: Warn, origins: dict[str, str]) -> None:
    template = "the paper keeps its text from {}; only that source can replace it (see --source)"
    warn("text_from_other_source", template, origins.get("chunks", "a curator"))


def _replace_span(
    current: list[ChunkRow], rows: list[ChunkRow], old_span: list[int] | None
) -> list[ChunkRow]:
    """Replace the indexes in `old_span` with `rows`. No excerpt replaces a complete chunk."""
    first, last = old_span or (0, -1)
    stored = {row["index"]: row for row in current}
    merged = {index: row for index, row in stored.items() if not first <= index <= last}
    for row in rows:
        old = stored.get(row["index"])
        merged[row["index"]] = old if old and row["excerpt"] and not old["excerpt"] else row
    return [merged[index] for index in sorted(merged)]
