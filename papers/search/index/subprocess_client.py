"""Syncs the index in a subprocess during a bulk job. A thread would contend for the GIL."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from django.conf import settings
from django.db import connection

# The job blocks beyond this many unindexed batches, which bounds the lag of search results.
_MAX_PENDING_BATCHES = 3
# Each commit starts new threads, and glibc would retain the memory that each of them frees.
_MALLOC_SETTINGS = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "1000000"}
# Run by path, not with -m: importing this package requires Django to be set up.
_SCRIPT = Path(__file__).with_name("subprocess_main.py")
_INHERITED_SETTINGS = ("CATALOGUE_HOME", "SEARCH_URL", "TIME_ZONE", "DEFAULT_AUTO_FIELD")


class IndexerSubprocess:
    """The subprocess exits when its stdin closes, so it never outlives a killed job."""

    def __init__(self) -> None:
        self.pending_count = 0
        self.process = subprocess.Popen(
            [sys.executable, "-P", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**_MALLOC_SETTINGS, **os.environ},
            start_new_session=True,  # Ctrl-C interrupts only the job.
        )
        child_settings = {name: getattr(settings, name) for name in _INHERITED_SETTINGS} | {
            "DATABASES": {"default": connection.settings_dict},
            "INSTALLED_APPS": ["django.contrib.contenttypes", "django.contrib.auth", "papers"],
        }
        assert self.process.stdin
        self.process.stdin.write(pickle.dumps((sys.path, child_settings)))

    def request_sync(self) -> None:
        """Raise OSError if the subprocess has exited."""
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(b".")
        self.pending_count += 1
        if self.pending_count > _MAX_PENDING_BATCHES:
            self.pending_count -= len(self.process.stdout.read(self.pending_count))

    def finish(self) -> None:
        self.process.communicate()
