"""Paper and passage search, suggestions, and identifier redirects."""

from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from papers.bibliography.identifiers import normalize_identifier
from papers.presentation.urls import build_author_path, build_paper_path, build_venue_path
from papers.search import get_suggestions, group_by_paper, search_papers, search_passages
from papers.search.types import FACETS
from papers.selectors.identifiers import get_paper_ids_by_identifier
from papers.views.decorators import public_view
from papers.views.pagination import RequestedPage
from papers.views.paper_list import PAGE_SIZE, PaperList, RequestFilters
from papers.views.rendering import render_page

_MAX_PREFIX_LENGTH = 200


@public_view
def paper_search(request: HttpRequest) -> HttpResponse:
    paper_list = PaperList(request, FACETS)
    passage_query = paper_list.filters.query_string.exclude("ordering", "match").query
    context = paper_list.get_context() | {"section": "papers", "passage_query": passage_query}
    return render_page(request, "site/papers.html", context)


@public_view
def passage_search(request: HttpRequest) -> HttpResponse:
    filters, page = RequestFilters(request), RequestedPage(request, PAGE_SIZE)
    search, size = filters.search, filters.facet_size
    has_query = bool(search.q) and not filters.errors
    with_text = replace(search, q="", has_full_text=True)
    facets = () if has_query else FACETS
    searchable = search_papers(with_text, limit=0, facets=facets, facet_size=size)
    context: dict[str, Any] = {"section": "passages", "searchable_count": searchable.total}
    if not has_query:
        context |= filters.get_context(searchable.facets)
        return render_page(request, "site/passages.html", context)
    results = search_passages(
        search, limit=page.size, offset=page.offset, facets=FACETS, facet_size=size, highlight=True
    )
    context |= filters.get_context(results.facets, "passage")
    context |= page.get_context(filters.query_string, results.total)
    context["hits"] = group_by_paper(results.hits)
    return render_page(request, "site/passages.html", context)


@public_view
def suggestions(request: HttpRequest) -> HttpResponse:
    matches = get_suggestions(request.GET.get("q", "")[:_MAX_PREFIX_LENGTH])
    options = [
        *((row["name"], "Author", build_author_path(row["id"])) for row in matches.authors[:3]),
        *((row["name"], "Venue", build_venue_path(row["slug"])) for row in matches.venues[:2]),
        *((p["title"], p["year"] or "Paper", build_paper_path(p["id"])) for p in matches.papers),
    ]
    items = [{"label": label, "note": str(note), "url": url} for label, note, url in options]
    return JsonResponse({"suggestions": items})


@public_view
def identifier_redirect(request: HttpRequest, scheme: str, value: str) -> HttpResponse:
    # Not permanent: the paper that owns an identifier may be added after one that only names it.
    for candidate in (value, value.rstrip("/")):
        identifier = normalize_identifier(scheme, candidate)
        if identifier and (paper_ids := get_paper_ids_by_identifier([identifier])):
            return redirect("papers:paper-detail", paper_ids[identifier])
    raise Http404
