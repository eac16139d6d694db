"""Recomputes denormalized columns after writes that bypass the log: `QuerySet.update()`, SQL."""

from collections.abc import Iterable, Iterator

from django.db.models import Count, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from papers.changelog.registry import ENTITY_SPECS, PAPER, EntitySpec
from papers.changelog.tracking import IdentityMap
from papers.changelog.unit_of_work import UnitOfWork, write_transaction
from papers.db.bulk import iter_id_batches
from papers.models import Paper, Status

_BATCH_SIZE = 2000


def recompute_all() -> int:
    """Repair each entity with a stale denormalized column or `paper_count`. Return their number."""
    repaired_count = 0
    for spec, ids in find_stale_entities():
        with write_transaction(None) as unit_of_work:
            unit_of_work.updates_counts = False
            repaired_count += len(_recompute(unit_of_work.get_identity_map(spec.type), ids))
    return repaired_count


def find_stale_entities() -> Iterator[tuple[EntitySpec, list[int]]]:
    """Yield stale ids in batches. It takes no lock, so a concurrent write can be reported too."""
    for spec in ENTITY_SPECS.values():
        for ids in iter_id_batches(spec.model._base_manager.all(), _BATCH_SIZE):
            if stale_ids := _recompute(UnitOfWork().get_identity_map(spec.type), ids):
                yield spec, stale_ids


def update_paper_counts(identity_map: IdentityMap, ids: Iterable[int]) -> None:
    """Set `paper_count` from the stored public papers, if the entity type has that column."""
    if not (relation := identity_map.spec.paper_count_relation):
        return
    child = PAPER.children.get(relation.field)
    model, status = (child.model, "paper__status") if child else (Paper, "status")
    rows = model._base_manager.filter(**{relation.column: OuterRef("pk"), status: Status.PUBLIC})
    counts = rows.order_by().values(relation.column).annotate(count=Count("*")).values("count")
    entities = identity_map.spec.model._base_manager.filter(pk__in=list(ids))
    stale = entities.annotate(count=Coalesce(Subquery(counts), 0)).exclude(count=F("paper_count"))
    for entity_id, count in stale.values_list("pk", "count"):
        identity_map[entity_id]["paper_count"] = count


def _recompute(identity_map: IdentityMap, ids: list[int]) -> list[int]:
    """Recompute the entities in memory, and return the ids of those that changed."""
    entities = identity_map.load(ids)
    identity_map.spec.denormalize(entities)
    update_paper_counts(identity_map, ids)
    return [entity.id for entity in entities if entity.get_changed_fields()]
