"""Converts a `SearchRequest` to clauses and a sort order."""

from dataclasses import dataclass

from papers.search.analysis import QUESTION_WORDS, make_label_key
from papers.search.backends.base import Reader, Sort, Value
from papers.search.index.schema import CHUNKS, PAPERS, Collection
from papers.search.query.clauses import (
    MATCH_ALL,
    MATCH_NONE,
    Clause,
    Range,
    Terms,
    exclude,
    match_all_of,
    match_any_of,
)
from papers.search.query.compiler import QueryCompiler, add_ranking_boosts
from papers.search.query.exact_match import build_exact_clauses, find_identified_papers
from papers.search.query.parser import get_unscoped_texts, iter_texts, parse
from papers.search.types import SearchRequest

HIDDEN = Terms("flags", ["hidden"])
_SORTS = {
    "year": Sort("oldest"),
    "-year": Sort("newest", descending=True),
    "title": Sort("by_title"),
    "-title": Sort("by_title", descending=True),
    "citation_count": Sort("least_cited"),
    "-citation_count": Sort("most_cited", descending=True),
    "id": Sort("id"),
    "-id": Sort("id", descending=True),
}
_READING_ORDER = Sort("place")
_BLANK_QUERIES = ("", "*")
_MIN_QUESTION_WORDS = 3  # Unless the query ends in a question mark.


@dataclass(frozen=True)
class Plan:
    collection: Collection
    request: SearchRequest
    match_clause: Clause
    score_clause: Clause  # Matches the same documents and also ranks them, at a higher cost.
    sort: Sort | None

    def apply_filters(self, clause: Clause, ignored_facet: str = "") -> Clause:
        """Restrict `clause` by the request's filters, except that of `ignored_facet`."""
        request = self.request
        required, excluded = [clause], [] if request.include_hidden else [HIDDEN]
        for facet, values in get_selected_values(request).items():
            if values and facet != ignored_facet:
                required.append(Terms(facet, values))
        if request.ids:
            required.append(Terms(self.collection.owner_field, request.ids))
        if ignored_facet != "year" and has_year_range(request):
            required.append(Range("year", request.year_min, request.year_max))
        for flag in ("has_full_text", "has_pdf"):
            if (value := getattr(request, flag)) is not None:
                (required if value else excluded).append(Terms("flags", [flag]))
        return exclude(match_all_of(required), excluded)

    def count_matches(self, reader: Reader) -> int:
        return reader.count(self.collection, self.apply_filters(self.match_clause))


def has_year_range(request: SearchRequest) -> bool:
    return request.year_min is not None or request.year_max is not None


def get_selected_values(request: SearchRequest) -> dict[str, tuple[Value, ...]]:
    """Map each facet to the values that `request` filters by, in their indexed form."""
    return {
        "year": request.years,
        "venue": request.venues,
        "author": request.authors,
        "keyword": tuple(map(make_label_key, request.keywords)),
        "kind": request.kinds,
        "decision": tuple(map(make_label_key, request.decisions)),
    }


def plan_papers(request: SearchRequest) -> Plan:
    query = request.q.strip()
    tree = parse(query)
    is_ranked = request.ordering == "relevance"
    sort = _SORTS["-year" if is_ranked else request.ordering]
    if query in _BLANK_QUERIES:
        return Plan(PAPERS, request, MATCH_ALL, MATCH_ALL, sort)
    if ids := find_identified_papers(query, request.include_hidden):
        return Plan(PAPERS, request, Terms("id", ids), Terms("id", ids), sort)

    match_any = request.match == "any"
    compiler = QueryCompiler(match_any, include_full_text=True)
    clause = compiler.compile(tree) if tree.children else MATCH_NONE
    exact_clauses = build_exact_clauses(query, tree, request.include_hidden)
    match_clause = match_any_of([clause, *exact_clauses])
    if not is_ranked or not any(iter_texts(tree)):
        return Plan(PAPERS, request, match_clause, match_clause, sort)
    score_clause = match_any_of([add_ranking_boosts(clause, tree, match_any), *exact_clauses])
    return Plan(PAPERS, request, match_clause, score_clause, None)


def plan_passages(request: SearchRequest) -> Plan:
    """Rank by relevance. With another ordering or no words, sort by paper and reading order."""
    query = request.q.strip()
    tree = parse(query)
    if query in _BLANK_QUERIES:
        return Plan(CHUNKS, request, MATCH_ALL, MATCH_ALL, _READING_ORDER)
    match_any = request.match == "any" if request.match else _is_question(query)
    clause = QueryCompiler(match_any).compile(tree) if tree.children else MATCH_NONE
    is_ranked = request.ordering == "relevance" and get_unscoped_texts(tree)
    return Plan(CHUNKS, request, clause, clause, None if is_ranked else _READING_ORDER)


def _is_question(query: str) -> bool:
    texts = get_unscoped_texts(parse(query))
    if len(texts) >= _MIN_QUESTION_WORDS and not texts[0].quoted:
        return texts[0].words[0] in QUESTION_WORDS or "?" in query
    return query.endswith(("?", "？"))
