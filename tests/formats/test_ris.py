import pytest

from tests.formats.samples import get_author_names, get_titles, read_problems, read_records

TWO_RECORDS = (
    "TY  - JOUR\nTI  - One\nAU  - Moss, Ada\nER  - \n\nTY  - JOUR\nTI  - Two\nPY  - 2020\nER  - \n"
)


@pytest.mark.parametrize(
    "text",
    [
        TWO_RECORDS.replace("\n", "\r\n"),
        TWO_RECORDS.replace("ER  - \n", ""),
        TWO_RECORDS.replace("\nTY  - JOUR\n", ""),
        TWO_RECORDS.replace("  - ", " - "),
        TWO_RECORDS.replace("  - ", "\xa0 – "),
        TWO_RECORDS.replace("\n\n", "\n\n\ufeff"),
        "".join(f"    {line}" for line in TWO_RECORDS.splitlines(keepends=True)),
    ],
)
def test_syntax_variants_yield_the_same_records(write_file, text):
    path = write_file(text)
    assert [(r.title, get_author_names(r), r.year) for r in read_records(path)] == [
        ("One", ["Ada Moss"], None),
        ("Two", [], 2020),
    ]
    assert not read_problems(path)


def test_multiline_values_are_joined_and_notes_go_to_extra(write_file):
    [record] = read_records(
        write_file(
            "TY  - CHAP\nT1  - Moss on\nwalls\nAU  - Tide and Reef,\nA2  - Renn, Ivo\n"
            "KW  - moss\nwalls\nSN  - 978-3-16-148410-0\nSP  - 3\nEP  - 9\n"
            "PY  - 2020\nDA  - SEP 22\n"
            "N1  - Ask Ivo\nL1  - file:///home/ada/moss.pdf\nER  - \n"
        )
    )
    assert (record.title, record.keywords) == ("Moss on walls", ["moss", "walls"])
    assert (record.authors[0].name.literal, str(record.editors[0])) == ("Tide and Reef", "Ivo Renn")
    assert (record.isbn, record.pages, record.month, record.day) == (
        "978-3-16-148410-0",
        "3–9",
        9,
        22,
    )
    assert record.links == []
    assert record.extra == {"N1": ["Ask Ivo"], "L1": ["file:///home/ada/moss.pdf"]}


def test_untitled_record_is_skipped_and_others_are_read(write_file):
    path = write_file(TWO_RECORDS.replace("TI  - One\n", ""))
    assert get_titles(read_records(path)) == ["Two"]
    assert [(p.place, p.message) for p in read_problems(path)] == [
        ("record 1, line 1", "it has no title")
    ]


def test_scopus_c3_tag_sets_the_venue(write_file):
    [record] = read_records(write_file("TY  - CONF\nTI  - Moss\nC3  - FERN 2020\nER  - \n"))
    assert record.venue.name == "FERN"


def test_keyword_asterisk_is_stripped_unless_a_note_has_the_keyword(write_file):
    keywords = "".join(f"KW  - {item}\n" for item in ["*Moss", "*-algebra", "n/a", "*SEM"])
    [record] = read_records(
        write_file(f"TY  - JOUR\nTI  - One\n{keywords}N1  - Keyword: *SEM\nER  - \n")
    )
    assert record.keywords == ["Moss", "*-algebra", "*SEM"]
