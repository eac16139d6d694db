"""Records that two entities are different, and resolves such pairs through later merges."""

from django.db.models import Q
from django.utils import timezone

from papers.changelog.operations import get_live_entity, get_referenced_entity
from papers.changelog.registry import ENTITY_SPECS
from papers.changelog.unit_of_work import write_transaction
from papers.db.bulk import select_rows
from papers.exceptions import make_validation_error
from papers.models import Batch, EntityType, Suggestion, VersionLink


def mark_different(
    entity_type: str, entity_id: int, other_id: int, *, actor: str = ""
) -> Suggestion:
    if entity_id == other_id:
        raise make_validation_error(f"Choose two different {entity_type}s.", "other")
    with write_transaction(None) as unit_of_work:
        identity_map = unit_of_work.get_identity_map(entity_type)
        get_live_entity(identity_map, entity_id)
        get_referenced_entity(identity_map, other_id, "other")
        pair = (entity_id, other_id)
        if entity_type == "paper" and VersionLink.objects.filter(paper__in=pair, other__in=pair):
            message = "These are linked as versions. Unlink them to mark them as different."
            raise make_validation_error(message)
        return Suggestion.objects.update_or_create(
            type=entity_type,
            first_id=min(entity_id, other_id),
            second_id=max(entity_id, other_id),
            defaults={
                "verdict": Suggestion.Verdict.DIFFERENT,
                "decided_by": actor,
                "decided_at": timezone.now(),
            },
        )[0]


def reopen(suggestion_id: int) -> None:
    Suggestion.objects.filter(pk=suggestion_id).update(verdict="", decided_by="", decided_at=None)


def get_different_pairs(entity_type: str) -> set[tuple[int, int]]:
    """Return the pairs of survivor ids, lower first, that a verdict or a split separated."""
    verdicts = Suggestion.objects.filter(type=entity_type, verdict=Suggestion.Verdict.DIFFERENT)
    pairs = list(verdicts.values_list("first_id", "second_id"))
    if entity_type == EntityType.AUTHOR:
        splits = Batch.objects.filter(kind="split", undone_by=None)
        pairs += [details["authors"] for details in splits.values_list("details", flat=True)]
    ids = {entity_id for ids in pairs for entity_id in ids}
    rows = select_rows(ENTITY_SPECS[entity_type].model, ["id", "merged_into_id"], "id", ids)
    survivors = {entity_id: survivor for entity_id, survivor in rows if survivor}
    resolved = ([survivors.get(entity_id, entity_id) for entity_id in ids] for ids in pairs)
    return {(min(ids), max(ids)) for ids in resolved}


def delete_decided_suggestions(entity_type: str, entity_id: int) -> None:
    """After a merge or split, delete the entity's open suggestions that are now decided."""
    different = [ids for ids in get_different_pairs(entity_type) if entity_id in ids]
    other_ids = [sum(ids) - entity_id for ids in different]
    Suggestion.objects.filter(
        Q(first_id=entity_id, second_id__in=other_ids)
        | Q(second_id=entity_id, first_id__in=other_ids),
        type=entity_type,
        verdict="",
    ).delete()
