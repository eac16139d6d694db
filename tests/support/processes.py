"""Runs commands and the server as real processes, with their own data directory and database."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.support.servers import find_free_port
from tests.support.skip import ROOT


def get_json(url):
    with urllib.request.urlopen(url, timeout=60) as response:
        return json.load(response)


def _list_processes(column):
    """Return each process's id, its parent's id, and one more of the columns of `ps`."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", f"pid=,ppid=,{column}="], text=True)
    rows = (line.split(maxsplit=2) for line in listing.splitlines())
    return [(int(pid), int(parent), value) for pid, parent, value in rows]


def _sum_descendant_kilobytes(ancestor, rows):
    children = [(pid, int(size)) for pid, parent, size in rows if parent == ancestor]
    return sum(size + _sum_descendant_kilobytes(pid, rows) for pid, size in children)


def get_worker_pids(server):
    """The process ids of a running `serve`'s workers."""
    rows = _list_processes("args")
    return [
        pid for pid, parent, command in rows if parent == server.pid and "spawn_main" in command
    ]


class Installation:
    """On PostgreSQL if `server_url` or DATABASE_URL names one; `server_url=""` forces SQLite."""

    program = (sys.executable, ROOT / "manage.py")

    def __init__(self, home, server_url=None, **environment):
        self.home = Path(home)
        self.server_url = os.environ.get("DATABASE_URL", "") if server_url is None else server_url
        self.database = f"test_installation_{uuid.uuid4().hex}"
        self.database_url = ""
        if self.server_url:
            self._execute_on_server(f"CREATE DATABASE {self.database}")
            self.database_url = urlsplit(self.server_url)._replace(path=self.database).geturl()
        self.environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "catalogue.settings",
            "CATALOGUE_HOME": str(home),
            "CATALOGUE_API_RATE": "off",
            "DATABASE_URL": self.database_url,
            "SEARCH_URL": "",
            **environment,
        }

    def _execute_on_server(self, statement):
        with psycopg.connect(self.server_url, autocommit=True) as connection:
            connection.execute(statement)

    def copy(self, home):
        """Return another installation with the same contents. This one must be idle."""
        shutil.copytree(self.home, home)
        copy = Installation(home, self.server_url)
        if self.server_url:
            self._execute_on_server(f"DROP DATABASE {copy.database}")
            self._execute_on_server(f"CREATE DATABASE {copy.database} TEMPLATE {self.database}")
        return copy

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.server_url:
            self._execute_on_server(f"DROP DATABASE {self.database} WITH (FORCE)")

    def start(self, *arguments, **options):
        command = [*self.program, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen(command, env=self.environment, **options)

    def run(self, *arguments, check=True):
        with self.start(*arguments) as process:
            output, errors = process.communicate()
        assert not (check and process.returncode), errors
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def import_papers(self, *arguments):
        return json.loads(self.run("import_papers", *arguments, "--json").stdout)

    def create_write_token(self):
        return self.run("create_token", "tests", "--write").stdout.split()[-1]

    def add_superuser(self, name, password):
        self.environment["DJANGO_SUPERUSER_PASSWORD"] = password
        self.run("createsuperuser", "--no-input", "--username", name, "--email", "a@example.org")

    def measure_peak_memory(self, *arguments):
        """Run a command, and return the peak total memory of its processes, in megabytes.

        Their sum is sampled. The peak of the largest alone is exact, however short the command.
        """
        # A child starts with its parent's high-water mark, so the measuring parent must be small.
        measure = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = list(map(str, [sys.executable, "-c", measure, *self.program, *arguments]))
        peak_total = 0
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE) as parent:
            while parent.poll() is None:
                peak_total = max(
                    peak_total, _sum_descendant_kilobytes(parent.pid, _list_processes("rss"))
                )
                time.sleep(0.25)
            largest = int(parent.stdout.read()) / (1024 if sys.platform == "darwin" else 1)
        return max(peak_total, largest) / 1024

    def query(self, statement):
        if self.database_url:
            with psycopg.connect(self.database_url) as connection:
                return connection.execute(statement).fetchall()
        with closing(sqlite3.connect(self.home / "catalogue.sqlite3", timeout=60)) as connection:
            return connection.execute(statement).fetchall()

    @contextmanager
    def serve(self, *options, command="serve"):
        """Yields the server's origin, without a trailing slash. `self.server` is its process."""
        port = find_free_port()
        origin = f"http://127.0.0.1:{port}"
        self.home.mkdir(parents=True, exist_ok=True)
        log = self.home / f"server-{port}.log"
        with (
            log.open("w") as output,
            self.start(command, "--port", port, *options, stdout=output, stderr=output) as server,
        ):
            self.server, self.log = server, log
            try:
                _wait_until_serving(origin, server, log)
                yield origin
            finally:
                server.terminate()


def _wait_until_serving(origin, server, log):
    deadline = time.monotonic() + 600
    while server.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(f"{origin}/robots.txt", timeout=30).close()
            return
        except OSError as error:
            if isinstance(error, urllib.request.HTTPError):
                return
            time.sleep(0.1)
    raise AssertionError(f"the server did not start:\n{log.read_text()}")
