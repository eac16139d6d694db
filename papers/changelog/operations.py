"""What the services share: loading an entity for editing, labels for messages, and the result."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.text import Truncator

from papers.changelog.tracking import IdentityMap, TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import select_rows
from papers.exceptions import EntityUnavailable, StaleRevisionError, make_validation_error
from papers.models import Batch, Status
from papers.models.base import LIVE

MAX_ID = 2**63 - 1


class OperationResult(NamedTuple):
    id: int
    batch: Batch | None  # None if nothing changed.


def quote_label(text: str) -> str:
    return f"“{Truncator(text).chars(80)}”"


def get_label(entity: TrackedEntity) -> str:
    return quote_label(entity.spec.get_label(entity))


def describe_paper(paper_id: int, title: str, status: str) -> str:
    """Name a paper in an error message. API clients read it, so a private `title` is omitted."""
    if status == Status.PUBLIC:
        return f"paper {paper_id}, {quote_label(title)}"
    return f"the {status} paper {paper_id}"


def are_linked(paper: TrackedEntity, other: TrackedEntity) -> bool:
    """Return whether either paper stores a version link to the other."""
    return {"other_id": other.id} in paper.versions or {"other_id": paper.id} in other.versions


def get_live_entity(
    identity_map: IdentityMap, entity_id: int, revision: int | None = None
) -> TrackedEntity:
    """Return the entity if it is editable and still at `revision`. Requires the write lock."""
    spec = identity_map.spec
    if not (0 < entity_id <= MAX_ID and identity_map.load([entity_id])):
        raise EntityUnavailable(f"There is no {spec.type} {entity_id}.")
    entity = identity_map[entity_id]
    if entity["status"] == Status.MERGED:
        survivor_id = entity["merged_into_id"]
        message = f"The {spec.type} {get_label(entity)} was merged into {spec.type} {survivor_id}."
        raise EntityUnavailable(message)
    if entity["status"] not in LIVE:
        raise EntityUnavailable(f"The {spec.type} {get_label(entity)} was deleted.")
    if revision is not None:
        current_revision = select_rows(spec.model, ["revision"], "id", [entity_id])[0][0]
        if current_revision != revision:
            raise StaleRevisionError(spec.type, get_label(entity), current_revision)
    return entity


def get_referenced_entity(
    identity_map: IdentityMap, entity_id: int, field: str, revision: int | None = None
) -> TrackedEntity:
    """Like `get_live_entity`, but report an unavailable entity as an error of `field`."""
    try:
        return get_live_entity(identity_map, entity_id, revision)
    except EntityUnavailable as error:
        raise make_validation_error(error.messages[0], field) from None


def get_live_entities(
    identity_map: IdentityMap, ids: Iterable[int], *children: str
) -> list[TrackedEntity]:
    ids = list(dict.fromkeys(ids))
    identity_map.load([entity_id for entity_id in ids if 0 < entity_id <= MAX_ID], *children)
    return [get_live_entity(identity_map, entity_id) for entity_id in ids]


def set_summary(unit_of_work: UnitOfWork, summary: str) -> None:
    assert unit_of_work.batch
    unit_of_work.batch.summary = summary


def build_result(unit_of_work: UnitOfWork, entity_id: int) -> OperationResult:
    """Call it after `unit_of_work` is saved."""
    batch = unit_of_work.batch
    return OperationResult(entity_id, batch if batch and batch.pk else None)
