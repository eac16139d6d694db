"""The base class of the catalogue's commands, and database migration under a lock."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

_MIGRATION_LOCK = 0x6D696772617465
_MIN_FREE_BYTES = 2**20


def is_database_current() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def acquire_migration_lock() -> Iterator[None]:
    """Block other processes that migrate or restore the database."""
    if connection.vendor == "sqlite":
        with FileLock(settings.CATALOGUE_HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:  # Hosts share the database, but not a data directory.
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def migrate() -> None:
    """Apply pending migrations. The lock serializes commands that start together."""
    with acquire_migration_lock():
        if not is_database_current():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


class CatalogueCommand(BaseCommand):
    """Prints CATALOGUE_HOME, migrates a new database, and reports an error in one line."""

    requires_system_checks = []  # They load every view and the admin, for a second or so.

    def execute(self, *args: Any, **options: Any) -> Any:
        stream = options.get("stderr") or self.stderr._out
        if options.get("verbosity", 1):
            stream.write(f"Catalogue home: {settings.CATALOGUE_HOME}\n")
        try:
            self.prepare_database()
            return super().execute(*args, **options)
        except DatabaseError as error:
            cause = " ".join(str(error).split())
            # SQLite may report this as an I/O error.
            if shutil.disk_usage(settings.CATALOGUE_HOME).free < _MIN_FREE_BYTES:
                cause += " (the disk is full; free space in CATALOGUE_HOME and try again)"
            raise CommandError(f"the database failed: {cause}") from error
        except OSError as error:
            raise CommandError(str(error)) from error

    def prepare_database(self) -> None:
        if is_database_current():
            return
        with acquire_migration_lock():
            # Other hosts may be serving from a shared database, so upgrading is its own step.
            in_use = "papers_paper" in connection.introspection.table_names()
            if connection.vendor != "sqlite" and in_use and not is_database_current():
                raise CommandError("the database is from an older version; run the migrate command")
        migrate()
