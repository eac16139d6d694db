"""Sitemaps by id range. `django.contrib.sitemaps` would count rows and paginate by offset."""

from collections.abc import Iterator
from html import escape
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from papers.models import Author, Paper, Venue
from papers.presentation import urls
from papers.views.decorators import public_view
from papers.views.rendering import render_page

# A sitemap may have 50,000 URLs, and a paper can have two.
IDS_PER_SITEMAP = 10_000
# Each section's model, the column in its URLs and its path builder.
SECTIONS: dict[str, tuple[Any, str, Any]] = {
    "papers": (Paper, "pk", urls.build_paper_path),
    "authors": (Author, "pk", urls.build_author_path),
    "venues": (Venue, "slug", urls.build_venue_path),
}
_STATIC_PAGES = ("home", "paper-list", "author-list", "venue-list", "help")
_XML = "application/xml; charset=utf-8"


@public_view
def sitemap_index(request: HttpRequest) -> HttpResponse:
    ranges = [
        (section, number)
        for section, (model, _, _) in SECTIONS.items()
        for number in _iter_nonempty_ranges(model.objects.public())
    ]
    return render_page(request, "site/sitemap_index.xml", {"ranges": ranges}, _XML)


def _iter_nonempty_ranges(entities: QuerySet[Any]) -> Iterator[int]:
    """Yield range numbers with one indexed lookup each. An empty sitemap would be invalid."""
    ids = entities.order_by("pk").values_list("pk", flat=True)
    number = -1
    while (first_id := ids.filter(pk__gte=(number + 1) * IDS_PER_SITEMAP).first()) is not None:
        number = first_id // IDS_PER_SITEMAP
        yield number


@public_view
def static_sitemap(request: HttpRequest) -> HttpResponse:
    paths = [reverse(f"papers:{name}") for name in _STATIC_PAGES]
    return render_page(request, "site/sitemap.xml", {"paths": paths}, _XML)


@public_view
def section_sitemap(request: HttpRequest, section: str, number: int) -> HttpResponse:
    model, key_column, build_path = SECTIONS[section]
    first_id = number * IDS_PER_SITEMAP
    entities = model.objects.public().filter(pk__range=(first_id, first_id + IDS_PER_SITEMAP - 1))
    # Cast to text, because parsing and formatting each date would take most of the time.
    columns = [key_column, Cast("changed_at", TextField())]
    if section == "papers":
        columns.append("has_full_text")
    origin = escape(urls.build_absolute_url(request))
    # 1,000 URLs take 0.3 ms here, and 58 ms in a template.
    elements = [
        f"<url><loc>{origin}{build(key)}</loc><lastmod>{changed_at[:10]}</lastmod></url>\n"
        for key, changed_at, *has_text in entities.order_by("pk").values_list(*columns)
        for build in ((build_path, urls.build_paper_text_path) if any(has_text) else (build_path,))
    ]
    if not elements:
        raise Http404
    return render_page(request, "site/sitemap.xml", {"urls_xml": "".join(elements)}, _XML)
