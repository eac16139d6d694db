from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from papers.models import Author, Venue
from papers.presentation.urls import build_venue_path
from papers.search import count_public, search_papers
from papers.search.types import SearchRequest
from papers.views.decorators import public_view
from papers.views.rendering import render_page

_RECENT_COUNT = 8
_VENUE_COUNT = 12


@public_view
def home(request: HttpRequest) -> HttpResponse:
    search, facets = SearchRequest(ordering="-id"), ("year", "venue")
    results = search_papers(search, limit=_RECENT_COUNT, facets=facets, facet_size=_VENUE_COUNT)
    if not results.total:
        return render_page(request, "site/empty.html", {"canonical_path": request.path})
    years, venues = results.facets["year"], results.facets["venue"]
    list_path = reverse("papers:paper-list")
    context = {
        "canonical_path": request.path,
        "paper_count": results.total,
        "author_count": count_public(Author),
        "venue_count": count_public(Venue),
        "full_text_count": search_papers(SearchRequest(has_full_text=True), limit=0).total,
        "years": [(f"{list_path}?year={y.value}", y.label, y.count) for y in reversed(years)],
        "venues": [(build_venue_path(str(v.value)), v.label, v.count) for v in venues],
        "recent_papers": [hit.paper for hit in results.hits],
        "has_feed": True,
    }
    return render_page(request, "site/home.html", context)
