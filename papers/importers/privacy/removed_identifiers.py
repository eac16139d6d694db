"""Private source records by which imports find a paper whose identifier is no longer public."""

from collections.abc import Iterable

from papers.bibliography.record import Identifier
from papers.changelog.rows import SourceRecordRow
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import select_rows
from papers.importers.rows import get_source_key
from papers.models import SourceRecord

_KEY_PREFIX = "removed identifier "


def record_removed_identifier(paper: TrackedEntity, identifier: Identifier) -> None:
    source, key = f"Removed from paper {paper.id}", f"{_KEY_PREFIX}{identifier}"
    if all(get_source_key(row) != (source, key) for row in paper.sources):
        data = {"extra": {"identifier": str(identifier)}}
        row = SourceRecordRow(
            source=source, key=key, digest=0, match_key=0, file="", place="", data=data
        )
        paper.sources = [*paper.sources, row]


def find_former_owners(identifiers: Iterable[Identifier]) -> dict[Identifier, int]:
    """Map those of `identifiers` that were removed from public view to their paper ids."""
    by_key = {f"{_KEY_PREFIX}{identifier}": identifier for identifier in identifiers}
    rows = select_rows(SourceRecord, ["key", "paper_id"], "key", by_key)
    return {by_key[key]: paper_id for key, paper_id in rows}


def find_removed_values(paper_ids: Iterable[int]) -> set[str]:
    """Return the values of the identifiers that were removed from these papers."""
    rows = SourceRecord.objects.filter(paper_id__in=paper_ids, key__startswith=_KEY_PREFIX)
    return {key.partition(":")[2] for key in rows.values_list("key", flat=True)}
