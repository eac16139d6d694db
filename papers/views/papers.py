from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import patch_vary_headers

from papers.models import Paper
from papers.presentation.query_string import QueryString
from papers.presentation.urls import build_absolute_url
from papers.search.types import Hit
from papers.selectors.citations import get_citing_paper_ids
from papers.selectors.entities import get_public_paper
from papers.selectors.papers import load_papers
from papers.selectors.records import iter_records
from papers.views.decorators import public_view
from papers.views.exports import CITATION_WRITERS
from papers.views.negotiation import build_link_header, render_negotiated_format
from papers.views.pagination import RequestedPage
from papers.views.paper_context import get_paper_context
from papers.views.rendering import get_edit_url, render_page


def _has_pdf(paper: Paper) -> bool:
    """Return whether `paper` has a stored PDF that the public may download."""
    return bool(paper.pdf) and paper.pdf_public and not paper.text_hidden


@public_view
def paper_detail(request: HttpRequest, paper_id: int) -> HttpResponse:
    paper = get_public_paper(paper_id)
    record = next(iter_records([paper.pk]), None)
    if record is None:  # The paper was hidden between the two queries.
        raise Http404
    origin, path = build_absolute_url(request), paper.get_absolute_url()
    pdf_url = origin + reverse("papers:paper-pdf", args=[paper.pk]) if _has_pdf(paper) else ""
    response = render_negotiated_format(request, paper, record, origin + path, pdf_url)
    if response is None:
        exports = [
            (writer, reverse("papers:paper-export", args=[paper.pk, writer.extension]))
            for writer in CITATION_WRITERS
        ]
        context = get_paper_context(paper, record, origin + path, pdf_url)
        context.update(canonical_path=path, exports=exports, edit_url=get_edit_url(request, paper))
        response = render_page(request, "site/paper.html", context)
        export_urls = {writer.media_type: origin + export_path for writer, export_path in exports}
        response["Link"] = build_link_header(record, export_urls, pdf_url)
    patch_vary_headers(response, ["Accept"])
    return response


@public_view
def paper_cited_by(request: HttpRequest, paper_id: int) -> HttpResponse:
    paper, page = get_public_paper(paper_id), RequestedPage(request, 50)
    citing_ids = get_citing_paper_ids(paper.pk)[::-1]
    rows = load_papers(citing_ids[page.offset : page.offset + page.size])
    query_string = QueryString(request.path)
    context = page.get_context(query_string, len(citing_ids))
    context |= {"paper": paper, "hits": [Hit(row) for row in rows], "query_string": query_string}
    return render_page(request, "site/cited_by.html", context)


@public_view
def paper_pdf(request: HttpRequest, paper_id: int) -> FileResponse:
    paper = get_public_paper(paper_id)
    if not _has_pdf(paper):
        raise Http404
    try:
        file = paper.pdf.open("rb")
    except FileNotFoundError:
        raise Http404 from None
    response = FileResponse(file, content_type="application/pdf", filename=f"{paper.cite_key}.pdf")
    # The site's default policy would block the browser's built-in PDF viewer.
    response["Content-Security-Policy"] = "frame-ancestors 'none'"
    return response
