from collections.abc import Sequence
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from papers.api.authentication import get_actor
from papers.api.bulk import upsert_papers
from papers.api.exceptions import ApiError
from papers.api.filters import SearchFilterBackend
from papers.api.lookups import resolve_paper_ids
from papers.api.pagination import KeysetPagination, SearchPagination, SequencePagination
from papers.api.paper_input import IDENTIFIER_FIELDS, to_service_values
from papers.api.parameters import ChoiceParameter, IntegerParameter, ListParameter, TextParameter
from papers.api.serializers import papers as serializers
from papers.api.serializers.authors import AuthorshipSerializer
from papers.api.serializers.chunks import CHUNKS_INPUT, ChunkSerializer
from papers.api.views.chunks import CONTEXT, get_chunk_rows, to_hits
from papers.api.viewsets import EntityViewSet, Service
from papers.bibliography.record import NAME_PARTS
from papers.changelog.operations import OperationResult
from papers.changelog.registry import PAPER
from papers.db.bulk import Row
from papers.filters import PaperFilterSet
from papers.models import Authorship, Citation, Paper, Review
from papers.search import FACETS, find_related_papers, search_papers
from papers.selectors.citations import get_citing_paper_ids
from papers.selectors.papers import load_papers
from papers.selectors.versions import get_other_versions
from papers.services.papers import create_paper, delete_paper, edit_paper

RELATED_PAPER_COUNT = 20

_FIELDS = {
    "fields": ListParameter(
        ChoiceParameter(serializers.FIELD_NAMES), help_text="Return only these fields."
    )
}
_FACETS = {
    "facets": ListParameter(ChoiceParameter(FACETS), help_text="Count the matches by these."),
    "facet_size": IntegerParameter(
        min_value=1, max_value=1000, initial=10, help_text="Values in each facet, except `year`."
    ),
}
_SOURCE_HELP = "A source may update what it supplied before. By default it is the token."

_child_list_action = partial(action, detail=True, pagination_class=KeysetPagination)
_paper_list_action = partial(
    action,
    detail=True,
    serializer_class=serializers.PaperFieldsSerializer,
    pagination_class=SequencePagination,
)


@extend_schema_view(
    create=extend_schema(summary="Add a paper. Only its title is required."),
    retrieve=extend_schema(summary="Read a paper."),
    update=extend_schema(summary="Correct a paper."),
    partial_update=extend_schema(summary="Correct a paper."),
    destroy=extend_schema(summary="Delete a paper."),
    merge=extend_schema(summary="Merge a duplicate into this paper."),
)
class PaperViewSet(EntityViewSet):
    spec = PAPER
    serializer_class = serializers.PaperSerializer
    input_serializer = serializers.PaperInputSerializer()
    filterset_class = PaperFilterSet
    filter_backends = [SearchFilterBackend]
    pagination_class = SearchPagination
    ordering = "position"  # Of child rows.
    lookup_value_converter = "path"  # Identifiers contain slashes.
    lookup_help_text = (
        "An id, or an identifier such as `doi:…`, `arxiv:…`, `openreview:…`, `acl:…`."
    )
    create_service = staticmethod(create_paper)
    update_service = staticmethod(edit_paper)
    delete_service = staticmethod(delete_paper)
    query_parameters = {
        "list": {**_FIELDS, **_FACETS},
        "retrieve": _FIELDS,
        "look_up_papers": _FIELDS,
        "upsert_papers": {"source": TextParameter(max_length=200, help_text=_SOURCE_HELP)},
        "list_paper_chunks": {"context": CONTEXT},
        "list_paper_citations": _FIELDS,
        "list_paper_versions": _FIELDS,
        "list_related_papers": _FIELDS,
    }

    def get_serializer_class(self) -> Any:
        is_partial = self.action in ("list", "retrieve")
        return serializers.PaperFieldsSerializer if is_partial else self.serializer_class

    def load_rows(self, ids: Sequence[int]) -> list[Row]:
        return load_papers(ids, serializers.get_paper_columns(self.query.get("fields", ())))

    def call_service(self, service: Service, changes: Row, current: Row, **kwargs: Any) -> Any:
        try:
            return service(to_service_values(changes, current), **kwargs)
        except ValidationError as error:
            # The service receives `doi` and `arxiv_id` as `identifiers`. Name the field as sent.
            names = [name for name in IDENTIFIER_FIELDS if changes.get(name)]
            if "identifiers" in error.error_dict.keys() - changes and len(names) == 1:
                error.error_dict[names[0]] = error.error_dict.pop("identifiers")
            raise

    def list(self, request: Request) -> Response:
        """List, filter and search papers."""
        search = partial(
            search_papers,
            self.get_search_request(),
            facets=self.query["facets"],
            facet_size=self.query["facet_size"],
            columns=serializers.get_paper_columns(self.query["fields"]),
        )
        response = self.get_list_response([hit.paper for hit in self.get_page(search)])
        if self.query["facets"]:
            response.data["facets"] = {
                name: [{"value": v.value, "label": v.label, "count": v.count} for v in values]
                for name, values in self.paginator.facets.items()
            }
        return response

    @action(
        ["post"],
        detail=False,
        url_path="lookup",
        permission_classes=[AllowAny],
        input_serializer=serializers.LookupInputSerializer(),
        serializer_class=serializers.MatchesSerializer,
    )
    def look_up_papers(self, request: Request) -> Response:
        """Find up to 500 papers by id or identifier. It only reads, and needs no token."""
        keys = [str(key) for key in self.get_validated_data()["ids"]]
        ids = resolve_paper_ids(keys)
        rows = self.load_rows([*{*filter(None, ids)}])
        papers = dict(zip((row["id"] for row in rows), self.serialize_entities(rows), strict=True))
        pairs = zip(keys, map(papers.get, ids), strict=True)
        return Response({"results": [{"id": key, "paper": paper} for key, paper in pairs]})

    @action(
        ["post"],
        detail=False,
        url_path="bulk",
        input_serializer=serializers.BULK_INPUT,
        serializer_class=serializers.BulkReportSerializer,
    )
    def upsert_papers(self, request: Request) -> Response:
        """Add or update up to 1,000 papers. An invalid one is skipped, and the rest are kept."""

        def update_paper(data: Row) -> OperationResult:
            return self.run_operation(str(data["id"]), partial(self.perform_update, data))

        items, source = self.get_validated_data(), self.query["source"] or ""
        return Response(upsert_papers(items, update_paper, source, get_actor(request)))

    @_child_list_action(url_path="authors", serializer_class=AuthorshipSerializer)
    def list_paper_authors(self, request: Request, id: str) -> Response:
        """List a paper's authors, with name parts, affiliations and ORCIDs."""
        return self.get_child_response(Authorship.objects, "author_id", "affiliation", *NAME_PARTS)

    @_child_list_action(url_path="reviews", serializer_class=serializers.ReviewSerializer)
    def list_paper_reviews(self, request: Request, id: str) -> Response:
        """List a paper's reviews."""
        return self.get_child_response(Review.objects, *serializers.ReviewSerializer.Meta.fields)

    @_child_list_action(url_path="references", serializer_class=serializers.ReferenceSerializer)
    def list_paper_references(self, request: Request, id: str) -> Response:
        """List the works that a paper cites, in the catalogue or not."""
        columns = ("paper_id", "scheme", "value", "title", "title_key", "year", "text")
        return self.get_child_response(Citation.objects.filter(incoming=False), *columns)

    def get_child_response(self, queryset: Any, *columns: str) -> Response:
        rows = queryset.filter(paper_id=self.get_object()["id"]).values(
            *{"id", "position", *columns}
        )
        return self.get_list_response(self.get_page(rows))

    @_child_list_action(
        url_path="chunks",
        ordering="index",
        serializer_class=ChunkSerializer,
        input_serializer=CHUNKS_INPUT,
    )
    def list_paper_chunks(self, request: Request, id: str) -> Response:
        """List a paper's chunks in reading order."""
        paper = self.get_object()
        self.revision = paper["revision"]
        return self.get_list_response(to_hits(self.get_page(get_chunk_rows(paper_id=paper["id"]))))

    @list_paper_chunks.mapping.put
    def set_paper_chunks(self, request: Request, id: str) -> Response:
        """Replace all of a paper's chunks."""
        data = self.get_validated_data()
        chunks = data["results"] if isinstance(data, dict) else data

        def replace_chunks(paper_id: int, **kwargs: Any) -> OperationResult:
            # Hidden text reads as an empty list, so sending a response back would erase it.
            if Paper.objects.filter(pk=paper_id, text_hidden=True).exists():
                raise ApiError(403, "text_hidden", "A curator has hidden this paper's text.")
            return edit_paper(paper_id, {"chunks": chunks}, **kwargs)

        self.run_operation(id, replace_chunks)
        paper = self.get_object()
        rows = list(get_chunk_rows(paper_id=paper["id"]))
        self.revision, self.paginator.count = paper["revision"], len(rows)
        return self.get_list_response(to_hits(rows))

    @_paper_list_action(url_path="citations")
    def list_paper_citations(self, request: Request, id: str) -> Response:
        """List the papers in the catalogue that cite this one."""
        return self.get_papers_response(get_citing_paper_ids(self.get_object()["id"]))

    @_paper_list_action(url_path="versions")
    def list_paper_versions(self, request: Request, id: str) -> Response:
        """List a paper's other versions, such as its preprint."""
        versions = get_other_versions(self.get_object()["id"])
        return self.get_papers_response(sorted(versions.values_list("id", flat=True)))

    @_paper_list_action(url_path="related")
    def list_related_papers(self, request: Request, id: str) -> Response:
        """List the 20 papers most similar to this one, closest first."""
        rows = find_related_papers(self.get_object()["id"], RELATED_PAPER_COUNT, ("id",))
        return self.get_papers_response([row["id"] for row in rows])

    def get_papers_response(self, ids: Sequence[int]) -> Response:
        return self.get_list_response(self.load_rows(self.get_page(ids)))
