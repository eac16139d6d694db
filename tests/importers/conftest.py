import sys

import pytest

from papers.db.bulk import select_rows


@pytest.fixture(autouse=True)
def no_pause_between_transactions(monkeypatch):
    monkeypatch.setattr("papers.importers.runner._SQLITE_GAP", 0)


@pytest.fixture
def select_calls(monkeypatch):
    """Record (key column, keys, row count) for each call of `select_rows`, in any module."""
    calls = []

    def record_call(model, columns, key_column, keys):
        keys = list(keys)
        rows = select_rows(model, columns, key_column, keys)
        calls.append((key_column, keys, len(rows)))
        return rows

    for name, module in list(sys.modules.items()):
        if name.startswith("papers.") and vars(module).get("select_rows") is select_rows:
            monkeypatch.setattr(module, "select_rows", record_call)
    return calls
