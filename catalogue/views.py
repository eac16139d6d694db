"""The health check."""

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from catalogue.middleware.database import log_database_error
from papers.models import Change
from papers.search import get_index_status


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """Respond 503 only if the database is down: reads and saves work without the index."""
    try:
        Change.objects.exists()
    except (DatabaseError, InterfaceError) as error:
        log_database_error(error)
        report = {"status": "down", "database": "unavailable", "index": "unknown"}
        return JsonResponse(report, status=503)
    index = get_index_status()
    return JsonResponse(
        {
            "status": "ok" if index.ready else "degraded",
            "database": "ok",
            "index": "ok" if index.ready else "unavailable",
            "index_behind": index.behind,
        }
    )
