"""The visibility rule for one paper, author or venue, shared by the site and the API."""

from collections.abc import Sequence
from functools import cache

from django.http import Http404

from papers.db.bulk import Row, select_dicts
from papers.exceptions import EntityGone, EntityMerged
from papers.models import Author, Change, Entity, Paper, Status, Venue
from papers.models.base import EntityT

_DEFERRED_FIELDS = ("curated", "origins", "derived", "changed_at")  # No page shows them.


def get_public_row(
    model: type[Entity],
    key: int | str,
    columns: Sequence[str] = (),
    *,
    key_column: str = "id",
    include_empty: bool = False,
) -> Row:
    """Return `columns` of the public entity whose `key_column` is `key`.

    Raise `EntityGone` if it was deleted, `EntityMerged` if it was merged into a public entity, and
    otherwise `Http404`. `include_empty` admits authors and venues without a public paper.
    """
    entity_type = str(model._meta.model_name)
    count_columns = ["paper_count"] if hasattr(model, "paper_count") and not include_empty else []
    columns = list(dict.fromkeys([*columns, "status", "merged_into_id", *count_columns]))
    rows = select_dicts(model, columns, key_column, [key])
    if not rows:
        # An undo removes rows, so only the log shows that the id was ever public.
        public_changes = Change.objects.filter(type=entity_type).exclude(announced="")
        was_public = key_column == "id" and public_changes.filter(entry_id=int(key)).exists()
        raise EntityGone(entity_type) if was_public else Http404
    row = rows[0]
    if row["status"] == Status.DELETED:
        raise EntityGone(entity_type)
    if survivor_id := row["merged_into_id"]:
        survivor = get_public_row(model, survivor_id, [key_column], include_empty=include_empty)
        raise EntityMerged(entity_type, key, survivor[key_column])
    if row["status"] != Status.PUBLIC or (count_columns and not row["paper_count"]):
        raise Http404
    return row


def get_public_paper(paper_id: int) -> Paper:
    paper = _build_instance(Paper, get_public_row(Paper, paper_id, _get_columns(Paper)))
    venues = select_dicts(Venue, _get_columns(Venue), "id", filter(None, [paper.venue_id]))
    paper.venue = _build_instance(Venue, venues[0]) if venues else None
    return paper


def get_public_author(author_id: int) -> Author:
    return _build_instance(Author, get_public_row(Author, author_id, _get_columns(Author)))


def get_public_venue(slug: str) -> Venue:
    row = get_public_row(Venue, slug, _get_columns(Venue), key_column="slug")
    return _build_instance(Venue, row)


@cache
def _get_columns(model: type[Entity]) -> list[str]:
    fields = model._meta.concrete_fields
    return [field.attname for field in fields if field.name not in _DEFERRED_FIELDS]


def _build_instance(model: type[EntityT], row: Row) -> EntityT:
    """From a raw row, because compiling an ORM query takes ten times as long as running it."""
    return model.from_db("default", list(row), list(row.values()))
