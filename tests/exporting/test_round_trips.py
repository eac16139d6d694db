import pytest
from hypothesis import given
from hypothesis import strategies as st

from papers.bibliography.normalization import normalize_record
from papers.bibliography.record import (
    Contributor,
    Identifier,
    Kind,
    Link,
    Name,
    Record,
    VenueRecord,
)
from papers.formats.registry import WRITERS
from tests.formats.samples import read_items, read_records

SPECIAL_TOKENS = [
    *"{}%&#_$\\~^<>\"'`=+-@;,|–é王ßŁ", "--", "''", " and ", "<i>", "&amp;", "$x_{1}$", r"$\alpha$",
    "GPUs", "5%", "@misc{x,", "ER  - ", "http://x.example/~a--b", "Moss", "moss", " ", " ", "Ü",
]  # fmt: skip
TEXT = st.lists(st.sampled_from(SPECIAL_TOKENS), max_size=8).map("".join)
TITLES = st.tuples(TEXT, TEXT).map("w".join)
NAMES = st.sampled_from(
    [
        Name("Ada", "Moss"),
        Name("Ada B.", "Moss", "Jr."),
        Name("João", "Moss", "Filho"),
        Name("Nuria Maria", "Soler Brines"),
        Name("Émile", "van der Brühl"),
        Name("伟", "王"),
        Name("T.", "O'Renn-Tao"),
        Name("Anders", "And"),
        Name(family="Wulandri"),
        Name(literal="Tide and Reef Council"),
        Name(literal="Moss, Renn & Sons"),
        Name(literal="OpenMoss"),
    ]
)
KEYWORDS = st.sampled_from(["C#", "a, b", "c; d", "=x", "été", "*SEM", "*-algebra"])
DATES = st.sampled_from([(None, None, None), (1999, None, None), (2020, 2, None), (2020, 2, 29)])


@st.composite
def generate_record(draw):
    year, month, day = draw(DATES)
    notice = draw(st.sampled_from([None, "", "Figure 2 was wrong by 5%."]))
    container, venue = draw(
        st.sampled_from(
            [
                ("", None),
                ("MOSS@FERN", None),
                ("R&D Letters", None),
                ("Tales of Moss", VenueRecord("TOM")),
            ]
        )
    )
    identifiers = [Identifier("doi", "10.5555/a_b<1>#%"), Identifier("pmid", "123")]
    identifiers += [Identifier("arxiv", "2101.00010")] if year and container else []
    record = Record(
        title=draw(TITLES),
        abstract="\n\n".join(draw(st.lists(TITLES, max_size=2))),
        authors=[Contributor(name) for name in draw(st.lists(NAMES, max_size=3))],
        editors=draw(st.lists(NAMES, max_size=2)),
        kind=draw(st.sampled_from(list(Kind))),
        year=year,
        month=month,
        day=day,
        container=container,
        venue=venue,
        volume=draw(st.sampled_from(["", "12", "-1"])),
        issue=draw(st.sampled_from(["", "3-4"])),
        pages=draw(st.sampled_from(["", "7", "1-9", "e12", "1-3, 7-9"])),
        publisher=draw(st.sampled_from(["", "Moss & Sons"])),
        isbn=draw(st.sampled_from(["", "978-3-16-148410-0"])),
        issn=draw(st.sampled_from(["", "1234-567X"])),
        language=draw(st.sampled_from(["", "fr"])),
        keywords=draw(st.lists(KEYWORDS, max_size=3)),
        links=[
            Link("pdf", "https://x.example/a_b%20c"),
            Link("page", "https://x.example/~a?b&c#d"),
        ],
        identifiers=draw(st.lists(st.sampled_from(identifiers), unique=True)),
        retracted=notice is not None,
        retraction_notice=notice or "",
        cite_key="moss2020",
    )
    return normalize_record(record)


def get_comparable_fields(record):
    fields = {name: getattr(record, name) for name in Record.__struct_fields__}
    return fields | {
        "venue": record.venue and record.venue.name,
        "identifiers": set(record.identifiers),
        **dict.fromkeys(["derived", "extra", "place"]),
    }


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
@given(records=st.lists(generate_record(), min_size=1, max_size=2))
def test_exported_records_are_read_back_unchanged(directory, writer, records):
    path = directory / f"export.{writer.extension}"
    path.write_bytes("".join(writer.write(records)).encode())
    items = read_items(path)
    assert all(isinstance(item, Record) for item in items), items
    assert list(map(get_comparable_fields, items)) == list(map(get_comparable_fields, records))


@pytest.mark.parametrize("name", WRITERS)
def test_numeric_key_issn_in_isbn_and_preprint_container_round_trip(tmp_path, name):
    record = Record(title="Moss", cite_key="1137628", container="CoRR", isbn="0018-5078; 1932-8486")
    path = tmp_path / f"out.{WRITERS[name].extension}"
    path.write_text("".join(WRITERS[name].write([normalize_record(record)])))
    [result] = read_records(path)
    assert (result.cite_key, result.container, result.kind) == ("1137628", "CoRR", "preprint")
    assert (result.isbn, result.issn) == ("", "0018-5078, 1932-8486")
