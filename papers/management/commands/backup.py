from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from papers.backup.archive import BackupError
from papers.backup.dump import create_backup
from papers.management.base import CatalogueCommand


class Command(CatalogueCommand):
    help = "Copy the whole catalogue into one file. The site and imports can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="such as catalogue.zip")

    def prepare_database(self) -> None:
        """Do not migrate: a backup records the current migration state."""

    def handle(self, *args: Any, **options: Any) -> None:
        path = Path(options["file"])
        try:
            manifest, missing = create_backup(path)
        except BackupError as error:
            raise CommandError(str(error)) from None
        except OSError as error:
            raise CommandError(f"no backup was written to {path}: {error}") from None
        self.stdout.write(f"Backed up {manifest.format_summary()} to {path}.")
        if missing:
            raise CommandError(
                f"the backup lacks {len(missing):,} of the PDFs, which are missing from storage;"
                f" the first is {missing[0]}"
            )
