"""The searchable A–Z indexes of authors and venues."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from papers.db.bulk import Row
from papers.pagination import get_keyset_page
from papers.presentation.query_string import QueryString
from papers.search import filter_by_initial, filter_by_name
from papers.search.exceptions import InvalidQuery

PAGE_SIZE = 120
_MAX_QUERY_LENGTH = 200
_LETTERS = ("", *ascii_lowercase, "#")


def get_index_page(
    request: HttpRequest, entities: QuerySet[Any], sort_column: str, columns: Sequence[str]
) -> tuple[list[Row], dict[str, Any]]:
    """Return one page of `entities`, by name match or by `sort_column`, and its context."""
    query_string = QueryString.from_request(request, ("q", "letter"))
    q, letter = query_string.get("q"), query_string.get("letter").lower()
    if len(q) > _MAX_QUERY_LENGTH:
        raise InvalidQuery(f"A name can be at most {_MAX_QUERY_LENGTH} characters long.")
    if letter not in _LETTERS:
        raise InvalidQuery("The letter must be one of A to Z, or # for other names.")
    context = {"q": q, "path": request.path, "letters": _LETTERS, "letter": "" if q else letter}
    if q:
        matches = filter_by_name(entities, q).order_by("-paper_count", "id")
        rows = list(matches.values(*columns)[: PAGE_SIZE + 1])
        return rows[:PAGE_SIZE], context | {"is_truncated": len(rows) > PAGE_SIZE, "noindex": True}

    backwards = "before" in request.GET
    cursor = request.GET.get("before" if backwards else "after", "")
    position = _get_position(entities, sort_column, cursor) if cursor else None
    queryset = (filter_by_initial(entities, letter) if letter else entities).values(*columns)
    page = get_keyset_page(queryset, sort_column, PAGE_SIZE, position=position, backwards=backwards)
    return page.rows, context | {
        "previous_url": page.has_previous and f"{query_string.prefix}before={page.rows[0]['id']}",
        "next_url": page.has_next and f"{query_string.prefix}after={page.rows[-1]['id']}",
        "canonical_path": "" if cursor else query_string.url,
    }


def _get_position(entities: QuerySet[Any], sort_column: str, cursor: str) -> Sequence[Any]:
    """Return the sort value and id of the entity whose id is `cursor`."""
    is_id = cursor.isascii() and cursor.isdigit() and len(cursor) < 18
    if is_id and (position := entities.filter(pk=cursor).values_list(sort_column, "id").first()):
        return position
    raise InvalidQuery("This page of the index no longer exists. Start again from a letter.")
