"""Keeps the index in sync with the database, after saves and before searches."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connections

from papers.search.backends.base import Backend, IndexState, Reader
from papers.search.exceptions import InvalidIndexError, LockTimeout, SearchUnavailable
from papers.search.index import writer
from papers.search.index.freshness import IndexFreshness, get_freshness, get_log_head
from papers.search.index.subprocess_client import IndexerSubprocess

logger = logging.getLogger(__name__)

SAVE_LOCK_TIMEOUT_SECONDS = 3.0  # A save then skips the sync, and the next search performs it.
# Measured from the start of a repair, which then continues in the background.
REPAIR_TIMEOUT_SECONDS = 2.0
SMALL_REPAIR_TIMEOUT_SECONDS = 30.0  # A small catalogue rebuilds quickly, except under load.
REPAIR_BACKOFF_SECONDS = 2.0
UNREACHABLE_BACKOFF_SECONDS = 10.0
# In changes. A search leaves a larger backlog, such as an import's batch, to the background.
MAX_AWAITED_BACKLOG = 1000

_SMALL_CATALOGUE_CHANGE_COUNT = 20_000
_LOCK_HANDOVER_SECONDS = 0.025  # A waiting writer polls the index lock every 10 ms.
_SNAPSHOT_CACHE_SIZE = 512
_REBUILDING_MESSAGE = "The search index is being rebuilt. Try again in a minute."

P = ParamSpec("P")
T = TypeVar("T")


class Snapshot:
    """The index as of one commit."""

    def __init__(self, state: IndexState, reader: Reader) -> None:
        self.state = state
        self.reader = reader
        self._cache: dict[Hashable, Any] = {}

    def get_or_compute(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Cache the result of an expensive `compute` until the next commit."""
        cache = self._cache
        if key not in cache:
            if len(cache) >= _SNAPSHOT_CACHE_SIZE:
                cache = self._cache = {}
            cache[key] = compute()
        return cache[key]


class _BulkJob(threading.local):
    batch_count = 0
    indexer: IndexerSubprocess | None = None


class IndexManager:
    """Per-process cache of the index reader; schedules syncs and repairs."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._snapshot: Snapshot | None = None
        self._repair_lock = threading.Lock()
        self._repair_thread: threading.Thread | None = None
        self._repair_deadline = self._next_repair_time = self._next_sync_time = 0.0
        self._job = _BulkJob()

    def get_snapshot(self) -> Snapshot:
        state = self.backend.read_state()
        freshness = get_freshness(state)
        is_unusable = freshness is IndexFreshness.UNUSABLE
        if is_unusable or (freshness is IndexFreshness.BEHIND and self._is_stalled()):
            backlog = get_log_head()[0] - state.seq if state else 0
            self.repair(wait=is_unusable or backlog <= MAX_AWAITED_BACKLOG)
            state = self.backend.read_state()
            is_unusable = get_freshness(state) is IndexFreshness.UNUSABLE
        if state is None or is_unusable:
            raise SearchUnavailable(_REBUILDING_MESSAGE)
        snapshot = self._snapshot
        if snapshot is None or snapshot.state != state:
            snapshot = self._snapshot = Snapshot(state, self.backend.open_reader(state.generation))
        return snapshot

    def _is_stalled(self) -> bool:
        """Whether no writer is updating the index, or about to take its lock."""
        if not self._is_unlocked():
            return False
        state = self.backend.read_state()
        time.sleep(_LOCK_HANDOVER_SECONDS)
        return self._is_unlocked() and self.backend.read_state() == state

    def _is_unlocked(self) -> bool:
        try:
            with self.backend.lock("write", 0):
                return True
        except (LockTimeout, OSError):
            return False

    def repair(self, *, check: bool = False, wait: bool = True) -> None:
        """Start a repair unless one is running. With `wait`, join it until its deadline.

        The repair thread has its own database connection, so it never indexes the uncommitted
        writes of the caller's transaction.
        """
        with self._repair_lock:
            is_running = self._repair_thread and self._repair_thread.is_alive()
            if not is_running and time.monotonic() >= self._next_repair_time:
                is_small = get_log_head()[0] < _SMALL_CATALOGUE_CHANGE_COUNT
                timeout = SMALL_REPAIR_TIMEOUT_SECONDS if is_small else REPAIR_TIMEOUT_SECONDS
                self._repair_thread = threading.Thread(target=self._run_repair, args=(check,))
                self._repair_thread.start()
                self._repair_deadline = time.monotonic() + timeout
        if self._repair_thread and wait:
            self._repair_thread.join(max(self._repair_deadline - time.monotonic(), 0))
        if check:
            self._snapshot = None

    def _run_repair(self, check: bool) -> None:
        try:
            writer.repair_index(self.backend, check=check)
        except Exception as error:
            self._next_repair_time = time.monotonic() + REPAIR_BACKOFF_SECONDS
            _log_sync_error(error)
        finally:
            connections.close_all()

    def on_commit(self, *, bulk: bool) -> None:
        """Sync, in a subprocess if `bulk`. Never raises: a later save or search retries."""
        job = self._job
        if not bulk:
            if job.indexer:
                job.indexer.finish()
            job.batch_count, job.indexer = 0, None
            self.sync()
            return
        job.batch_count += 1
        if job.batch_count == 1:
            return  # Most jobs have a single batch, and their final signal follows immediately.
        try:
            job.indexer = job.indexer or IndexerSubprocess()
            job.indexer.request_sync()
        except OSError:
            self.sync()

    def sync(self) -> None:
        if time.monotonic() < self._next_sync_time:
            return
        try:
            writer.apply_changes(self.backend, SAVE_LOCK_TIMEOUT_SECONDS)
        except LockTimeout:
            pass
        except InvalidIndexError:
            self.repair(check=True)
        except Exception as error:
            if isinstance(error, SearchUnavailable):
                self._next_sync_time = time.monotonic() + UNREACHABLE_BACKOFF_SECONDS
            _log_sync_error(error)


def _log_sync_error(error: Exception) -> None:
    outages = SearchUnavailable, InvalidIndexError, OSError, OperationalError, InterfaceError
    logger.error(
        "The search index could not be updated, and will catch up later: %s",
        " ".join(str(error).split()),
        exc_info=None if isinstance(error, outages) else error,
    )


def get_index_manager() -> IndexManager:
    # Keyed by process id, since threads, locks and connections do not survive a fork.
    return _create_index_manager(settings.CATALOGUE_HOME, settings.SEARCH_URL, os.getpid())


@lru_cache(maxsize=1)
def _create_index_manager(data_directory: Path, url: str, process_id: int) -> IndexManager:
    if url:
        from papers.search.backends.opensearch.backend import OpenSearchBackend

        return IndexManager(OpenSearchBackend(url, Path(data_directory)))
    from papers.search.backends.tantivy.backend import TantivyBackend

    return IndexManager(TantivyBackend(Path(data_directory)))


def get_snapshot() -> Snapshot:
    return get_index_manager().get_snapshot()


def retry_after_repair(search: Callable[P, T]) -> Callable[P, T]:
    """If `search` raises `InvalidIndexError`, repair the index and retry once."""

    @wraps(search)
    def run_search(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return search(*args, **kwargs)
        except InvalidIndexError:
            get_index_manager().repair(check=True)
        try:
            return search(*args, **kwargs)
        except InvalidIndexError as error:
            logger.error("The search index failed: %s", error)
            raise SearchUnavailable(_REBUILDING_MESSAGE) from error

    return run_search
