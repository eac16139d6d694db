"""Reads, edits and an import, while workers and the importer are killed and PostgreSQL restarts.

FAULT_SECONDS sets the duration, and FAULT_SEED selects other faults.
"""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.http import CONNECTION_ERRORS, search_paper_ids, send_http_request, wait_until
from tests.support.processes import Installation, get_worker_pids
from tests.support.skip import get_shared_path, skip_unless

pytestmark = pytest.mark.slow

SECONDS = int(os.environ.get("FAULT_SECONDS", 300))
SEED = os.environ.get("FAULT_SEED", "1")
PAGES = [
    "/",
    "/papers/?q={word}",
    "/papers/{id}/",
    "/papers/{id}.bib",
    "/authors/{id}/",
    "/api/v1/papers/?q={word}&facets=year,venue,author",
    "/api/v1/papers/{id}/",
    "/api/v1/changes/?since={id}",
    "/healthz",
]
WORDS = ["translation", "parsing", "neural", "corpus", "speech", "model", "zorn"]
NO_RESPONSE = 0
WORKER_COUNT = 2


class FaultInjection:
    def __init__(self, installation, address, cluster, files):
        self.installation, self.address, self.cluster = installation, address, cluster
        self.token = installation.create_write_token()
        self.slices = [files[start : start + 10] for start in range(0, len(files), 10)]
        self.stop_event = threading.Event()
        self.importer = None
        self.imported = []
        self.requests = []  # Start time, end time, status and path.
        self.faults = []  # Start time, end time, name and the status that it allows.
        self.acknowledged = {}  # The words that were saved into each paper's title, in turn.

    def send_request(self, path, *request):
        start_time = time.monotonic()
        try:
            response = send_http_request(self.address + path, *request)
        except CONNECTION_ERRORS:
            response = None
        status = response.status if response else NO_RESPONSE
        self.requests.append((start_time, time.monotonic(), status, path))
        return response.json() if request and status in (200, 201) else None

    def read(self, rng):
        while not self.stop_event.wait(0.02):
            page = rng.choice(PAGES)
            self.send_request(page.format(word=rng.choice(WORDS), id=rng.randint(1, 50)))

    def edit(self, rng):
        """Each thread edits only its own papers, so their saves have a known order."""
        name, own_ids = rng.randrange(10**6), []
        for number in count():
            if self.stop_event.wait(0.1):
                return
            word = f"zorn{name}x{number}x"
            if own_ids and rng.random() < 0.7:
                path, method = f"/api/v1/papers/{rng.choice(own_ids)}/", "PATCH"
            else:
                path, method = "/api/v1/papers/", "POST"
            values = {"title": word, "authors": [f"Ada Moss{name}"]}
            if paper := self.send_request(path, method, values, self.token):
                self.acknowledged.setdefault(paper["id"], []).append(word)
                own_ids.append(paper["id"])

    def import_repeatedly(self, _):
        for files in cycle(self.slices):
            while not self.import_once(files):
                # No fault follows the stop event, so the next attempt must succeed.
                if self.stop_event.wait(0.5):
                    assert self.import_once(files)
                    break
            self.imported += files
            if self.stop_event.is_set():
                return

    def import_once(self, files):
        with self.installation.start("import_papers", *files) as self.importer:
            _, errors = self.importer.communicate()
        assert "Traceback" not in errors, errors
        code = self.importer.returncode
        assert code in (0, -signal.SIGKILL) or "the database failed" in errors, errors
        return code == 0

    @contextmanager
    def record_fault(self, name, allowed_status):
        start_time = time.monotonic()
        yield
        self.faults.append((start_time, time.monotonic(), name, allowed_status))

    def kill_worker(self, rng):
        with self.record_fault("worker killed", NO_RESPONSE):
            workers = get_worker_pids(self.installation.server)
            os.kill(rng.choice(workers), signal.SIGKILL)
            wait_until(lambda: set(get_worker_pids(self.installation.server)) - set(workers))
        # On a busy machine the replacement starts slowly. Killing the other worker before it
        # listens would be a different fault: a site without workers.
        wait_until(lambda: count_listening_sockets(self.address) == WORKER_COUNT)

    def kill_importer(self, _):
        wait_until(lambda: self.importer and self.importer.returncode is None)
        with self.record_fault("importer killed", None):
            self.importer.kill()

    def restart_database(self, rng):
        crash = rng.random() < 0.5
        with self.record_fault("PostgreSQL crashed" if crash else "PostgreSQL restarted", 503):
            self.cluster.stop(signal.SIGQUIT if crash else signal.SIGINT)
            self.cluster.start()

    def run(self, seconds):
        jobs = [self.read, self.read, self.edit, self.edit, self.import_repeatedly]
        faults = [self.kill_worker, self.kill_importer]
        faults += [self.restart_database] if self.cluster else []
        rng, end = random.Random(SEED), time.monotonic() + seconds
        with ThreadPoolExecutor(len(jobs)) as pool:
            running = [pool.submit(job, random.Random(rng.random())) for job in jobs]
            try:
                while time.monotonic() < end:
                    for record_fault in rng.sample(faults, len(faults)):
                        time.sleep(rng.uniform(1, 6))
                        record_fault(rng)
            finally:
                self.stop_event.set()
        for job in running:
            job.result()

    def get_unexpected_responses(self):
        return [
            (status, path)
            for start_time, end_time, status, path in self.requests
            if status not in (200, 201)
            and not any(
                start_time <= fault_end and fault_start <= end_time and status == allowed_status
                for fault_start, fault_end, _, allowed_status in self.faults
            )
        ]


@pytest.mark.parametrize("database", ["postgresql", "sqlite"])
def test_no_acknowledged_write_is_lost_and_errors_stay_within_the_faults(
    database, request, tmp_path
):
    skip_unless(Path("/proc/net/tcp").exists(), "Linux")
    files = sorted(get_shared_path("data/corpus/acl-anthology/xml").iterdir())
    cluster = request.getfixturevalue("postgresql") if database == "postgresql" else None
    with Installation(tmp_path, cluster.url if cluster else "") as installation:
        installation.import_papers(*files[:10])
        with installation.serve("--workers", WORKER_COUNT) as address:
            injection = FaultInjection(installation, address, cluster, files[10:])
            injection.run(SECONDS if cluster else SECONDS / 5)
            print(dict(Counter(name for _, _, name, _ in injection.faults)))
            print("Requests by status:", dict(Counter(row[2] for row in injection.requests)))
            print("Acknowledged writes:", sum(map(len, injection.acknowledged.values())))
            assert injection.get_unexpected_responses() == [], f"see {installation.log}"
            assert injection.acknowledged
            assert injection.imported

            for paper, words in injection.acknowledged.items():
                title = send_http_request(f"{address}/api/v1/papers/{paper}/").json()["title"]
                assert get_title_history(installation, paper) >= set(words)
                assert parse_edit_number(title) >= parse_edit_number(
                    words[-1]
                )  # An unacknowledged save may have committed.
                wait_until(
                    lambda paper=paper, title=title: search_paper_ids(address, title) == [paper]
                )
        assert "Traceback" not in installation.log.read_text()
        again = installation.import_papers(*sorted(set(injection.imported)))
        assert (again["created"], again["updated"]) == (0, 0)
        print(installation.run("verify").stdout)


def count_listening_sockets(origin):
    """On Linux, each worker has its own socket on the shared port."""
    local_address = f"0100007F:{urlsplit(origin).port:04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    return sum(row[1] == local_address and row[3] == "0A" for row in rows)  # 0A is LISTEN.


def parse_edit_number(title):
    return int(title.split("x")[1])


def get_title_history(installation, paper):
    """Return the paper's current title and each earlier one in the change log."""
    rows = installation.query(
        f"SELECT title FROM papers_paper WHERE id = {paper} UNION"
        f" SELECT before ->> 'title' FROM papers_change WHERE type = 'paper' AND entry_id = {paper}"
    )
    return {title for (title,) in rows}
