"""The layout of a backup: a ZIP file that either database and every later release can read.

catalogue-backup.json   the Manifest
tables/<label>.jsonl    a JSON array for each row; a JSON column's value is its text
files/<name>            the stored file of that name
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec

from papers.backup.database import Migration
from papers.bibliography.text.pluralization import format_count

FORMAT = 1
MANIFEST = "catalogue-backup.json"
FILES = "files/"


class BackupError(Exception):
    """A backup or restore failed. The message is one line, for the operator."""


class Table(msgspec.Struct):
    columns: list[str]
    rows: int
    last_id: int


class FormatHeader(msgspec.Struct):
    format: int


class Manifest(FormatHeader):
    made_at: datetime
    migrations: list[Migration]
    tables: dict[str, Table]
    files: list[str]

    def format_summary(self) -> str:
        counts = {
            "paper": self.tables["papers.paper"].rows,
            "user": self.tables["auth.user"].rows,
            "PDF": len(self.files),
        }
        return ", ".join(format_count(n, label) for label, n in counts.items())


def get_table_member(label: str) -> str:
    return f"tables/{label}.jsonl"


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Raise BackupError for an invalid archive, also if a checksum fails inside the block."""
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise BackupError(f"{path} is not a backup")
            text = archive.read(MANIFEST)
            if msgspec.json.decode(text, type=FormatHeader).format > FORMAT:
                raise BackupError(f"{path} was made by a newer release; upgrade first")
            manifest = msgspec.json.decode(text, type=Manifest)
            members = [
                *map(get_table_member, manifest.tables),
                *(FILES + n for n in manifest.files),
            ]
            if missing := set(members) - set(archive.namelist()):
                raise zipfile.BadZipFile(f"it lacks {min(missing)}")
            yield archive, manifest
    except (zipfile.BadZipFile, zlib.error, EOFError, msgspec.DecodeError) as error:
        raise BackupError(f"{path} is damaged, or is not a backup ({error})") from None
