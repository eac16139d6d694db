"""Pagination classes. Each declares its `parameters`, and reads their values from `view.query`."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec
from django.db.models import Max, TextField
from django.utils.encoding import escape_uri_path
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

from papers.api.parameters import IntegerParameter, Parameters, TextParameter
from papers.changelog.operations import MAX_ID
from papers.db.bulk import Row
from papers.pagination import get_keyset_page
from papers.search import InvalidQuery

_CursorInteger = Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]
_CursorText = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
_INVALID_CURSOR = {
    "cursor": "The cursor is invalid for this list. Follow `next` or `previous` as given."
}


def _make_page_size_parameter(default: int) -> IntegerParameter:
    help_text = "The number of items on a page."
    return IntegerParameter(min_value=1, max_value=1000, initial=default, help_text=help_text)


def _encode_cursor(*values: object) -> str:
    return urlsafe_b64encode(msgspec.json.encode(values)).decode().rstrip("=")


def _decode_cursor(cursor: str, cursor_type: Any) -> Any:
    try:
        return msgspec.json.decode(urlsafe_b64decode(cursor + "=="), type=cursor_type)
    except ValueError:
        raise ValidationError(_INVALID_CURSOR) from None


class CursorPagination(BasePagination):
    """Builds `{count, next, previous, results}`. A subclass sets the count and both cursors."""

    parameters: Parameters = {
        "page_size": _make_page_size_parameter(20),
        "cursor": TextParameter(help_text="Set by `next` and `previous`."),
    }
    cursor_query_param = "cursor"
    count = 0
    next_cursor: object = None
    previous_cursor: object = None

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.request, self.view = request, view
        return self.get_page(queryset, view.query[self.cursor_query_param], view.query["page_size"])

    def get_page(self, source: Any, cursor: Any, page_size: int, /) -> list[Any]:
        raise NotImplementedError

    def get_paginated_response(self, data: Any, **extra: Any) -> Response:
        links = {
            "next": self.build_page_url(self.next_cursor),
            "previous": self.build_page_url(self.previous_cursor),
        }
        return Response({"count": self.count, **links, **extra, "results": data})

    def build_page_url(self, cursor: object) -> str | None:
        if cursor is None:
            return None
        name = self.cursor_query_param
        query = [item for item in self.request.query_params.lists() if item[0] != name]
        path = escape_uri_path(self.request.path)
        return f"{self.view.origin}{path}?{urlencode([*query, (name, cursor)], doseq=True)}"


class KeysetPagination(CursorPagination):
    """Pages a `values()` queryset that includes `id` and the column in `view.ordering`."""

    def get_page(self, rows: Any, cursor: str | None, page_size: int) -> list[Row]:
        ordering = self.view.ordering
        column, backwards, position = ordering.lstrip("-"), False, None
        if cursor:
            is_text = isinstance(rows.model._meta.get_field(column), TextField)
            cursor_type = (str, bool, _CursorText if is_text else _CursorInteger, _CursorInteger)
            cursor_ordering, backwards, *position = _decode_cursor(cursor, tuple[cursor_type])  # type: ignore[valid-type]
            if cursor_ordering != ordering:
                raise ValidationError(_INVALID_CURSOR)
        page = get_keyset_page(rows, ordering, page_size, position=position, backwards=backwards)
        if page.has_next:
            last = page.rows[-1]
            self.next_cursor = _encode_cursor(ordering, False, last[column], last["id"])
        if page.has_previous:
            first = page.rows[0]
            self.previous_cursor = _encode_cursor(ordering, True, first[column], first["id"])
        self.count = self.view.count_rows(rows) if cursor or page.has_next else len(page.rows)
        return page.rows


class SequencePagination(CursorPagination):
    """Pages a short list that is already in memory."""

    def get_page(self, items: Sequence[Any], cursor: str | None, page_size: int) -> list[Any]:
        start = _decode_cursor(cursor, tuple[_CursorInteger])[0] if cursor else 0
        self.count, end = len(items), start + page_size
        self.next_cursor = _encode_cursor(end) if end < len(items) else None
        self.previous_cursor = _encode_cursor(max(0, start - page_size)) if start else None
        return list(items[start:end])


class SearchPagination(CursorPagination):
    """Pages the hits of a search function that takes `limit` and `cursor`."""

    def get_page(self, search: Any, cursor: str | None, page_size: int) -> list[Any]:
        try:
            results = search(limit=page_size, cursor=cursor)
        except InvalidQuery as error:  # The filter set has validated every other parameter.
            raise ValidationError({"cursor": str(error)}) from None
        self.count, self.facets = results.total, results.facets
        self.next_cursor, self.previous_cursor = results.next, results.previous
        return results.hits


class ChangePagination(CursorPagination):
    """Pages the announced rows of the change log. The cursor is a `seq`."""

    parameters = {
        "since": IntegerParameter(
            min_value=0, max_value=MAX_ID, initial=0, help_text="The last `seq` that you have."
        ),
        "page_size": _make_page_size_parameter(100),
    }
    cursor_query_param = "since"

    def get_page(self, changes: Any, since: int, page_size: int) -> list[Row]:
        self.latest = changes.aggregate(latest=Max("seq"))["latest"] or 0
        # Writes are serialized, so every change up to `latest` is committed.
        later = changes.filter(seq__gt=since, seq__lte=self.latest)
        # `seq` has no gaps, so only the few unannounced changes need counting.
        self.count = max(0, self.latest - since) - later.filter(announced="").count()
        rows = list(later.exclude(announced="").order_by("seq")[:page_size])
        self.next_cursor = rows[-1]["seq"] if self.count > page_size else None
        if since:
            earlier = changes.filter(seq__lte=since).exclude(announced="").order_by("-seq")
            seqs = list(earlier.values_list("seq", flat=True)[:page_size])
            self.previous_cursor = seqs[-1] - 1 if seqs else None
        return rows

    def get_paginated_response(self, data: Any, **extra: Any) -> Response:
        return super().get_paginated_response(data, latest=self.latest)
