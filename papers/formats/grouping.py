"""Groups the rows of each paper, wherever they are in a file, in bounded memory."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from papers.bibliography.record import Item, Problem
from papers.formats import base
from papers.formats.base import Fields, LocatedRow, RowOrProblem, UnreadableFile

GroupReader = Callable[[list[LocatedRow]], Iterator[Item]]


def _read_spool(spool: sqlite3.Connection, read_group: GroupReader) -> Iterator[Item]:
    spool.execute("CREATE INDEX by_key ON rows (key, size)")
    keys = spool.execute("SELECT key, sum(size) FROM rows GROUP BY key ORDER BY min(rowid)")
    for key, size in keys:
        cursor = spool.execute("SELECT content FROM rows WHERE key = ? ORDER BY rowid", [key])
        rows = (json.loads(content) for (content,) in cursor)
        if size > base.MAX_RECORD_SIZE:
            yield Problem(next(rows)[0], str(base.make_size_error("the paper that starts here")))
        else:
            yield from read_group(list(map(tuple, rows)))


def read_groups(
    rows: Iterable[RowOrProblem], get_key: Callable[[Fields], str], read_group: GroupReader
) -> Iterator[Item]:
    """Call `read_group` with each key's rows, in order of the key's first appearance.

    A row for which `get_key` raises one of `CONVERSION_ERRORS` becomes a `Problem`.
    """
    # SQLite stores an unnamed database in a temporary file that is deleted even after a crash.
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:
        spool.execute("CREATE TABLE rows (key TEXT, size INTEGER, content TEXT)")
        try:
            for row in rows:
                if isinstance(row, Problem):
                    yield row
                    continue
                content = json.dumps(row, default=str)
                try:
                    values = [json.dumps(get_key(row[1])), len(content), content]
                except base.CONVERSION_ERRORS as error:
                    yield base.make_problem(row[0], error)
                    continue
                spool.execute("INSERT INTO rows VALUES (?, ?, ?)", values)
        except UnreadableFile:
            yield from _read_spool(spool, read_group)
            raise
        except sqlite3.Error as error:
            message = "cannot be sorted in the temporary directory: {}"
            raise UnreadableFile(message, error, code="sort_failed") from None
        yield from _read_spool(spool, read_group)
