"""Adding, editing and deleting one chunk of a paper's full text."""

from papers.changelog.curated_fields import set_curated_values
from papers.changelog.operations import OperationResult, build_result, get_label
from papers.changelog.registry import PAPER
from papers.changelog.rows import ChunkRow
from papers.changelog.tracking import TrackedEntity
from papers.exceptions import EntityUnavailable, make_validation_error
from papers.services.entities import begin_edit
from papers.services.validation.fields import Values
from papers.services.validation.paper import build_chunk_row, check_chunk, clean_chunk_values


def add_chunk(
    paper_id: int, values: Values, *, actor: str = "", revision: int | None = None
) -> OperationResult:
    """Add a chunk. If `values` has no index or offsets, it follows the last chunk."""
    cleaned = clean_chunk_values(values)
    with begin_edit(PAPER, paper_id, "Added a chunk to", actor, revision) as (unit_of_work, paper):
        chunks = paper.chunks
        _insert_chunk(paper, chunks, build_chunk_row(cleaned, chunks[-1] if chunks else None))
    return build_result(unit_of_work, paper_id)


def edit_chunk(
    paper_id: int, index: int, values: Values, *, actor: str = "", revision: int | None = None
) -> OperationResult:
    """Edit a chunk. If only the text's length changes, `end_char` and later chunks shift by it."""
    cleaned = clean_chunk_values(values)
    prefix = f"Edited chunk {index} of"
    with begin_edit(PAPER, paper_id, prefix, actor, revision) as (unit_of_work, paper):
        old, others = _partition_chunks(paper, index)
        new = PAPER.children["chunks"].make_row(**old | cleaned)
        start, end = old["start_char"], old["end_char"]
        if end - start == len(old["text"]) and (new["start_char"], new["end_char"]) == (start, end):
            delta = len(new["text"]) - len(old["text"])
            new["end_char"] += delta
            others = [
                _shift_chunk(chunk, delta) if chunk["start_char"] >= end else chunk
                for chunk in others
            ]
        _insert_chunk(paper, others, new)
    return build_result(unit_of_work, paper_id)


def delete_chunk(
    paper_id: int, index: int, *, actor: str = "", revision: int | None = None
) -> OperationResult:
    prefix = f"Deleted chunk {index} of"
    with begin_edit(PAPER, paper_id, prefix, actor, revision) as (unit_of_work, paper):
        _, others = _partition_chunks(paper, index)
        set_curated_values(paper, {"chunks": others})
    return build_result(unit_of_work, paper_id)


def _partition_chunks(paper: TrackedEntity, index: int) -> tuple[ChunkRow, list[ChunkRow]]:
    """Return the chunk with `index`, and the paper's other chunks."""
    for chunk in paper.chunks:
        if chunk["index"] == index:
            return chunk, [other for other in paper.chunks if other is not chunk]
    raise EntityUnavailable(f"{get_label(paper)} has no chunk {index}.")


def _insert_chunk(paper: TrackedEntity, others: list[ChunkRow], chunk: ChunkRow) -> None:
    check_chunk(chunk)
    if any(other["index"] == chunk["index"] for other in others):
        raise make_validation_error(f"The paper already has a chunk {chunk['index']}.", "index")
    set_curated_values(paper, {"chunks": sorted([*others, chunk], key=lambda row: row["index"])})


def _shift_chunk(chunk: ChunkRow, delta: int) -> ChunkRow:
    shifted = chunk.copy()
    shifted["start_char"] += delta
    shifted["end_char"] += delta
    check_chunk(shifted | {"text": "-"})  # Only the offsets are new.
    return shifted
