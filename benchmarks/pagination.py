"""What the first and last pages of the API's papers cost. Prints the table of docs/api.md.

python -m benchmarks.pagination HOME
"""

import argparse
import json
from pathlib import Path
from statistics import median

from benchmarks.timing import Client, measure_seconds
from tests.support.processes import Installation

ORDERINGS = ("-year", "id", "title")
PAGE_SIZE = 100
REPEATS = 31


def walk_pages(client: Client, origin: str, path: str) -> tuple[list[int], list[str]]:
    """Return every paper's id, and the path of each full page."""
    ids, full_pages = [], []
    while path:
        page = json.loads(client.get(f"{path}&fields=id"))
        ids += [paper["id"] for paper in page["results"]]
        full_pages += [path] * (len(page["results"]) == PAGE_SIZE)
        path = (page["next"] or "").removeprefix(origin).replace("&fields=id", "")
    return ids, full_pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="A home that already holds a large catalogue.")
    installation = Installation(parser.parse_args().home, server_url="", CATALOGUE_API_RATE="off")
    print("| `ordering` | Papers received | Distinct | First page, ms | Last full page, ms |")
    print("| --- | --- | --- | --- | --- |")
    with installation.serve("--workers", 1) as origin:
        client = Client(origin)
        for ordering in ORDERINGS:
            path = f"/api/v1/papers/?ordering={ordering}&page_size={PAGE_SIZE}"
            ids, pages = walk_pages(client, origin, path)
            # Interleaved, so that machine noise affects both.
            rounds = [
                [measure_seconds(client.get, pages[end]) for end in (0, -1)] for _ in range(REPEATS)
            ]
            first, last = (median(times) * 1000 for times in zip(*rounds, strict=True))
            print(f"| `{ordering}` | {len(ids):,} | {len(set(ids)):,} | {first:.1f} | {last:.1f} |")


if __name__ == "__main__":
    main()
