import shlex
from typing import Any
from xml.sax import SAXException

from django.core.management.base import CommandError
from django.core.management.commands import loaddata
from django.core.serializers.base import DeserializationError


class Command(loaddata.Command):
    """Django's `loaddata`, which points to `import_papers` if a file is not a fixture."""

    def handle(self, *fixture_labels: str, **options: Any) -> None:
        hint = (
            "loaddata reads only the output of dumpdata. "
            f"To import papers, run: import_papers {shlex.join(map(str, fixture_labels))}"
        )
        try:
            super().handle(*fixture_labels, **options)
        # ValueError covers a wrong encoding, and XML with a DTD.
        except (CommandError, DeserializationError, SAXException, ValueError) as error:
            raise CommandError(f"{str(error).rstrip(': ')}\n{hint}") from error
        if not self.fixture_object_count:
            self.stderr.write(hint)
