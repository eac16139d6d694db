"""Restrictions: the field values that hide a paper, its text or its PDF, or retract it."""

from collections.abc import Iterable
from typing import Any

from papers.changelog.curated_fields import set_curated_values
from papers.changelog.text_visibility import set_text_hidden
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.models import Status

_RESTRICTIVE_VALUES: dict[str, tuple[Any, ...]] = {
    "status": (Status.HIDDEN.value, Status.DELETED.value),
    "text_hidden": (True,),
    "pdf_public": (False,),
    "retracted": (True,),
}
RESTRICTION_FIELDS = tuple(_RESTRICTIVE_VALUES)
REQUIRED_RESTRICTIONS_KEY = "insisted"  # In a batch's details: the ids of papers, by field.


def is_restrictive(field: str, value: Any) -> bool:
    return value in _RESTRICTIVE_VALUES[field]


def apply_restriction(paper: TrackedEntity, field: str) -> None:
    if field == "text_hidden":
        set_text_hidden(paper, True)
    if is_restrictive(field, paper[field]):
        return
    if field == "retracted":  # The only restriction that imports also set.
        set_curated_values(paper, {field: True})
    else:
        paper[field] = _RESTRICTIVE_VALUES[field][0]


def record_required_restriction(
    unit_of_work: UnitOfWork, papers: Iterable[TrackedEntity], field: str
) -> None:
    """Record in the batch that it requires the restriction `field`, where `papers` had it.

    The log has only changes, so undoing the batch that first set it would detect no conflict.
    """
    assert unit_of_work.batch
    if ids := [paper.id for paper in papers if is_restrictive(field, paper.get_stored(field))]:
        unit_of_work.batch.details.setdefault(REQUIRED_RESTRICTIONS_KEY, {})[field] = ids
