"""An inverted index over papers that share a key, so that a record is compared with few of them."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import islice

from papers.bibliography.conflicts import Features

# Bounds the work for one record. A match beyond it is left to the duplicate queue.
MAX_CANDIDATES = 30


class FeatureIndex:
    def __init__(self) -> None:
        self.paper_ids: set[int] = set()
        self.ids_by_name: dict[str, set[int]] = defaultdict(set)
        self.ids_by_value: dict[tuple[str, Hashable], set[int]] = defaultdict(set)

    def add_paper(self, paper_id: int, features: Features) -> None:
        self.paper_ids.add(paper_id)
        for name, values in features.items():
            self.ids_by_name[name].add(paper_id)
            for value in values:
                self.ids_by_value[name, value].add(paper_id)

    def find_candidates(self, query: Features) -> list[int]:
        """Return the oldest papers that, for each feature of `query`, share a value or lack it."""
        filters = [
            (self.ids_by_name[name], [self.ids_by_value[name, value] for value in values])
            for name, values in query.items()
        ]
        present_ids, matching_sets = min(
            filters, key=lambda entry: sum(map(len, entry[1])) - len(entry[0])
        )
        is_always_present = len(present_ids) == len(self.paper_ids)
        ids = (set() if is_always_present else self.paper_ids - present_ids).union(*matching_sets)
        candidates = (
            paper_id
            for paper_id in sorted(ids)
            if all(
                paper_id not in present or any(paper_id in matching for matching in sets)
                for present, sets in filters
            )
        )
        return list(islice(candidates, MAX_CANDIDATES))
