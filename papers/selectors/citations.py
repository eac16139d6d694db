"""Resolves references to papers at read time."""

from collections import defaultdict
from collections.abc import Sequence

from papers.bibliography import record
from papers.models import Citation, Identifier, Paper, Status
from papers.selectors.identifiers import get_paper_ids_by_identifier


def get_citation_targets(citations: Sequence[Citation]) -> dict[int, int]:
    """Map each citation's id to the id of the public paper that it describes, in two queries.

    Match by identifier, or else by title, with the year to choose among several.
    """
    by_identifier = get_paper_ids_by_identifier(
        record.Identifier(citation.scheme, citation.value)
        for citation in citations
        if citation.value
    )
    by_title: dict[str, list[tuple[int, int | None]]] = defaultdict(list)
    titles = {citation.title_key for citation in citations if citation.title_key}
    for key, paper_id, year in (
        Paper.objects.public().filter(title_key__in=titles).values_list("title_key", "id", "year")
    ):
        by_title[key].append((paper_id, year))

    targets = {}
    for citation in citations:
        target = by_identifier.get(record.Identifier(citation.scheme, citation.value))
        target = target or _find_only_match(by_title[citation.title_key], citation.year)
        if target and target != citation.paper_id:
            targets[citation.pk] = target
    return targets


def _find_only_match(papers: list[tuple[int, int | None]], cited_year: int | None) -> int | None:
    if cited_year:
        exact = [paper for paper in papers if paper[1] == cited_year]
        # Preprint and publication are often a year apart, and references confuse them.
        papers = exact or [
            paper for paper in papers if abs((paper[1] or cited_year) - cited_year) < 2
        ]
    return papers[0][0] if len(papers) == 1 else None


def get_citing_paper_ids(paper_id: int) -> list[int]:
    """Return the public papers that cite `paper_id`, by their references or its incoming ones."""
    values = Identifier.objects.filter(paper_id=paper_id).values("value")
    title = Paper.all_objects.filter(pk=paper_id).values("title_key")
    citation_ids = Citation.objects.order_by().values("pk")
    candidate_ids = citation_ids.filter(value__in=values, incoming=False).union(
        citation_ids.filter(title_key__in=title, incoming=False),
        citation_ids.filter(paper_id=paper_id, incoming=True),
    )
    citations = Citation.objects.filter(pk__in=candidate_ids, paper__status=Status.PUBLIC)
    candidates = list(citations.defer("text", "title"))
    targets = get_citation_targets(candidates)
    citing_ids = set()
    for citation in candidates:
        target_id = targets.get(citation.pk)
        if target_id and (citation.incoming or target_id == paper_id):
            citing_ids.add(target_id if citation.incoming else citation.paper_id)
    return sorted(citing_ids)
