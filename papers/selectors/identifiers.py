"""Finds papers by identifier."""

from collections.abc import Iterable

from papers.bibliography import record
from papers.models.base import LIVE, Status
from papers.models.paper import Identifier

ROLE_ORDER: dict[str, int] = {role: rank for rank, role in enumerate(Identifier.Role.values)}
_KEY_BATCH_SIZE = 5000


def get_paper_ids_by_identifier(
    identifiers: Iterable[record.Identifier], *, include_hidden: bool = False
) -> dict[record.Identifier, int]:
    """Map each identifier to the public paper that owns it, or else to one that lists it."""
    requested = set(identifiers)
    values = [identifier.value for identifier in requested]
    rows: list[tuple[str, int, str, str]] = []
    for start in range(0, len(values), _KEY_BATCH_SIZE):
        rows += Identifier.objects.filter(
            value__in=values[start : start + _KEY_BATCH_SIZE],
            paper__status__in=LIVE if include_hidden else [Status.PUBLIC],
        ).values_list("role", "paper_id", "scheme", "value")
    paper_ids: dict[record.Identifier, int] = {}
    for _, paper_id, scheme, value in sorted(rows, key=lambda row: (ROLE_ORDER[row[0]], row[1])):
        if (identifier := record.Identifier(scheme, value)) in requested:
            paper_ids.setdefault(identifier, paper_id)
    return paper_ids
