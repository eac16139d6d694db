"""Executes clauses on tantivy."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, assert_never

import tantivy
from tantivy import DocAddress, FieldType, Index, Occur, Order, Query, Searcher

from papers.search.backends.base import Matches, Sort, Value
from papers.search.exceptions import InvalidIndexError
from papers.search.index.schema import Collection
from papers.search.query import clauses
from papers.search.query.clauses import Clause

# tantivy orders equal scores by document address. This field, a billionth of the id, scales each
# score just enough that only adjacent ids still tie. `_find_ranked` sorts those.
TIE_BREAKER = "tie_breaker"
# tantivy's Python binding indexes every text field. For a sort-only field, the writer registers
# a tokenizer that yields no terms, which would otherwise be a fifth of the index.
SORT_TOKENIZER = "unsearched"
RAW_ANALYZER = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).build()
_TIE_MARGIN = 16
_MAX_BOOLEAN_TERMS = 8
_UNLIMITED_SIZE = 2**30


class _ErrorConverter:
    """Converts tantivy's errors to `InvalidIndexError`. A Rust panic is not an `Exception`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        if error is None or isinstance(error, InvalidIndexError):
            return
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise InvalidIndexError(str(error)) from error


convert_errors = _ErrorConverter()


class TantivyReader:
    """Reads each collection as of the commit that was current at its first use."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.searchers: dict[Collection, tuple[Searcher, _Compiler]] = {}

    def _open(self, collection: Collection) -> tuple[Searcher, "_Compiler"]:
        if collection not in self.searchers:
            index = Index.open(str(self.directory / collection.name))
            index.config_reader("manual")
            index.register_tokenizer(SORT_TOKENIZER, RAW_ANALYZER)  # For the bounds of ranges.
            # If two threads race, both use the first one's commit.
            self.searchers.setdefault(collection, (index.searcher(), _Compiler(index)))
        return self.searchers[collection]

    def find(
        self, collection: Collection, clause: Clause, sort: Sort | None, limit: int, offset: int = 0
    ) -> Matches:
        with convert_errors:
            searcher, compiler = self._open(collection)
            # tantivy allocates memory for offset + limit hits, and panics if `limit` is 0.
            limit = min(limit, searcher.num_docs - offset)
            if limit <= 0:
                return Matches(self.count(collection, clause), [], [])
            query = compiler.compile(clause)
            if sort is None:
                return _find_ranked(searcher, query, limit, offset)
            order = Order.Desc if sort.descending else Order.Asc
            result: Any = searcher.search(query, limit, True, sort.field, offset, order)
            hits = result.hits
            return Matches(result.count, _get_ids(searcher, hits), [key for key, _ in hits])

    def find_top_ids(self, collection: Collection, clause: Clause, limit: int) -> list[int]:
        with convert_errors:
            searcher, compiler = self._open(collection)
            return _get_ids(searcher, searcher.search(compiler.compile(clause), limit, False).hits)

    def count(self, collection: Collection, clause: Clause) -> int:
        with convert_errors:
            searcher, compiler = self._open(collection)
            result: Any = searcher.search(compiler.compile(clause), 1, True, "id")
            return int(result.count)

    def count_values(
        self, collection: Collection, clause: Clause, sizes: Mapping[str, int]
    ) -> dict[str, dict[Value, int]]:
        # By default each segment reports only its own top values, so the counts are too low.
        aggregations = {
            field: {"terms": {"field": field, "size": size, "segment_size": _UNLIMITED_SIZE}}
            for field, size in sizes.items()
        }
        with convert_errors:
            searcher, compiler = self._open(collection)
            results = searcher.aggregate(compiler.compile(clause), aggregations)
        return {
            field: {bucket["key"]: bucket["doc_count"] for bucket in result["buckets"]}
            for field, result in results.items()
        }

    def get_frequencies(self, collection: Collection, field: str, terms: list[str]) -> list[int]:
        with convert_errors:
            searcher, _ = self._open(collection)
            return [searcher.doc_freq(field, term) for term in terms]


def _get_ids(searcher: Searcher, hits: list[tuple[Any, DocAddress]]) -> list[Any]:
    return searcher.fast_field_values("id", [address for _, address in hits])


def _find_ranked(searcher: Searcher, query: Query, limit: int, offset: int) -> Matches:
    """Fetch a margin on both sides of the page, and widen it until no run of ties is split."""
    margin = _TIE_MARGIN
    while True:
        before = min(margin, offset)
        size = before + limit + margin
        result: Any = searcher.search(
            query, size, offset=offset - before, weight_by_field=TIE_BREAKER
        )
        hits = result.hits
        if len(hits) <= before:
            return Matches(result.count, [], [])
        is_split_before = before < offset and hits[0][0] == hits[before][0]
        is_split_after = len(hits) == size and hits[-1][0] == hits[-margin - 1][0]
        if not is_split_before and not is_split_after:
            break
        margin *= 16
    scored = zip((score for score, _ in hits), _get_ids(searcher, hits), strict=True)
    page = sorted(scored, reverse=True)[before : before + limit]
    return Matches(result.count, [hit_id for _, hit_id in page], [score for score, _ in page])


class _Compiler:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.schema = index.schema

    def compile(self, clause: Clause) -> Query:
        schema = self.schema
        match clause:
            case clauses.Phrase(field, [term]):
                return Query.term_query(schema, field, term, "freq")
            case clauses.Phrase(field, terms):
                return Query.phrase_query(schema, field, list(terms))
            case clauses.Boolean():
                return self._compile_boolean(clause)
            case clauses.Boost(inner, factor):
                return Query.boost_query(self.compile(inner), factor)
            case clauses.ConstantScore(inner, score):
                return Query.const_score_query(self.compile(inner), score)
            case clauses.Terms(field, values):
                return Query.const_score_query(self._compile_terms(field, values), 0)
            case clauses.Range(field, low, high):
                return Query.const_score_query(self._compile_range(field, low, high), 0)
            case clauses.After():
                return Query.const_score_query(self._compile_after(clause), 0)
            case clauses.Prefix(field, prefix):
                # A term contains no ASCII punctuation, so it needs no escaping.
                return Query.regex_query(schema, field, f"{prefix}.*")
            case clauses.Fuzzy(field, term, max_edits):
                query = Query.fuzzy_term_query(schema, field, term, max_edits)
                return Query.const_score_query(query, 1)
        assert_never(clause)

    def _compile_term(self, field: str, value: Value) -> Query:
        return Query.term_query(self.schema, field, value, "basic")

    def _compile_terms(self, field: str, values: Sequence[Value]) -> Query:
        if len(values) == 1:
            return self._compile_term(field, values[0])
        if len(values) > _MAX_BOOLEAN_TERMS:  # Only then is scanning the dictionary faster.
            return Query.term_set_query(self.schema, field, values)
        return Query.boolean_query([(Occur.Should, self._compile_term(field, v)) for v in values])

    def _compile_boolean(self, clause: clauses.Boolean) -> Query:
        subqueries = [(Occur.Must, self.compile(child)) for child in clause.must]
        subqueries += [(Occur.Should, self.compile(child)) for child in clause.should]
        if not subqueries:
            if not clause.must_not:
                return Query.all_query()
            subqueries.append((Occur.Must, Query.all_query()))
        subqueries += [(Occur.MustNot, self.compile(child)) for child in clause.must_not]
        return Query.boolean_query(subqueries)

    def _compile_range(self, field: str, low: int | None, high: int | None) -> Query:
        return Query.range_query(self.schema, field, FieldType.Integer, low, high)

    def _compile_after(self, clause: clauses.After) -> Query:
        field, value = clause.field, clause.value
        if isinstance(value, int):
            low, high = (None, value - 1) if clause.descending else (value + 1, None)
            return self._compile_range(field, low, high)
        # Only the query parser builds text ranges. `value` is hexadecimal, so it is safe in one.
        bounds = f"[* TO {value}}}" if clause.descending else f"{{{value} TO *]"
        return self.index.parse_query(f"{field}:{bounds}")
