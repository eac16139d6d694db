"""The values and exceptions that say why an undo cannot run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

MAX_CONFLICTS = 200


class UndoConflict(NamedTuple):
    type: str
    entity_id: int
    label: str
    reason: str
    batch_ids: list[int]  # The batches that cause it, newest first. Undoing them resolves it.

    def __str__(self) -> str:
        batches = f" (batch {', '.join(map(str, self.batch_ids))})" if self.batch_ids else ""
        return f"{self.type.capitalize()} {self.entity_id} {self.label}: {self.reason}{batches}."


class UndoBlocked(ValidationError):
    def __init__(self, conflicts: list[UndoConflict]) -> None:
        message = "Later changes conflict with this undo, so nothing was undone."
        super().__init__({NON_FIELD_ERRORS: [message, *map(str, conflicts)]})
        self.conflicts = conflicts


@dataclass
class ConflictError(Exception):
    """An entity cannot be reverted, because of later changes to `fields` of `entity_id`."""

    reason: str
    type: str
    entity_id: int
    fields: Iterable[str]
    batch_ids: Sequence[int] = ()  # The conflicting batches, if `fields` does not identify them.
