"""Stores the candidate pairs of each entity type as `Suggestion` rows."""

from collections.abc import Iterable
from heapq import nlargest

from papers.changelog.registry import AUTHOR, ENTITY_SPECS, PAPER, VENUE
from papers.changelog.unit_of_work import write_transaction
from papers.db.bulk import delete_rows, insert_rows, update_rows
from papers.duplicates import authors, papers, venues
from papers.duplicates.blocking import Pair
from papers.duplicates.verdicts import get_different_pairs
from papers.models import Suggestion

MAX_QUEUE_SIZE = 100_000  # Of each type. The lowest scores are dropped until the next run.

PAPER.find_duplicates = papers.find_pairs
AUTHOR.find_duplicates = authors.find_pairs
VENUE.find_duplicates = venues.find_pairs


def find_duplicates(types: Iterable[str] = tuple(ENTITY_SPECS)) -> dict[str, int]:
    """Rebuild the queue, and return its size by type. Only storing it takes the write lock."""
    return {
        entity_type: _store_pairs(entity_type, nlargest(MAX_QUEUE_SIZE, find_pairs()))
        for entity_type in types
        if (find_pairs := ENTITY_SPECS[entity_type].find_duplicates)
    }


def _store_pairs(entity_type: str, pairs: list[Pair]) -> int:
    """A pair that is found again keeps its row, to which an open admin page may refer."""
    with write_transaction(None):
        different = get_different_pairs(entity_type)
        new_pairs = {pair[1:3]: pair for pair in pairs if pair[1:3] not in different}
        count = len(new_pairs)
        undecided = Suggestion.objects.filter(type=entity_type, verdict="")
        stale_ids, changed = [], []
        for row_id, *stored in undecided.values_list("id", *Pair._fields):
            if (pair := new_pairs.pop((stored[1], stored[2]), None)) is None:
                stale_ids.append(row_id)
            elif list(pair) != stored:
                changed.append((pair.score, pair.reasons, row_id))
        delete_rows(Suggestion, "id", stale_ids)
        update_rows(Suggestion, ["score", "reasons"], changed)
        # A pair merged during the search may already have a row, with a verdict.
        decided = Suggestion.objects.filter(type=entity_type).exclude(verdict="")
        for ids in decided.values_list("first_id", "second_id"):
            new_pairs.pop(ids, None)
        rows = [(*pair, entity_type, "", "") for pair in new_pairs.values()]
        insert_rows(Suggestion, [*Pair._fields, "type", "verdict", "decided_by"], rows)
    return count
