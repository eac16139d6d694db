"""Full-text search: the query language, the backends, and the index's sync with the change log."""

# ruff: noqa: F401
from papers.search.exceptions import InvalidQuery, SearchUnavailable
from papers.search.highlighting import Highlighter
from papers.search.index.maintenance import (
    find_index_differences,
    get_index_status,
    rebuild_index,
    schedule_index_sync,
    sync_index,
)
from papers.search.names import count_public, filter_by_initial, filter_by_name
from papers.search.related import find_related_papers
from papers.search.service import (
    filter_by_query,
    group_by_paper,
    iter_paper_ids,
    search_papers,
    search_passages,
)
from papers.search.spelling import find_fallback
from papers.search.suggestions import get_suggestions
from papers.search.types import (
    FACETS,
    ORDERINGS,
    FacetValue,
    Hit,
    PassageHit,
    Results,
    SearchRequest,
)
