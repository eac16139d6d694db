"""The state of a list page, all of which is in its URL."""

from collections.abc import Container, Iterable
from functools import lru_cache
from typing import Self
from urllib.parse import quote_plus

from django.http import HttpRequest

# A list has up to 300 links, each of which repeats the query string.
MAX_LINKED_QUERY_LENGTH = 1000
_MAX_CACHED_LENGTH = 200

_quote_cached = lru_cache(maxsize=5000)(quote_plus)


def encode_parameter(name: str, value: object) -> str:
    text = str(value)
    return f"{name}={_quote_cached(text) if len(text) <= _MAX_CACHED_LENGTH else quote_plus(text)}"


class QueryString:
    """A path's query parameters. They omit `page`, so every derived URL leads to page 1."""

    def __init__(self, path: str, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.path = path
        self.pairs = list(pairs)
        encoded = "&".join([encode_parameter(*pair) for pair in self.pairs])
        self.query = encoded and f"?{encoded}"
        self.url = path + self.query
        self.prefix = self.url + ("&" if encoded else "?")  # For appending one more parameter.
        # Whether it is too long to repeat in a link for each facet value.
        self.is_long = len(encoded) > MAX_LINKED_QUERY_LENGTH

    @classmethod
    def from_request(cls, request: HttpRequest, names: Container[str]) -> Self:
        """Keep the distinct, non-blank values of the parameters in `names`."""
        pairs = ((name, value.strip()) for name, values in request.GET.lists() for value in values)
        return cls(request.path, dict.fromkeys(p for p in pairs if p[0] in names and p[1]))

    def get(self, name: str) -> str:
        return dict(self.pairs).get(name, "")

    def keep(self, *names: str) -> "QueryString":
        return QueryString(self.path, (pair for pair in self.pairs if pair[0] in names))

    def exclude(self, *names: str) -> "QueryString":
        return QueryString(self.path, (pair for pair in self.pairs if pair[0] not in names))

    def exclude_value(self, name: str, value: str) -> "QueryString":
        return QueryString(self.path, (pair for pair in self.pairs if pair != (name, value)))

    def replace(self, name: str, *values: object) -> "QueryString":
        new_pairs = [(name, str(value)) for value in values]
        return QueryString(self.path, self.exclude(name).pairs + new_pairs)

    def build_page_url(self, number: int) -> str:
        return f"{self.prefix}page={number}" if number > 1 else self.url
