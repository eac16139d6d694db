"""An Atom feed of any result set, most recently added first."""

from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.contrib.syndication.views import Feed
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.http import conditional_page

from papers.db.bulk import Row
from papers.filters import PARAMETERS
from papers.presentation.facets import FilterControls
from papers.presentation.query_string import QueryString
from papers.presentation.urls import build_absolute_url, build_paper_path
from papers.presentation.xml import INVALID_XML_CHARACTERS
from papers.search import FACETS, search_papers
from papers.selectors.papers import LIST_COLUMNS
from papers.views.decorators import public_view
from papers.views.exports import parse_search_strictly

_MAX_ENTRIES = 50


def _clean_text(text: str) -> str:
    return INVALID_XML_CHARACTERS.sub("", text)


class PaperAtomFeed(Atom1Feed):
    """Adds multiple authors, a labelled category and a plain-text summary to each entry."""

    def root_attributes(self) -> dict[str, str]:
        return {"xmlns": self.ns}  # No `xml:lang`: the papers are in any language.

    def latest_post_date(self) -> datetime:
        dates = (item["paper"]["changed_at"] for item in self.items)
        return max(dates, default=datetime.fromtimestamp(0, UTC))

    def add_item_elements(self, handler: Any, item: dict[str, Any]) -> None:
        paper, venue = item["paper"], item["paper"]["venue"]
        # Not `item_updateddate`, which would set Last-Modified to a date that ignores removals.
        super().add_item_elements(handler, item | {"updateddate": paper["changed_at"]})
        for _, name in paper["byline"]:
            handler.startElement("author", {})
            handler.addQuickElement("name", _clean_text(name))
            handler.endElement("author")
        if venue:
            attributes = {"term": venue["slug"], "label": _clean_text(venue["name"])}
            handler.addQuickElement("category", None, attributes)
        handler.addQuickElement("summary", _clean_text(paper["abstract"] or paper["title"]))


class PaperFeed(Feed):
    """The feed of one request's search."""

    feed_type = PaperAtomFeed
    item_description: Any = None  # `Atom1Feed` would declare it as HTML.

    def __init__(self, request: HttpRequest) -> None:
        search = parse_search_strictly(request, default_ordering="-id")
        query_string = QueryString.from_request(request, PARAMETERS)
        results = search_papers(
            search,
            limit=_MAX_ENTRIES,
            columns=(*LIST_COLUMNS, "abstract", "changed_at"),
            facets=[name for name in FACETS if query_string.get(name)],
            facet_size=1,
        )
        labels = FilterControls(query_string, search, results.facets).get_filter_labels()
        subject = "; ".join(filter(None, [search.q, *labels.values()])) or "new papers"
        self.origin = build_absolute_url(request)
        self.author_name = _clean_text(settings.CATALOGUE_NAME)
        self.title = f"{self.author_name}: {_clean_text(subject)}"
        self.feed_url = self.feed_guid = self.origin + query_string.url
        self.link = self.origin + reverse("papers:paper-list") + query_string.query
        self.items = [hit.paper for hit in results.hits]

    def item_title(self, paper: Row) -> str:
        return _clean_text("Retracted: " * paper["retracted"] + paper["title"])

    def item_link(self, paper: Row) -> str:
        return self.origin + build_paper_path(paper["id"])

    def item_extra_kwargs(self, paper: Row) -> dict[str, Row]:
        return {"paper": paper}


@public_view
@conditional_page
def paper_feed(request: HttpRequest) -> HttpResponse:
    return PaperFeed(request)(request)
