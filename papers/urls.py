from django.urls import path, register_converter
from django.urls.converters import IntConverter, StringConverter

from papers import feeds, sitemaps
from papers.formats.registry import WRITERS
from papers.views import authors, exports, home, meta, papers, reader, search, venues


class NumberConverter(IntConverter):
    regex = "0|[1-9][0-9]{0,13}"  # No leading zeros, and within the databases' integer range.


class ExtensionConverter(StringConverter):
    regex = "|".join(writer.extension for writer in WRITERS.values() if not writer.complete)


class SitemapSectionConverter(StringConverter):
    regex = "|".join(sitemaps.SECTIONS)


register_converter(NumberConverter, "number")
register_converter(ExtensionConverter, "ext")
register_converter(SitemapSectionConverter, "section")

app_name = "papers"
urlpatterns = [
    path("", home.home, name="home"),
    path("papers/", search.paper_search, name="paper-list"),
    path("papers/<number:paper_id>/", papers.paper_detail, name="paper-detail"),
    path("suggestions/", search.suggestions, name="suggestions"),
    path("passages/", search.passage_search, name="passage-list"),
    path("papers/<number:paper_id>/text/", reader.paper_text, name="paper-text"),
    path("papers/<number:paper_id>/cited-by/", papers.paper_cited_by, name="paper-cited-by"),
    path("papers/<number:paper_id>/paper.pdf", papers.paper_pdf, name="paper-pdf"),
    path("papers/<number:paper_id>.<ext:extension>", exports.paper_export, name="paper-export"),
    path("papers/export.<ext:extension>", exports.paper_list_export, name="paper-list-export"),
    path("papers/feed.atom", feeds.paper_feed, name="paper-feed"),
    path("authors/", authors.author_list, name="author-list"),
    path("authors/<number:author_id>/", authors.author_detail, name="author-detail"),
    path("venues/", venues.venue_list, name="venue-list"),
    path("venues/<slug:slug>/", venues.venue_detail, name="venue-detail"),
    path("venues/<slug:slug>/<number:year>/", venues.venue_edition, name="venue-edition"),
    path("doi/<path:value>", search.identifier_redirect, {"scheme": "doi"}, name="doi"),
    path("arxiv/<path:value>", search.identifier_redirect, {"scheme": "arxiv"}, name="arxiv"),
    path("help/", meta.search_help, name="help"),
    path("unapi", exports.unapi, name="unapi"),
    path("opensearch.xml", meta.opensearch, name="opensearch"),
    path("robots.txt", meta.robots, name="robots"),
    path("sitemap.xml", sitemaps.sitemap_index, name="sitemap-index"),
    path("sitemap-pages.xml", sitemaps.static_sitemap, name="sitemap-pages"),
    path("sitemap-<section:section>-<number:number>.xml", sitemaps.section_sitemap, name="sitemap"),
]
