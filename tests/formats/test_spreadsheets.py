import csv
import json
from datetime import date

import pytest

from papers.formats.base import UnreadableFile
from papers.models import Paper
from tests.formats.citation_samples import write_workbook
from tests.formats.samples import get_author_names, get_titles, read_problems, read_records
from tests.support.factories import import_papers
from tests.support.skip import get_shared_path

HEADER = "title,authors,date,venue,citations\n"
ROWS = '"Moss, a life",Ada Moss,2020-03-14,FERN 2020,1204\nTides,Ivo Renn,2019,,\n'
VALID_CSV = HEADER + ROWS
EXPECTED = [
    ("Moss, a life", ["Ada Moss"], 2020, 14, 1204),
    ("Tides", ["Ivo Renn"], 2019, None, None),
]


def read_key_fields(path, **options):
    return [
        (r.title, get_author_names(r), r.year, r.day, r.citation_count)
        for r in read_records(path, **options)
    ]


def replace_delimiter(delimiter):
    return "".join(delimiter.join(row) + "\n" for row in csv.reader(VALID_CSV.splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        VALID_CSV,
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
        VALID_CSV.replace("\n", "\r"),
        replace_delimiter("\t"),
        "sep=;\n" + replace_delimiter(";").replace("1204", "1.204"),
        "My reading list, by title\n\n" + HEADER.upper() + ",,,,\n" + ROWS + "\n\n",
        VALID_CSV.replace("\nTides", f"\n{HEADER}Tides"),
        VALID_CSV.replace('life",', 'life" , ').replace(",,\n", ", N/A, -\n"),
        VALID_CSV.replace("2020-03-14", "43904").replace("2019", '="2019"').replace(",,\n", "\n"),
        VALID_CSV.replace("2020-03-14", '"March 14, 2020"').replace("\n", ",,\n"),
    ],
)
def test_csv_variants_yield_the_same_records(write_file, text):
    path = write_file(text)
    assert read_key_fields(path) == EXPECTED
    assert not read_problems(path)


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ('"Never closed,Wen Tao,2018,,', "quotation mark is not closed"),
        ("Reefs, shoals, and bars,Wen Tao,2018,,7", "7 cells for 5 columns"),
        (",Wen Tao,2018,,", "no title"),
        ("Total,,,,1204", "not a paper"),
    ],
)
def test_malformed_row_is_skipped_and_others_are_read(write_file, row, expected_message):
    path = write_file(f"{HEADER}{row}\n{ROWS}")
    assert read_key_fields(path) == EXPECTED
    [problem] = read_problems(path)
    assert (problem.place, problem.skipped) == ("line 2", True)
    assert expected_message in problem.message


def test_unescaped_quotation_marks_are_parsed(write_file):
    path = write_file('title,year\n"Moss" revisited,2020\n"On "Moss" again","2021"\n')
    assert get_titles(read_records(path)) == ['"Moss" revisited', 'On "Moss" again']


def test_unknown_headers_are_reported_and_column_option_maps_them(empty_catalogue, write_file):
    path = write_file("Titel;Jahr;Notiz\nMoos;2020;privat\n", "liste.csv")
    with pytest.raises(UnreadableFile, match=r"'Titel, Jahr, Notiz'.*--column title="):
        read_records(path)
    with pytest.raises(UnreadableFile, match="no column 'Year'"):
        read_records(path, columns={"title": "Titel", "year": "Year"})
    with pytest.raises(UnreadableFile, match="names no field"):
        read_records(path, columns={"titel": "Titel"})
    report = import_papers(path, "--column", "title=Titel", "--column", "year=jahr")
    assert list(Paper.objects.values_list("title", "year")) == [("Moos", 2020)]
    assert "columns not used: Notiz" in json.dumps(report["problems"])


def test_workbook_cell_types_are_converted_and_other_sheets_are_reported(tmp_path):
    path = write_workbook(
        tmp_path / "list.xlsx",
        Notes=[["Ask Ivo"]],
        Papers=[
            ["Reading list"],
            ["Title", "Author 1", "Author 2", "Date", "arXiv", "Volume", "Pages"],
            [
                1984,
                "Soler Brines, Nuria Maria",
                "Ivo Renn",
                date(2023, 7, 25),
                2307.1377,
                3.0,
                date(2023, 1, 9),
            ],
        ],
    )
    [record] = read_records(path)
    assert (record.title, record.day, record.volume, record.pages) == ("1984", 25, "3", "")
    assert get_author_names(record) == ["Nuria Maria Soler Brines", "Ivo Renn"]
    assert str(record.identifiers[0]) == "arxiv:2307.13770"
    assert [problem.place for problem in read_problems(path)] == [
        "sheet Papers, row 3",
        "sheet Notes",
    ]


def test_workbook_over_cell_limit_is_rejected(tmp_path):
    path = write_workbook(tmp_path / "far.xlsx", Papers=[["title"], *[[]] * 2000, {"XFD": "x"}])
    with pytest.raises(UnreadableFile, match="limit of 10,000,000 cells"):
        read_records(path)


def test_chunk_csv_yields_the_same_records_as_json(tmp_path):
    original = get_shared_path("samples/chunks.jsonl")
    rows = [json.loads(line) for line in original.read_text().splitlines()]
    with (tmp_path / "chunks.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    actual = [(r.title, r.identifiers, r.chunks) for r in read_records(tmp_path / "chunks.csv")]
    assert actual == [(r.title, r.identifiers, r.chunks) for r in read_records(original)]
    assert len(actual) == 5


def test_pandas_lists_and_floats_are_converted(write_file):
    [record] = read_records(
        write_file(
            ",title,authors,keywords,year,volume,issue\n"
            """0,Moss,"['Ada Moss', ""Ivo O'Renn""]",['walls'],2020.0,12.0,#REF!\n"""
        )
    )
    assert (get_author_names(record), record.keywords) == (["Ada Moss", "Ivo O'Renn"], ["walls"])
    assert (record.year, record.volume, record.issue) == (2020, "12", "")


def test_web_of_science_columns_are_mapped(write_file):
    [record] = read_records(
        write_file(
            "PT\tAU\tAF\tTI\tSO\tOI\tPD\tPY\tBP\tEP\tDI\n"
            "J\tMoss, A; Renn, I\tMoss, Ada; Renn, Ivo\tMoss\tREEFS\t"
            "Renn, Ivo/0000-0002-1825-0097\tMAR 14\t2020\t1\t9\t10.5555/a\n",
            "savedrecs.txt",
        )
    )
    assert get_author_names(record) == ["Ada Moss", "Ivo Renn"]
    assert [author.ids for author in record.authors] == [{}, {"orcid": "0000-0002-1825-0097"}]
    assert (record.container, record.month, record.day, record.pages) == ("REEFS", 3, 14, "1–9")
    assert str(record.identifiers[0]) == "doi:10.5555/a"


def test_prose_that_lists_field_names_is_not_detected_as_csv(write_file):
    text = "Moss\n\nWe index the\ntitle, abstract, keywords, year\nof papers, as others do.\nEnd.\n"
    [record] = read_records(write_file(text, "2101.00001.txt"))
    assert record.supplement
