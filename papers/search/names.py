"""Finds authors and venues by name."""

from functools import lru_cache
from string import ascii_lowercase
from typing import TypeVar

from django.db.models import Q, QuerySet

from papers.models import Author, Venue
from papers.search.analysis import MAX_WORD_LENGTH, split_words
from papers.search.backends.base import Sort
from papers.search.exceptions import InvalidQuery
from papers.search.index.freshness import get_log_head
from papers.search.index.manager import get_snapshot, retry_after_repair
from papers.search.index.schema import NAME_COLLECTIONS
from papers.search.pagination import iter_match_batches
from papers.search.query.clauses import MATCH_NONE, Clause, Prefix, Terms, match_all_of
from papers.search.query.parser import MAX_QUERY_LENGTH
from papers.selectors.papers import filter_by_ids

MAX_NAME_WORDS = 30
# Bounds made of letters sort the same in every collation; "{" after "z" would not.
_UPPER_BOUNDS = dict(zip(ascii_lowercase, [*ascii_lowercase[1:], "z" * 20], strict=True))

NamedT = TypeVar("NamedT", Author, Venue)


def build_prefix_clause(words: list[str]) -> Clause:
    if len(words) == 1 and len(words[0]) == 1:
        return Terms("words", words)  # As a prefix, one letter would match too many names.
    prefixes = [Prefix("words", word[:MAX_WORD_LENGTH]) for word in set(words)]
    return match_all_of(prefixes) if prefixes else MATCH_NONE


@retry_after_repair
def filter_by_name(queryset: QuerySet[NamedT], text: str) -> QuerySet[NamedT]:
    """Require each word of `text` to be a prefix of a word in a name or public alias."""
    if not text.strip():
        return queryset
    if len(text) > MAX_QUERY_LENGTH or len(words := split_words(text)) > MAX_NAME_WORDS:
        raise InvalidQuery(f"A name can hold at most {MAX_NAME_WORDS} words.")
    collection, clause = NAME_COLLECTIONS[queryset.model], build_prefix_clause(words)
    batches = iter_match_batches(get_snapshot().reader, collection, clause, Sort("id"))
    return filter_by_ids(queryset, (pk for batch in batches for pk in batch.ids))


def count_public(model: type[Author | Venue]) -> int:
    return _count_public_at(model, get_log_head())


@lru_cache(maxsize=2)
def _count_public_at(model: type[Author | Venue], log_head: object) -> int:
    """Counting scans the whole table, so the result is cached until `log_head` changes."""
    return model.objects.public().count()


def filter_by_initial(queryset: QuerySet[NamedT], letter: str) -> QuerySet[NamedT]:
    """Filter by the initial of a venue's name or an author's family name. "#" is outside A–Z."""
    key = "sort_key" if queryset.model is Author else "name_key"
    letter = letter.lower()
    if letter in _UPPER_BOUNDS:
        condition = Q(**{f"{key}__gte": letter, f"{key}__lt": _UPPER_BOUNDS[letter]})
    else:
        condition = Q(**{f"{key}__lt": "a"}) | Q(**{f"{key}__gte": _UPPER_BOUNDS["z"]})
    return queryset.filter(condition).order_by(key, "pk")
