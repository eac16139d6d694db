from collections.abc import Sequence
from typing import Any

from papers.api.serializers.base import InputSerializer, ModelInputSerializer, RowSerializer
from papers.api.serializers.fields import FloatField, ListField, NullField, StringField, UnionField
from papers.bibliography.identifiers import get_identifier_url
from papers.bibliography.record import Identifier
from papers.db.bulk import Row, select_dicts, select_rows
from papers.models import Chunk, Paper
from papers.presentation.citation_styles import format_short_citation
from papers.presentation.passage_links import build_passage_url
from papers.presentation.urls import build_paper_path
from papers.search import PassageHit

CHUNK_COLUMNS = ("id", "index", "section", "text", "start_char", "end_char", "excerpt")
CITED_PAPER_COLUMNS = ("id", "title", "year", "doi", "cite_key", "retracted", "byline")


class CitedPaperSerializer(RowSerializer):
    doi = StringField(allow_null=True)
    url = StringField(help_text="Its page on the site.")
    citation = StringField()

    class Meta:
        model = Paper
        fields = ("id", "title", "year", "doi", "cite_key", "retracted", "url", "citation")

    def get_computed_values(self, row: Row) -> Row:
        venue_name = row["venue"]["name"] if row["venue"] else ""
        citation = (
            format_short_citation(row["title"], row["byline"], row["year"], venue_name),
            row["doi"] and get_identifier_url(Identifier("doi", row["doi"])),
            row["retracted"] and "(Retracted)",
        )
        return {
            "doi": row["doi"] or None,
            "url": self.origin + build_paper_path(row["id"]),
            "citation": " ".join(filter(None, citation)),
        }


class PassageSerializer(RowSerializer):
    url = StringField(help_text="A link to this text that stays valid after a new import.")

    class Meta:
        model = Chunk
        fields: tuple[str, ...] = (*CHUNK_COLUMNS, "url")
        help_texts = {
            "index": "Its position in the paper's text.",
            "section": "Headings, outermost first, joined by ` ::: `.",
            "start_char": "In Unicode code points.",
            "end_char": "Exclusive.",
        }

    def to_representation(self, row: Row) -> Row:
        path = build_passage_url(row["paper_id"], row["text"], row["start_char"])
        return {name: row[name] for name in CHUNK_COLUMNS} | {"url": self.origin + path}


class ChunkSerializer(PassageSerializer):
    paper = CitedPaperSerializer()
    score = FloatField(allow_null=True, help_text="With `q`. Comparable within one query only.")
    before = PassageSerializer(many=True, required=False, help_text="With the `context` parameter.")
    after = PassageSerializer(many=True, required=False, help_text="With the `context` parameter.")

    class Meta(PassageSerializer.Meta):
        fields = (*PassageSerializer.Meta.fields, "paper", "score", "before", "after")

    def prefetch(self, hits: Sequence[PassageHit]) -> None:
        papers = {hit.paper["id"]: hit.paper for hit in hits}
        data = CitedPaperSerializer(context=self.context).serialize_rows(list(papers.values()))
        self.papers = dict(zip(papers, data, strict=True))
        self.distance = self.context["query"].get("context") or 0
        if not self.distance:
            return
        keys = {
            (hit.paper["id"], hit.chunk["index"] + offset)
            for hit in hits
            for offset in range(-self.distance, self.distance + 1)
            if offset
        }
        candidates = select_rows(Chunk, ("paper_id", "index", "id"), "paper_id", self.papers)
        ids = [chunk_id for paper_id, index, chunk_id in candidates if (paper_id, index) in keys]
        rows = select_dicts(Chunk, ("paper_id", *CHUNK_COLUMNS), "id", ids)
        self.neighbours = {(row["paper_id"], row["index"]): row for row in rows}

    def to_representation(self, hit: Any) -> Row:
        serialize_passage, paper_id = super().to_representation, hit.paper["id"]
        data: Row = serialize_passage(hit.chunk) | {
            "paper": self.papers[paper_id],
            "score": hit.score,
        }
        if distance := self.distance:
            for name, start in (("before", data["index"] - distance), ("after", data["index"] + 1)):
                rows = (self.neighbours.get((paper_id, start + n)) for n in range(distance))
                data[name] = [serialize_passage(row) for row in rows if row]
        return data


class ChunkInputSerializer(ModelInputSerializer):
    """An omitted index or offset continues from the previous chunk."""

    required_fields = ("text",)
    ignored_fields = ("id", "url", "paper", "score")

    class Meta:
        model = Chunk
        fields = ("text", "section", "index", "start_char", "end_char", "excerpt")


class ChunkPageInputSerializer(InputSerializer):
    """A response that has all of a paper's chunks on one page."""

    required_fields = ("results",)
    ignored_fields = ("count",)

    results = ListField(child=ChunkInputSerializer())
    next = NullField()
    previous = NullField()


CHUNKS_INPUT = UnionField(ListField(child=ChunkInputSerializer()), ChunkPageInputSerializer())
