"""Pages that describe the site itself."""

from django.http import HttpRequest, HttpResponse

from papers.filters import PARAMETERS
from papers.views.decorators import public_view
from papers.views.rendering import render_page


@public_view
def search_help(request: HttpRequest) -> HttpResponse:
    return render_page(request, "site/help.html", {"canonical_path": request.path})


@public_view
def robots(request: HttpRequest) -> HttpResponse:
    context = {"parameters": [*PARAMETERS, "more"]}
    return render_page(request, "site/robots.txt", context, "text/plain; charset=utf-8")


@public_view
def opensearch(request: HttpRequest) -> HttpResponse:
    content_type = "application/opensearchdescription+xml; charset=utf-8"
    return render_page(request, "site/opensearch.xml", {}, content_type)
