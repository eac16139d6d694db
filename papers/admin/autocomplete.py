"""Finds a paper, author or venue from text input, with or without the autocomplete script."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse_lazy

from papers.bibliography.identifiers import parse_identifier
from papers.bibliography.match_keys import make_name_key
from papers.bibliography.text.pluralization import format_count
from papers.models import Entity, Paper, Venue
from papers.search import InvalidQuery, SearchUnavailable, filter_by_name, filter_by_query
from papers.selectors.identifiers import get_paper_ids_by_identifier

_ID_PATTERN = re.compile(r"#?([0-9]{1,15})")


def parse_id(text: str) -> int | None:
    """Return the id in "12" or "#12"."""
    match = _ID_PATTERN.fullmatch(text.strip())
    return int(match[1]) if match else None


def parse_entity_id(model: type[Entity], text: str) -> int | None:
    """Like `parse_id`, but also accept "Ada Moss #12", the text that autocomplete inserts.

    The name must match the entity: "Shared Task #3" is a name, and inserted text can be edited.
    """
    name, _, number = text.rpartition("#")
    entity_id = parse_id(number)
    if not (entity_id and name.strip()):
        return entity_id
    entity = model._base_manager.filter(pk=entity_id).first()
    is_match = entity and make_name_key(str(entity)) == make_name_key(name.strip())
    return entity_id if is_match else None


def get_posted_revision(request: HttpRequest, name: str = "revision") -> int:
    """Return 0, which is always stale, for a missing or invalid revision."""
    return parse_id(request.POST.get(name, "")) or 0


def make_autocomplete_widget(entity_type: str) -> forms.TextInput:
    url = reverse_lazy(f"admin:papers_{entity_type}_suggest")
    return forms.TextInput({"data-suggest": url, "autocomplete": "off"})


def filter_by_text(queryset: QuerySet[Any], text: str) -> QuerySet[Any]:
    """Filter `queryset` by `text`: words, `#id`, or a paper's identifier."""
    if "#" in text and (entity_id := parse_entity_id(queryset.model, text)):
        return queryset.filter(pk=entity_id)
    if queryset.model is not Paper:
        return filter_by_name(queryset, text)
    if identifier := parse_identifier(text):
        paper_ids = get_paper_ids_by_identifier([identifier], include_hidden=True)
        return queryset.filter(pk__in=paper_ids.values())
    return filter_by_query(queryset, text)


def search_or_report_error(request: HttpRequest, queryset: Any, text: str) -> QuerySet[Any]:
    """Like `filter_by_text`, but a failed search adds an error message and returns no rows."""
    try:
        return filter_by_text(queryset, text)
    except (InvalidQuery, SearchUnavailable) as error:
        messages.error(request, str(error))
        return queryset.none()


def get_top_matches(queryset: QuerySet[Any], limit: int) -> list[Entity]:
    if queryset.model is Paper:
        return list(queryset.select_related("venue").order_by("-id")[:limit])
    return list(queryset.order_by("-paper_count", "id")[:limit])


def format_short_byline(paper: Paper) -> str:
    names = [name for _, name in paper.byline]
    return ", ".join(names[:4]) + (f" and {len(names) - 4:,} more" if len(names) > 4 else "")


def get_summary(entity: Any) -> str:
    """Return a line that distinguishes `entity` from namesakes. Preload a paper's venue."""
    if isinstance(entity, Paper):
        edition = " ".join(str(part) for part in (entity.venue, entity.year) if part)
        return " · ".join(filter(None, (format_short_byline(entity), edition)))
    full_name = entity.full_name if isinstance(entity, Venue) else ""
    return " · ".join(filter(None, (full_name, format_count(entity.paper_count, "paper"))))
