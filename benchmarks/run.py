"""The catalogue and its peers, side by side. Prints the table of docs/performance.md.

python -m benchmarks.run [--sizes corpus million] [--parts …] [--seed N] [--keep DIRECTORY]
"""

import argparse
import os
import platform
import random
import re
import secrets
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import quote

from benchmarks import contention, data_generation, formats, pages, peers
from benchmarks.timing import Client, measure_interleaved, measure_seconds, measure_throughput
from tests.support.processes import Installation, get_worker_pids
from tests.support.servers import PostgreSQL
from tests.support.skip import SHARED

ACL = SHARED / "data/corpus/acl-anthology"
PARTS = (
    "search",
    "opensearch",
    "pages",
    "curation",
    "commands",
    "formats",
    "contention",
    "postgresql",
)
EXPORTS = ("bibtex", "ris", "csl-json", "csv", "jsonl")
_JVM_WARM_UP_QUERY_COUNT = 2000

PathBuilder = Callable[[str], str]  # From a query to the URL path of its results.
QueryFunction = Callable[[str], object]


class Benchmark:
    """One size of catalogue, on each database."""

    def __init__(self, size: str, directory: Path, seed: int, parts: list[str]) -> None:
        self.size, self.directory, self.seed, self.parts = size, directory, seed, parts
        self.rng = random.Random(seed)
        self.figures: dict[str, dict[str, object]] = defaultdict(dict)

    def record_figure(self, installation: Installation, name: str, figure: object) -> None:
        column = f"{self.size}, {'PostgreSQL' if installation.database_url else 'SQLite'}"
        self.figures[column][name] = figure
        print(f"{column}: {name}: {figure}", file=sys.stderr, flush=True)

    def run(self) -> None:
        with ExitStack() as stack:
            installations = [Installation(self.directory / "sqlite", server_url="")]
            if "postgresql" in self.parts:
                server = stack.enter_context(PostgreSQL())
                home = tempfile.mkdtemp(dir=self.directory)
                installations.append(stack.enter_context(Installation(home, server.url)))
            for installation in installations:
                if not (installation.home / "loaded").exists():
                    self.load_corpus(installation)
                    (installation.home / "loaded").touch()
            titles = [row[0] for row in installations[0].query("SELECT title FROM papers_paper")]
            self.draw_queries = partial(data_generation.draw_queries, titles, rng=self.rng)
            if "search" in self.parts:
                self.measure_search(installations)
            for installation in installations:
                self.measure_server(installation)
                if "commands" in self.parts:
                    self.measure_commands(installation)
                if "formats" in self.parts and self.size == "corpus":
                    for figure in formats.measure_imports(self.directory, installation.server_url):
                        self.record_figure(installation, *figure)
                if "contention" in self.parts and self.size == "corpus":
                    for figure in contention.measure_contention(installation.server_url, self.seed):
                        self.record_figure(installation, *figure)

    def load_corpus(self, installation: Installation) -> None:
        paths = [ACL / "yaml/venues", ACL / "xml"]
        if self.size == "million":
            paths += data_generation.write_tenfold(
                ACL / "xml", self.directory / "generated", self.seed
            )
        installation.run("migrate")
        peak: list[float] = []
        first = measure_seconds(
            lambda: peak.append(installation.measure_peak_memory("import_papers", *paths))
        )
        [(count,)] = installation.query("SELECT count(*) FROM papers_paper")
        self.record_figure(installation, "Papers", f"{count:,}")
        self.record_figure(installation, "Import", f"{first:,.0f} s, {count / first:,.0f} papers/s")
        self.record_figure(installation, "Import: peak memory", f"{peak[0]:,.0f} MB")
        again = measure_seconds(installation.run, "import_papers", *paths)
        self.record_figure(
            installation, "Import again", f"{again:,.0f} s, **{first / again:.1f}×**"
        )
        if self.size == "corpus":
            rate = self.measure_row_loader(installation)
            ratio = f"{rate:,.0f} papers/s, **{count / first / rate:.1f}×**"
            self.record_figure(installation, "Row-by-row loader", ratio)

        with_text = installation.query(
            "SELECT value, title FROM papers_identifier JOIN papers_paper ON papers_paper.id = "
            f"paper_id WHERE scheme = 'acl' AND paper_id % 41 = 0 LIMIT {count // 41}"
        )
        abstracts = installation.query(
            "SELECT abstract FROM papers_paper WHERE abstract <> '' LIMIT 60000"
        )
        rows = self.directory / "chunks.jsonl"
        chunks = data_generation.write_chunks(
            with_text, [row[0] for row in abstracts], rows, self.seed
        )
        elapsed = measure_seconds(installation.run, "import_papers", rows)
        self.record_figure(
            installation, "Import of text", f"{chunks:,} chunks, {chunks / elapsed:,.0f}/s"
        )
        installation.run("import_papers", SHARED / "data/qasper")  # Real texts, and longer ones.
        if not installation.database_url:
            sizes = {path: path.stat().st_size for path in installation.home.rglob("*")}
            database = sum(size for path, size in sizes.items() if "sqlite3" in path.name)
            index = sum(sizes.values()) - database
            self.record_figure(
                installation, "Database / index", f"{database / 1e6:,.0f} / {index / 1e6:,.0f} MB"
            )

    def measure_row_loader(self, template: Installation) -> float:
        """Return papers per second on a twentieth of the files, where its tables stay small."""
        files = sorted((ACL / "xml").iterdir())[::20]
        with Installation(tempfile.mkdtemp(dir=self.directory), template.server_url) as empty:
            empty.run("migrate")
            command = [sys.executable, "-m", "benchmarks.row_loader", *map(str, files)]
            return float(subprocess.check_output(command, env=empty.environment))

    def measure_search(self, installations: list[Installation]) -> None:
        flat = peers.create_flat_copy(installations[0].home / "catalogue.sqlite3", self.directory)
        count = 500 if self.size == "corpus" else 200
        with ExitStack() as stack:
            origins = [stack.enter_context(installation.serve()) for installation in installations]

            def build_page_path(query: str) -> str:
                return f"/papers/?q={quote(query)}"

            def build_api_path(query: str) -> str:
                return f"/api/v1/papers/?q={quote(query)}&facets=year,venue,author&page_size=20"

            def compare(
                name: str, path: PathBuilder, peer: str, query_peer: QueryFunction, warm_up: int
            ) -> None:
                senders = {
                    origin: partial(_fetch_results, Client(origin), path) for origin in origins
                }
                queries = self.draw_queries(warm_up + count)
                found = measure_interleaved(
                    {peer: query_peer, **senders}, queries[count:], queries[:count]
                )
                for installation, origin in zip(installations, origins, strict=True):
                    own_result, peer_result = found[origin], found[peer]
                    p50, p95 = peer_result.p50 / own_result.p50, peer_result.p95 / own_result.p95
                    lead = f"**{p50:.1f}× / {p95:.1f}×**"
                    self.record_figure(installation, name, own_result)
                    self.record_figure(installation, peer, f"{peer_result}, {lead}")

            with peers.serve_datasette(flat) as datasette:
                get_json = partial(_fetch_results, Client(datasette), peers.build_datasette_path)
                compare("Search page", build_page_path, "Datasette's page", get_json, count // 5)
                queries = self.draw_queries(count * 2 if self.size == "corpus" else count)
                peer_result = measure_throughput(
                    datasette, list(map(peers.build_datasette_path, queries))
                )
            for installation, origin in zip(installations, origins, strict=True):
                own_result = measure_throughput(origin, list(map(build_page_path, queries)))
                ratio = own_result / peer_result
                self.record_figure(installation, "Search page, 16 clients", f"{own_result:,.0f}/s")
                self.record_figure(
                    installation,
                    "Datasette, 16 clients",
                    f"{peer_result:,.0f}/s, **{ratio:.1f}×**",
                )
            if "opensearch" in self.parts:
                with peers.serve_opensearch(flat) as client:
                    get_json = partial(peers.query_opensearch, client)
                    compare(
                        "API search",
                        build_api_path,
                        "OpenSearch",
                        get_json,
                        _JVM_WARM_UP_QUERY_COUNT,
                    )
            for installation in installations:
                self.record_figure(
                    installation, "Worker memory", _measure_worker_memory(installation)
                )

    def measure_server(self, installation: Installation) -> None:
        if "curation" in self.parts:
            elapsed = measure_seconds(installation.run, "find_duplicates")
            self.record_figure(installation, "`find_duplicates`", f"{elapsed:,.0f} s")
        with ExitStack() as stack:
            started: list[str] = []
            elapsed = measure_seconds(
                lambda: started.append(stack.enter_context(installation.serve()))
            )
            self.record_figure(installation, "`serve` start-up", f"{elapsed:.1f} s")
            if "pages" in self.parts:
                for figure in pages.measure_public_pages(
                    installation, started[0], self.draw_queries(100)
                ):
                    self.record_figure(installation, *figure)
            if "curation" in self.parts:
                user, password = f"bench-{secrets.token_hex(4)}", secrets.token_urlsafe()
                installation.add_superuser(user, password)
                token = installation.create_write_token()
                for figure in pages.measure_curation(
                    installation, started[0], (user, password), token
                ):
                    self.record_figure(installation, *figure)

    def measure_commands(self, installation: Installation) -> None:
        [(count,)] = installation.query("SELECT count(*) FROM papers_paper")
        self.record_figure(
            installation, "`reindex`", f"{measure_seconds(installation.run, 'reindex'):,.0f} s"
        )
        # Exports stream, so one format is enough to show that their rate holds at a million.
        for name in EXPORTS if self.size == "corpus" else EXPORTS[:1]:
            output = self.directory / "export"
            elapsed = measure_seconds(
                installation.run, "export_papers", "--format", name, "--output", output
            )
            self.record_figure(installation, f"Export {name}", f"{count / elapsed:,.0f} rows/s")


def _fetch_results(client: Client, path: PathBuilder, query: str) -> bytes:
    return client.get(path(query))


def _measure_worker_memory(installation: Installation) -> str:
    """Return the largest RssAnon, which excludes the mapped index. Empty except on Linux."""
    files = [Path(f"/proc/{worker}/status") for worker in get_worker_pids(installation.server)]
    sizes = [
        re.findall(r"RssAnon:\s*(\d+)", file.read_text())[0] for file in files if file.exists()
    ]
    return f"{max(map(int, sizes)) / 1024:,.0f} MB" if sizes else ""


def print_table(columns: dict[str, dict[str, object]]) -> None:
    print(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name in dict.fromkeys(name for figures in columns.values() for name in figures):
        cells = (str(figures.get(name, "")) for figures in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = ["corpus", "million"]
    parser.add_argument("--sizes", nargs="+", choices=sizes, default=sizes)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--keep", type=Path, help="keep the catalogues here, and use them again")
    options = parser.parse_args()

    columns: dict[str, dict[str, object]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            directory = (options.keep or Path(scratch)) / size
            directory.mkdir(parents=True, exist_ok=True)
            bench = Benchmark(size, directory, options.seed, options.parts)
            bench.run()
            columns |= bench.figures
    print(f"Seed {options.seed}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print_table(columns)


if __name__ == "__main__":
    main()
