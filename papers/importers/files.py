"""Importing files and directories."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from papers.bibliography.problems import CodedMessage, replace_text
from papers.bibliography.record import Record
from papers.formats.base import ReadOptions, UnknownFormat, UnreadableFile
from papers.formats.registry import read_file
from papers.importers.batching import Task, make_task
from papers.importers.incoming_record import IncomingDocument
from papers.importers.report import ImportIssue, ImportReport
from papers.importers.runner import run_import

Progress = Callable[[int, int], None]  # Bytes read, and total bytes.


@dataclass(frozen=True)
class _File:
    path: Path
    in_directory: bool  # Not named by the caller, so an unknown format is not an error.

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0


def to_printable_path(path: Path | str) -> str:
    """Decode `path`, replacing bytes that are not valid UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def _iter_files(path: Path, in_directory: bool = False) -> Iterator[_File]:
    if not os.path.isdir(path) or not os.access(path, os.R_OK | os.X_OK):
        yield _File(path, in_directory)
    elif not (in_directory and path.is_symlink()):  # A symlink could form a cycle.
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _iter_files(child, in_directory=True)


def _get_import_order(file: _File) -> int:
    """Sort key. Venue files come first: renaming a venue later would reindex all its papers.

    PDFs come last, after the records of their papers.
    """
    return {".yaml": -1, ".yml": -1, ".pdf": 1}.get(file.path.suffix.lower(), 0)


def import_files(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    *,
    source: str = "",
    paper_id: int | None = None,
    publish: str = "",
    actor: str = "",
    dry_run: bool = False,
    strict: bool = False,
    progress: Progress = lambda read_size, total_size: None,
    names_only: bool = False,
) -> ImportReport:
    """`paper_id` is the paper whose text the files are. `names_only` reports base names."""
    from papers.formats.fulltext import DocumentRecord  # Slow to load.

    files = [file for path in paths for file in _iter_files(path)]
    files.sort(key=_get_import_order)
    total = sum(file.size for file in files)

    def read_file_tasks(path: Path, label: str, offset: int) -> Iterator[Task]:
        name = to_printable_path(path.name).removesuffix(".gz")
        items = read_file(
            path, options or ReadOptions(), lambda size: progress(offset + size, total)
        )
        for item in items:
            if not isinstance(item, Record):
                yield make_task(item, "", label)
            elif isinstance(item, DocumentRecord):
                record, page = item.to_record(), item.first_page
                details = {"path": path, "first_page": page, "publish": publish}
                task = IncomingDocument.from_record(
                    record, source or name, label, paper_id, **details
                )
                # The digest covers only the likeliest identifier, so the others are added after.
                record.identifiers = list(dict.fromkeys(record.identifiers + page.identifiers))
                yield task
            elif paper_id and not item.supplement:
                message = "contains records, but --paper is for a paper's text"
                raise UnreadableFile(CodedMessage("not_full_text", message))
            else:
                yield make_task(item, source or item.provider or name, label, paper_id)

    def read_tasks(report: ImportReport) -> Iterator[Task]:
        offset = 0
        for file in files:
            label = to_printable_path(file.path.name if names_only else file.path)
            report.files.append(label)
            try:
                yield from read_file_tasks(file.path, label, offset)
            except UnreadableFile as error:
                if file.in_directory and isinstance(error, UnknownFormat):
                    yield ImportIssue(label, "", replace_text(str(error), f"ignored: {error}"))
                else:
                    report.unreadable.append(ImportIssue(label, "", str(error)))
                    yield report.unreadable[-1]
            offset += file.size
            progress(offset, total)

    names = ", ".join(to_printable_path(path.name or path) for path in paths[:3])
    summary = f"Import of {names}{f' and {len(paths) - 3} more' if len(paths) > 3 else ''}"
    return run_import(read_tasks, summary=summary, actor=actor, dry_run=dry_run, strict=strict)
