"""Writes a backup."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from papers.backup import archive, database
from papers.backup.archive import BackupError, Manifest, Table

_ROW_BATCH_SIZE = 2000


def create_backup(path: Path) -> tuple[Manifest, list[str]]:
    """Write a snapshot to `path`. Return its manifest and the PDFs missing from the storage.

    It uses the database's own migration state, so it also works before an upgrade's migrations.
    """
    if path.exists() and not _is_backup(path):
        raise BackupError(f"{path} exists and is not a backup; name a new file")
    with (
        _write_atomically(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as output,
    ):
        with database.open_snapshot():
            loader = MigrationLoader(connection)
            made_at, migrations = timezone.now(), database.get_latest_migrations(loader)
            if "papers" not in dict(migrations):
                raise BackupError("there is no catalogue here; see CATALOGUE_HOME and DATABASE_URL")
            if not set(migrations) <= loader.graph.nodes.keys():
                raise BackupError("the database is from a newer release; back it up with that one")
            models = database.get_backup_models(loader, migrations)
            tables = {label: _write_table(output, model) for label, model in models.items()}
            papers = models["papers.paper"]._base_manager
            referenced_files = set(papers.exclude(pdf="").values_list("pdf", flat=True))
        # Unreferenced PDFs are included, because an undo can restore a reference to them.
        names = sorted(referenced_files.union(_iter_stored_files("pdf")))
        files = [name for name in names if _write_file(output, name)]
        manifest = Manifest(archive.FORMAT, made_at, migrations, tables, files)
        output.writestr(archive.MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest, sorted(referenced_files.difference(files))


def _is_backup(path: Path) -> bool:
    with suppress(BackupError):
        if path.is_file():
            with archive.open_archive(path):
                return True
    return False


@contextmanager
def _write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Yield a private temporary file, which is renamed to `path` once complete and synced."""
    descriptor, temporary_path = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary_path, path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def _write_table(output: zipfile.ZipFile, model: type[Model]) -> Table:
    meta, quote = model._meta, connection.ops.quote_name
    columns = [str(field.column) for field in meta.concrete_fields]
    encoder, row_count = msgspec.json.Encoder(), 0
    with (
        output.open(archive.get_table_member(meta.label_lower), "w", force_zip64=True) as member,
        connection.chunked_cursor() as cursor,
    ):
        cursor.execute(
            f"SELECT {','.join(map(quote, columns))} FROM {quote(meta.db_table)}"
            f" ORDER BY {quote(str(meta.pk.column))}"
        )
        while rows := cursor.fetchmany(_ROW_BATCH_SIZE):
            member.write(encoder.encode_lines(rows))
            row_count += len(rows)
    return Table(columns, row_count, database.get_id_counter(model))


def _iter_stored_files(directory: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        subdirectories, files = default_storage.listdir(directory)
        yield from (f"{directory}/{name}" for name in files)
        for name in subdirectories:
            yield from _iter_stored_files(f"{directory}/{name}")


def _write_file(output: zipfile.ZipFile, name: str) -> bool:
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False
    # An explicit ZipInfo disables compression: PDFs are already compressed.
    with (
        source,
        output.open(zipfile.ZipInfo(archive.FILES + name), "w", force_zip64=True) as member,
    ):
        shutil.copyfileobj(source, member)
    return True
