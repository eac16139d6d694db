"""Downloads of one paper or a whole result set, and unAPI for Zotero."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from papers.exceptions import EntityMerged
from papers.filters import MAX_REPORTED_PARAMETERS, PARAMETERS, PaperFilterSet
from papers.formats.base import Format
from papers.formats.registry import WRITERS, WRITERS_BY_EXTENSION
from papers.models import Paper
from papers.search import InvalidQuery, SearchRequest, iter_paper_ids
from papers.selectors.entities import get_public_paper
from papers.selectors.records import iter_records
from papers.views.decorators import public_view
from papers.views.paper_list import get_error_messages
from papers.views.rendering import render_page

CITATION_WRITERS = [WRITERS[name] for name in ("bibtex", "ris", "csl-json")]
_BUFFER_SIZE = 64 * 1024
# Zotero prefers RIS when it is offered, which avoids converting the text to TeX and back.
_UNAPI_WRITERS = {name: WRITERS[name] for name in ("ris", "bibtex")}


def parse_search_strictly(request: HttpRequest, default_ordering: str = "") -> SearchRequest:
    """Reject any invalid or unknown parameter, because a download cannot display a warning."""
    filter_set = PaperFilterSet(request.GET)
    unknown = request.GET.keys() - PARAMETERS.keys() - {"page"}
    reported = (name[:100] for name in sorted(unknown)[:MAX_REPORTED_PARAMETERS])
    errors = get_error_messages(filter_set) | dict.fromkeys(reported, "There is no such parameter.")
    if errors:
        raise InvalidQuery(" ".join(f"{name}: {message}" for name, message in errors.items()))
    if default_ordering and not request.GET.get("ordering"):
        return replace(filter_set.search_request, ordering=default_ordering)
    return filter_set.search_request


def render_citation_file(paper: Paper, writer: Format) -> HttpResponse:
    text = "".join(writer.write(iter_records([paper.pk])))
    response = HttpResponse(text, f"{writer.media_type}; charset=utf-8")
    filename = f"{paper.cite_key}.{writer.extension}"
    response["Content-Disposition"] = content_disposition_header(False, filename) or "inline"
    return response


@public_view
def paper_export(request: HttpRequest, paper_id: int, extension: str) -> HttpResponse:
    return render_citation_file(get_public_paper(paper_id), WRITERS_BY_EXTENSION[extension])


@public_view
def paper_list_export(request: HttpRequest, extension: str) -> StreamingHttpResponse:
    writer = WRITERS_BY_EXTENSION[extension]
    paper_ids = iter_paper_ids(parse_search_strictly(request))
    parts = writer.write(iter_records(paper_ids)) if request.method == "GET" else ()
    response = StreamingHttpResponse(_iter_buffered(parts), f"{writer.media_type}; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="papers.{extension}"'
    response["X-Robots-Tag"] = "noindex"
    return response


def _iter_buffered(parts: Iterable[str]) -> Iterator[str]:
    """Join `parts` into blocks, as a network write per record takes longer than formatting it."""
    buffer: list[str] = []
    size = 0
    for part in parts:
        buffer.append(part)
        size += len(part)
        if size >= _BUFFER_SIZE:
            yield "".join(buffer)
            buffer, size = [], 0
    yield "".join(buffer)


@public_view
def unapi(request: HttpRequest) -> HttpResponse:
    paper_id, format_name = request.GET.get("id", ""), request.GET.get("format")
    if paper_id and not (paper_id.isascii() and paper_id.isdigit() and len(paper_id) < 18):
        raise Http404
    try:
        paper = get_public_paper(int(paper_id)) if paper_id else None
    except EntityMerged as error:
        paper = get_public_paper(int(str(error.survivor_key)))
    if paper and format_name in _UNAPI_WRITERS:
        return render_citation_file(paper, _UNAPI_WRITERS[format_name])
    status = 406 if paper and format_name else 300 if paper else 200
    context = {"id": paper_id, "writers": _UNAPI_WRITERS.values(), "status": status}
    return render_page(None, "site/unapi.xml", context, "application/xml; charset=utf-8")
