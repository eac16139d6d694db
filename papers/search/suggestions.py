"""Autocomplete suggestions for the search box."""

from papers.db.bulk import Row
from papers.models import Author, Venue
from papers.search.analysis import MAX_WORD_LENGTH, split_words, stem
from papers.search.backends.base import Reader, Sort
from papers.search.index.manager import get_snapshot, retry_after_repair
from papers.search.index.schema import NAME_COLLECTIONS, PAPERS
from papers.search.names import build_prefix_clause
from papers.search.query.clauses import Boolean, Phrase, Prefix, Terms, exclude, match_all_of
from papers.search.query.planner import HIDDEN
from papers.search.types import Suggestions
from papers.selectors.papers import VENUE_COLUMNS, load_papers, load_public_entities

_INPUT_LENGTHS = range(2, 301)
_MAX_NAME_WORDS = 8
_CANDIDATE_FACTOR = 6  # Candidates fetched for each suggestion.
_BY_PAPER_COUNT = Sort("by_papers", descending=True)


@retry_after_repair
def get_suggestions(text: str, limit: int = 5) -> Suggestions:
    words = split_words(text) if len(text.strip()) in _INPUT_LENGTHS else []
    if not words:
        return Suggestions([], [], [])
    reader = get_snapshot().reader
    return Suggestions(
        _suggest_papers(reader, words, limit),
        _suggest_names(reader, Author, words, limit),
        _suggest_names(reader, Venue, words, limit),
    )


def _suggest_papers(reader: Reader, words: list[str], limit: int) -> list[Row]:
    """Match titles by `words`, the last as a prefix. Titles that start with them come first."""
    stems = tuple(map(stem, words))
    prefix = Prefix("title_words", words[-1][:MAX_WORD_LENGTH])
    clause = Boolean(
        must=[*(Phrase("title_stems", (term,)) for term in stems[:-1]), prefix],
        should=[Phrase("title_stems", phrase) for phrase in {stems, stems[:-1]} if phrase],
    )
    matches = reader.find(PAPERS, exclude(clause, [HIDDEN]), None, limit * _CANDIDATE_FACTOR)
    rows = load_papers(matches.ids)
    rows.sort(key=lambda row: not " ".join(split_words(row["title"])).startswith(" ".join(words)))
    return rows[:limit]


def _suggest_names(
    reader: Reader, model: type[Author | Venue], words: list[str], limit: int
) -> list[Row]:
    """Order exact name matches first, then by descending `paper_count`."""
    if len(words) > _MAX_NAME_WORDS:
        return []
    ids, size = set(), limit * _CANDIDATE_FACTOR
    for clause in (build_prefix_clause(words), match_all_of(Terms("words", [w]) for w in words)):
        ids.update(reader.find(NAME_COLLECTIONS[model], clause, _BY_PAPER_COUNT, size).ids)
    rows = load_public_entities(model, ("id", "name") if model is Author else VENUE_COLUMNS, ids)
    rows.sort(key=lambda r: (set(split_words(r["name"])) != set(words), -r["paper_count"], r["id"]))
    return rows[:limit]
