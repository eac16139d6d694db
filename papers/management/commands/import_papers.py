import gc
import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.db import connection
from tqdm import tqdm

from papers.bibliography.identifiers import parse_identifier
from papers.bibliography.text.pluralization import format_count
from papers.formats.base import ReadOptions
from papers.formats.registry import FORMATS
from papers.importers import ImportReport, import_files
from papers.importers.files import to_printable_path
from papers.importers.fulltext.publishing import PUBLISH_LEVELS, format_publish_command
from papers.management.base import CatalogueCommand
from papers.models import Paper
from papers.selectors.identifiers import get_paper_ids_by_identifier

_MAX_LINES = 50
_JSON_KEYS = ("file", "place", "message", "skipped", "paper_id", "code")
# Imported text must not send escape sequences to the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], " ")


class Command(CatalogueCommand):
    help = "Import papers from files and directories. Running it again is safe."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="PATH")
        add("--format", default="", choices=sorted(FORMATS), help="if it is not detected")
        add("--source", default="", metavar="NAME", help="default: the provider or file name")
        add("--encoding", default="", metavar="E", help="of text that is not UTF-8, such as cp1252")
        add("--column", action="append", default=[], metavar="FIELD=HEADER", help="map a column")
        add("--paper", metavar="ID", help="the paper whose text this is: its id, DOI or arXiv id")
        add(
            "--publish",
            default="",
            choices=PUBLISH_LEVELS,
            help="text: publish the text of PDFs and text files; files: also store and publish "
            "the PDFs. By default, and with metadata, both stay private",
        )
        add("--dry-run", action="store_true", help="show what would happen, and write nothing")
        add("--strict", action="store_true", help="write nothing if any record is invalid")
        add("--json", action="store_true", help="print the counts and problems as one object")

    def handle(self, *args: Any, **options: Any) -> None:
        read_options = ReadOptions(
            options["format"], options["encoding"], _parse_columns(options["column"])
        )
        paper_id = _get_paper_id(to_printable_path(options["paper"])) if options["paper"] else None
        _tune_for_bulk()
        with tqdm(
            unit="B",
            unit_scale=True,
            leave=False,
            file=self.stderr._out,
            disable=not (options["verbosity"] and self.stderr.isatty()),
        ) as bar:

            def update_progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            try:
                report = import_files(
                    [Path(path) for path in options["paths"]],
                    read_options,
                    source=to_printable_path(options["source"]).strip()[:100],
                    paper_id=paper_id,
                    publish=options["publish"],
                    dry_run=options["dry_run"],
                    strict=options["strict"],
                    progress=update_progress,
                )
            except KeyboardInterrupt:
                raise CommandError("stopped; run it again to finish", returncode=130) from None

        has_private_text = report.private_file_count and not report.rejected
        command = _format_command(options) if has_private_text else None
        if options["json"]:
            problems = [
                {key: getattr(issue, key) for key in _JSON_KEYS} for issue in report.problems
            ]
            private = {
                "private_file_count": report.private_file_count,
                "private_files": report.private_files,
                "publish_command": command,
            }
            self.stdout.write(json.dumps({**report.get_totals(), "problems": problems, **private}))
        elif options["verbosity"]:
            limit = None if options["verbosity"] > 1 else _MAX_LINES
            self._write_summary(report, limit)
            if command:
                self._write_private_files(report, limit, command)
        if report.unreadable:
            lines = (str(issue).translate(_CONTROL_CHARACTERS) for issue in report.unreadable)
            raise CommandError("\n".join(lines))
        if report.rejected:
            raise CommandError("nothing was written, because of --strict and the skipped records")

    def _write_summary(self, report: ImportReport, limit: int | None) -> None:
        if report.dry_run and not report.rejected:
            plans = [
                f"would create: {outcome.title}"
                if outcome.action == "created"
                else f"would change {', '.join(outcome.fields)}: {outcome.title}"
                for outcome in report.outcomes
                if outcome.action in ("created", "updated")
            ]
            self._write_lines(plans[:limit], report.counts["created"] + report.counts["updated"])
        problems = [problem for problem in report.problems if problem not in report.unreadable]
        problems.sort(key=lambda problem: not problem.skipped)
        self._write_lines(
            list(map(str, problems[:limit])), report.problem_count - len(report.unreadable)
        )

        if report.venues_described:
            self.stdout.write(f"Read {report.venues_described:,} venue descriptions.")
        if report.read or not (report.unreadable or report.venues_described):
            counts = ", ".join(f"{count:,} {action}" for action, count in report.counts.items())
            ending = " Nothing was written." if report.dry_run else ""
            self.stdout.write(f"Read {format_count(report.read, 'record')}: {counts}.{ending}")

    def _write_private_files(self, report: ImportReport, limit: int | None, command: str) -> None:
        verb = "would stay" if report.dry_run else "stays"
        files = format_count(report.private_file_count, "file")
        self.stdout.write(f"The text of {files} {verb} private:")
        lines = [f"  {file}" for file in report.private_files[:limit]]
        self._write_lines(lines, report.private_file_count)
        self.stdout.write(f"To publish it, run: {command}".translate(_CONTROL_CHARACTERS))

    def _write_lines(self, lines: list[str], total: int) -> None:
        for line in lines:
            self.stdout.write(line.translate(_CONTROL_CHARACTERS))
        if total > len(lines):
            self.stdout.write(f"… and {total - len(lines):,} more (-v 2 lists up to 10,000)")


def _format_command(options: dict[str, Any]) -> str:
    """Return this command line, as it was started, with `--publish text`."""
    program = {
        "manage.py": [sys.orig_argv[0], sys.argv[0]],
        "paper-catalogue": [sys.argv[0]],
    }.get(Path(sys.argv[0]).name, ["paper-catalogue"])
    values = [(name, options[name]) for name in ("format", "source", "encoding", "paper")]
    values += [("column", pair) for pair in options["column"]]
    return format_publish_command(map(to_printable_path, options["paths"]), values, program)


def _tune_for_bulk() -> None:
    # A batch allocates a million objects and no cycles; the default would scan them repeatedly.
    gc.set_threshold(200_000)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size=-98304")  # KiB: holds a batch's dirty pages.


def _parse_columns(pairs: list[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        field, _, header = pair.partition("=")
        if not field.strip() or not header.strip():
            raise CommandError(f"--column takes FIELD=HEADER, such as title=Titel, not {pair!r}")
        columns[field.strip()] = header.strip()
    return columns


def _get_paper_id(text: str) -> int:
    if text.isdecimal() and len(text) < 19:
        paper_id = Paper.all_objects.filter(pk=int(text)).values_list("pk", flat=True).first()
    elif identifier := parse_identifier(text):
        paper_id = get_paper_ids_by_identifier([identifier], include_hidden=True).get(identifier)
    else:
        paper_id = None
    if paper_id is None:
        raise CommandError(f"--paper {text}: the catalogue has no such paper")
    return paper_id
