from itertools import groupby

from django.http import Http404, HttpRequest, HttpResponse

from papers.db.bulk import Row
from papers.models import Paper, Venue
from papers.presentation.urls import build_edition_path, build_venue_path
from papers.search import search_papers
from papers.search.types import SearchRequest
from papers.selectors.entities import get_public_venue
from papers.selectors.papers import LIST_COLUMNS
from papers.views.decorators import public_view
from papers.views.name_index import get_index_page
from papers.views.paper_list import PaperList
from papers.views.rendering import get_edit_url, render_page

_EDITION_FACETS = ("author", "keyword", "kind", "decision")
_VOLUME_COLUMNS = ("container", "volume", "issue")
_MAX_PAPERS_FOR_VOLUME_LIST = 3000  # Listing the volumes reads every paper of the edition.


@public_view
def venue_list(request: HttpRequest) -> HttpResponse:
    columns = ("id", "slug", "name", "full_name", "paper_count")
    rows, context = get_index_page(request, Venue.objects.public(), "name_key", columns)
    links = []
    for row in rows:
        subtitle = "" if row["full_name"] == row["name"] else row["full_name"]
        links.append((build_venue_path(row["slug"]), row["name"], row["paper_count"], subtitle))
    context |= {"section": "venues", "links": links}
    return render_page(request, "site/name_index.html", context)


@public_view
def venue_detail(request: HttpRequest, slug: str) -> HttpResponse:
    venue = get_public_venue(slug)
    paper_list = PaperList(request, ("year", *_EDITION_FACETS), scope={"venue": slug})
    years = paper_list.results.facets["year"][::-1] if paper_list.is_overview else []
    context = paper_list.get_context(omitted_facet="year" if paper_list.is_overview else "") | {
        "section": "venues",
        "venue": venue,
        "editions": [(build_edition_path(slug, int(y.value)), y.label, y.count) for y in years],
        "edit_url": get_edit_url(request, venue),
    }
    return render_page(request, "site/venue.html", context)


@public_view
def venue_edition(request: HttpRequest, slug: str, year: int) -> HttpResponse:
    venue = get_public_venue(slug)
    results = search_papers(SearchRequest(venues=(venue.pk,)), limit=0, facets=("year",))
    years = [int(facet_value.value) for facet_value in results.facets["year"]]
    if year not in years:
        raise Http404
    paper_list = PaperList(
        request,
        _EDITION_FACETS,
        scope={"venue": slug, "year": year},
        ordering="id",
        page_size=50,
        columns=(*LIST_COLUMNS, *_VOLUME_COLUMNS),
    )
    context = paper_list.get_context(_format_volume) | {
        "section": "venues",
        "venue": venue,
        "year": year,
        "previous_year": max((other for other in years if other < year), default=None),
        "next_year": min((other for other in years if other > year), default=None),
        "volumes": _get_volume_links(venue, year, paper_list),
    }
    return render_page(request, "site/edition.html", context)


def _get_volume_links(venue: Venue, year: int, paper_list: PaperList) -> list[tuple[str, str, int]]:
    """Link to each volume's first paper, if there are several volumes and each is contiguous."""
    if not paper_list.is_overview or paper_list.results.total > _MAX_PAPERS_FOR_VOLUME_LIST:
        return []
    papers = Paper.objects.public().filter(venue=venue, year=year).order_by("pk")
    links, offset = [], 0
    for label, group in groupby(papers.values("id", "kind", *_VOLUME_COLUMNS), _format_volume):
        ids = [paper["id"] for paper in group]
        url = paper_list.filters.query_string.build_page_url(offset // paper_list.page.size + 1)
        links += [(f"{url}#from-{ids[0]}", label, len(ids))] if label else []
        offset += len(ids)
    return links if 1 < len(links) == len({label for _, label, _ in links}) else []


def _format_volume(paper: Row) -> str:
    """Return a journal article's volume and issue, or else the title of the container."""
    if paper["kind"] == "article" and (paper["volume"] or paper["issue"]):
        parts = (("Volume", paper["volume"]), ("Issue", paper["issue"]))
        return ", ".join(f"{label} {value}" for label, value in parts if value)
    return paper["container"]
