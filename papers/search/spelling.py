"""Spelling correction and the `match=any` fallback, for a search without hits."""

from collections import Counter
from dataclasses import replace

from rapidfuzz.distance import OSA

from papers.db.bulk import Row, select_dicts
from papers.models import Chunk
from papers.search.analysis import split_words
from papers.search.backends.base import Reader, Sort
from papers.search.index.manager import get_snapshot, retry_after_repair
from papers.search.index.schema import CHUNKS, PAPERS
from papers.search.query.clauses import Fuzzy, Terms, match_all_of
from papers.search.query.compiler import remove_stop_words
from papers.search.query.parser import iter_texts, parse
from papers.search.query.planner import plan_papers
from papers.search.types import Fallback, SearchRequest
from papers.selectors.papers import load_papers

_MAX_WORDS = 20
_MAX_TYPOS = 3
_CORRECTABLE_LENGTHS = range(3, 30)
_MIN_LENGTH_FOR_TWO_EDITS = 6
_MIN_FREQUENCY = 3  # Titles contain typos too, so a word in fewer papers may be one.
_SAMPLE_SIZE = 25


@retry_after_repair
def find_fallback(request: SearchRequest) -> Fallback | None:
    reader = get_snapshot().reader
    request = replace(request, q=request.q.strip(), include_hidden=False)
    correction = _correct_query(reader, request)
    if correction and plan_papers(replace(request, q=correction)).count_matches(reader):
        return Fallback(correction=correction)
    # Matching fragments of an unknown DOI or URL would find only unrelated papers.
    is_prose = " " in request.q or not {".", "/"} & set(request.q)
    if not is_prose or request.match == "any":
        return None
    has_matches = plan_papers(replace(request, match="any")).count_matches(reader)
    return Fallback(closest=True) if has_matches else None


def _correct_query(reader: Reader, request: SearchRequest) -> str:
    """Return `request.q` with its typos corrected, or "" if there is no correction."""
    texts = list(iter_texts(remove_stop_words(parse(request.q), match_any=False)))
    words = {word for text in texts if not text.prefix for word in text.words}
    if len(words) > _MAX_WORDS:
        return ""
    counts = {
        word: plan_papers(SearchRequest(f'"{word}"')).count_matches(reader)
        for word in words
        if word.isalpha() and len(word) in _CORRECTABLE_LENGTHS
    }
    typos = [word for word, count in counts.items() if count == 0]
    typos = typos or [word for word, count in counts.items() if count < _MIN_FREQUENCY]
    if len(typos) > _MAX_TYPOS:
        return ""
    valid_texts = [text for text in texts if not set(typos) & set(text.words) and not text.field]
    context = replace(request, q=" ".join(f'"{text.raw}"' for text in valid_texts), match="all")
    corrections = {typo: word for typo in typos if (word := _correct_word(reader, typo, context))}
    query = request.q
    for text in reversed(texts):
        if corrections.keys() & set(text.words):
            separator = " " if text.quoted else "-"
            corrected = separator.join(corrections.get(word, word) for word in text.words)
            query = query[: text.span[0]] + corrected + query[text.span[1] :]
    return query if corrections else ""


def _correct_word(reader: Reader, typo: str, context: SearchRequest) -> str:
    """Return the most frequent word near `typo` in a sample of the hits of `context`, or ""."""
    plan = plan_papers(context)
    for edits in (1, 2) if len(typo) >= _MIN_LENGTH_FOR_TWO_EDITS else (1,):
        fuzzy = Fuzzy("words", typo, edits)
        clause = plan.apply_filters(match_all_of([plan.match_clause, fuzzy]))
        ids = reader.find(PAPERS, clause, Sort("id", descending=True), _SAMPLE_SIZE).ids
        rows = load_papers(ids, ("title", "abstract", "byline", "keywords", "has_full_text"))
        texts = list(map(_join_metadata, rows))
        if ids_with_text := [row["id"] for row in rows if row["has_full_text"]]:
            clause = match_all_of([Terms("paper", ids_with_text), fuzzy])
            chunk_ids = reader.find_top_ids(CHUNKS, clause, _SAMPLE_SIZE)
            texts += [chunk["text"] for chunk in select_dicts(Chunk, ["text"], "id", chunk_ids)]
        counts = Counter(word for text in texts for word in set(split_words(text)))
        if similar := [w for w in counts if 0 < OSA.distance(typo, w, score_cutoff=edits) <= edits]:
            return max(sorted(similar), key=counts.__getitem__)
    return ""


def _join_metadata(row: Row) -> str:
    venue = [row["venue"]["name"], row["venue"]["full_name"]] if row["venue"] else []
    names = [name for _, name in row["byline"]]
    return " ".join([row["title"], row["abstract"], *row["keywords"], *names, *venue])
