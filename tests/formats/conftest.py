import json

import pytest


@pytest.fixture
def write_file(tmp_path):
    """A function that writes bytes, text or a JSON value to a file and returns its path."""

    def write(content, name="input"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def empty_catalogue(db, settings, tmp_path):
    """Rolls back after the test, which is much cheaper than the `catalogue` fixture's flush."""
    settings.CATALOGUE_HOME = tmp_path
    settings.MEDIA_ROOT = tmp_path / "files"
