"""Writes the index: incremental syncs from the change log, and full rebuilds.

The "write" lock guards the active generation. The "rebuild" lock guards a new one, so saves are
still indexed during a rebuild. Code that needs both acquires "rebuild" first.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

from msgspec.structs import replace

from papers.db.bulk import iter_batches, iter_id_batches
from papers.models import Author, Paper, Venue
from papers.search.backends.base import Backend, IndexState, Reader, Sort, Writer, find_all
from papers.search.exceptions import InvalidIndexError
from papers.search.index.documents import PaperDocuments, build_name_documents
from papers.search.index.freshness import IndexFreshness, get_freshness, get_log_head
from papers.search.index.schema import CHUNKS, LAYOUT, NAME_COLLECTIONS, PAPERS
from papers.search.index.update_scope import UpdateScope, get_changed_ids, get_update_scopes
from papers.search.query.clauses import Terms

logger = logging.getLogger(__name__)

LOCK_TIMEOUT_SECONDS = 24 * 3600.0  # A process releases its locks at exit; this only bounds a hang.
_ID_BATCH_SIZE = 2000
_CHANGE_BATCH_SIZE = 50_000

ProgressCallback = Callable[[int], object]


def apply_changes(backend: Backend, lock_timeout: float) -> None:
    """Sync the index to the log's head, or raise `InvalidIndexError` if it needs a rebuild."""
    with backend.lock("write", lock_timeout):
        state = backend.read_state()
        freshness = get_freshness(state)
        if state is None or freshness is IndexFreshness.UNUSABLE:
            raise InvalidIndexError("The index is missing, or is for another database or layout.")
        if freshness is IndexFreshness.BEHIND:
            _sync_from(backend, state)


def _sync_from(backend: Backend, state: IndexState) -> None:
    """Index the changes after `state.seq`, and make `state.generation` the active one."""
    seq, stamp = get_log_head()
    with closing(backend.open_writer(state.generation, seq)) as writer:
        for after in range(state.seq, seq, _CHANGE_BATCH_SIZE):
            up_to = min(after + _CHANGE_BATCH_SIZE, seq)
            changed_ids = get_changed_ids(after, up_to)
            scopes = get_update_scopes(changed_ids["paper"], state.seq, up_to)
            _update_documents(writer, backend.open_reader(state.generation), changed_ids, scopes)
        writer.commit()
    # After any segment merges, so that readers open the fewest segments and release the old ones.
    backend.write_state(replace(state, seq=seq, stamp=stamp))


def _update_documents(
    writer: Writer,
    reader: Reader,
    changed_ids: dict[str, set[int]],
    scopes: dict[UpdateScope, set[int]],
) -> None:
    paper_only_ids = set(scopes[UpdateScope.PAPER])
    ids_with_chunks = scopes[UpdateScope.PAPER_AND_CHUNKS]
    for ids in iter_batches(sorted(ids_with_chunks), _ID_BATCH_SIZE):
        writer.remove(PAPERS, ids)
        writer.remove(CHUNKS, ids)
        documents = _add_papers(writer, ids)
        changed_ids["author"].update(documents.get_authors_with_stale_count())
        if documents.prolific_ids:  # Update the papers indexed before they became prolific.
            clause = Terms("occasional_author", list(documents.prolific_ids))
            paper_only_ids.update(find_all(reader, PAPERS, clause, Sort("id")).ids)
    for ids in iter_batches(sorted(paper_only_ids - ids_with_chunks), _ID_BATCH_SIZE):
        writer.remove(PAPERS, ids)
        _add_papers(writer, ids, include_chunks=False)
    for model, collection in NAME_COLLECTIONS.items():
        if ids := sorted(changed_ids[model.__name__.lower()]):
            writer.remove(collection, ids)
            for document in build_name_documents(model, ids):
                writer.add(collection, document)


def _add_papers(writer: Writer, ids: Sequence[int], include_chunks: bool = True) -> PaperDocuments:
    documents = PaperDocuments(ids, include_chunks=include_chunks)
    for collection, document in documents:
        writer.add(collection, document)
    return documents


def iter_live_id_batches(model: type[Paper | Author | Venue]) -> Iterator[list[int]]:
    return iter_id_batches(model.objects.all(), _ID_BATCH_SIZE)


def build_generation(backend: Backend, on_progress: ProgressCallback | None = None) -> None:
    """Build and activate a new generation. The caller must hold the "rebuild" lock."""
    active = backend.read_state()
    backend.drop_other_generations(active.generation if active else "")  # From killed rebuilds.
    state = IndexState(secrets.token_hex(8), LAYOUT, *get_log_head())
    backend.create_generation(state.generation)
    with closing(backend.open_writer(state.generation, state.seq)) as writer:
        for ids in iter_live_id_batches(Paper):
            _add_papers(writer, ids)
            if on_progress:
                on_progress(len(ids))
        for model, collection in NAME_COLLECTIONS.items():
            for ids in iter_live_id_batches(model):
                for document in build_name_documents(model, ids):
                    writer.add(collection, document)
        writer.commit()
    with backend.lock("write", LOCK_TIMEOUT_SECONDS):
        _sync_from(backend, state)
    backend.drop_other_generations(state.generation)


def repair_index(backend: Backend, *, check: bool) -> None:
    """Sync the index, or rebuild it if it is invalid. `check` reads all of it to detect damage."""
    if not check:
        with suppress(InvalidIndexError):
            return apply_changes(backend, LOCK_TIMEOUT_SECONDS)
    with backend.lock("rebuild", LOCK_TIMEOUT_SECONDS):
        with backend.lock("write", LOCK_TIMEOUT_SECONDS):  # A segment merge would delete files.
            state = backend.read_state()
            is_usable = get_freshness(state) is not IndexFreshness.UNUSABLE
            is_valid = state is not None and is_usable and backend.is_intact(state.generation)
        if is_valid:
            return apply_changes(backend, LOCK_TIMEOUT_SECONDS)
        if state:
            logger.warning("Rebuilding the search index: it is damaged, or not this database's.")
        build_generation(backend)
