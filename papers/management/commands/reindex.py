from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from papers.bibliography.text.pluralization import format_count
from papers.changelog.recomputation import recompute_all
from papers.management.base import CatalogueCommand
from papers.models import Paper
from papers.search import SearchUnavailable, rebuild_index


class Command(CatalogueCommand):
    help = "Rebuild the search index from the database. The site can keep serving and saving."

    def handle(self, *args: Any, **options: Any) -> None:
        if repaired_count := recompute_all():
            self.stdout.write(f"Recomputed the stored columns of {repaired_count:,} entities.")
        total = Paper.objects.count()
        quiet = None if options["verbosity"] else True  # None shows the bar only on a terminal.
        try:
            with tqdm(total=total, unit=" papers", disable=quiet, leave=False) as bar:
                rebuild_index(bar.update)
        except SearchUnavailable as error:
            raise CommandError(str(error)) from error
        self.stdout.write(f"Indexed {format_count(total, 'paper')}.")
