"""Finds papers on the same subject as another."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import log, sqrt

from papers.db.bulk import Row
from papers.search.analysis import FUNCTION_WORDS, split_words, stem
from papers.search.index.manager import get_snapshot, retry_after_repair
from papers.search.index.schema import PAPERS
from papers.search.query.clauses import MATCH_ALL, Boost, Phrase, match_any_of
from papers.selectors.papers import LIST_COLUMNS, load_papers

_TITLE_WEIGHT = 3
_MAX_CANDIDATE_TERMS = 40
_MIN_QUERY_TERMS = 4
_MAX_QUERY_TERMS = 10
_MAX_TOTAL_FREQUENCY = 60_000
_EXTRA_HITS = 10  # For the paper itself, its other versions, and hidden papers.
_SOURCE_COLUMNS = ("title", "title_key", "abstract", "keywords")


@retry_after_repair
def find_related_papers(
    paper_id: int, limit: int = 5, columns: Sequence[str] = LIST_COLUMNS
) -> list[Row]:
    """Return the papers that best match this one's top TF-IDF terms, without repeating a title."""
    papers = load_papers([paper_id], _SOURCE_COLUMNS, include_hidden=True)
    if not papers or limit <= 0:
        return []
    snapshot = get_snapshot()
    paper, reader = papers[0], snapshot.reader
    counts = Counter(_extract_terms(" ".join([paper["title"], *paper["keywords"]])) * _TITLE_WEIGHT)
    counts.update(_extract_terms(paper["abstract"]))
    terms = [term for term, _ in counts.most_common(_MAX_CANDIDATE_TERMS)]
    paper_count = snapshot.get_or_compute("paper_count", lambda: reader.count(PAPERS, MATCH_ALL))
    frequencies = dict(zip(terms, reader.get_frequencies(PAPERS, "stems", terms), strict=True))
    weights = {
        term: sqrt(counts[term]) * log(1 + paper_count / frequency)
        for term, frequency in frequencies.items()
        if frequency > 1
    }
    terms = sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_QUERY_TERMS]
    terms = _drop_frequent_terms(terms, frequencies)
    # A plain disjunction of terms lets the backend skip most documents without scoring them.
    clause = match_any_of(Boost(Phrase("stems", (term,)), sqrt(counts[term])) for term in terms)
    ids = reader.find_top_ids(PAPERS, clause, limit + _EXTRA_HITS)
    rows_by_title: dict[str, Row] = {}
    for row in load_papers(ids, (*columns, "title_key")):
        if row["title_key"] != paper["title_key"]:
            rows_by_title.setdefault(row["title_key"], row)
    return list(rows_by_title.values())[:limit]


def _drop_frequent_terms(terms: list[str], frequencies: dict[str, int]) -> list[str]:
    """The most frequent terms are the least discriminating, and the slowest to score."""
    rarest = sorted(terms, key=frequencies.__getitem__)
    totals = accumulate(frequencies[term] for term in rarest)
    return rarest[: max(sum(total <= _MAX_TOTAL_FREQUENCY for total in totals), _MIN_QUERY_TERMS)]


def _extract_terms(text: str) -> list[str]:
    words = split_words(text)
    return [stem(word) for word in words if word not in FUNCTION_WORDS and not word.isdigit()]
