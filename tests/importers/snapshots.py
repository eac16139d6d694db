"""Dumps a catalogue's content without ids, to compare the results of different imports."""

from papers.models import Paper

_COLUMNS = (
    *("title", "abstract", "kind", "year", "month", "container", "decision", "links", "keywords"),
    *("doi", "arxiv_id", "cite_key", "has_full_text", "has_pdf", "citation_count", "venue__name"),
)
_CHUNK_COLUMNS = ("index", "section", "text", "start_char", "end_char", "excerpt")


def dump_content():
    rows = {row.pop("id"): row for row in Paper.objects.values("id", *_COLUMNS)}
    for paper in Paper.objects.prefetch_related("identifiers", "authorships__author"):
        rows[paper.pk] |= {
            "identifiers": sorted((str(row), row.role) for row in paper.identifiers.all()),
            "authors": [(str(row), row.author.paper_count) for row in paper.authorships.all()],
            "chunks": list(paper.chunks.values_list(*_CHUNK_COLUMNS)),
        }
    return sorted(rows.values(), key=lambda row: row["cite_key"])
