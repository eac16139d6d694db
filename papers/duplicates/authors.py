"""Finds authors who may be one person, by name similarity, name rarity and shared metadata."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, product

from django.utils.text import get_text_list

from papers.bibliography.match_keys import make_name_key
from papers.db.bulk import iter_batches, select_rows
from papers.duplicates import blocking, name_similarity
from papers.duplicates.blocking import MAX_BLOCK_SIZE, MIN_WEIGHT, IdPair, Pair, iter_blocks
from papers.duplicates.name_similarity import Similarity, Words, split_name_key, sum_weights
from papers.models import Author, AuthorAlias, AuthorIdentifier, Authorship, Paper
from papers.models.base import LIVE

Member = tuple[Words, int]

_PAIR_BATCH_SIZE = 20_000
_MAX_BYLINE_SIZE = 30  # Co-authors on a longer byline are weak evidence of identity.


@dataclass(slots=True)
class _Profile:
    papers: set[int] = field(default_factory=set)
    coauthors: dict[int, str] = field(default_factory=dict)  # Printed names, by id.
    venues: set[int] = field(default_factory=set)
    years: set[int] = field(default_factory=set)
    affiliations: set[str] = field(default_factory=set)
    ids: dict[str, set[str]] = field(default_factory=dict)


def find_pairs() -> Iterator[Pair]:
    names = _SimilarNames()
    # Sorted by name, so that an author's pairs come together and the profile is loaded once.
    pairs = sorted(names.pairs, key=lambda ids: names.make_short_form(ids[0]))
    for batch in iter_batches(pairs, _PAIR_BATCH_SIZE):
        profiles = _load_profiles({author_id for ids in batch for author_id in ids})
        for ids in batch:
            first, second = profiles[ids[0]], profiles[ids[1]]
            if not _can_be_same_person(first, second):
                continue
            signals = [*names.pairs[ids], names.score_rarity(ids)]
            signals += _score_shared_metadata(first, second, names)
            if (weight := sum_weights(signals)) >= MIN_WEIGHT:
                reasons = [signal.reason for signal in signals if signal.reason]
                yield blocking.make_pair(ids, weight, reasons)


class _SimilarNames:
    """The pairs of authors whose names could be one person's."""

    def __init__(self) -> None:
        names = blocking.iter_live_rows(Author, "id", "name_key")
        self.words = {pk: split_name_key(key) for pk, key in names}
        rows = AuthorAlias.objects.filter(author__status__in=LIVE).values_list("key", "author_id")
        self.aliases = [(split_name_key(key), pk) for key, pk in rows]
        self.with_aliases = {pk for _, pk in self.aliases}
        self.pairs: dict[IdPair, list[Similarity]] = {}
        self.candidates: dict[int, list[int]] = defaultdict(list)
        self.namesake_counts: dict[int, int] = {}  # Authors with that family name and initial.
        self.large_blocks: dict[int, list[int]] = defaultdict(list)  # By author id.
        for _, members in self._iter_name_blocks(name_similarity.make_spelling_keys):
            self._compare(members)
        for key_hash, members in self._iter_name_blocks(name_similarity.make_family_keys):
            self._compare_or_defer(key_hash, members)
            for _, author_id in members:
                if key_hash == hash(self.make_short_form(author_id)):
                    self.namesake_counts[author_id] = len(members)
            if len(members) > MAX_BLOCK_SIZE:
                for given, same_given in groupby(members, lambda member: member[0][0]):
                    self._compare(list(same_given) if len(given) > 1 else [])
        for key_hash, members in self._iter_name_blocks(name_similarity.make_given_keys):
            self._compare_or_defer(key_hash, members)
        for _, members in iter_blocks(self._iter_by_coauthor()):
            self._compare(members)

    def _iter_name_blocks(
        self, make_keys: Callable[[Words], set[str]]
    ) -> Iterator[tuple[int, list[Member]]]:
        names = ((words, author_id) for author_id, words in self.words.items())
        members = (member for member in chain(names, self.aliases) if member[0])
        return iter_blocks((key, member) for member in members for key in make_keys(member[0]))

    def _compare_or_defer(self, key_hash: int, members: list[Member]) -> None:
        """Defer an oversized block, such as "Y. Wang", until it is subdivided by co-author."""
        if len(members) <= MAX_BLOCK_SIZE:
            self._compare(members)
        else:
            for _, author_id in members:
                self.large_blocks[author_id].append(key_hash)

    def _iter_by_coauthor(self) -> Iterator[tuple[tuple[int, str], Member]]:
        for (byline,) in blocking.iter_live_rows(Paper, "byline"):
            deferred = [author_id for author_id, _ in byline if author_id in self.large_blocks]
            if deferred and len(byline) <= _MAX_BYLINE_SIZE:
                names = [(pk, self.make_short_form(pk)) for pk, _ in byline]
                for author_id in deferred:
                    member = self.words.get(author_id, ()), author_id
                    others = [name for pk, name in names if pk != author_id]
                    keys = product(self.large_blocks[author_id], others)
                    yield from ((key, member) for key in keys)

    def _compare(self, members: list[Member]) -> None:
        for (first, first_id), (second, second_id) in blocking.iter_pairs(members):
            ids = (first_id, second_id) if first_id < second_id else (second_id, first_id)
            known = self.pairs.get(ids)
            # Similar names share many blocks. Only an alias can give a different comparison.
            if known is not None and self.with_aliases.isdisjoint(ids):
                continue
            if first_id == second_id or (signals := name_similarity.compare(first, second)) is None:
                continue
            if known is None:
                self.candidates[first_id].append(second_id)
                self.candidates[second_id].append(first_id)
            self.pairs[ids] = signals if known is None else max(known, signals, key=_rank_signals)

    def make_short_form(self, author_id: int) -> str:
        words = self.words.get(author_id)
        return name_similarity.make_short_form(words) if words else str(author_id)

    def score_rarity(self, ids: IdPair) -> Similarity:
        namesake_count = max(self.namesake_counts.get(author_id, 2) for author_id in ids)
        candidate_count = max(len(self.candidates[author_id]) for author_id in ids)
        weight = 2.5 - 0.9 * math.log(namesake_count / 2) - 0.5 * math.log(candidate_count)
        return Similarity(weight, "A common name" if namesake_count > MAX_BLOCK_SIZE else "")

    def find_shared_coauthors(self, first: _Profile, second: _Profile) -> list[str]:
        """A paper that abbreviates one name abbreviates all, so a similar name counts as shared."""
        fewer, more = sorted((first.coauthors, second.coauthors), key=len)
        pairs = ((pk, similar) for pk in fewer for similar in (pk, *self.candidates.get(pk, ())))
        return sorted({more.get(pk, more[similar]) for pk, similar in pairs if similar in more})


def _rank_signals(signals: list[Similarity]) -> tuple[float, list[Similarity]]:
    return sum_weights(signals), signals


def _load_profiles(ids: set[int]) -> dict[int, _Profile]:
    profiles = {author_id: _Profile() for author_id in ids}
    authorships = defaultdict(list)
    columns = ["author_id", "paper_id", "affiliation"]
    for author_id, paper_id, affiliation in select_rows(Authorship, columns, "author_id", ids):
        authorships[paper_id].append((profiles[author_id], author_id, affiliation))
    columns = ["id", "status", "venue_id", "year", "byline"]
    for paper_id, status, venue_id, year, byline in select_rows(Paper, columns, "id", authorships):
        if status not in LIVE:
            continue
        coauthors = byline if len(byline) <= _MAX_BYLINE_SIZE else ()
        for profile, author_id, affiliation in authorships[paper_id]:
            profile.papers.add(paper_id)
            profile.coauthors.update(coauthors)
            profile.coauthors.pop(author_id, None)
            profile.venues.update([venue_id] if venue_id else ())
            profile.years.update([year] if year else ())
            profile.affiliations.update([make_name_key(affiliation)] if affiliation else ())
    columns = ["author_id", "scheme", "value"]
    for author_id, scheme, value in select_rows(AuthorIdentifier, columns, "author_id", ids):
        profiles[author_id].ids.setdefault(scheme, set()).add(value)
    return profiles


def _can_be_same_person(first: _Profile, second: _Profile) -> bool:
    """Authors on the same paper, or with ids of the same scheme, are two people."""
    are_distinct = first.papers & second.papers or first.ids.keys() & second.ids.keys()
    return bool(first.papers and second.papers and not are_distinct)


def _score_shared_metadata(
    first: _Profile, second: _Profile, similar_names: _SimilarNames
) -> Iterator[Similarity]:
    names = similar_names.find_shared_coauthors(first, second)
    if names:
        share = len(names) / min(len(first.coauthors), len(second.coauthors))
        listed = [*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else names
        weight = 1 + math.log(len(names)) + 2 * share
        yield Similarity(weight, f"Both wrote with {get_text_list(list(listed), 'and')}")
    if first.affiliations & second.affiliations:
        yield Similarity(1.5, "The same affiliation")
    if venues := len(first.venues & second.venues):
        yield Similarity(0.5, "A shared venue" if venues == 1 else f"{venues} shared venues")
    if first.years and second.years:
        gap = max(min(first.years) - max(second.years), min(second.years) - max(first.years))
        if gap > 5:
            yield Similarity(-min(gap / 8, 4), f"Their papers are {gap} years apart")
