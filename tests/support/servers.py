"""Temporary PostgreSQL and OpenSearch servers on loopback, which a test may stop and start.

    with OpenSearch() as search:
        search.url

As a program, it runs a command with a PostgreSQL server named in DATABASE_URL:

    python -m tests.support.servers make test
"""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.request import ProxyHandler, build_opener


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def find_postgresql_directory() -> Path | None:
    """Return the directory of `initdb` and `postgres`, which Debian keeps off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    return max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


class Service:
    """A server with its files in a temporary directory. Neither kind runs as root."""

    url: str
    process: subprocess.Popen
    stop_signal = signal.SIGTERM

    def __init__(self, within: Path | None = None) -> None:
        self.port = find_free_port()
        self.directory = Path(tempfile.mkdtemp(prefix="catalogue-service-", dir=within))
        self.account: dict = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)

    def spawn(self, *command: object, **variables: str) -> subprocess.Popen:
        with open(self.directory / "log", "a") as log:
            return subprocess.Popen(
                list(map(str, command)),
                cwd=self.directory,
                env={"PATH": os.defpath, **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.account,
            )

    def launch(self) -> subprocess.Popen:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        self.process = self.launch()
        deadline = time.monotonic() + 300
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError((self.directory / "log").read_text()[-3000:])
            time.sleep(0.2)

    def stop(self, stop_signal: signal.Signals | None = None) -> None:
        self.process.send_signal(stop_signal or self.stop_signal)
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        shutil.rmtree(self.directory)


class PostgreSQL(Service):
    """`stop(signal.SIGQUIT)` is a crash: the next start recovers from the write-ahead log."""

    stop_signal = signal.SIGINT  # SIGTERM would wait for its clients to disconnect.

    def __init__(self, within: Path | None = None) -> None:
        super().__init__(within)
        if not (programs := find_postgresql_directory()):
            raise RuntimeError("PostgreSQL is not installed.")
        self.programs = programs
        self.url = f"postgres://catalogue@127.0.0.1:{self.port}/postgres"
        options = "-D data -U catalogue -A trust -E UTF8 --locale C.UTF-8 --no-sync"
        if self.spawn(programs / "initdb", *options.split()).wait():
            raise RuntimeError((self.directory / "log").read_text())

    def launch(self) -> subprocess.Popen:
        # Without fsync, data still survives a crash of the server, though not of the machine.
        options = f"-D data -h 127.0.0.1 -p {self.port} -k {self.directory} -c fsync=off"
        return self.spawn(self.programs / "postgres", *options.split())

    def is_ready(self) -> bool:
        return not subprocess.call([self.programs / "pg_isready", "-q", "-d", self.url])


class OpenSearch(Service):
    """The `opensearch` on the PATH, as conda-forge lays it out, with Java beside it."""

    def __init__(self, heap: str = "512m", quick_start: bool = True) -> None:
        """`quick_start` turns off Java's optimizing compiler, which a benchmark must not."""
        super().__init__()
        self.quick_start = quick_start
        if not (program := shutil.which("opensearch")):
            raise RuntimeError("OpenSearch is not on the PATH.")
        self.program = Path(program).resolve()
        self.url = f"http://127.0.0.1:{self.port}"
        home, config = self.program.parents[1], self.directory / "config"
        (home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(home / "config", config)
        # The stock options log into the installation, which `nobody` cannot write.
        options = (config / "jvm.options").read_text().splitlines()
        options = [line for line in options if "logs/" not in line]
        (config / "jvm.options").write_text("\n".join([*options, f"-Xms{heap}", f"-Xmx{heap}"]))
        if self.account:
            os.chown(config, self.account["user"], self.account["group"])

    def launch(self) -> subprocess.Popen:
        options = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": find_free_port(),
            "path.data": self.directory / "data",
            "path.logs": self.directory / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        return self.spawn(
            self.program,
            *(f"-E{name}={value}" for name, value in options.items()),
            OPENSEARCH_JAVA_HOME=str(self.program.parents[3] / "lib/jvm"),
            OPENSEARCH_PATH_CONF=str(self.directory / "config"),
            OPENSEARCH_JAVA_OPTS="-XX:TieredStopAtLevel=1" if self.quick_start else "",
            OPENSEARCH_TMPDIR=str(self.directory),
        )

    def is_ready(self) -> bool:
        health = f"{self.url}/_cluster/health?wait_for_status=yellow&timeout=1s"
        with suppress(OSError), build_opener(ProxyHandler({})).open(health, timeout=5):
            return True
        return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with PostgreSQL() as database:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": database.url}))
