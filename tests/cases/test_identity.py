"""Distinct papers are not merged, and a record that was imported before creates no paper."""

import json
import shutil
from pathlib import Path

import pytest
from django.core.management import call_command

from papers.changelog.unit_of_work import begin_operation
from papers.models import Paper
from papers.services.papers import edit_paper
from tests.support.factories import import_papers

pytestmark = pytest.mark.django_db

FILES = Path(__file__).parent / "files"
DOI = "10.5555/peat.1"
ARTICLE = {
    "title": "Management of peat in drained bogs",
    "author": "Moss, Ada",
    "journal": "Fen Letters",
    "year": 2020,
}


def write_bibtex(path, *entries):
    lines = []
    for number, entry in enumerate(entries):
        values = {"key": f"{path.stem[:4]}{number}", **ARTICLE, **entry}
        key = values.pop("key")
        fields = ", ".join(f"{name}={{{value}}}" for name, value in values.items() if value)
        lines.append(f"@article{{{key}, {fields}}}\n")
    path.write_text("".join(lines))
    return path


def list_values(*fields):
    return list(Paper.all_objects.order_by("pk").values_list(*fields, flat=len(fields) == 1))


@pytest.mark.parametrize(
    ("name", "field", "expected"),
    [
        ("reply-pmids.nbib", "month", [2, 9]),
        ("not-available.nbib", "title", ["Farne an der Küste", "Moose im Gebirge"]),
        ("monthly-editorials.csv", "abstract", ["On spring tides.", "On reef counts."]),
        ("resubmission.json", "abstract", ["Early draft.", "Final."]),
        ("shared-doi-commentary.bib", "pages", ["1–20", "21–24"]),
    ],
)
def test_distinct_records_give_two_papers(tmp_path, name, field, expected):
    assert import_papers(FILES / name)["created"] == 2
    assert import_papers(FILES / name)["unchanged"] == 2
    assert import_papers(shutil.copy(FILES / name, tmp_path / f"copy {name}"))["created"] == 0
    assert list_values(field) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"title": "Uptake of Ca2+ in moss"}, {"title": "Uptake of Ca2- in moss"}),
        ({"title": "Uptake of Ca²⁺ in moss"}, {"title": "Uptake of Ca²⁻ in moss"}),
        ({"title": "Synthesis of (+)-peatol"}, {"title": "Synthesis of (−)-peatol"}),
        ({"title": "Moss growth at -5 degrees"}, {"title": "Moss growth at 5 degrees"}),
        ({"title": "Moss after 1.5 years"}, {"title": "Moss after 1-5 years"}),
        ({"title": "HER2+ tumours", "doi": DOI}, {"title": "HER2- tumours", "doi": DOI}),
        (
            {"title": "Peat in bogs, part I", "doi": DOI, "pages": "S1"},
            {"title": "Peat in bogs, part II", "doi": DOI, "pages": "S2"},
        ),
        ({"pmid": "11"}, {"pmid": "12"}),
        ({"month": "jan"}, {"month": "jun"}),
        ({"date": "2020-01-08"}, {"date": "2020-01-15"}),
        ({"title": "Editorial"}, {"title": "Editorial", "pages": "1"}),
        ({"title": "Authors' reply", "volume": "3"}, {"title": "Authors' reply", "number": "2"}),
        (
            {"title": "Field notes", "abstract": "Ferns."},
            {"title": "Field notes", "abstract": "Eels."},
        ),
        (
            {"title": "Editorial", "doi": DOI, "number": "1"},
            {"title": "Editorial", "doi": DOI, "number": "2"},
        ),
    ],
)
def test_conflicting_records_give_two_papers(tmp_path, first, second):
    import_papers(write_bibtex(tmp_path / "refs.bib", first, second))
    assert import_papers(write_bibtex(tmp_path / "refs.bib", second, first))["created"] == 0
    assert Paper.objects.count() == 2


@pytest.mark.parametrize(
    ("first", "second", "paper_count"),
    [
        ({"volume": "12", "pages": "100--110"}, {"volume": "11", "pages": "S45"}, 2),
        ({"number": "3", "pages": "100--110"}, {"number": "Suppl 1", "pages": "S45"}, 2),
        ({"pages": "1--20"}, {"author": "Vidal, Nuria", "pages": "21--24"}, 2),
        ({"volume": "12", "pages": "221--228"}, {"volume": "Vol. 12", "pages": "221-8"}, 1),
        ({"volume": "12", "pages": "221--228"}, {"year": 2019, "pages": "1--8"}, 1),
        ({"pages": "221--228"}, {"author": "Moss, A. and Lind, B.", "pages": "1--8"}, 1),
    ],
)
def test_shared_doi_is_ignored_when_two_fields_conflict(tmp_path, first, second, paper_count):
    entries = ({"doi": DOI, **entry} for entry in (first, second))
    result = import_papers(write_bibtex(tmp_path / "refs.bib", *entries))
    assert result["created"] == paper_count
    assert sum(DOI in problem["message"] for problem in result["problems"]) == paper_count - 1


def test_next_month_in_a_file_of_the_same_name_does_not_replace_the_last(tmp_path):
    for month in ("jan", "jun", "jan"):
        entry = {"title": "Editorial", "month": month}
        import_papers(write_bibtex(tmp_path / "latest.bib", entry))
    assert list_values("month") == [1, 6]


def test_reused_row_id_does_not_replace_another_paper(tmp_path):
    for title, author in (("Peat in drained bogs", "Ada Moss"), ("Tides of reefs", "Bo Lind")):
        row = {"metadata": {"id": "row0000001"}, "paper": {"title": title, "authors": [author]}}
        (tmp_path / "papers.jsonl").write_text(json.dumps(row))
        import_papers(tmp_path / "papers.jsonl")
    assert list_values("title") == ["Peat in drained bogs", "Tides of reefs"]


@pytest.mark.parametrize("status", ["hidden", "deleted"])
@pytest.mark.parametrize("revision", [{}, {"abstract": "Revised."}])
def test_copy_of_file_does_not_republish_paper_without_authors(tmp_path, status, revision):
    import_papers(write_bibtex(tmp_path / "name.bib", {"author": ""}))
    if status == "hidden":
        edit_paper(Paper.objects.get().pk, {"hidden": True})
    else:
        with begin_operation("delete") as unit_of_work:
            unit_of_work.papers[Paper.objects.get().pk]["status"] = status
    import_papers(write_bibtex(tmp_path / "name (1).bib", {"author": "", **revision}))
    assert list_values("status") == [status]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"author": ""}, {"author": "", "abstract": "Added."}),
        ({"title": "Editorial"}, {"title": "Editorial", "abstract": "Added."}),
        ({"month": "jan"}, {"month": "feb"}),
        ({"doi": DOI, "volume": "1", "pages": "1"}, {"doi": DOI, "volume": "2", "pages": "7"}),
    ],
)
def test_corrected_entry_updates_its_paper(tmp_path, first, second):
    import_papers(write_bibtex(tmp_path / "refs.bib", first))
    assert import_papers(write_bibtex(tmp_path / "refs.bib", second))["updated"] == 1
    assert Paper.objects.count() == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"title": "Ca2+-dependent moss growth"}, {"title": "Ca²⁺ dependent moss growth"}),
        ({"title": "Reply", "volume": 3, "pages": 7}, {"title": "Reply.", "volume": 3, "pages": 7}),
        ({"month": "jan", "pages": "1--8"}, {"month": "mar", "pages": "1--8"}),
    ],
)
def test_common_variation_between_sources_gives_one_paper(tmp_path, first, second):
    import_papers(write_bibtex(tmp_path / "a.bib", first), write_bibtex(tmp_path / "b.bib", second))
    assert Paper.objects.count() == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"title": "PEAT DRAINAGE- A REVIEW"}, {"title": "Peat drainage: a review"}),
        ({"title": "Peat in 2019- a review"}, {"title": "Peat in 2019: a review"}),
        ({"title": "Peat loss, 1990 -2000"}, {"title": "Peat loss, 1990--2000"}),
        (
            {"doi": DOI, "author": "Müller, Ada", "pages": "1--8"},
            {"doi": DOI, "author": "Mueller, A.", "pages": "221--228"},
        ),
    ],
)
def test_dash_or_transliterated_umlaut_is_no_conflict(tmp_path, first, second):
    assert import_papers(write_bibtex(tmp_path / "refs.bib", first, second))["created"] == 1


@pytest.mark.parametrize("extension", ["bib", "ris", "csv", "jsonl", "json"])
def test_export_of_papers_with_a_common_title_creates_no_paper(tmp_path, extension):
    entries = ({"title": "Introduction"}, {"title": "Introduction", "pages": "1--9"})
    assert import_papers(write_bibtex(tmp_path / "refs.bib", *entries))["created"] == 2
    call_command("export_papers", output=str(path := tmp_path / f"export.{extension}"))
    assert import_papers(path)["created"] == 0
