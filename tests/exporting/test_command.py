import csv
import io
import json
import subprocess

import bibtexparser
import pytest
import rispy
from django.core.management import CommandError, call_command

from papers.bibliography.record import Contributor, Name
from papers.formats.registry import WRITERS
from papers.models import Author, Paper
from papers.selectors.records import iter_records
from papers.services.papers import edit_paper
from papers.services.private_rename import rename_privately
from tests.support.factories import add_paper, import_papers, load_records, make_record
from tests.support.processes import Installation
from tests.support.skip import ROOT

pytestmark = pytest.mark.usefixtures("empty_catalogue")


def run_export(name, *arguments):
    output = io.StringIO()
    call_command("export_papers", "--format", name, *arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_bibtex_macros_crossrefs_and_dois_are_resolved(write_file):
    report = import_papers(
        write_file(
            r"""@string{w="Work"}
            @inproceedings{a, title={A}, booktitle=w # "shop", year=2020, month=sep}
            @inproceedings{b, title={B}, booktitle=nowhere # "shop", year=2020}
            @inproceedings{c, title={C}, crossref={p}}
            @inproceedings{d, title={D}, booktitle={MOSS@FERN 2021}, doi={10.5555/AB\_7}}
            @inproceedings{e, title={D}, doi={https://doi.org/10.5555/ab_7}}
            @proceedings{p, title={MossConf}, year=2019}""",
            "library.bib",
        )
    )
    columns = ("title", "container", "venue__name", "year", "month", "doi")
    assert list(Paper.objects.order_by("title").values_list(*columns)) == [
        ("A", "Workshop", "Workshop", 2020, 9, ""),
        ("B", "", None, 2020, None, ""),
        ("C", "MossConf", "MossConf", 2019, None, ""),
        ("D", "MOSS@FERN 2021", "MOSS@FERN", 2021, None, "10.5555/ab_7"),
        ("MossConf", "", None, 2019, None, ""),
    ]
    [problem] = report["problems"]
    assert "entry b," in problem["place"]
    assert "nowhere" in problem["message"]


def test_ris_with_bom_and_numbered_items_is_imported(write_file):
    import_papers(
        write_file(
            "\ufeffItem 1 of 2\nTY  - JOUR\nT1  - A\nER  -\nItem 2 of 2\nTY  - JOUR\nT1  - B"
        )
    )
    assert sorted(Paper.objects.values_list("title", flat=True)) == ["A", "B"]


def test_dblp_numbers_distinguish_authors_and_are_not_exported(write_file):
    import_papers(
        write_file(
            "@misc{a,title={A},author={Ivo Renn 0001}} @misc{b,title={B},author={Ivo Renn 0002}}"
        )
    )
    assert [author.name for author in Author.objects.all()] == ["Ivo Renn", "Ivo Renn"]
    assert not any("000" in run_export(name) for name in WRITERS)


def test_other_parsers_read_the_exports(write_file):
    import_papers(
        write_file(
            r"""@article{a, title={Even {ZorNet} Needs {GPUs}}, journal={Ferns},
              author={{Tide and Reef Council} and Moss, Ada and Wulandri and Femke Van Der Tolk},
              abstract={gains \{5% on R&D}}
            @article{b, title={Later}}"""
        )
    )
    paper = Paper.objects.get(cite_key="a")
    assert (paper.title, paper.abstract) == ("Even ZorNet Needs GPUs", "gains {5% on R&D")

    first, later = bibtexparser.parse_string(run_export("bibtex")).entries
    assert (first["title"], later["title"]) == ("Even {ZorNet} Needs {GPUs}", "Later")
    assert first["abstract"] == r"gains \textbraceleft{}5\% on R\&D"
    names = ["Tide and Reef Council", "Moss, Ada", "Wulandri", "Van Der Tolk, Femke"]
    assert first["author"] == " and ".join([f"{{{names[0]}}}", *names[1:]])
    assert rispy.loads(run_export("ris"))[0]["authors"] == names
    assert next(csv.DictReader(io.StringIO(run_export("csv"))))["authors"] == "; ".join(names)
    assert json.loads(run_export("csl-json"))[0]["author"][:3] == [
        {"literal": names[0]},
        {"family": "Moss", "given": "Ada"},
        {"family": "Wulandri"},
    ]


def test_csv_cells_that_look_like_formulas_are_escaped():
    add_paper("=1+1", abstract="@SUM(A1)", publisher="+1", volume="-1")
    [row] = csv.DictReader(io.StringIO(run_export("csv")))
    cells = [row[name] for name in ("title", "abstract", "publisher", "volume")]
    assert cells == ["'=1+1", "'@SUM(A1)", "'+1", "'-1"]


def test_nothing_private_is_exported_and_a_retraction_is_flagged():
    orrel = Contributor(Name("Tam", "Orrel"), ids={"acl": "tam-orrel"})
    old = make_record(
        "Shown", [orrel], year=2020, text=["Secret text"], extra={"note": "Secret note"}
    )
    paper_id = load_records(old).outcomes[0].paper_id
    edit_paper(paper_id, {"text_hidden": True, "retracted": True})
    edit_paper(add_paper("Secret paper", ["Tia Venn"]).pk, {"hidden": True})
    rename_privately(Author.objects.get(name="Tam Orrel").pk, {"given": "Tia", "family": "Venn"})
    load_records(old)
    for name in WRITERS:
        text = run_export(name).lower()
        assert "venn" in text
        assert ('"yes"' if name == "csv" else "retracted") in text
        assert "secret" not in text
        assert "orrel" not in text


def test_empty_catalogue_yields_valid_empty_exports():
    assert json.loads(run_export("csl-json")) == []
    assert run_export("bibtex") == run_export("ris") == run_export("jsonl") == ""


@pytest.mark.parametrize("name", WRITERS)
def test_importing_an_export_again_adds_no_paper(tmp_path, name):
    import_papers(ROOT / "fixtures")
    run_export(name, "--output", tmp_path / "export")
    report = import_papers(tmp_path / "export")
    assert (report["read"], report["created"], report["skipped"]) == (Paper.objects.count(), 0, 0)


@pytest.mark.slow
def test_jsonl_rebuilds_the_public_catalogue(tmp_path):
    import_papers(ROOT / "fixtures", "--publish", "text")
    load_records(
        make_record("One", ["Ivo Renn 0001"]),
        make_record("Two", ["Ivo Renn 0002"]),
        make_record("Three", ["Ivo Renn 0001"]),
    )
    original = run_export("jsonl")
    assert all(f'"{field}":[' in original for field in ("chunks", "reviews", "references"))
    (tmp_path / "all.jsonl").write_text(original, encoding="utf-8")
    with Installation(tmp_path / "copy", PYTHONIOENCODING="ascii") as copy:
        copy.import_papers(tmp_path / "all.jsonl")
        assert copy.run("export_papers", "--format", "jsonl").stdout == original
        counts = copy.query("SELECT paper_count FROM papers_author WHERE name = 'Ivo Renn'")
        assert sorted(counts) == sorted(
            Author.objects.filter(name="Ivo Renn").values_list("paper_count")
        )
        # As `export_papers | head` does.
        with copy.start("export_papers", "--format", "jsonl", stderr=subprocess.PIPE) as process:
            process.stdout.close()
            assert "Error" not in process.stderr.read()


def test_failed_export_keeps_the_previous_file(tmp_path, monkeypatch):
    add_paper("Moss")
    directory = tmp_path / "exports"
    with pytest.raises(CommandError, match="cannot write"):
        run_export("ris", "--output", directory / "all.bib")
    directory.mkdir()
    call_command("export_papers", "--output", directory / "all.bib", verbosity=0)
    previous_export = (directory / "all.bib").read_text()
    assert previous_export.startswith("@misc{")

    def raise_disk_full(record):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("papers.formats.bibtex.mapping._format_entry", raise_disk_full)
    with pytest.raises(CommandError, match="No space left"):
        run_export("bibtex", "--output", directory / "all.bib")
    assert [path.read_text() for path in directory.iterdir()] == [previous_export]


@pytest.mark.parametrize(("complete", "query_count"), [(False, 4), (True, 8)])
def test_records_are_loaded_in_requested_order_with_fixed_query_count(
    django_assert_num_queries, complete, query_count
):
    report = load_records(
        *(make_record(f"Moss {n}", ["Ada Moss", f"Ivo Renn{n}"]) for n in range(30))
    )
    ids = [outcome.paper_id for outcome in reversed(report.outcomes)]
    with django_assert_num_queries(query_count):
        records = list(iter_records([10**6, *ids], complete=complete))
    assert [item.title for item in records] == [f"Moss {n}" for n in reversed(range(30))]
