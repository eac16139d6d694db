from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from papers.management.base import CatalogueCommand
from papers.models import Batch
from papers.undo import undo_batch


class Command(CatalogueCommand):
    help = "Undo an import, edit, merge or other batch. Without a number, list the latest batches."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", nargs="?", type=int, help="The batch's number.")
        parser.add_argument(
            "--partly",
            action="store_true",
            help="Skip the papers that have changed since, and undo the rest.",
        )

    def handle(self, *, batch: int | None, partly: bool, **options: Any) -> None:
        if batch is None:
            for row in Batch.objects.order_by("-pk")[:20]:
                undone = " (undone)" if row.undone_by_id else ""
                self.stdout.write(f"{row.pk:>6}  {row.started_at:%Y-%m-%d %H:%M}  {row}{undone}")
            return
        try:
            result = undo_batch(batch, partly)
        except ValidationError as error:
            raise CommandError("\n".join(error.messages)) from None
        self.stdout.write(f"{result.batch} (batch {result.batch.pk})")
        if skipped_count := result.batch.details["left"]:
            self.stdout.write(f"Skipped because of later changes: {skipped_count:,}")
        for conflict in result.conflicts:
            self.stdout.write(str(conflict))
