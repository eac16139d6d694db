from collections import defaultdict
from collections.abc import Sequence

from papers.api.serializers.base import InputSerializer, ModelInputSerializer, RowSerializer
from papers.api.serializers.fields import IdField, ImmutableField, ListField, StringField
from papers.db.bulk import Row, select_rows
from papers.models import Venue, VenueAlias
from papers.presentation.urls import build_venue_path


class VenueNameSerializer(RowSerializer):
    class Meta:
        model = Venue
        fields = ("id", "slug", "name")


class VenueSerializer(RowSerializer):
    url = StringField(help_text="Its page on the site.")
    aliases = ListField(child=StringField(), help_text="The names under which imports find it.")

    class Meta:
        model = Venue
        fields = ("id", "slug", "name", "full_name", "kind", "paper_count", "url", "aliases")
        help_texts = {"paper_count": "Public papers. The change feed does not report it."}

    def prefetch(self, rows: Sequence[Row]) -> None:
        ids = [row["id"] for row in rows]
        self.alias_names: dict[int, list[str]] = defaultdict(list)
        for venue_id, name in select_rows(VenueAlias, ("venue_id", "name"), "venue_id", ids):
            self.alias_names[venue_id].append(name)

    def get_computed_values(self, row: Row) -> Row:
        url = self.origin + build_venue_path(row["slug"])
        return {"url": url, "aliases": self.alias_names[row["id"]]}


class VenueChoiceSerializer(InputSerializer):
    """The first of `id`, `slug` and `name` selects the venue. An unknown name creates one."""

    id = IdField()
    slug = StringField()
    name = StringField()


class VenueInputSerializer(ModelInputSerializer):
    ignored_fields = ("url", "paper_count")

    aliases = ListField(child=StringField())
    id = ImmutableField()

    class Meta:
        model = Venue
        fields = ("name", "full_name", "slug", "kind", "aliases", "id")
