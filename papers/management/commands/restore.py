from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from papers import search
from papers.backup.archive import BackupError
from papers.backup.restore import restore_backup
from papers.management.base import CatalogueCommand, acquire_migration_lock


class Command(CatalogueCommand):
    help = "Fill an empty catalogue, on either database, from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def prepare_database(self) -> None:
        """Do not migrate: the backup's manifest determines the schema."""

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with acquire_migration_lock():
                manifest = restore_backup(Path(options["file"]))
        except BackupError as error:
            raise CommandError(str(error)) from None
        self.stdout.write(
            f"Restored {manifest.format_summary()}, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC."
        )
        try:
            search.rebuild_index()
        except search.SearchUnavailable as error:
            raise CommandError(f"the data is restored, but run reindex later: {error}") from None
