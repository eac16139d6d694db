"""Paper search and passage search."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic

from django.db.models import QuerySet

from papers.db.bulk import Row, select_dicts
from papers.models import Chunk, Paper
from papers.search.analysis import stem
from papers.search.backends.base import Reader, Sort
from papers.search.facets import start_facet_count
from papers.search.highlighting import Highlighter
from papers.search.index.manager import get_snapshot, retry_after_repair
from papers.search.index.schema import CHUNKS, PAPERS
from papers.search.pagination import Page, find_all_ids, find_page
from papers.search.query.clauses import Boolean, Terms
from papers.search.query.compiler import QueryCompiler, remove_stop_words
from papers.search.query.parser import AllOf, get_unscoped_texts, parse
from papers.search.query.planner import Plan, plan_papers, plan_passages
from papers.search.types import Hit, HitT, PassageHit, Results, SearchRequest
from papers.selectors.papers import LIST_COLUMNS, filter_by_ids, load_papers

_PASSAGE_SNIPPET_LENGTH = 420
_CHUNK_COLUMNS = ("id", "paper_id", "index", "section", "text", "start_char", "end_char", "excerpt")


@dataclass(frozen=True)
class Search(Generic[HitT]):
    """A search function, from the planner and the hit loader of one collection."""

    build_plan: Callable[[SearchRequest], Plan]
    load_hits: Callable[[Reader, SearchRequest, Page, Sequence[str], bool], list[HitT]]

    @retry_after_repair
    def __call__(
        self,
        request: SearchRequest,
        *,
        limit: int = 20,
        offset: int = 0,
        cursor: str | None = None,
        facets: Sequence[str] = (),
        facet_size: int = 10,
        columns: Sequence[str] = LIST_COLUMNS,
        highlight: bool = False,
    ) -> Results[HitT]:
        """Return one page of hits with `columns` of their papers, and exact counts."""
        plan = self.build_plan(request)
        snapshot = get_snapshot()
        wait_for_facets = start_facet_count(snapshot, plan, facets, facet_size)
        page = find_page(snapshot, plan, limit, offset, cursor)
        hits = self.load_hits(snapshot.reader, request, page, columns, highlight)
        return Results(page.total, hits, wait_for_facets(), page.next, page.previous)


def _load_paper_hits(
    reader: Reader, request: SearchRequest, page: Page, columns: Sequence[str], highlight: bool
) -> list[Hit]:
    if highlight:
        columns = (*columns, "title", "has_full_text", *(["abstract"] if request.q else []))
    hits = list(map(Hit, load_papers(page.ids, columns, include_hidden=request.include_hidden)))
    if highlight:
        highlighter = Highlighter(request.q)
        for hit in hits:
            hit.title = highlighter.render_html(hit.paper["title"])
            if abstract := request.q and hit.paper["abstract"]:
                hit.snippet = highlighter.render_snippet(abstract)
        _attach_passages(reader, request, hits, highlighter)
    return hits


def _load_passage_hits(
    reader: Reader, request: SearchRequest, page: Page, columns: Sequence[str], highlight: bool
) -> list[PassageHit]:
    chunks = {chunk["id"]: chunk for chunk in select_dicts(Chunk, _CHUNK_COLUMNS, "id", page.ids)}
    ids = {chunk["paper_id"] for chunk in chunks.values()}
    rows = load_papers(ids, (*columns, "has_full_text"), include_hidden=request.include_hidden)
    papers = {row["id"]: row for row in rows if row["has_full_text"]}
    scores = dict(zip(page.ids, page.scores, strict=False))
    hits = [
        PassageHit(chunk, papers[chunk["paper_id"]], score=scores.get(chunk["id"]))
        for chunk in map(chunks.get, page.ids)
        if chunk and chunk["paper_id"] in papers
    ]
    if highlight:
        render = Highlighter(request.q).render_snippet
        for hit in hits:
            hit.snippet = render(hit.chunk["text"], _PASSAGE_SNIPPET_LENGTH, always=True)
    return hits


search_papers = Search(plan_papers, _load_paper_hits)
search_passages = Search(plan_passages, _load_passage_hits)


@retry_after_repair
def iter_paper_ids(request: SearchRequest) -> Iterator[int]:
    """Iterate over all hits in order. They are fetched eagerly, so an export cannot fail midway."""
    return iter(find_all_ids(get_snapshot().reader, plan_papers(request)))


def filter_by_query(papers: QuerySet[Paper], query: str) -> QuerySet[Paper]:
    """Filter `papers` for curators: hidden papers match too."""
    request = SearchRequest(query, ordering="id", include_hidden=True)
    return filter_by_ids(papers, iter_paper_ids(request))


def group_by_paper(hits: Iterable[PassageHit]) -> list[tuple[Row, list[PassageHit]]]:
    """Return (paper, its hits) pairs, in the order of each paper's first hit."""
    groups: dict[int, tuple[Row, list[PassageHit]]] = {}
    for hit in hits:
        groups.setdefault(hit.paper["id"], (hit.paper, []))[1].append(hit)
    return list(groups.values())


def _attach_passages(
    reader: Reader, request: SearchRequest, hits: list[Hit], highlighter: Highlighter
) -> None:
    """Set `passage` to the best chunk on each hit whose metadata alone does not match."""
    hits_by_id = {hit.paper["id"]: hit for hit in hits if hit.paper["has_full_text"]}
    if not hits_by_id:
        return
    match_any = request.match == "any"
    tree = parse(request.q.strip())
    texts = get_unscoped_texts(remove_stop_words(tree, match_any))
    if not texts:
        return
    in_metadata = Boolean([Terms("id", list(hits_by_id)), QueryCompiler(match_any).compile(tree)])
    for paper_id in reader.find(PAPERS, in_metadata, Sort("id"), len(hits_by_id)).ids:
        del hits_by_id[paper_id]

    compiler = QueryCompiler(match_any=True)
    chunk_ids = []
    for paper_id, hit in hits_by_id.items():
        matches = highlighter.find_matches(f"{hit.paper['title']} {hit.paper['abstract']}")
        matched_stems = {match[2] for match in matches}
        unmatched = [text for text in texts if not matched_stems.issuperset(map(stem, text.words))]
        clause = Boolean(
            must=[Terms("paper", [paper_id]), compiler.compile(AllOf(tuple(unmatched or texts)))],
            should=[compiler.compile(AllOf(tuple(texts)))],
        )
        chunk_ids += reader.find_top_ids(CHUNKS, clause, 1)
    for chunk in select_dicts(Chunk, _CHUNK_COLUMNS, "id", chunk_ids):
        if owner := hits_by_id.get(chunk["paper_id"]):
            snippet = highlighter.render_snippet(chunk["text"], always=True)
            owner.passage = PassageHit(chunk, owner.paper, snippet)
