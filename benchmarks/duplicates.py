"""How many of the ACL Anthology's known name variants the duplicate queue suggests.

    CATALOGUE_HOME=HOME python -m benchmarks.duplicates path/to/name_variants.yaml

HOME holds the Anthology's XML, imported without that file. Its queue is renewed.
"""

import argparse
import json
import os
import time
import zlib
from collections import defaultdict
from itertools import combinations, product
from pathlib import Path
from typing import Any

import django
import yaml

TOP = 200


def load_known_pairs(variants_file: Path) -> set[tuple[str, str]]:
    """Return each pair of spellings that the Anthology's editors give for one person."""
    pairs: set[tuple[str, str]] = set()
    for person in yaml.load(variants_file.read_text("utf-8"), yaml.CSafeLoader):
        names = [person["canonical"], *person.get("variants", ())]
        spellings = {f"{name.get('first') or ''} {name['last']}".strip() for name in names}
        pairs.update(combinations(sorted(spellings), 2))
    return pairs


def measure_recall(variants_file: Path) -> dict[str, Any]:
    from papers.bibliography.match_keys import make_name_key
    from papers.duplicates import find_duplicates
    from papers.models import Paper, Suggestion

    started, started_cpu = time.perf_counter(), time.process_time()
    sizes = find_duplicates()
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu

    author_ids_by_name = defaultdict(set)
    for byline in Paper.objects.values_list("byline", flat=True).iterator():
        for author_id, name in byline:
            author_ids_by_name[name].add(author_id)
    queue = list(
        Suggestion.objects.open().filter(type="author").values_list("first_id", "second_id")
    )
    suggested = set(queue)

    outcomes: dict[str, list[tuple[str, str]]] = defaultdict(list)
    known = set()
    for one, other in load_known_pairs(variants_file):
        ids = {
            (min(two), max(two))
            for two in product(author_ids_by_name[one], author_ids_by_name[other])
        }
        known |= ids
        if not ids:
            continue
        if author_ids_by_name[one] & author_ids_by_name[other]:
            outcome = (
                "joined_by_folding"
                if make_name_key(one) == make_name_key(other)
                else "joined_by_id"
            )
        else:
            outcome = "suggested" if ids & suggested else "missed"
        outcomes[outcome].append((one, other))

    def compute_recall(half: int | None = None) -> float:
        found, missed = (
            sum(half in (None, get_fold(names)) for names in outcomes[outcome])
            for outcome in ("suggested", "missed")
        )
        return round(found / (found + missed), 3)

    return {
        "known_pairs_in_corpus": sum(map(len, outcomes.values())),
        **{outcome: len(pairs) for outcome, pairs in sorted(outcomes.items())},
        "recall": compute_recall(),
        "recall_on_held_out_half": compute_recall(half=1),
        f"known_share_of_top_{TOP}": round(len(known.intersection(queue[:TOP])) / TOP, 3),
        "known_share_of_queue": round(len(known & suggested) / len(queue), 3),
        "queue": sizes,
        "seconds": round(seconds, 1),
        "cpu_seconds": round(cpu_seconds, 1),
    }


def get_fold(names: tuple[str, str]) -> int:
    """Return 0 for the development half and 1 for the held-out half."""
    return zlib.crc32(names[0].split()[-1].encode()) % 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants_file", type=Path)
    arguments = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalogue.settings")
    django.setup()
    print(json.dumps(measure_recall(arguments.variants_file), indent=2))
