from rest_framework.request import Request
from rest_framework.response import Response

from papers.api.pagination import ChangePagination
from papers.api.serializers.changes import ChangeSerializer
from papers.api.viewsets import ApiViewSet
from papers.models import Change


class ChangeViewSet(ApiViewSet):
    serializer_class = ChangeSerializer
    pagination_class = ChangePagination

    def list(self, request: Request) -> Response:
        """List creations, edits, merges and deletions after `since`, oldest first."""
        rows = Change.objects.values("seq", "type", "entry_id", "announced", "merged_into", "at")
        return self.get_list_response(self.get_page(rows))
