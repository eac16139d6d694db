"""Error pages."""

from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control

from papers.views.rendering import render_page


def render_error_page(status: int, heading: str, advice: str) -> HttpResponse:
    """Render an error without the request or the database, as either may have caused it."""
    context = {"heading": heading, "advice": advice, "status": status}
    response = render_page(None, "site/error.html", context)
    # 404 and 410 are cacheable by default, but hiding and deletion can be undone.
    patch_cache_control(response, no_cache=True)
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = (
        "The address is malformed or too long, or its host name is not this site’s. "
        "If you run the site, set CATALOGUE_URL to its public address."
    )
    return render_error_page(400, "That request cannot be answered", advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "Your account lacks the permission for this. An administrator can grant it."
    return render_error_page(403, "That is not allowed", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "Check the address, or search for a title, an author, a DOI or an arXiv id."
    return render_error_page(404, "There is no such page", advice)


def server_error(request: HttpRequest) -> HttpResponse:
    advice = "The fault has been logged. Try again in a moment, and tell the curators if it lasts."
    return render_error_page(500, "Something went wrong on our side", advice)
