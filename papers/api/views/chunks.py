from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from papers.api.exceptions import ApiError
from papers.api.filters import ChunkFilterBackend
from papers.api.pagination import SearchPagination
from papers.api.parameters import ID, ChoiceParameter, IntegerParameter, ListParameter
from papers.api.serializers.chunks import CHUNK_COLUMNS, CITED_PAPER_COLUMNS, ChunkSerializer
from papers.api.viewsets import ApiViewSet
from papers.db.bulk import Row
from papers.filters import PaperFilterSet
from papers.models import Chunk
from papers.search import PassageHit, search_passages
from papers.selectors.papers import load_papers

CONTEXT = IntegerParameter(
    min_value=0, max_value=5, help_text="Add this many adjacent chunks, as `before` and `after`."
)


def get_chunk_rows(**filters: Any) -> QuerySet[Chunk, Any]:
    return Chunk.objects.public().filter(**filters).values("paper_id", *CHUNK_COLUMNS)


def to_hits(chunks: Sequence[Row]) -> list[PassageHit]:
    """Pair chunks of one paper with its row, as search results are, for `ChunkSerializer`."""
    papers = load_papers([chunks[0]["paper_id"]], CITED_PAPER_COLUMNS) if chunks else []
    return [PassageHit(chunk, paper) for paper in papers for chunk in chunks]


class ChunkViewSet(ApiViewSet):
    serializer_class = ChunkSerializer
    filterset_class = PaperFilterSet
    filter_backends = [ChunkFilterBackend]
    pagination_class = SearchPagination
    lookup_value_converter = "int"
    query_parameters = {
        "list": {
            "context": CONTEXT,
            "paper": ListParameter(ID, max_length=500, help_text="Only within these papers."),
            "ordering": ChoiceParameter(
                ("relevance", "id"),
                initial="relevance",
                help_text="`id` is by paper, and in reading order.",
            ),
        }
    }

    def list(self, request: Request) -> Response:
        """Find passages, best first. Without `q`, list them by paper and in reading order."""
        search = partial(search_passages, self.get_search_request(), columns=CITED_PAPER_COLUMNS)
        return self.get_list_response(self.get_page(search))

    def retrieve(self, request: Request, id: int) -> Response:
        """Read a chunk. New text can change its id: keep its `url` to cite it."""
        if hits := to_hits(list(get_chunk_rows(pk=id))):
            return Response(self.get_serializer().serialize_rows(hits)[0])
        raise ApiError(404, "not_found", "There is no such chunk.")
