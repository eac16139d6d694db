"""The real settings, with a temporary data directory."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="catalogue-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["CATALOGUE_HOME"] = _home

from catalogue.settings import *  # noqa: E402, F403
from catalogue.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# A file, since threads must see each other's commits; and a name that no other run shares.
_embedded = DATABASES["default"]["ENGINE"].endswith("sqlite3")
DATABASES["default"]["TEST"] = {
    "NAME": f"{_home}/test.sqlite3" if _embedded else f"test_catalogue_{os.getpid()}"
}
if _embedded:
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"
