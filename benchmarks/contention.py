"""A reader's latency during an import, without and with API writers.

python -m benchmarks.contention [--seconds N] [--seed N]

Uses PostgreSQL if DATABASE_URL is set. Exits 1 if the ratio of the two p95 values is above 3.
"""

import argparse
import json
import os
import random
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from benchmarks.data_generation import draw_queries
from benchmarks.timing import Client, Figure, Latency
from tests.support.processes import Installation, get_json
from tests.support.skip import SHARED

WRITER_COUNT = 8
MAX_P95_RATIO = 3
DEFAULT_SECONDS = 30
_READS_PER_SECOND = 20
_MAX_CONCURRENT_READS = 64
_FIRST_BATCH_TIMEOUT = 120
_CORPUS = SHARED / "data/corpus/acl-anthology/xml"


@dataclass(frozen=True)
class Measurement:
    latency: Latency
    read_count: int
    write_count: int
    imported_count: int

    def __str__(self) -> str:
        return (
            f"{self.latency} ({self.read_count:,} reads, {self.write_count:,} writes, "
            f"{self.imported_count:,} papers imported)"
        )


def measure_contention(server_url: str, seed: int) -> Iterator[Figure]:
    return _format_figures(*_measure_both(server_url, seed, DEFAULT_SECONDS))


def _format_figures(baseline: Measurement, contended: Measurement) -> Iterator[Figure]:
    ratio = contended.latency.p95 / baseline.latency.p95
    yield "Reader during an import", baseline
    yield f"The same, with {WRITER_COUNT} API writers", f"{contended}, **{ratio:.1f}×** at p95"


def _measure_both(server_url: str, seed: int, seconds: int) -> tuple[Measurement, Measurement]:
    """Both runs start from copies of one catalogue, and import and read the same things."""
    files = sorted(_CORPUS.iterdir())
    initial_files = files[::20]
    import_files = [file for file in files if file not in initial_files]
    with (
        tempfile.TemporaryDirectory() as directory,
        Installation(Path(directory) / "initial", server_url) as initial,
    ):
        initial.run("import_papers", *initial_files)
        token = initial.create_write_token()
        papers = initial.query("SELECT id, title FROM papers_paper ORDER BY id")
        paths = _draw_paths(papers, seconds * _READS_PER_SECOND, random.Random(seed))

        def measure(writer_count: int) -> Measurement:
            paper_ids = [paper_id for paper_id, _ in papers[:writer_count]]
            with initial.copy(Path(directory) / f"writers-{writer_count}") as installation:
                return _measure(installation, import_files, paths, token, paper_ids)

        return measure(0), measure(WRITER_COUNT)


def _draw_paths(papers: list[tuple[int, str]], count: int, rng: random.Random) -> list[str]:
    paths = []
    for query in draw_queries([title for _, title in papers], count // 4, rng):
        paths += [f"/papers/?q={quote(query)}", f"/papers/{rng.choice(papers)[0]}/"]
        paths += [f"/api/v1/papers/?q={quote(query)}", "/healthz"]
    return paths


def _measure(
    installation: Installation,
    import_files: list[Path],
    paths: list[str],
    token: str,
    paper_ids: list[int],
) -> Measurement:
    """Runs one writer for each of `paper_ids`."""
    stop = threading.Event()
    with installation.serve() as origin, ThreadPoolExecutor(WRITER_COUNT) as pool:
        for path in paths[:4] * 8:  # A new connection each time, to warm up every worker.
            _time_read(origin, path, 0)
        with _run_import(installation, import_files) as importer:
            initial_count = _get_paper_count(installation)
            writers = [pool.submit(_write_until, stop, origin, token, key) for key in paper_ids]
            try:
                durations = _time_reads(origin, paths, importer)
                imported_count = _get_paper_count(installation) - initial_count
            finally:
                stop.set()
        write_count = sum(writer.result() for writer in writers)
        if get_json(f"{origin}/healthz")["status"] != "ok":
            raise RuntimeError("/healthz does not report status ok after the run")
    return Measurement(Latency.from_seconds(durations), len(durations), write_count, imported_count)


def _get_paper_count(installation: Installation) -> int:
    return installation.query("SELECT count(*) FROM papers_paper")[0][0]


@contextmanager
def _run_import(installation: Installation, files: list[Path]) -> Iterator[subprocess.Popen]:
    """Yields the process once its first batch is committed, and interrupts it on exit."""
    initial_count = _get_paper_count(installation)
    deadline = time.monotonic() + _FIRST_BATCH_TIMEOUT
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with installation.start("import_papers", *files, **streams) as importer:
        try:
            while _get_paper_count(installation) == initial_count:
                if importer.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("import_papers committed no batch")
                time.sleep(0.1)
            yield importer
            if importer.poll():
                raise RuntimeError(f"import_papers exited with status {importer.returncode}")
        finally:
            importer.send_signal(signal.SIGTERM)


def _time_reads(origin: str, paths: list[str], importer: subprocess.Popen) -> list[float]:
    """Reads start on a fixed schedule, so that a stall counts for every read that it delays."""
    start_time = time.perf_counter()
    reads = []
    with ThreadPoolExecutor(_MAX_CONCURRENT_READS) as pool:
        for index, path in enumerate(paths):
            scheduled_time = start_time + index / _READS_PER_SECOND
            time.sleep(max(0, scheduled_time - time.perf_counter()))
            if importer.poll() is not None:
                break
            reads.append(pool.submit(_time_read, origin, path, scheduled_time))
    return [read.result() for read in reads]


def _time_read(origin: str, path: str, scheduled_time: float) -> float:
    client = Client(origin)
    with closing(client.connection):
        client.get(path)
    return time.perf_counter() - scheduled_time


def _write_until(stop: threading.Event, origin: str, token: str, paper_id: int) -> int:
    """Returns the number of edits. Each starts as soon as the previous one is acknowledged."""
    client = Client(origin, Authorization=f"Token {token}")
    write_count = 0
    with closing(client.connection):
        while not stop.is_set():
            write_count += 1
            body = json.dumps({"volume": f"v{write_count}"})
            client.send("PATCH", f"/api/v1/papers/{paper_id}/", body)
    return write_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=DEFAULT_SECONDS, help="for each run")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    server_url = os.environ.get("DATABASE_URL", "")
    baseline, contended = _measure_both(server_url, options.seed, options.seconds)
    print(f"Seed {options.seed}, {os.cpu_count()} cores; median / p95")
    for name, value in _format_figures(baseline, contended):
        print(f"{name}: {value}")
    sys.exit(contended.latency.p95 > MAX_P95_RATIO * baseline.latency.p95)


if __name__ == "__main__":
    main()
