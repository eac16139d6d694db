"""Public papers as Records, for exports and citations."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

import msgspec
from django.db.models import CharField, Exists, OuterRef, Q, Subquery, Value
from django.db.models.functions import Concat

from papers import models
from papers.bibliography.fields import get_field_names
from papers.bibliography.record import (
    NAME_PARTS,
    ChunkRecord,
    Contributor,
    Identifier,
    Link,
    Name,
    Record,
    Reference,
    Review,
    VenueRecord,
)
from papers.db.bulk import iter_batches, iter_id_batches, select_rows
from papers.models import Status
from papers.selectors.identifiers import ROLE_ORDER

_BATCH_SIZE = 500
_COMPLETE_BATCH_SIZE = 100  # A paper's text is a hundred times the size of its citation.
_COPIED_FIELDS = (*get_field_names(plain=True, public=True), "derived")
_VENUE_FIELDS = ("name", "full_name", "slug", "kind")


def iter_public_paper_ids() -> Iterator[int]:
    for ids in iter_id_batches(models.Paper.objects.public(), 10 * _BATCH_SIZE):
        yield from ids


def iter_records(paper_ids: Iterable[int], *, complete: bool = False) -> Iterator[Record]:
    """Yield the public papers in the order of `paper_ids`, with public fields only.

    `complete` adds text, reviews, references, and keys that distinguish authors of the same name.
    """
    for batch in iter_batches(paper_ids, _COMPLETE_BATCH_SIZE if complete else _BATCH_SIZE):
        records = _load_records(batch)
        for record in records.values():
            if not record.retracted:  # The notice is public only while the paper is retracted.
                record.retraction_notice = ""
        _add_authors(records, complete)
        _add_identifiers(records)
        if complete:
            _add_child_rows(records)
        yield from (records[paper_id] for paper_id in batch if paper_id in records)


def _load_records(ids: list[int]) -> dict[int, Record]:
    columns = ("id", "status", "venue_id", "editors", "links", *_COPIED_FIELDS)
    rows = select_rows(models.Paper, columns, "id", ids)
    venue_ids = {row[2] for row in rows} - {None}
    venue_rows = select_rows(models.Venue, ("id", "status", *_VENUE_FIELDS), "id", venue_ids)
    venues = {pk: values for pk, status, *values in venue_rows if status == Status.PUBLIC}
    return {
        paper_id: Record(
            editors=msgspec.convert(editors, list[Name]),
            links=msgspec.convert(links, list[Link]),
            venue=VenueRecord(*venues[venue_id]) if venue_id in venues else None,
            **dict(zip(_COPIED_FIELDS, copied, strict=True)),
        )
        for paper_id, status, venue_id, editors, links, *copied in rows
        if status == Status.PUBLIC
    }


def _add_authors(records: dict[int, Record], complete: bool) -> None:
    columns = ("position", "paper_id", "author_id", "affiliation", *NAME_PARTS)
    rows = sorted(select_rows(models.Authorship, columns, "paper_id", records), key=itemgetter(0))
    author_ids = {row[2] for row in rows}
    orcids = get_orcids(author_ids)
    keys = _get_author_keys(list(records)) if complete else {}
    for _, paper_id, author_id, affiliation, *name in rows:
        ids = {"orcid": orcids[author_id]} if author_id in orcids else {}
        if author_id in keys and not ids:
            ids["catalogue"] = keys[author_id]
        records[paper_id].authors.append(Contributor(Name(*name), affiliation, ids))


def get_orcids(author_ids: Iterable[int]) -> dict[int, str]:
    """Map author ids to ORCIDs. Other ids can contain a former name, so they are private."""
    columns = ("author_id", "scheme", "value")
    rows = select_rows(models.AuthorIdentifier, columns, "author_id", author_ids)
    return {author_id: value for author_id, scheme, value in reversed(rows) if scheme == "orcid"}


def _get_author_keys(paper_ids: list[int]) -> dict[int, str]:
    """Return keys for the authors whom a name does not identify: those with namesakes or aliases.

    A source's person id may contain a former name, so the key is the author's first public
    authorship, such as "moss2020deep#1". It is the same in any copy of the catalogue.
    """
    namesakes = models.Author.objects.public().filter(name_key=OuterRef("name_key"))
    aliases = models.AuthorAlias.objects.filter(author=OuterRef("pk"), private=False)
    first_authorships = (
        models.Authorship.objects.filter(author=OuterRef("pk"), paper__status=Status.PUBLIC)
        .order_by("paper_id")
        .values(key=Concat("paper__cite_key", Value("#"), "position", output_field=CharField()))
    )
    return dict(
        models.Author.objects.public()
        .filter(pk__in=models.Authorship.objects.filter(paper_id__in=paper_ids).values("author_id"))
        .filter(Q(Exists(namesakes.exclude(pk=OuterRef("pk")))) | Q(Exists(aliases)))
        .values_list("pk", Subquery(first_authorships[:1]))
    )


def _add_identifiers(records: dict[int, Record]) -> None:
    columns = ("role", "paper_id", "scheme", "value")
    rows = select_rows(models.Identifier, columns, "paper_id", records)
    for _, paper_id, scheme, value in sorted(rows, key=lambda row: ROLE_ORDER[row[0]]):
        records[paper_id].identifiers.append(Identifier(scheme, value))


def _add_child_rows(records: dict[int, Record]) -> None:
    chunks = models.Chunk.objects.public().filter(paper_id__in=records)
    for paper_id, *fields in chunks.values_list("paper_id", *ChunkRecord.__struct_fields__):
        records[paper_id].chunks.append(ChunkRecord(*fields))
    reviews = models.Review.objects.filter(paper_id__in=records)
    for paper_id, *fields in reviews.values_list("paper_id", *Review.__struct_fields__):
        records[paper_id].reviews.append(Review(*fields))
    citations = models.Citation.objects.filter(paper_id__in=records)
    columns = ("paper_id", "scheme", "value", "title", "year", "text", "incoming")
    for paper_id, scheme, value, *fields in citations.values_list(*columns):
        identifier = Identifier(scheme, value) if value else None
        records[paper_id].references.append(Reference(identifier, *fields))
