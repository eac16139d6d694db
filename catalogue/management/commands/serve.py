import os
import sys
from argparse import ArgumentParser
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError
from django.db import connection

from catalogue import environment
from catalogue.server import granian
from papers import search
from papers.management.base import CatalogueCommand, migrate
from papers.models import SharedSecret

_MAX_DEFAULT_WORKERS = 8  # At most 64 of PostgreSQL's default 100 connections.


class Command(CatalogueCommand):
    help = "Bring the database and the index up to date, and serve the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", metavar="H", help="default: %(default)s")
        add("--port", default=8000, type=int, metavar="P", help="default: 8000; 0 finds a free one")
        workers = min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS)
        add("--workers", default=workers, type=int, metavar="N", help="default: %(default)s")

    def prepare_database(self) -> None:
        """Do nothing: `handle` migrates only after it has validated the options."""

    def handle(self, *args: Any, **options: Any) -> None:
        if options["workers"] < 1:
            raise CommandError("--workers must be 1 or more")
        _reserve_address(options["host"], options["port"])
        migrate()
        _share_secret_key()
        self.prepare_catalogue(options)
        try:
            search.sync_index()
        except search.SearchUnavailable as error:
            self.write_line(f"Starting without search, which recovers automatically: {error}")
        connection.close()

        # Check again: another program may have bound the port during a long import.
        host, port = _reserve_address(options["host"], options["port"])
        if not settings.CATALOGUE_URL and not ip_address(host).is_loopback:
            self.write_line("Remote requests are rejected until CATALOGUE_URL is this site's URL.")
        granian.run_server(host, port, options["workers"], self.print_url)

    def prepare_catalogue(self, options: dict[str, Any]) -> None:
        if not User.objects.exists():
            is_checkout = Path(sys.argv[0]).name == "manage.py"
            program = "python manage.py" if is_checkout else "paper-catalogue"
            self.write_line(f"Nobody can log in yet. To add a user: {program} createsuperuser")

    def print_url(self, url: str) -> None:
        suffix = f" for {settings.CATALOGUE_URL}/" if settings.CATALOGUE_URL else ""
        self.write_line(f"Serving at {url}{suffix} (Ctrl+C stops it)")

    def write_line(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def _reserve_address(host: str, port: int) -> tuple[str, int]:
    if not 0 <= port < 2**16:
        raise CommandError("--port must be from 0 to 65535")
    try:
        return granian.reserve_address(host, port)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise CommandError(
            f"cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from None


def _share_secret_key() -> None:
    """Copy the database's key to the data directory, so that sessions are valid on every host."""
    if connection.vendor == "postgresql" and not environment.get_string("CATALOGUE_SECRET_KEY"):
        shared, _ = SharedSecret.objects.get_or_create(id=1, defaults={"key": settings.SECRET_KEY})
        if shared.key != settings.SECRET_KEY:
            environment.store_secret_key(settings.CATALOGUE_HOME, shared.key)
