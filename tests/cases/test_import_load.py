"""An import's work is linear in its records, and each of its transactions is short."""

import itertools
import sys
import time

import pytest

from papers.models import Change, Paper
from tests.support.factories import import_papers

pytestmark = pytest.mark.django_db

HEADER = "Title,Authors,Journal,Year,Issue,Pages,DOI,PMID,Abstract"
DISTINCT_ROW = "Moss of fen {0},Ada Moss,Tide Monthly,2020,{0},,10.5555/{0},,"
ROWS = {
    "editorials by issue": "Editorial,Ada Moss,Tide Monthly,2020,{0},,,,",
    "editorials by PMID": "Editorial,Ada Moss,Tide Monthly,2020,,,,{0},",
    "editorials by abstract": "Editorial,Ada Moss,Tide Monthly,2020,,,,,On tide {0}.",
    "titles that share a DOI": "Moss of fen {0},Ada Moss,Tide Monthly,2020,,,10.5555/1,,",
    "editorials that share a DOI": "Editorial,Ada Moss,Tide Monthly,2020,{0},{0},10.5555/1,,",
}


def write_csv(path, row, row_count):
    rows = (row.format(number) for number in range(1, row_count + 1))
    path.write_text("\n".join([HEADER, *rows]))
    return path


def count_import_calls(path):
    """Return the number of function calls that importing `path` makes."""
    counter = itertools.count()
    sys.setprofile(lambda *_: next(counter))
    try:
        import_papers(path)
    finally:
        sys.setprofile(None)
    return next(counter)


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_records_that_share_a_key_cost_about_as_much_as_distinct_ones(tmp_path, row):
    import_papers(write_csv(tmp_path / "first.csv", "Ferns,Bo Lind,Fen,2019,,,,,", 1))
    distinct = write_csv(tmp_path / "distinct.csv", DISTINCT_ROW.replace("5555", "4444"), 400)
    sharing = write_csv(tmp_path / "sharing.csv", row, 400)
    for _ in range(2):
        assert count_import_calls(sharing) < 3 * count_import_calls(distinct)
        assert Paper.objects.count() == 801


def test_slow_records_are_committed_in_several_transactions(tmp_path, monkeypatch):
    clock = itertools.count(step=60)
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    assert import_papers(write_csv(tmp_path / "slow.csv", DISTINCT_ROW, 5))["created"] == 5
    assert Change.objects.filter(type="paper").values("at").distinct().count() == 5
