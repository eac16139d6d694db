"""Database-wide state: a consistent snapshot, applied migrations and id counters."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from papers.db.bulk import advance_sequence

Migration = tuple[str, str]  # The app's label and the migration's name.

# Sessions, failed logins and the secret key belong to a running site, not to its catalogue.
_INCLUDED_APPS = {"admin", "auth", "contenttypes", "papers"}
_EXCLUDED_MODELS = {"papers.formsubmission", "papers.sharedsecret"}


@contextmanager
def open_snapshot() -> Iterator[None]:
    """Open a read-only snapshot transaction, which blocks no writer."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # atomic() would take SQLite's write lock.
    try:
        yield
    finally:
        connection.connection.rollback()


def get_latest_migrations(loader: MigrationLoader) -> list[Migration]:
    """Return the last applied migration of each included app."""
    applied = {key for key in loader.applied_migrations if key[0] in _INCLUDED_APPS}
    superseded = {
        parent.key
        for key in applied & loader.graph.nodes.keys()
        for parent in loader.graph.node_map[key].parents
        if parent.key[0] == key[0]
    }
    return sorted(applied - superseded)


def get_backup_models(
    loader: MigrationLoader, migrations: list[Migration]
) -> dict[str, type[Model]]:
    """Return the historical models at `migrations`, by label."""
    apps = loader.graph.make_state(migrations, real_apps=set()).apps
    return {
        model._meta.label_lower: model
        for model in apps.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.label_lower not in _EXCLUDED_MODELS
    }


def get_id_counter(model: type[Model]) -> int:
    """Return the last id assigned. It exceeds the highest stored id if that row was removed."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [table, model._meta.pk.column])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        return cursor.fetchone()[0] or 0


def set_id_counter(model: type[Model], last_id: int) -> None:
    if connection.vendor == "postgresql":
        advance_sequence(model, last_id)
        return
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        cursor.execute(
            "INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last_id]
        )
