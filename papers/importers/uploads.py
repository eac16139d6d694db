"""Keeps uploads in the shared storage between their dry run and its confirmation."""

import secrets
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from django.core import signing
from django.core.files import File
from django.core.files.storage import default_storage

from papers.formats.base import InputFile, ReadOptions, UnreadableFile
from papers.importers import ImportReport, import_files

UPLOAD_DIRECTORY = "uploads"
MAX_AGE_SECONDS = 24 * 60 * 60
_SALT = "papers.admin.staging"  # Changing it invalidates the tokens of pending uploads.


@dataclass
class Upload:
    actor: str
    source: str = ""
    format: str = ""
    encoding: str = ""
    publish: str = ""
    names: dict[str, str] = field(default_factory=dict)  # Original names, by name in storage.

    @classmethod
    def from_token(cls, token: str, actor: str) -> "Upload | None":
        """Return None if `token` is invalid or not for `actor`, or its files are deleted."""
        try:
            upload = cls(**signing.loads(token, salt=_SALT, max_age=MAX_AGE_SECONDS))
        except signing.BadSignature:
            return None
        is_valid = upload.actor == actor and all(map(default_storage.exists, upload.names))
        return upload if is_valid else None

    def to_token(self) -> str:
        return signing.dumps(asdict(self), salt=_SALT)

    def add(self, name: str, content: File) -> None:
        stored_name = default_storage.save(
            f"{UPLOAD_DIRECTORY}/{_now()}-{secrets.token_hex(16)}", content
        )
        self.names[stored_name] = name.replace("/", "_").encode()[-200:].decode(errors="ignore")

    @contextmanager
    def _copy_to_disk(self) -> Iterator[list[Path]]:
        with tempfile.TemporaryDirectory() as root:
            paths = []
            for index, (stored_name, name) in enumerate(self.names.items()):
                paths.append(Path(root, str(index), name))  # Two files may share a name.
                paths[-1].parent.mkdir()
                with default_storage.open(stored_name) as file:
                    paths[-1].write_bytes(file.read())
            yield paths

    def is_unpacked_size_over(self, limit: int) -> bool:
        with self._copy_to_disk() as paths:
            for path in paths:
                # The dry run reports a damaged file.
                ignore_damage = suppress(OSError, EOFError, zlib.error, UnreadableFile)
                with ignore_damage, InputFile(path, ReadOptions()) as file:
                    limit -= len(file.open_binary().read(limit + 1))
                if limit < 0:
                    return True
        return False

    def run(self, *, dry_run: bool) -> ImportReport:
        with self._copy_to_disk() as paths:
            return import_files(
                paths,
                ReadOptions(self.format, self.encoding),
                source=self.source,
                publish=self.publish,
                actor=self.actor,
                dry_run=dry_run,
                names_only=True,
            )

    def discard(self) -> None:
        for stored_name in self.names:
            default_storage.delete(stored_name)


def _now() -> int:
    return int(time.time())


def delete_expired_uploads() -> None:
    for name in default_storage.listdir(UPLOAD_DIRECTORY)[1]:
        stored_at = name.partition("-")[0]
        if stored_at.isdecimal() and int(stored_at) < _now() - MAX_AGE_SECONDS:
            default_storage.delete(f"{UPLOAD_DIRECTORY}/{name}")
