"""Index sync and automatic repair."""

import io
import shutil
import socket
import threading
from contextlib import contextmanager, suppress

import pytest
from django.core.management import call_command
from django.db import connections, transaction

from papers.importers import runner
from papers.models import Author, Change, Paper, Venue
from papers.search import (
    SearchUnavailable,
    find_index_differences,
    get_index_status,
    rebuild_index,
    search_passages,
    sync_index,
)
from papers.search.index import manager
from papers.search.index import writer as index_writer
from papers.search.index.manager import get_index_manager
from papers.search.index.schema import CHUNKS, PAPERS
from papers.search.index.writer import repair_index
from papers.signals import changes_committed
from tests.search.helpers import make_request, search_titles
from tests.support.factories import add_paper, load_records, make_record


@contextmanager
def disable_index_sync():
    """Simulate writers that are killed between their commit and the index sync."""
    receivers, changes_committed.receivers = changes_committed.receivers, []
    try:
        yield
    finally:
        changes_committed.receivers = receivers


def reset_index_manager():
    manager._create_index_manager.cache_clear()


def test_save_is_indexed_immediately(backend):
    paper = add_paper("Moss", ["Ada Reed"], venue="FERN")
    paper.title = "Kelp"
    paper.save()
    assert get_index_manager().backend.read_state().seq == Change.objects.latest("seq").seq
    assert (search_titles("moss"), search_titles("kelp")) == ([], ["Kelp"])
    author, venue = Author.objects.get(), Venue.objects.get()
    author.family, venue.name = "Venn", "TIDE"
    author.save()
    venue.save()
    assert search_titles("author:venn venue:tide") == ["Kelp"]
    paper.delete()
    assert (search_titles(), find_index_differences()) == ([], [])


def test_rolled_back_write_is_never_indexed(backend):
    add_paper("Kept")
    with suppress(InterruptedError), transaction.atomic():
        add_paper("Undone")
        assert search_titles() == ["Kept"]
        raise InterruptedError
    assert (search_titles(), find_index_differences()) == (["Kept"], [])


def test_search_syncs_index_that_is_behind(backend):
    add_paper("First")
    with disable_index_sync():
        add_paper("Second", text=["Kelp."])
    assert search_titles("kelp") == ["Second"]


def test_search_does_not_wait_for_a_large_backlog(backend, monkeypatch):
    add_paper("First")
    with disable_index_sync():
        add_paper("Second")
    monkeypatch.setattr(manager, "MAX_AWAITED_BACKLOG", 0)
    searched, repair = threading.Event(), repair_index

    def repair_after_search(*arguments, **options):
        searched.wait(10)
        repair(*arguments, **options)

    monkeypatch.setattr(index_writer, "repair_index", repair_after_search)
    assert search_titles() == ["First"]
    searched.set()
    get_index_manager()._repair_thread.join()
    assert search_titles() == ["Second", "First"]


def test_search_starts_no_repair_when_a_writer_is_about_to_take_the_lock(backend, monkeypatch):
    add_paper("First")
    with disable_index_sync():
        add_paper("Second")
    lock_probes = iter([True])  # The lock is free only at the first probe.
    monkeypatch.setattr(get_index_manager(), "_is_unlocked", lambda: next(lock_probes, False))
    assert search_titles() == ["First"]


def test_searches_and_saves_succeed_while_write_lock_is_held(backend, monkeypatch):
    add_paper("First")
    monkeypatch.setattr(manager, "SAVE_LOCK_TIMEOUT_SECONDS", 0)
    acquired, done = threading.Event(), threading.Event()

    def hold_lock():
        with get_index_manager().backend.lock("write", 10):
            acquired.set()
            done.wait()
        connections.close_all()

    writer = threading.Thread(target=hold_lock)
    writer.start()
    try:
        acquired.wait()
        add_paper("Second")
        assert (search_titles(), get_index_status().ready, get_index_status().behind) == (
            ["First"],
            True,
            1,
        )
    finally:
        done.set()
        writer.join()
    assert search_titles() == ["Second", "First"]


def test_index_of_another_database_is_rebuilt(backend):
    load_records(make_record("Moss"), make_record("Fern"))
    for titles in (["Kelp"], ["Reef", "Dune", "Tide"]):  # A shorter log, then a longer one.
        call_command("flush", interactive=False)
        with disable_index_sync():
            load_records(*map(make_record, titles))
        assert (search_titles("moss"), search_titles(titles[0])) == ([], titles[:1])


def find_index_files(directory, pattern):
    paths = list(directory.glob(f"index/{pattern}"))
    assert paths
    return paths


DAMAGE = {
    "deleted": lambda directory: shutil.rmtree(directory / "index"),
    "collection deleted": lambda directory: shutil.rmtree(
        find_index_files(directory, "*/chunks")[0]
    ),
    "file deleted": lambda directory: [
        path.unlink() for path in find_index_files(directory, "*/papers/*.term")
    ],
    "state corrupted": lambda directory: find_index_files(directory, "state.json")[0].write_bytes(
        b"\xff{"
    ),
    "list corrupted": lambda directory: find_index_files(directory, "*/papers/meta.json")[
        0
    ].write_text("{"),
    "file corrupted": lambda directory: [
        p.write_bytes(b"?" * 99) for p in find_index_files(directory, "*/*/*.idx")
    ],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("first", ["search", "save"])
def test_a_damaged_index_is_rebuilt(catalogue, damage, first):
    add_paper("Moss", text=["Kelp."])
    reset_index_manager()
    DAMAGE[damage](catalogue)
    if first == "save":
        add_paper("Fern")
        assert search_titles("fern") == ["Fern"]
    assert (search_titles("moss"), search_passages(make_request("kelp")).total) == (["Moss"], 1)
    assert find_index_differences() == []


def test_sync_index_detects_and_repairs_flipped_bit(catalogue):
    add_paper("Moss")
    path = find_index_files(catalogue, "*/papers/*.fieldnorm")[0]
    content = path.read_bytes()
    path.write_bytes(bytes([content[0] ^ 1]) + content[1:])
    assert find_index_differences() == ["The index is damaged."]
    sync_index()
    assert (search_titles("moss"), find_index_differences()) == (["Moss"], [])


def test_a_save_succeeds_when_the_index_cannot_be_written(catalogue, monkeypatch):
    monkeypatch.setattr(manager, "REPAIR_BACKOFF_SECONDS", 0)
    (catalogue / "index").write_text("in the way")
    add_paper("Moss")
    with pytest.raises(SearchUnavailable):
        search_titles()
    assert not get_index_status().ready
    (catalogue / "index").unlink()
    assert search_titles() == ["Moss"]


def test_interrupted_index_commit_is_repeated(catalogue, caplog):
    load_records(make_record("Moss"), make_record("Fern"))
    # A writer that is killed just before its commit ends has written all files but these two.
    last_written = [
        *find_index_files(catalogue, "*/papers/meta.json"),
        *find_index_files(catalogue, "state.json"),
    ]
    contents = [path.read_bytes() for path in last_written]
    paper = Paper.objects.get(title="Moss")
    paper.title = "Kelp"
    paper.save()
    for path, content in zip(last_written, contents, strict=True):
        path.write_bytes(content)
    assert (search_titles("kelp OR moss"), find_index_differences(), caplog.messages) == (
        ["Kelp"],
        [],
        [],
    )


def test_searches_and_saves_succeed_during_rebuild(backend):
    first = add_paper("Moss")
    seen = []

    def write_during_rebuild(count):
        if not seen:
            first.delete()
            add_paper("Fern")
            seen.append(search_titles())

    rebuild_index(write_during_rebuild)
    assert (seen, search_titles(), find_index_differences()) == ([["Fern"]], ["Fern"], [])


def test_reindex_includes_writes_that_bypassed_change_log(backend):
    add_paper("Moss")
    Paper.objects.update(title="Kelp")
    output = io.StringIO()
    call_command("reindex", stdout=output, stderr=io.StringIO())
    assert "Indexed 1 paper." in output.getvalue()
    assert search_titles("kelp") == ["Kelp"]


def test_find_index_differences_reports_each_kind_with_ids(backend):
    missing, outdated, surplus, text_hidden_id = (
        add_paper(title, text=["x"]).pk for title in "abcd"
    )
    index = get_index_manager().backend
    state = index.read_state()
    writer = index.open_writer(state.generation, state.seq)
    writer.remove(PAPERS, [missing])
    writer.remove(CHUNKS, [missing])
    writer.commit()
    writer.close()
    Paper.objects.filter(pk=outdated).update(revision=0)
    Paper.objects.filter(pk=surplus).update(status="deleted")
    Paper.objects.filter(pk=text_hidden_id).update(text_hidden=True)
    assert find_index_differences() == [
        f"Papers missing from the index: 1 (ids {missing})",
        f"Papers in the index twice, or no longer in the database: 1 (ids {surplus})",
        f"Papers out of date in the index: 1 (ids {outdated})",
        f"Papers whose text differs in the index: 1 (ids {text_hidden_id})",
    ]


def test_multi_batch_import_is_indexed_by_subprocess(backend, monkeypatch):
    sync_index()
    monkeypatch.setattr(runner, "BATCH_ROWS", 2)
    monkeypatch.setattr(index_writer, "_sync_from", None)  # This process cannot index.
    load_records(*(make_record(f"Moss {number}") for number in range(14)))
    assert (len(search_titles("moss")), find_index_differences()) == (14, [])


@pytest.mark.slow
def test_save_during_opensearch_outage_is_indexed_afterwards(opensearch, settings):
    add_paper("Moss")
    url = settings.SEARCH_URL
    with socket.create_server(("127.0.0.1", 0)) as hung:  # Accepts, but never responds.
        settings.SEARCH_URL = f"http://127.0.0.1:{hung.getsockname()[1]}"
        add_paper("Fern")
    with pytest.raises(SearchUnavailable, match="not answering"):
        search_titles()
    assert not get_index_status().ready
    settings.SEARCH_URL = url
    assert search_titles() == ["Fern", "Moss"]


@pytest.mark.slow
@pytest.mark.parametrize("first", ["search", "save"])
def test_an_index_deleted_from_opensearch_is_rebuilt(opensearch, opensearch_server, first):
    from opensearchpy import OpenSearch

    add_paper("Moss")
    pattern = f"{get_index_manager().backend.prefix}.*.papers.index"
    OpenSearch(opensearch_server.url).indices.delete(index=pattern)
    if first == "save":
        add_paper("Fern")
    assert (search_titles("moss"), find_index_differences()) == (["Moss"], [])


@pytest.mark.slow
def test_delayed_opensearch_write_does_not_overwrite_newer_document(opensearch):
    paper = add_paper("Moss", cite_key="k1")  # By default it would be "moss", and find the paper.
    index = get_index_manager().backend
    state = index.read_state()
    delayed_writer = index.open_writer(state.generation, state.seq)
    delayed_writer.add(PAPERS, {"id": paper.pk, "stems": "moss"})
    paper.title = "Kelp"
    paper.save()
    delayed_writer.commit()
    assert (search_titles("moss"), search_titles("kelp")) == ([], ["Kelp"])
