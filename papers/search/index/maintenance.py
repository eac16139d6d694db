"""Index operations for commands, signal handlers and the health check."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from papers.db.bulk import select_dicts
from papers.models import Author, Chunk, Paper, Venue
from papers.search.backends.base import Backend, Reader, Sort, find_all
from papers.search.exceptions import InvalidIndexError, LockTimeout, SearchUnavailable
from papers.search.index import writer
from papers.search.index.freshness import get_log_head
from papers.search.index.manager import get_index_manager, get_snapshot, retry_after_repair
from papers.search.index.schema import AUTHORS, CHUNKS, COLLECTIONS, PAPERS, VENUES, Collection
from papers.search.index.update_scope import get_changed_ids, is_indexed_revision_current
from papers.search.pagination import iter_match_batches
from papers.search.query.clauses import MATCH_ALL, Terms

_MAX_EXAMPLE_IDS = 5


@dataclass(frozen=True)
class IndexStatus:
    ready: bool
    behind: int = 0  # The number of unindexed changes.


def schedule_index_sync(*, bulk: bool) -> None:
    # Inside a caller's transaction, this connection sees changes that may yet be rolled back.
    transaction.on_commit(lambda: get_index_manager().on_commit(bulk=bulk))


@contextmanager
def _use_backend() -> Iterator[Backend]:
    """Yield the backend, and convert its errors to `SearchUnavailable`."""
    try:
        yield get_index_manager().backend
    except (InvalidIndexError, LockTimeout, OSError) as error:
        raise SearchUnavailable(f"The search index could not be written: {error}") from error


def sync_index() -> None:
    """Block until the index is intact and current."""
    with _use_backend() as backend:
        writer.repair_index(backend, check=True)


def rebuild_index(on_progress: writer.ProgressCallback | None = None) -> None:
    """Build a new index, then switch to it. `on_progress` receives each batch's paper count."""
    with _use_backend() as backend, backend.lock("rebuild", writer.LOCK_TIMEOUT_SECONDS):
        writer.build_generation(backend, on_progress)


@retry_after_repair
def _count_unindexed_changes() -> int:
    snapshot = get_snapshot()
    for collection in COLLECTIONS:  # Raises if one is unreadable.
        snapshot.reader.count(collection, Terms("id", [1]))
    return get_log_head()[0] - snapshot.state.seq


def get_index_status() -> IndexStatus:
    try:
        return IndexStatus(ready=True, behind=_count_unindexed_changes())
    except SearchUnavailable:
        return IndexStatus(ready=False)


def find_index_differences() -> list[str]:
    """Sync the index and describe how it differs from the database, ignoring concurrent saves."""
    with _use_backend() as backend:
        writer.repair_index(backend, check=False)
        with backend.lock("write", writer.LOCK_TIMEOUT_SECONDS):
            state = backend.read_state()
            if state is None or not backend.is_intact(state.generation):
                return ["The index is damaged."]
            differences = list(_compare_with_database(backend.open_reader(state.generation)))
            changed_ids = get_changed_ids(state.seq, get_log_head()[0])
    lines = []
    for entity_type, problem, candidate_ids in differences:
        if ids := sorted(candidate_ids - changed_ids[entity_type]):
            examples = ", ".join(map(str, ids[:_MAX_EXAMPLE_IDS]))
            lines.append(f"{entity_type.capitalize()}s {problem}: {len(ids):,} (ids {examples})")
    return lines


def _compare_with_database(reader: Reader) -> Iterator[tuple[str, str, set[int]]]:
    """Yield (entity type, description of a difference, affected ids)."""
    for collection, model in ((PAPERS, Paper), (AUTHORS, Author), (VENUES, Venue)):
        entity_type = model.__name__.lower()
        missing = {pk for ids in writer.iter_live_id_batches(model) for pk in ids}
        surplus = set()
        for batch in iter_match_batches(reader, collection, MATCH_ALL, Sort("id")):
            for pk in batch.ids:
                missing.remove(pk) if pk in missing else surplus.add(pk)
        yield entity_type, "missing from the index", missing
        yield entity_type, "in the index twice, or no longer in the database", surplus

    outdated, different_text = set(), set()
    for ids in writer.iter_live_id_batches(Paper):
        revisions = _get_values(reader, PAPERS, ids, "revision")
        for row in select_dicts(Paper, ("id", "revision"), "id", ids):
            if row["id"] not in revisions:
                continue  # Already reported as missing.
            if not is_indexed_revision_current(row["id"], revisions[row["id"]], row["revision"]):
                outdated.add(row["id"])
        chunks = Chunk.objects.filter(paper__id__range=(ids[0], ids[-1]), paper__text_hidden=False)
        stored = {pair for pair in chunks.values_list("id", "paper_id") if pair[1] in revisions}
        indexed = _get_values(reader, CHUNKS, ids, "paper").items()
        different_text |= {paper_id for _, paper_id in stored ^ indexed}
    yield "paper", "out of date in the index", outdated
    yield "paper", "whose text differs in the index", different_text


def _get_values(reader: Reader, collection: Collection, paper_ids: list[int], field: str) -> dict:
    """Map the id of each document of `paper_ids` to its value of `field`."""
    matches = find_all(reader, collection, Terms(collection.owner_field, paper_ids), Sort(field))
    return dict(zip(matches.ids, matches.keys, strict=True))
