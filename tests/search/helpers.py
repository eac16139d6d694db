from django.http import QueryDict
from django.utils.http import urlencode

from papers.filters import PaperFilterSet
from papers.search import search_papers


def make_request(q="", **parameters):
    """Build a `SearchRequest` from query string parameters."""
    filters = PaperFilterSet(QueryDict(urlencode({"q": q, **parameters}, doseq=True)))
    assert filters.is_valid(), filters.errors
    return filters.search_request


def search_titles(q="", **parameters):
    results = search_papers(make_request(q, **parameters), limit=100)
    assert results.total == len(results.hits)
    return [hit.paper["title"] for hit in results.hits]
