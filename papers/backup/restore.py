"""Restores a backup into an empty catalogue."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from papers.backup import archive, database
from papers.backup.archive import BackupError, Manifest, Table
from papers.db.bulk import convert_columns, insert_rows
from papers.db.locks import acquire_write_lock

_READ_BATCH_BYTES = 4_000_000
# Tables that `migrate` fills, and that therefore have rows in an empty catalogue.
_PREPOPULATED_MODELS = {
    "auth.group",
    "auth.group_permissions",
    "auth.permission",
    "contenttypes.contenttype",
}


def restore_backup(path: Path) -> Manifest:
    """Load the backup at `path` atomically.

    The rows are loaded at the backup's migration state, and then migrated.
    """
    with archive.open_archive(path) as (source, manifest):
        loader = MigrationLoader(connection)
        if not set(manifest.migrations) <= loader.graph.nodes.keys():
            raise BackupError(f"{path} was made by a newer release; upgrade first")
        _check_empty(database.get_backup_models(loader, database.get_latest_migrations(loader)))
        for migration in manifest.migrations:  # One plan cannot go both forwards and backwards.
            MigrationExecutor(connection).migrate([migration])
        models = database.get_backup_models(loader, manifest.migrations)
        with _store_files(source, manifest.files), transaction.atomic():
            acquire_write_lock()
            _check_empty(models)
            for label, table in manifest.tables.items():
                _load_table(source, models[label], table)
    ContentType.objects.clear_cache()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    return manifest


def _check_empty(models: dict[str, type[Model]]) -> None:
    for label, model in models.items():
        if label not in _PREPOPULATED_MODELS and model._base_manager.exists():
            raise BackupError(
                "this catalogue is not empty, and restore overwrites nothing;"
                " set CATALOGUE_HOME to a new directory, or DATABASE_URL to a new database"
            )


def _load_table(source: zipfile.ZipFile, model: type[Model], table: Table) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
    decoder, row_count = msgspec.json.Decoder(list), 0
    with source.open(archive.get_table_member(model._meta.label_lower)) as member:
        buffered = io.BufferedReader(member)  # type: ignore[type-var]
        while lines := buffered.readlines(_READ_BATCH_BYTES):
            rows = list(map(decoder.decode, lines))
            rows = convert_columns(model, table.columns, rows, "DateTimeField", _parse_datetime)
            rows = convert_columns(model, table.columns, rows, "JSONField", msgspec.Raw)
            insert_rows(model, table.columns, rows)
            row_count += len(rows)
    if row_count != table.rows:
        raise zipfile.BadZipFile(
            f"it has {row_count} rows of {model._meta.label}, not {table.rows}"
        )
    if table.last_id:
        database.set_id_counter(model, table.last_id)


def _parse_datetime(text: str) -> Any:
    """SQLite's timestamps are naive, and in UTC."""
    value = datetime.fromisoformat(text)
    return connection.ops.adapt_datetimefield_value(value.replace(tzinfo=value.tzinfo or UTC))


@contextmanager
def _store_files(source: zipfile.ZipFile, names: list[str]) -> Iterator[None]:
    """Store the PDFs, and delete them again if the block raises."""
    added = []
    try:
        for name in names:
            with source.open(archive.FILES + name) as member:
                if not default_storage.exists(name):
                    added.append(name)
                    default_storage.save(name, File(member))
                    continue
                with default_storage.open(name) as stored:  # Shared storage outlives a database.
                    if _hash_file(stored) != _hash_file(member):
                        raise BackupError(f"the storage holds another {name}; move it away first")
        yield
    except BaseException as error:
        for name in added:
            default_storage.delete(name)
        if isinstance(error, SuspiciousFileOperation):
            raise zipfile.BadZipFile("it names a file outside the storage") from None
        raise


def _hash_file(file: Any) -> bytes:
    return hashlib.file_digest(file, "sha256").digest()
