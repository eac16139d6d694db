"""Skips a test whose data or program is missing. With CI set, the test fails instead."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def skip_unless(condition, requirement):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {requirement}")


def get_shared_path(path):
    """Return a file or directory of the public test data."""
    skip_unless((SHARED / path).exists(), f"../shared/{path}")
    return SHARED / path


def find_program(name):
    found = shutil.which(name)
    skip_unless(found, f"{name} on the PATH")
    return found
