import gc
from argparse import ArgumentParser
from typing import Any

from papers.duplicates import find_duplicates
from papers.management.base import CatalogueCommand
from papers.models import EntityType


class Command(CatalogueCommand):
    help = "Rebuild the admin's queue of likely duplicates. Merges nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--type",
            action="append",
            choices=EntityType.values,
            help="Search only this entity type. May be repeated.",
        )

    def handle(self, **options: Any) -> None:
        gc.set_threshold(200_000)  # The search allocates millions of objects, and no cycles.
        for entity_type, count in find_duplicates(options["type"] or EntityType.values).items():
            self.stdout.write(f"Pairs of {entity_type}s to review: {count:,}")
