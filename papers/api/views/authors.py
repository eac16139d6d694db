from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view

from papers.api.filters import AuthorFilterSet
from papers.api.serializers.authors import AuthorInputSerializer, AuthorSerializer
from papers.api.viewsets import NamedEntityViewSet
from papers.bibliography.record import NAME_PARTS
from papers.changelog.registry import AUTHOR
from papers.models import Author
from papers.search import count_public
from papers.services.authors import create_author, delete_author, edit_author


@extend_schema_view(
    list=extend_schema(summary="List and search the authors that have a public paper."),
    create=extend_schema(summary="Add an author, which is public once it has a paper."),
    retrieve=extend_schema(summary="Read an author."),
    update=extend_schema(summary="Correct an author."),
    partial_update=extend_schema(summary="Correct an author."),
    destroy=extend_schema(summary="Delete an author that has no papers."),
    merge=extend_schema(summary="Merge a duplicate into this author."),
)
class AuthorViewSet(NamedEntityViewSet):
    spec = AUTHOR
    queryset = Author.objects.public()
    serializer_class = AuthorSerializer
    input_serializer = AuthorInputSerializer()
    filterset_class = AuthorFilterSet
    columns = ("id", "name", *NAME_PARTS, "paper_count")
    name_column = "sort_key"
    lookup_help_text = "An id, or `orcid:…`."
    create_service = staticmethod(create_author)
    update_service = staticmethod(edit_author)
    delete_service = staticmethod(delete_author)

    def count_rows(self, rows: QuerySet[Any]) -> int:
        """Use the cached count for the unfiltered list, which would need a full table scan."""
        return rows.count() if self.query["q"] or self.query["id"] else count_public(Author)
