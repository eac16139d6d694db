"""Resolves `author:"Ada Moss"` to authors, including those named Ada B. Moss."""

from collections.abc import Sequence

from papers.db.bulk import select_dicts
from papers.models import Author
from papers.search.analysis import MAX_WORD_LENGTH, split_words
from papers.search.backends.base import Sort, find_all
from papers.search.index.manager import get_snapshot
from papers.search.index.schema import AUTHORS
from papers.search.query.clauses import Boolean, Prefix, Terms

_NAME_WORD_COUNTS = range(2, 6)


def find_authors_by_name(words: tuple[str, ...]) -> list[int]:
    """Match first and last names. `words` may omit middle names and abbreviate given names."""
    if len(words) not in _NAME_WORD_COUNTS:
        return []
    snapshot = get_snapshot()

    def find_ids() -> list[int]:
        clause = Boolean([Prefix("words", words[0][:MAX_WORD_LENGTH]), Terms("words", words[-1:])])
        candidate_ids = find_all(snapshot.reader, AUTHORS, clause, Sort("id")).ids
        rows = select_dicts(Author, ("id", "name"), "id", candidate_ids)
        return [row["id"] for row in rows if _matches_name(words, split_words(row["name"]))]

    return snapshot.get_or_compute(("authors_by_name", words), find_ids)


def _matches_name(words: Sequence[str], name: Sequence[str]) -> bool:
    if len(name) < len(words) or name[-1] != words[-1] or words[0] not in (name[0], name[0][0]):
        return False
    middle_names = iter(name[1:-1])
    return all(any(word in (middle, middle[0]) for middle in middle_names) for word in words[1:-1])
