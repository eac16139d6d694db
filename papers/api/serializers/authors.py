from collections import defaultdict
from collections.abc import Sequence

from rest_framework import serializers

from papers.api.serializers.base import InputSerializer, RowSerializer
from papers.api.serializers.fields import (
    IdField,
    ImmutableField,
    IntegerField,
    ListField,
    StringField,
)
from papers.bibliography.record import NAME_PARTS, get_name
from papers.db.bulk import Row, select_rows
from papers.models import Author, AuthorAlias, Authorship
from papers.presentation.urls import build_author_path
from papers.selectors.records import get_orcids


class AuthorNameSerializer(serializers.Serializer):
    id = IntegerField()
    name = StringField(help_text="As printed on this paper.")


class NamePartsSerializer(RowSerializer):
    class Meta:
        model = Author
        fields = NAME_PARTS


class AuthorSerializer(RowSerializer):
    url = StringField(help_text="Its page on the site.")
    orcid = StringField(allow_null=True)
    aliases = ListField(child=StringField(), help_text="Other spellings.")

    class Meta:
        model = Author
        fields = ("id", "name", *NAME_PARTS, "paper_count", "url", "orcid", "aliases")
        help_texts = {"paper_count": "Public papers. The change feed does not report it."}

    def prefetch(self, rows: Sequence[Row]) -> None:
        ids, columns = [row["id"] for row in rows], ("author_id", "name", "private")
        self.orcids = get_orcids(ids)
        self.public_aliases: dict[int, list[str]] = defaultdict(list)
        for author_id, name, private in select_rows(AuthorAlias, columns, "author_id", ids):
            if not private:
                self.public_aliases[author_id].append(name)

    def get_computed_values(self, row: Row) -> Row:
        return {
            "url": self.origin + build_author_path(row["id"]),
            "orcid": self.orcids.get(row["id"]),
            "aliases": self.public_aliases[row["id"]],
        }


class AuthorshipSerializer(RowSerializer):
    """An author of one paper, with the name as printed there."""

    name = StringField()
    orcid = StringField(allow_null=True)

    class Meta:
        model = Authorship
        fields = ("id", "name", *NAME_PARTS, "affiliation", "orcid")
        help_texts = {"id": "The author's id."}

    def prefetch(self, rows: Sequence[Row]) -> None:
        self.orcids = get_orcids(row["author_id"] for row in rows)

    def get_computed_values(self, row: Row) -> Row:
        author_id = row["author_id"]
        return {"id": author_id, "name": str(get_name(row)), "orcid": self.orcids.get(author_id)}


class NameInputSerializer(InputSerializer):
    """A `name` to be split, or its parts."""

    name = StringField()
    given = StringField()
    family = StringField()
    suffix = StringField()
    literal = StringField()


class AuthorshipInputSerializer(NameInputSerializer):
    """With an `id`, that author. Without, the one that an import of this name would match."""

    id = IdField()
    affiliation = StringField()
    orcid = StringField(allow_null=True)


class AuthorInputSerializer(NameInputSerializer):
    ignored_fields = ("url", "paper_count")

    orcid = StringField(allow_null=True)
    aliases = ListField(child=StringField())
    id = ImmutableField()
