from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponsePermanentRedirect
from django.http.response import HttpResponseBase
from django.utils.cache import patch_cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from papers.exceptions import EntityGone, EntityMerged
from papers.search.exceptions import InvalidQuery, SearchUnavailable
from papers.views.errors import render_error_page

View = Callable[..., HttpResponseBase]


def public_view(view: View) -> View:
    """Allow only GET and HEAD, and convert selector and search exceptions to responses."""

    @csrf_exempt  # These views write nothing, and a POST should get 405 rather than 403.
    @require_safe
    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            response = view(request, **kwargs)
        except EntityMerged as error:
            old, new = (f"/{error.entity_type}s/{key}" for key in (error.key, error.survivor_key))
            response = HttpResponsePermanentRedirect(request.get_full_path().replace(old, new, 1))
        except EntityGone as error:
            advice = "A curator took it out of the catalogue. A search may find what replaced it."
            response = render_error_page(410, f"This {error} has been removed", advice)
        except InvalidQuery as error:
            response = render_error_page(400, "That request cannot be answered", str(error))
        except SearchUnavailable as error:
            advice = f"{error} Papers’ own pages still open, and so do the author and venue lists."
            response = render_error_page(503, "Search is unavailable just now", advice)
            response["Retry-After"] = "30"
        # Browsers cache a 301 without expiry by default, but a merge can be undone or reversed.
        if response.status_code >= 300:
            patch_cache_control(response, no_cache=True)
        return response

    return wrapper
