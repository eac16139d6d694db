"""The endpoint and its six verbs."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from msgspec.structs import replace

from papers.models import Venue
from papers.oai import dublin_core, selectors
from papers.oai.arguments import TOKEN, Position, ProtocolError, parse_arguments, parse_date_range
from papers.oai.selectors import Item
from papers.oai.xml import format_datestamp, render_element, render_text
from papers.presentation.urls import build_absolute_url
from papers.presentation.xml import INVALID_XML_CHARACTERS

PAGE_SIZE = 100

_DOMAIN = re.compile(r"[a-z][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+")

Context = dict[str, object]


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def oai(request: HttpRequest) -> HttpResponse:
    origin = build_absolute_url(request)
    context: Context = {"origin": origin, "response_date": format_datestamp(timezone.now())}
    arguments: dict[str, str] = {}
    try:
        arguments = parse_arguments(request.POST if request.method == "POST" else request.GET)
        context |= _Repository(origin, arguments).dispatch()
    except ProtocolError as error:
        context["error"] = error
        if error.code == "badArgument":
            arguments = {}
    xml = render_to_string("site/oai.xml", context | {"arguments": arguments})
    return HttpResponse(INVALID_XML_CHARACTERS.sub(" ", xml), "text/xml; charset=utf-8")


class _Repository:
    """Builds the template context for one request's verb."""

    def __init__(self, origin: str, arguments: dict[str, str]) -> None:
        self.origin = origin
        self.arguments = arguments
        self.verb = arguments["verb"]
        host = urlsplit(origin).hostname or ""
        # The `oai` identifier scheme requires a domain name.
        self.domain = host if _DOMAIN.fullmatch(host) else "catalogue.localhost"

    def dispatch(self) -> Context:
        if self.arguments.get("metadataPrefix", dublin_core.PREFIX) != dublin_core.PREFIX:
            raise ProtocolError("cannotDisseminateFormat", "The only format is oai_dc.")
        handlers: dict[str, Callable[[], Context]] = {
            "Identify": self.describe_repository,
            "ListMetadataFormats": self.list_formats,
            "ListSets": self.list_sets,
            "ListIdentifiers": self.list_items,
            "ListRecords": self.list_items,
            "GetRecord": lambda: {"items_xml": self._render_items([self._get_item()])},
        }
        return handlers[self.verb]()

    def describe_repository(self) -> Context:
        return {
            "name": settings.CATALOGUE_NAME,
            "email": settings.CATALOGUE_EMAIL or f"webmaster@{self.domain}",
            "earliest": format_datestamp(selectors.get_earliest_datestamp() or timezone.now()),
            "domain": self.domain,
            "sample_identifier": self._format_identifier(1),
        }

    def list_formats(self) -> Context:
        if "identifier" in self.arguments:
            self._get_item()  # Raises if the item does not exist.
        return {"format": dublin_core}

    def list_sets(self) -> Context:
        position = self._get_position()
        remaining = Venue.objects.public().filter(pk__gt=position.after).order_by("pk")
        venues = list(remaining[: PAGE_SIZE + 1])
        if not venues:
            code = "badResumptionToken" if position.cursor else "noSetHierarchy"
            raise ProtocolError(code, "There are no more venues to list.")
        page = venues[:PAGE_SIZE]
        next_position = replace(position, after=page[-1].pk) if venues[PAGE_SIZE:] else None
        return {"venues": page, "resumption": _get_resumption(position, next_position)}

    def list_items(self) -> Context:
        position = self._get_position()
        items = selectors.list_items(position, PAGE_SIZE + 1)
        if not items:
            raise ProtocolError("noRecordsMatch", "No record matches.")
        page = items[:PAGE_SIZE]
        next_position = replace(position, start=page[-1].at, after=page[-1].seq)
        resumption = _get_resumption(position, next_position if items[PAGE_SIZE:] else None)
        return {"items_xml": self._render_items(page), "resumption": resumption}

    def _get_position(self) -> Position:
        if TOKEN in self.arguments:
            return Position.from_token(self.arguments[TOKEN], self.verb)
        start, end = parse_date_range(self.arguments)
        position = Position(self.verb, start=start, end=end)
        if "set" in self.arguments:
            venue = Venue.all_objects.filter(slug=self.arguments["set"]).first()
            if not venue:
                raise ProtocolError("noRecordsMatch", "No record matches.")
            position.venue_id = venue.merged_into_id or venue.pk
        return position

    def _format_identifier(self, paper_id: int | str) -> str:
        return f"oai:{self.domain}:{paper_id}"

    def _get_item(self) -> Item:
        pattern = re.escape(self._format_identifier("")) + "([1-9][0-9]{0,17})"
        match = re.fullmatch(pattern, self.arguments["identifier"])
        if item := match and selectors.get_item(int(match[1])):
            return item
        message = f"Identifiers here look like {self._format_identifier(1)}."
        raise ProtocolError("idDoesNotExist", message)

    def _render_header(self, item: Item, *, deleted: bool) -> str:
        return render_element(
            "header",
            render_text("identifier", self._format_identifier(item.paper_id)),
            render_text("datestamp", format_datestamp(item.at)),
            render_text("setSpec", item.set_spec) if item.set_spec else "",
            attributes='status="deleted"' if deleted else "",
        )

    def _render_items(self, items: list[Item]) -> str:
        """Serialize `items` as headers for ListIdentifiers, and otherwise as records."""
        if self.verb == "ListIdentifiers":
            return "".join(self._render_header(item, deleted=item.deleted) for item in items)
        metadata = dublin_core.render_records([item.paper_id for item in items], self.origin)
        records = []
        for item in items:
            deleted = item.deleted or item.paper_id not in metadata
            body = "" if deleted else render_element("metadata", metadata[item.paper_id])
            records.append(
                render_element("record", self._render_header(item, deleted=deleted), body)
            )
        return "".join(records)


def _get_resumption(position: Position, next_position: Position | None) -> Context | None:
    """Return the token's element. It is empty on the last page, and absent on a single page."""
    if not (next_position or position.cursor):
        return None
    token = next_position and replace(next_position, cursor=position.cursor + PAGE_SIZE).to_token()
    return {"token": token or "", "cursor": position.cursor}
