from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rest_framework import serializers

from papers.api.serializers.authors import (
    AuthorNameSerializer,
    AuthorshipInputSerializer,
    NameInputSerializer,
    NamePartsSerializer,
)
from papers.api.serializers.base import InputSerializer, ModelInputSerializer, RowSerializer
from papers.api.serializers.fields import (
    BooleanField,
    ChoiceField,
    IdField,
    ImmutableField,
    IntegerField,
    ListField,
    StringField,
    UnionField,
)
from papers.api.serializers.venues import VenueChoiceSerializer, VenueNameSerializer
from papers.bibliography.fields import get_field_names
from papers.bibliography.record import NAME_PARTS
from papers.db.bulk import Row, select_rows
from papers.importers.report import ACTIONS
from papers.models import Citation, Identifier, Paper, Review
from papers.presentation.urls import build_paper_path
from papers.selectors.citations import get_citation_targets
from papers.selectors.papers import load_papers

MAX_LOOKUP_IDS = 500
MAX_BULK_PAPERS = 1000

# The key order of responses. A plain field that is not listed here follows these.
_KEY_ORDER = """
    id url title abstract kind year month day authors editors venue container volume issue pages
    publisher isbn issn language doi arxiv_id identifiers links keywords decision cite_key
    citation_count normalized_citation_count has_full_text has_pdf retracted retraction_notice
""".split()  # noqa: SIM905
FIELD_NAMES = tuple(
    name
    for name in dict.fromkeys((*_KEY_ORDER, *get_field_names(plain=True)))
    if name not in get_field_names(public=False)
)
_IGNORED_FIELDS = ("url", "has_full_text", "has_pdf")


@lru_cache(maxsize=64)
def get_paper_columns(field_names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the columns that `PaperSerializer` reads for `field_names`, or for all if empty."""
    sources: dict[str, tuple[str, ...]] = {
        **{"url": (), "venue": (), "identifiers": (), "authors": ("byline",)},
        "retraction_notice": ("retraction_notice", "retracted"),
    }
    columns = (
        column for name in field_names or FIELD_NAMES for column in sources.get(name, [name])
    )
    return tuple(dict.fromkeys(("id", *columns)))


class IdentifierSerializer(serializers.Serializer):
    scheme = StringField()
    value = StringField()


class LinkSerializer(serializers.Serializer):
    kind = StringField(help_text="page, pdf, code, data, video…")
    url = StringField()


class PaperSerializer(RowSerializer):
    url = StringField(help_text="Its page on the site.")
    authors = AuthorNameSerializer(many=True)
    editors = NamePartsSerializer(many=True)
    venue = VenueNameSerializer(allow_null=True)
    doi = StringField(allow_null=True)
    arxiv_id = StringField(allow_null=True)
    identifiers = IdentifierSerializer(many=True)
    links = LinkSerializer(many=True)
    keywords = ListField(child=StringField())

    class Meta:
        model = Paper
        fields = FIELD_NAMES
        help_texts = {"title": "Plain text, with TeX between dollar signs."}

    def prefetch(self, rows: Sequence[Row]) -> None:
        ids = [row["id"] for row in rows] if "identifiers" in self.field_names else []
        columns = ("paper_id", "scheme", "value")
        self.identifiers_by_paper: dict[int, list[Row]] = defaultdict(list)
        for paper_id, scheme, value in select_rows(Identifier, columns, "paper_id", ids):
            self.identifiers_by_paper[paper_id].append({"scheme": scheme, "value": value})

    def get_computed_values(self, row: Row) -> Row:
        venue = row["venue"]
        return {
            "url": self.origin + build_paper_path(row["id"]),
            "authors": [
                {"id": author_id, "name": name} for author_id, name in row.get("byline", ())
            ],
            "editors": [
                {part: editor.get(part, "") for part in NAME_PARTS}
                for editor in row.get("editors", ())
            ],
            "venue": venue and {"id": venue["id"], "slug": venue["slug"], "name": venue["name"]},
            "doi": row.get("doi") or None,
            "arxiv_id": row.get("arxiv_id") or None,
            "identifiers": self.identifiers_by_paper[row["id"]],
            "retraction_notice": row.get("retraction_notice") if row.get("retracted") else "",
        }


class FacetValueSerializer(serializers.Serializer):
    value = UnionField(
        IntegerField(), StringField(), BooleanField(), help_text="For the filter of the same name."
    )
    label = StringField()  # type: ignore[assignment]
    count = IntegerField()


class PaperFieldsSerializer(PaperSerializer):
    """A paper with all its fields, or with those that the `fields` parameter names."""

    page_fields = {
        "facets": serializers.DictField(child=FacetValueSerializer(many=True), required=False)
    }

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for field in fields.values():
            field.required = False
        return fields


class ReviewSerializer(RowSerializer):
    class Meta:
        model = Review
        fields = (
            *("id", "kind", "title", "reviewer", "text"),
            *("rating", "rating_label", "confidence", "confidence_label"),
        )


class PaperTitleSerializer(serializers.Serializer):
    id = IntegerField()
    title = StringField()


class ReferenceSerializer(RowSerializer):
    identifier = IdentifierSerializer(allow_null=True)
    paper = PaperTitleSerializer(allow_null=True, help_text="The cited paper, if it is catalogued.")

    class Meta:
        model = Citation
        fields = ("text", "title", "year", "identifier", "paper")

    def prefetch(self, rows: Sequence[Row]) -> None:
        self.target_ids = get_citation_targets([Citation(**row) for row in rows])
        papers = load_papers(set(self.target_ids.values()), ("id", "title"))
        self.papers = {row["id"]: {"id": row["id"], "title": row["title"]} for row in papers}

    def get_computed_values(self, row: Row) -> Row:
        identifier = {"scheme": row["scheme"], "value": row["value"]} if row["value"] else None
        return {"identifier": identifier, "paper": self.papers.get(self.target_ids.get(row["id"]))}


class MatchSerializer(serializers.Serializer):
    id = StringField(help_text="As in the request.")
    paper = PaperFieldsSerializer(allow_null=True)


class MatchesSerializer(serializers.Serializer):
    results = MatchSerializer(many=True, help_text="One for each identifier, in request order.")


class OutcomeSerializer(serializers.Serializer):
    action = ChoiceField(ACTIONS)
    id = IntegerField(allow_null=True, help_text="The paper's id, if it is public.")
    messages = ListField(child=StringField())


class BulkReportSerializer(serializers.Serializer):
    read = IntegerField()
    created = IntegerField()
    updated = IntegerField()
    unchanged = IntegerField()
    skipped = IntegerField()
    results = OutcomeSerializer(many=True, help_text="One for each paper, in request order.")


class IdentifierInputSerializer(InputSerializer, IdentifierSerializer):
    required_fields = ("scheme", "value")


class LinkInputSerializer(InputSerializer):
    required_fields = ("url",)

    url = StringField()
    kind = StringField(default="page")

    def validate(self, attrs: Row) -> Row:
        return {"kind": self.fields["kind"].default} | attrs


class PaperInputSerializer(ModelInputSerializer):
    """An omitted field is unchanged. A list replaces the whole list."""

    ignored_fields = _IGNORED_FIELDS

    authors = ListField(child=UnionField(StringField(), IdField(), AuthorshipInputSerializer()))
    editors = ListField(child=UnionField(StringField(), NameInputSerializer()))
    venue = UnionField(StringField(), IdField(), VenueChoiceSerializer(), allow_null=True)
    doi = StringField(allow_null=True)
    arxiv_id = StringField(allow_null=True)
    identifiers = ListField(child=IdentifierInputSerializer())
    links = ListField(child=LinkInputSerializer())
    keywords = ListField(child=StringField())
    id: Any = ImmutableField()
    cite_key = ImmutableField()

    class Meta:
        model = Paper
        fields = tuple(name for name in FIELD_NAMES if name not in _IGNORED_FIELDS)


class BulkPaperInputSerializer(PaperInputSerializer):
    """With an `id`, an update of that paper. Without, a record to import."""

    id = IdField()
    key = StringField(help_text="Your own id for the record, by which later requests match it.")

    class Meta(PaperInputSerializer.Meta):
        fields = (*PaperInputSerializer.Meta.fields, "key")


BULK_INPUT = ListField(child=BulkPaperInputSerializer(), max_length=MAX_BULK_PAPERS)


class LookupInputSerializer(InputSerializer):
    required_fields = ("ids",)

    ids = ListField(
        child=UnionField(StringField(), IdField()),
        max_length=MAX_LOOKUP_IDS,
        help_text="Ids or identifiers.",
    )
