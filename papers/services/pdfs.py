"""Attaching and detaching a paper's PDF."""

import tempfile
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from msgspec.structs import asdict
from rapidfuzz import fuzz

from papers.bibliography.record import Problem, Record
from papers.changelog.curated_fields import set_curated_values
from papers.changelog.operations import OperationResult, build_result
from papers.changelog.pdf_storage import store_pdf
from papers.changelog.registry import PAPER
from papers.changelog.restrictions import record_required_restriction
from papers.changelog.rows import ChunkRow
from papers.changelog.text_visibility import set_text_hidden
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row
from papers.exceptions import make_validation_error
from papers.formats.base import MEGABYTE, ReadOptions, UnreadableFile
from papers.models import Paper
from papers.services.entities import begin_edit

MAX_PDF_SIZE = 100 * MEGABYTE
_MIN_EDITED_SIMILARITY = 80  # Percent.


def attach_pdf(
    paper_id: int,
    file: File,
    publish: bool = False,
    *,
    text_hidden: bool | None = None,
    actor: str = "",
    revision: int | None = None,
) -> OperationResult:
    """Store `file` and replace the paper's chunks with its text, unless it has none (a scan).

    `text_hidden` is set in the same operation; None leaves it unchanged.
    """
    if file.size > MAX_PDF_SIZE:
        message = f"The file is larger than the limit of {MAX_PDF_SIZE // MEGABYTE} MB."
        raise make_validation_error(message, "pdf")
    chunks = _read_chunks(file)
    with begin_edit(PAPER, paper_id, "Attached a PDF to", actor, revision) as (unit_of_work, paper):
        if text_hidden is False and paper["text_hidden"] and paper.chunks and not chunks:
            raise make_validation_error(
                "The file has no text, so this would show the hidden text that the paper has "
                "now. Keep both private, then look that text over.",
                "pdf",
            )
        set_text_hidden(paper, paper["text_hidden"] if text_hidden is None else text_hidden)
        if text_hidden:
            record_required_restriction(unit_of_work, [paper], "text_hidden")
        _set_pdf(paper, store_pdf(file), is_public=publish)
        if not publish:
            record_required_restriction(unit_of_work, [paper], "pdf_public")
        if chunks:
            set_curated_values(paper, {"chunks": chunks})
    return build_result(unit_of_work, paper_id)


def _set_pdf(paper: TrackedEntity, name: str, *, is_public: bool) -> None:
    """Set the PDF and remove its key from `origins`, so that no import replaces the file."""
    origins = {field: source for field, source in paper["origins"].items() if field != "pdf"}
    paper.update({"pdf": name, "pdf_public": is_public, "origins": origins})


def _read_chunks(file: File) -> list[Row]:
    from papers.formats.fulltext import NO_TEXT
    from papers.formats.registry import read_file

    with tempfile.NamedTemporaryFile(suffix=".pdf") as copy:
        copy.writelines(file.chunks())
        copy.flush()
        try:
            items = list(read_file(Path(copy.name), ReadOptions(format="pdf")))
        except UnreadableFile as error:
            raise make_validation_error(f"The file {error}.", "pdf") from None
    for item in items:
        if isinstance(item, Record):
            return [asdict(chunk) for chunk in item.chunks]
    problem = next(item for item in items if isinstance(item, Problem))
    if problem.message == NO_TEXT:
        return []
    raise make_validation_error(f"The file cannot be read: {problem.message}.", "pdf")


def detach_pdf(paper_id: int, *, actor: str = "", revision: int | None = None) -> OperationResult:
    """Remove the PDF and the chunks extracted from it. The file stays in storage, for undo."""
    file_chunks = _read_stored_chunks(paper_id)
    prefix = "Removed the PDF of"
    with begin_edit(PAPER, paper_id, prefix, actor, revision) as (unit_of_work, paper):
        if file_chunks is None:
            is_from_file = "chunks" in paper["curated"] or "pdf" in paper["origins"]
        else:
            is_from_file = _is_same_text(file_chunks, paper.chunks)
        if paper["pdf"] and is_from_file:
            set_curated_values(paper, {"chunks": []})
        _set_pdf(paper, "", is_public=False)
    return build_result(unit_of_work, paper_id)


def _read_stored_chunks(paper_id: int) -> list[Row] | None:
    """Return None if the paper has no stored PDF that can be read."""
    name = Paper.all_objects.filter(pk=paper_id).values_list("pdf", flat=True).first()
    if not name:
        return None
    try:
        with default_storage.open(name) as file:
            return _read_chunks(file)
    except (OSError, ValidationError):
        return None


def _is_same_text(original: list[Row], current: list[ChunkRow]) -> bool:
    """Whether `current` is `original`, allowing for a curator's edits."""
    texts = {row["text"] for row in original}
    if sum(row["text"] in texts for row in current) * 2 > len(current):
        return True
    if not (original and current):
        return False
    return fuzz.ratio(original[0]["text"], current[0]["text"]) >= _MIN_EDITED_SIMILARITY
