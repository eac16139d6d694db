"""Import and search speed of another checkout and of this one, in one run.

python -m benchmarks.regression OTHER_CHECKOUT [--seed N]
"""

import argparse
import random
import resource
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import quote

from benchmarks.data_generation import draw_queries
from benchmarks.run import ACL
from benchmarks.timing import Client, measure_interleaved, measure_seconds
from tests.support.processes import Installation

QUERY_COUNT = 500
WARM_UP_COUNT = 100
PATHS = {
    "Search page": "/papers/?q={}",
    "API search": "/api/v1/papers/?q={}&facets=year,venue,author&page_size=20",
    "Passage search": "/passages/?q={}",
}


def measure_import(installation: Installation) -> str:
    def get_cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    installation.run("migrate")
    cpu_start = get_cpu_seconds()
    elapsed = measure_seconds(installation.run, "import_papers", ACL / "yaml/venues", ACL / "xml")
    return f"{elapsed:.0f} s, {get_cpu_seconds() - cpu_start:.0f} CPU s"


def fetch_results(client: Client, path: str, query: str) -> bytes:
    return client.get(path.format(quote(query)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        other, current = (Installation(Path(directory, name), "") for name in ("other", "current"))
        other.program = (sys.executable, arguments.checkout.resolve() / "manage.py")
        print("| | The other checkout | This one |\n| --- | --- | --- |")
        print(f"| Import | {measure_import(other)} | {measure_import(current)} |", flush=True)
        titles = [title for (title,) in current.query("SELECT title FROM papers_paper")]
        origins = []
        for installation in (other, current):
            installation.run("import_papers", ACL.parents[1] / "qasper")
            origins.append(stack.enter_context(installation.serve("--workers", 1)))
        for name, path in PATHS.items():
            queries = draw_queries(titles, WARM_UP_COUNT + QUERY_COUNT, rng)
            latencies = measure_interleaved(
                {origin: partial(fetch_results, Client(origin), path) for origin in origins},
                queries[QUERY_COUNT:],
                queries[:QUERY_COUNT],
            )
            print(f"| {name} | {' | '.join(map(str, latencies.values()))} |", flush=True)


if __name__ == "__main__":
    main()
