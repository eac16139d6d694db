from django.db.models import Count, F, OuterRef, Subquery, TextField
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from papers.bibliography.identifiers import get_identifier_url
from papers.bibliography.names import format_inverted_name
from papers.bibliography.record import NAME_PARTS, Identifier, get_name
from papers.db.bulk import select_dicts
from papers.models import Author, AuthorAlias, AuthorIdentifier, Authorship, Status
from papers.presentation.metadata import serialize_json_ld
from papers.presentation.urls import build_author_path
from papers.selectors.entities import get_public_author
from papers.selectors.papers import load_public_entities
from papers.views.decorators import public_view
from papers.views.name_index import get_index_page
from papers.views.paper_list import PaperList
from papers.views.rendering import get_edit_url, render_page

_FACETS = ("year", "venue", "keyword", "kind", "decision")
_MAX_COAUTHORS = 12
_MAX_NAMESAKES = 30
_MAX_QUALIFIER_LENGTH = 70


@public_view
def author_list(request: HttpRequest) -> HttpResponse:
    columns = ("id", *NAME_PARTS, "paper_count")
    rows, context = get_index_page(request, Author.objects.public(), "sort_key", columns)
    links = [
        (build_author_path(row["id"]), format_inverted_name(get_name(row)), row["paper_count"])
        for row in rows
    ]
    context |= {"section": "authors", "links": links}
    return render_page(request, "site/name_index.html", context)


@public_view
def author_detail(request: HttpRequest, author_id: int) -> HttpResponse:
    author = get_public_author(author_id)
    paper_list = PaperList(request, _FACETS, scope={"author": author.pk}, page_size=30)
    orcids = {
        row["value"]: get_identifier_url(Identifier("orcid", row["value"]))
        for row in select_dicts(AuthorIdentifier, ("scheme", "value"), "author_id", [author.pk])
        if row["scheme"] == "orcid"
    }
    aliases = select_dicts(AuthorAlias, ("name", "private"), "author_id", [author.pk])
    schema_type = "Organization" if author.literal else "Person"
    description = {"@type": schema_type, "name": author.name, "sameAs": list(orcids.values())}
    context = paper_list.get_context(lambda paper: str(paper["year"] or "Undated")) | {
        "section": "authors",
        "author": author,
        "orcids": orcids,
        "aliases": sorted({row["name"] for row in aliases if not row["private"]} - {author.name}),
        "coauthors": _get_coauthor_links(author),
        "namesakes": _get_namesake_links(author),
        "json_ld": serialize_json_ld(description),
        "edit_url": get_edit_url(request, author),
    }
    return render_page(request, "site/author.html", context)


def _get_coauthor_links(author: Author) -> list[tuple[str, str, int]]:
    authorships = Authorship.objects.filter(author=author, paper__status=Status.PUBLIC)
    counts = dict(
        Authorship.objects.filter(paper__in=authorships.values("paper"))
        .values_list("author")
        .annotate(papers=Count("*"))
        .order_by("-papers", "author")[: _MAX_COAUTHORS + 1]
    )
    names = {row["id"]: row["name"] for row in load_public_entities(Author, ("id", "name"), counts)}
    coauthor_ids = (pk for pk in counts if pk in names and pk != author.pk)
    return [(build_author_path(pk), names[pk], counts[pk]) for pk in coauthor_ids]


def _get_namesake_links(author: Author) -> list[tuple[str, str, int]]:
    """List other authors with the same name, qualified by affiliation, ORCID or latest paper."""
    if len(select_dicts(Author, ["id"], "name_key", [author.name_key])) < 2:
        return []
    authorships = Authorship.objects.filter(author=OuterRef("pk"), paper__status=Status.PUBLIC)
    latest = authorships.order_by(F("paper__year").desc(nulls_last=True), "-paper")
    orcids = AuthorIdentifier.objects.filter(author=OuterRef("pk"), scheme="orcid")
    qualifier = Coalesce(
        Subquery(latest.exclude(affiliation="").values("affiliation")[:1]),
        Subquery(orcids.values("value")[:1]),
        Subquery(latest.values("paper__title")[:1]),
        output_field=TextField(),
    )
    namesakes = Author.objects.public().filter(name_key=author.name_key).exclude(pk=author.pk)
    rows = namesakes.order_by("-paper_count", "id").values_list(
        "id", "name", qualifier, "paper_count"
    )
    return [
        (build_author_path(pk), f"{name} ({Truncator(text).chars(_MAX_QUALIFIER_LENGTH)})", count)
        for pk, name, text, count in rows[:_MAX_NAMESAKES]
    ]
