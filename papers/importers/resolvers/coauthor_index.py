"""An index of authorships by name key and by paper, for matching authors by co-author."""

import heapq
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

Schemes = frozenset[str]
IsIdentified = Callable[[int, Schemes], bool]  # Whether an author has an id of one of them.

_MIN_CACHED_PAPERS = 30  # For fewer, intersecting again is quicker than caching.


class _PairCounts:
    """For the authors with one name, their number of papers that also have another name."""

    __slots__ = ("_paper_counts", "_queues")

    def __init__(self, author_ids: Iterable[int]) -> None:
        self._paper_counts = Counter(author_ids)
        self._queues: dict[Schemes, list[int]] = {}

    def add_count(self, author_id: int, delta: int, is_identified: IsIdentified) -> None:
        if author_id not in self._paper_counts:
            for schemes, queue in self._queues.items():
                if not is_identified(author_id, schemes):
                    insort(queue, author_id)
        self._paper_counts[author_id] += delta
        if not self._paper_counts[author_id]:
            del self._paper_counts[author_id]

    def iter_unidentified(self, schemes: Schemes, is_identified: IsIdentified) -> Iterator[int]:
        """Yield ids in order. An import removes no id, so identified authors leave the queue."""
        if schemes not in self._queues:
            self._queues[schemes] = sorted(self._paper_counts)
        queue, index = self._queues[schemes], 0
        while index < len(queue):
            if queue[index] not in self._paper_counts or is_identified(queue[index], schemes):
                del queue[index]
            else:
                yield queue[index]
                index += 1


class CoauthorIndex:
    def __init__(self, is_identified: IsIdentified) -> None:
        self.is_identified = is_identified
        # Both hold the author's id: by name and paper, and by paper and name.
        self.by_name: dict[str, dict[int, int]] = defaultdict(dict)
        self._by_paper: dict[int, dict[str, int]] = defaultdict(dict)
        # For frequent names that often occur together, in both orders. Intersecting their papers
        # at each occurrence would take quadratic time.
        self._pairs: dict[str, dict[str, _PairCounts]] = {}

    def add(self, key: str, paper_id: int, author_id: int) -> None:
        if (earlier := self.by_name[key].get(paper_id)) == author_id:
            return
        if earlier:
            self._remove(key, paper_id)
        self.by_name[key][paper_id] = self._by_paper[paper_id][key] = author_id
        if key in self._pairs:
            self._update_counts(key, paper_id, 1)

    def replace(self, paper_id: int, author_ids: dict[str, int]) -> None:
        for key in self._by_paper.get(paper_id, {}).keys() - author_ids.keys():
            self._remove(key, paper_id)
        for key, author_id in author_ids.items():
            self.add(key, paper_id, author_id)

    def remove_name(self, key: str) -> None:
        for other in self._pairs.pop(key, ()):
            del self._pairs[other][key]
        for paper_id in list(self.by_name[key]):
            self._remove(key, paper_id)
        del self.by_name[key]

    def has_joint_paper(self, key: str, other: str) -> bool:
        return not self.by_name[key].keys().isdisjoint(self.by_name[other].keys())

    def iter_authors_with(self, key: str, others: Iterable[str], schemes: Schemes) -> Iterator[int]:
        """Yield, by id, the authors named `key` on a paper with one of the names `others`.

        Those with an id in one of `schemes` may be omitted.
        """
        own_ids = self.by_name[key]
        ids: set[int] = set()
        queues = []
        for other in dict.fromkeys(others):
            if other in self._pairs.get(key, ()):
                queues.append(
                    self._pairs[key][other].iter_unidentified(schemes, self.is_identified)
                )
            elif papers := own_ids.keys() & (other_ids := self.by_name[other]).keys():
                ids.update(own_ids[paper_id] for paper_id in papers)
                if len(papers) > 1 and min(len(own_ids), len(other_ids)) >= _MIN_CACHED_PAPERS:
                    for first, second, by_paper in ((key, other, own_ids), (other, key, other_ids)):
                        counts = _PairCounts(by_paper[paper_id] for paper_id in papers)
                        self._pairs.setdefault(first, {})[second] = counts
        if not queues:
            return iter(sorted(ids))
        return (author_id for author_id, _ in groupby(heapq.merge(sorted(ids), *queues)))

    def _remove(self, key: str, paper_id: int) -> None:
        if key in self._pairs:
            self._update_counts(key, paper_id, -1)
        del self.by_name[key][paper_id], self._by_paper[paper_id][key]
        if not self._by_paper[paper_id]:
            del self._by_paper[paper_id]

    def _update_counts(self, key: str, paper_id: int, delta: int) -> None:
        author_ids = self._by_paper[paper_id]
        for other in self._pairs[key].keys() & author_ids.keys():
            for first, second in ((key, other), (other, key)):
                self._pairs[first][second].add_count(author_ids[first], delta, self.is_identified)
