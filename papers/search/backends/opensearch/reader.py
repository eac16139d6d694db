"""Executes clauses on OpenSearch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, assert_never

from papers.search.backends.base import Matches, Sort, Value
from papers.search.backends.opensearch.client import Client
from papers.search.index.schema import Collection
from papers.search.query import clauses
from papers.search.query.clauses import Clause

_MAX_HITS_PER_REQUEST = 10_000

Json = dict[str, Any]


@dataclass
class OpenSearchReader:
    client: Client
    prefix: str

    def _search(self, collection: Collection, clause: Clause, body: Json) -> Any:
        return self.client.request(
            "POST",
            f"{self.prefix}.{collection.name}/_search",
            {"query": _compile(clause), "stored_fields": "_none_", **body},
            allow_partial_search_results="false",
            preference="steady",  # Replicas score a little differently, so always use one.
            filter_path="took,hits.total,hits.hits.sort,hits.hits.fields,aggregations",
        )

    def find(
        self, collection: Collection, clause: Clause, sort: Sort | None, limit: int, offset: int = 0
    ) -> Matches:
        primary = {sort.field: "desc" if sort.descending else "asc"} if sort else {"_score": "desc"}
        # Sorting by id as well is also the cheapest way to get the ids.
        order = [primary] if "id" in primary else [primary, {"id": "desc"}]
        start: Json = {"from": offset}
        rows: list[list[Any]] = []
        while True:
            size = min(limit - len(rows), _MAX_HITS_PER_REQUEST)
            body = {"sort": order, "size": size, "track_total_hits": True, **start}
            result = self._search(collection, clause, body)["hits"]
            hits = result.get("hits", [])
            rows += [hit["sort"] for hit in hits]
            if len(rows) == limit or len(hits) < size:
                break
            start = {"search_after": rows[-1]}
        return Matches(result["total"]["value"], [r[-1] for r in rows], [r[0] for r in rows])

    def find_top_ids(self, collection: Collection, clause: Clause, limit: int) -> list[int]:
        body = {"size": limit, "track_total_hits": False, "docvalue_fields": ["id"]}
        hits = self._search(collection, clause, body).get("hits", {}).get("hits", [])
        return [hit["fields"]["id"][0] for hit in hits]

    def count(self, collection: Collection, clause: Clause) -> int:
        body = {"size": 0, "track_total_hits": True}
        return int(self._search(collection, clause, body)["hits"]["total"]["value"])

    def count_values(
        self, collection: Collection, clause: Clause, sizes: Mapping[str, int]
    ) -> dict[str, dict[Value, int]]:
        aggs = {field: {"terms": {"field": field, "size": size}} for field, size in sizes.items()}
        result = self._search(collection, clause, {"size": 0, "aggs": aggs})["aggregations"]
        return {
            field: {bucket["key"]: bucket["doc_count"] for bucket in result[field]["buckets"]}
            for field in sizes
        }

    def get_frequencies(self, collection: Collection, field: str, terms: list[str]) -> list[int]:
        body = {"doc": {field: " ".join(terms)}, "fields": [field], "term_statistics": True}
        result = self.client.request("POST", f"{self.prefix}.{collection.name}/_termvectors", body)
        statistics = result.get("term_vectors", {}).get(field, {}).get("terms", {})
        return [statistics.get(term, {}).get("doc_freq", 0) for term in terms]


def _compile(clause: Clause) -> Json:
    match clause:
        case clauses.Phrase(field, [term]):
            return {"term": {field: term}}
        case clauses.Phrase(field, terms):
            return {"match_phrase": {field: " ".join(terms)}}
        case clauses.Boolean(must, should, must_not):
            groups = {"must": must, "should": should, "must_not": must_not}
            body = {name: list(map(_compile, group)) for name, group in groups.items() if group}
            return {"bool": body} if body else {"match_all": {}}
        case clauses.Boost(inner, factor):
            return {"bool": {"must": _compile(inner), "boost": factor}}
        case clauses.ConstantScore(inner, score):
            return _set_score(_compile(inner), score)
        case clauses.Terms(field, values):
            return _set_score({"terms": {field: list(values)}}, 0)
        case clauses.Range(field, low, high):
            return _set_score({"range": {field: {"gte": low, "lte": high}}}, 0)
        case clauses.After(field, value, descending):
            return _set_score({"range": {field: {"lt" if descending else "gt": value}}}, 0)
        case clauses.Prefix(field, prefix):
            return {"prefix": {field: prefix}}
        case clauses.Fuzzy(field, term, max_edits):
            options = {"value": term, "fuzziness": max_edits, "rewrite": "constant_score"}
            return {"fuzzy": {field: options}}
    assert_never(clause)


def _set_score(query: Json, score: float) -> Json:
    return {"constant_score": {"filter": query, "boost": score}}
