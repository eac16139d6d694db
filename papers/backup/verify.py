"""Checks the invariants that no constraint enforces, and the integrity of the SQLite file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import F, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from papers.backup.database import open_snapshot
from papers.changelog.recomputation import find_stale_entities
from papers.changelog.registry import ENTITY_SPECS
from papers.models import Authorship, Change, Paper, Status
from papers.models.base import LIVE

_MAX_EXAMPLES = 5
_RETIRED_STATUSES = (Status.DELETED, Status.MERGED)


def find_database_errors() -> list[str]:
    """Return one message per kind of error, from a snapshot that blocks no writer."""
    with open_snapshot():
        if corruption := list(_find_corruption()):
            return corruption
        return [
            line
            for description, ids in _find_violations()
            if (line := _format_violation(description, ids))
        ]


def _find_corruption() -> Iterator[str]:
    """SQLite only: PostgreSQL enforces its own integrity, but any program can write a file."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA integrity_check({_MAX_EXAMPLES})")
        yield from (f"The database is damaged: {row[0]}" for row in cursor if row[0] != "ok")
        cursor.execute('SELECT "table", count(*) FROM pragma_foreign_key_check GROUP BY 1')
        yield from (f"Rows of {table} that refer to a missing row: {n:,}" for table, n in cursor)


def _find_violations() -> Iterator[tuple[str, Iterable[int]]]:
    stale: dict[str, list[int]] = defaultdict(list)
    for spec, ids in find_stale_entities():
        stale[spec.type] += ids
    for spec in ENTITY_SPECS.values():
        plural, entities = f"{spec.type.capitalize()}s", spec.model._base_manager
        yield f"{plural} with a wrong byline, key or count (reindex repairs them)", stale[spec.type]
        chained = entities.filter(merged_into__status=Status.MERGED)
        yield f"{plural} merged into one that was merged itself", _get_ids(chained)
        changes = Change.objects.filter(type=spec.type, entry_id=OuterRef("pk"))
        latest = Subquery(changes.values("entry_id").annotate(last=Max("seq")).values("last"))
        unlogged = entities.alias(last=Coalesce(latest, -1)).exclude(revision=F("last"))
        yield f"{plural} that disagree with the change log", _get_ids(unlogged)

    papers = Paper.objects.all()
    yield (
        "Papers in a deleted or merged venue",
        _get_ids(papers.filter(venue__status__in=_RETIRED_STATUSES)),
    )
    orphans = Authorship.objects.filter(
        paper__status__in=LIVE, author__status__in=_RETIRED_STATUSES
    )
    yield "Papers by a deleted or merged author", _get_ids(orphans, "paper_id")
    files = papers.exclude(pdf="").values_list("pk", "pdf")
    missing_pdf_ids = (pk for pk, name in files if not default_storage.exists(name))
    yield "Papers whose PDF is missing from the storage", missing_pdf_ids


def _get_ids(rows: QuerySet[Any], column: str = "pk") -> Iterable[int]:
    return rows.values_list(column, flat=True)


def _format_violation(description: str, ids: Iterable[int]) -> str:
    sorted_ids = sorted(set(ids))
    examples = ", ".join(map(str, sorted_ids[:_MAX_EXAMPLES]))
    return f"{description}: {len(sorted_ids):,} (ids {examples})" if sorted_ids else ""
