from drf_spectacular.utils import extend_schema, extend_schema_view

from papers.api.filters import VenueFilterSet
from papers.api.serializers.venues import VenueInputSerializer, VenueSerializer
from papers.api.viewsets import NamedEntityViewSet
from papers.changelog.registry import VENUE
from papers.models import Venue
from papers.services.venues import create_venue, delete_venue, edit_venue


@extend_schema_view(
    list=extend_schema(summary="List and search the venues that have a public paper."),
    create=extend_schema(summary="Add a venue, which is public once it has a paper."),
    retrieve=extend_schema(summary="Read a venue."),
    update=extend_schema(summary="Correct a venue."),
    partial_update=extend_schema(summary="Correct a venue."),
    destroy=extend_schema(summary="Delete a venue that has no papers."),
    merge=extend_schema(summary="Merge a duplicate into this venue."),
)
class VenueViewSet(NamedEntityViewSet):
    spec = VENUE
    queryset = Venue.objects.public()
    serializer_class = VenueSerializer
    input_serializer = VenueInputSerializer()
    filterset_class = VenueFilterSet
    columns = ("id", "slug", "name", "full_name", "kind", "paper_count")
    name_column = "name_key"
    lookup_help_text = "An id or a slug."
    create_service = staticmethod(create_venue)
    update_service = staticmethod(edit_venue)
    delete_service = staticmethod(delete_venue)
