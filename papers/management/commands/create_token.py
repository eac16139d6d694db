from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from papers.bibliography.text.sanitization import sanitize_line
from papers.management.base import CatalogueCommand
from papers.models import Token

_MAX_NAME_LENGTH = Token._meta.get_field("name").max_length or 0


class Command(CatalogueCommand):
    help = "Print a new API token, for the header `Authorization: Token …`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="who or what will use it; history shows this name")
        parser.add_argument("--write", action="store_true", help="let it change the catalogue")

    def handle(self, *args: Any, **options: Any) -> None:
        name = sanitize_line(options["name"])
        if not 0 < len(name) <= _MAX_NAME_LENGTH:
            raise CommandError(f"the name must be from 1 to {_MAX_NAME_LENGTH} characters long")
        _, secret = Token.objects.issue(name, can_write=options["write"])
        access = "read and write" if options["write"] else "only read"
        self.stderr.write(
            f"This token for {name} may {access}. "
            "It cannot be shown again; revoke it in the admin.",
            style_func=str,
        )
        self.stdout.write(secret)
