"""Computes the denormalized columns of each entity type from the entity's own values."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import count

from django.db.models import Exists, Model, OuterRef

from papers.bibliography.cite_keys import make_cite_key
from papers.bibliography.match_keys import (
    make_match_key,
    make_name_key,
    make_sort_key,
    make_title_key,
    to_ascii_words,
)
from papers.bibliography.record import Name, get_name
from papers.changelog.rows import IdentifierRow
from papers.changelog.tracking import TrackedEntity, load_children
from papers.db.bulk import iter_batches, select_rows
from papers.models import Chunk, Paper, Venue
from papers.selectors.identifiers import ROLE_ORDER

# The fields that `denormalize_papers` reads, and those that it sets.
PAPER_INPUTS = frozenset({
    "title", "authors", "identifiers", "chunks", "links", "pdf", "pdf_public", "text_hidden",
    "cite_key",
})  # fmt: skip
PAPER_OUTPUTS = ("byline", "doi", "arxiv_id", "has_full_text", "has_pdf", "title_key", "match_key")
# After this many used suffixes, bisect for a free one. Otherwise every import batch reads them all.
_MAX_SUFFIX_SCAN = 64
_ID_BATCH_SIZE = 500


def needs_denormalizing(entity: TrackedEntity) -> bool:
    """False for most bulk edits, which change none of the `denormalization_inputs`."""
    if entity.removed:
        return False
    if (inputs := entity.spec.denormalization_inputs) is None or entity.is_new or entity.touched:
        return True
    return not inputs.isdisjoint(entity.original_values)


def denormalize_authors(authors: list[TrackedEntity]) -> None:
    for author in authors:
        name = get_name(author)
        text = str(name)
        author.update(
            {"name": text, "name_key": make_name_key(text), "sort_key": make_sort_key(name)}
        )


def denormalize_venues(venues: list[TrackedEntity]) -> None:
    for venue in venues:
        venue["name_key"] = make_name_key(venue["name"])
    preferred_slugs = {
        venue: venue["slug"] or make_slug(venue["name"])
        for venue in venues
        if venue.is_new or not venue["slug"]
    }
    _assign_unique_values(Venue, "slug", preferred_slugs)


def make_slug(name: str) -> str:
    return "-".join(to_ascii_words(name))[:80].strip("-") or "venue"


def denormalize_papers(papers: list[TrackedEntity]) -> None:
    load_children(papers, "authors", "identifiers")
    unloaded_ids = [paper.id for paper in papers if "chunks" not in paper.values]
    ids_with_chunks = _get_paper_ids_with_chunks(unloaded_ids)
    for paper in papers:
        values = paper.values
        byline = [[row["author_id"], str(get_name(row))] for row in values["authors"]]
        title_key = make_title_key(values["title"])
        has_text = bool(values.get("chunks")) or paper.id in ids_with_chunks
        has_file = bool(values["pdf"]) and values["pdf_public"] and not values["text_hidden"]
        paper.update(
            {
                "byline": byline,
                "title_key": title_key,
                "match_key": make_match_key(title_key, [name for _, name in byline]),
                "doi": _get_primary_identifier(values["identifiers"], "doi"),
                "arxiv_id": _get_primary_identifier(values["identifiers"], "arxiv"),
                "has_full_text": has_text and not values["text_hidden"],
                "has_pdf": has_file or any(link["kind"] == "pdf" for link in values["links"]),
            }
        )
    preferred_keys = {
        paper: paper["cite_key"] or generate_cite_key(paper)
        for paper in papers
        if paper.is_new or not paper["cite_key"]
    }
    _assign_unique_values(Paper, "cite_key", preferred_keys)


def _get_paper_ids_with_chunks(paper_ids: list[int]) -> set[int]:
    """Uses EXISTS, which reads one index row per paper, however many chunks it has."""
    matching_ids: set[int] = set()
    for ids in iter_batches(paper_ids, _ID_BATCH_SIZE):
        papers = Paper.all_objects.filter(pk__in=ids)
        has_chunks = Exists(Chunk._base_manager.filter(paper=OuterRef("pk")))
        matching_ids.update(papers.filter(has_chunks).values_list("pk", flat=True))
    return matching_ids


def _get_primary_identifier(rows: list[IdentifierRow], scheme: str) -> str:
    matches = [row for row in rows if row["scheme"] == scheme]
    return min(matches, key=lambda row: ROLE_ORDER[row["role"]])["value"] if matches else ""


def generate_cite_key(paper: TrackedEntity) -> str:
    first_author = get_name(paper.authors[0]) if paper.authors else Name()
    return make_cite_key(first_author.family or str(first_author), paper["year"], paper["title"])


def _assign_unique_values(
    model: type[Model], column: str, preferred: dict[TrackedEntity, str]
) -> None:
    """Set `column` to each preferred value, suffixed with -2, -3… on collision."""

    def select_stored(candidates: list[str]) -> set[str]:
        return {row[0] for row in select_rows(model, [column], column, candidates)}

    def iter_free_variants(base: str) -> Iterator[str]:
        start = 2
        for exponent in count(2):
            variants = [f"{base}-{number}" for number in range(start, start + 2**exponent)]
            used.update(stored := select_stored(variants))
            yield from (variant for variant in variants if variant not in used)
            start += len(variants)
            if len(stored) == len(variants) >= _MAX_SUFFIX_SCAN:
                start = bisect_left(
                    range(2**31), True, start, key=lambda n: not select_stored([f"{base}-{n}"])
                )

    used = select_stored(list(preferred.values()))
    free_variants: dict[str, Iterator[str]] = {}
    for entity, value in preferred.items():
        if value in used:
            value = next(free_variants.setdefault(value, iter_free_variants(value)))
        entity[column] = value
        used.add(value)
