from typing import Any

from django.core.management.base import CommandError

from papers import search
from papers.backup.verify import find_database_errors
from papers.management.base import CatalogueCommand
from papers.models import Paper


class Command(CatalogueCommand):
    help = "Check the database's invariants, the PDFs, and that the index agrees."

    def handle(self, *args: Any, **options: Any) -> None:
        errors = find_database_errors()
        try:
            differences = search.find_index_differences()
            errors += [f"{message.rstrip('.')}; run reindex." for message in differences]
        except search.SearchUnavailable as error:
            errors.append(f"The index could not be checked: {error}")
        for message in errors:
            self.stdout.write(message)
        if errors:
            raise CommandError("the catalogue has the errors listed above")
        self.stdout.write(
            f"The catalogue is sound, and the index agrees. Papers: {Paper.objects.count():,}."
        )
