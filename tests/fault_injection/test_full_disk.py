"""A real full disk: a small tmpfs, which is enlarged when the import has failed."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import Installation
from tests.support.servers import PostgreSQL, find_postgresql_directory
from tests.support.skip import get_shared_path, skip_unless

pytestmark = pytest.mark.slow

DISK_FULL = re.compile(r"disk is full|No space left on device")


class Disk:
    def __init__(self, directory):
        self.directory = directory

    def set_free_space(self, megabytes):
        used = shutil.disk_usage(self.directory).used
        size = used + int(megabytes * 2**20)
        subprocess.run(["mount", "-o", f"remount,size={size}", self.directory], check=True)


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory() as directory:
        mount = ["mount", "-t", "tmpfs", "-o", "size=1g,mode=755", "tmpfs", directory]
        skip_unless(
            not subprocess.run(mount, capture_output=True).returncode, "the right to mount a tmpfs"
        )
        try:
            yield Disk(Path(directory))
        finally:
            subprocess.run(["umount", directory], check=True)


@pytest.fixture(scope="module")
def files():
    return sorted(get_shared_path("data/corpus/acl-anthology/xml").glob("202[0-2].[ae][cm]*"))


@pytest.fixture(scope="module")
def expected_export(tmp_path_factory, files):
    clean = Installation(tmp_path_factory.mktemp("clean"), "")
    clean.import_papers(*files)
    return export_bibtex(clean)


def export_bibtex(installation):
    return installation.run("export_papers", "--format", "bibtex").stdout


def assert_reports_full_disk(installation, *command):
    result = installation.run(*command, check=False)
    assert result.returncode == 1, result.stderr
    assert "Traceback" not in result.stderr
    assert DISK_FULL.search(result.stderr.splitlines()[-1]), result.stderr


@pytest.mark.parametrize("megabytes", [0, 3, 25])
def test_import_on_full_sqlite_disk_fails_clearly_and_can_be_rerun(
    disk, files, expected_export, megabytes
):
    installation = Installation(disk.directory / "home", "")
    installation.import_papers(files[0])
    disk.set_free_space(megabytes)
    assert_reports_full_disk(installation, "import_papers", *files)

    disk.set_free_space(500)
    installation.run("verify")
    installation.import_papers(*files)
    assert export_bibtex(installation) == expected_export


def test_import_on_full_postgresql_disk_fails_clearly_and_can_be_rerun(
    disk, files, expected_export, tmp_path
):
    skip_unless(find_postgresql_directory(), "PostgreSQL's initdb")
    with (
        PostgreSQL(within=disk.directory) as cluster,
        Installation(tmp_path, cluster.url) as installation,
    ):
        installation.import_papers(files[0])
        disk.set_free_space(2)
        try:
            assert_reports_full_disk(installation, "import_papers", *files)
        finally:
            disk.set_free_space(500)
            cluster.stop()  # It may have stopped itself, if its log was what did not fit.
            cluster.start()
        installation.run("verify")
        installation.import_papers(*files)
        assert export_bibtex(installation) == expected_export


def test_backup_on_full_disk_keeps_previous_backup(disk, files, tmp_path):
    installation, backup = Installation(tmp_path, ""), disk.directory / "backup.zip"
    installation.import_papers(files[0])
    installation.run("backup", backup)
    earlier = backup.read_bytes()
    disk.set_free_space(0.1)
    assert_reports_full_disk(installation, "backup", backup)
    assert list(disk.directory.iterdir()) == [backup]
    assert backup.read_bytes() == earlier
