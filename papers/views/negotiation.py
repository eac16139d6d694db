"""Content negotiation for a paper's URL, in the formats that DOI resolvers offer."""

from django.http import HttpRequest, HttpResponse

from papers.bibliography.record import Record
from papers.formats.registry import WRITERS
from papers.models import Paper
from papers.presentation.citation_styles import STYLES, format_citation
from papers.presentation.metadata import describe_paper, get_schema_type, serialize_json_ld
from papers.views.exports import CITATION_WRITERS, render_citation_file

_HTML_TYPES = ("text/html", "application/xhtml+xml", "text/*", "*/*")
_WRITERS = {writer.media_type: writer for writer in CITATION_WRITERS}
_WRITERS["application/json"] = WRITERS["csl-json"]
_JSON_LD, _BIBLIOGRAPHY = "application/ld+json", "text/x-bibliography"


def render_negotiated_format(
    request: HttpRequest, paper: Paper, record: Record, url: str, pdf_url: str
) -> HttpResponse | None:
    """Return the format that the Accept header prefers, or None if that is HTML."""
    if not request.headers.get("Accept", "").strip():
        return None
    for accepted in request.accepted_types:
        media_type = f"{accepted.main_type}/{accepted.sub_type}".lower()
        style = str(accepted.params.get("style", "apa")).lower()
        if media_type in _HTML_TYPES:
            return None
        if media_type in _WRITERS:
            return render_citation_file(paper, _WRITERS[media_type])
        if media_type == _JSON_LD:
            return HttpResponse(serialize_json_ld(describe_paper(record, url, pdf_url)), media_type)
        if media_type == _BIBLIOGRAPHY and style in STYLES:
            text = f"{format_citation(record, style)}\n"
            return HttpResponse(text, f"{media_type}; charset=utf-8")
    supported = ["text/html", *_WRITERS, _JSON_LD, f"{_BIBLIOGRAPHY}; style={'|'.join(STYLES)}"]
    text = "\n".join(["This paper is available as:", *supported, ""])
    return HttpResponse(text, "text/plain; charset=utf-8", status=406)


def build_link_header(record: Record, export_urls: dict[str, str], pdf_url: str) -> str:
    """Build FAIR Signposting links. A publisher's DOI leads elsewhere, so it is not `cite-as`."""
    links = [
        f'<https://schema.org/{get_schema_type(record)}>; rel="type"',
        '<https://schema.org/AboutPage>; rel="type"',
        *(f'<{url}>; rel="describedby"; type="{name}"' for name, url in export_urls.items()),
    ]
    if pdf_url:
        links.append(f'<{pdf_url}>; rel="item"; type="application/pdf"')
    return ", ".join(links)
