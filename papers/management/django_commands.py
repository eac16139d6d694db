"""Makes the commands of Django and its apps set up a new database, as the catalogue's own do."""

from django.core.management import BaseCommand, ManagementUtility

from papers.management.base import CatalogueCommand

# Commands that query the tables. `migrate`, `showmigrations` and `dbshell` see the database as is.
_DATABASE_COMMANDS = (
    "changepassword",
    "clearsessions",
    "createsuperuser",
    "dumpdata",
    "flush",
    "loaddata",
    "remove_stale_contenttypes",
    "runserver",
    "shell",
)


class CatalogueUtility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        command = super().fetch_command(subcommand)
        if subcommand in _DATABASE_COMMANDS or subcommand.startswith("axes_"):
            attributes = {"requires_system_checks": command.requires_system_checks}
            command = type("Command", (type(command), CatalogueCommand), attributes)()
        return command
