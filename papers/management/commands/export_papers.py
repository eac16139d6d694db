import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from papers.formats.registry import WRITERS, WRITERS_BY_EXTENSION
from papers.management.base import CatalogueCommand
from papers.selectors.records import iter_public_paper_ids, iter_records


class Command(CatalogueCommand):
    help = "Export every public paper, with its public fields."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--format", choices=list(WRITERS), help="By default, from the output's extension."
        )
        parser.add_argument("--output", metavar="FILE", help="By default, standard output.")

    def handle(self, *args: Any, **options: Any) -> None:
        output = Path(options["output"]) if options["output"] not in (None, "-") else None
        extension = output.suffix[1:].lower() if output else ""
        writer = WRITERS.get(options["format"]) or WRITERS_BY_EXTENSION.get(extension)
        if not writer:
            raise CommandError(f"choose a --format: {', '.join(WRITERS)}")
        chunks = writer.write(iter_records(iter_public_paper_ids(), complete=writer.complete))
        if not output:
            self._write_stdout(chunks)
            return
        try:
            _save_atomically(chunks, output)
        except OSError as error:
            raise CommandError(f"cannot write {output}: {error.strerror}") from None

    def _write_stdout(self, chunks: Iterable[str]) -> None:
        if isinstance(self.stdout._out, io.TextIOWrapper):  # Whatever the terminal's locale.
            self.stdout._out.reconfigure(encoding="utf-8", newline="")
        try:
            for chunk in chunks:
                self.stdout.write(chunk, ending="")
            self.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, closed the pipe. The flush at exit must not fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _save_atomically(chunks: Iterable[str], output: Path) -> None:
    """Write to a temporary file first, so that a failure leaves `output` unchanged."""
    if output.exists() and not output.is_file():  # A pipe or a device.
        _write_file(chunks, output)
        return
    output = output.resolve()
    partial = output.with_name(f".{output.name}.{os.getpid()}.partial")
    try:
        _write_file(chunks, partial)
        if output.exists():
            partial.chmod(output.stat().st_mode)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def _write_file(chunks: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)
