import pytest

from papers.bibliography.normalization import InvalidRecord, normalize_record
from papers.bibliography.record import ChunkRecord, Contributor, Identifier, Link, Name, Record

ARXIV = Identifier("arxiv", "2101.00001")


def test_text_is_sanitized_and_chunks_keep_their_length():
    record = normalize_record(
        Record(
            title=" Bru\u0308hl\0 on\n hy\xadphens\ud800 ",
            abstract="One\ntwo.\r\n\r\nThree.",
            authors=[Contributor(Name("Ada\t", " Moss")), Contributor(Name(" ", ""))],
            keywords=["Moss", "moss ", ""],
            decision="Unknown",
            chunks=[ChunkRecord(0, "a\0b\n\ud800", 0, 5)],
            extra={"k\0": [float("nan"), "\ud800"]},
        )
    )
    assert record == Record(
        title="Brühl on hyphens",
        abstract="One two.\n\nThree.",
        authors=[Contributor(Name("Ada", "Moss"))],
        keywords=["Moss"],
        chunks=[ChunkRecord(0, "a b\n ", 0, 5)],
        extra={"k ": [None, " "]},
    )


def test_invalid_value_is_dropped_and_reported_without_skipping_the_record():
    problems = []
    author = Contributor(Name("Ada", "Moss"), ids={"orcid": "0000-0002-1825-0098"})
    doi = Identifier("doi", "pending")
    record = Record(title="T", authors=[author], identifiers=[doi], year=2021, month=2, day=30)
    normalize_record(record, problems)
    assert (record.authors[0].ids, record.identifiers, record.month, record.day) == (
        {},
        [],
        2,
        None,
    )
    assert record.extra == {"malformed doi": "pending"}
    assert [problem.message.split()[3] for problem in problems] == ["ORCID", "doi", "day"]
    codes = [problem.message.code for problem in problems]
    assert codes == ["invalid_orcid", "malformed_identifier", "invalid_date_part"]
    assert not any(problem.skipped for problem in problems)


def test_identifiers_are_inferred_only_from_page_and_pdf_links():
    links = [
        Link("page", "javascript:alert(1)"),
        Link("data", "https://doi.org/10.5281/zenodo.1"),
        Link("pdf", "https://dl.acm.org/doi/pdf/10.5555/1"),
    ]
    record = normalize_record(Record(title="T", links=links))
    assert (record.links, record.identifiers) == (links[1:], [Identifier("doi", "10.5555/1")])


@pytest.mark.parametrize(
    ("fields", "kind", "venue", "year"),
    [
        ({"identifiers": [ARXIV]}, "preprint", "arXiv", 2021),
        (
            {"kind": "article", "container": "CoRR", "volume": "abs/2101.00001"},
            "preprint",
            "arXiv",
            2021,
        ),
        ({"identifiers": [ARXIV], "container": "FERN 2022"}, "conference", "FERN", 2022),
        (
            {"identifiers": [ARXIV], "container": "Ferns", "kind": "article"},
            "article",
            "Ferns",
            None,
        ),
    ],
)
def test_arxiv_id_implies_a_preprint_unless_there_is_another_venue(fields, kind, venue, year):
    record = normalize_record(Record(title="T", **fields))
    assert (record.kind, record.venue.name, record.year) == (kind, venue, year)
    assert record.identifiers == [ARXIV]
    assert ("year" in record.derived) == bool(year)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": " \0"}, "no title"),
        ({"title": "x" * 5001}, "the limit is 5,000"),
        ({"title": "T", "editors": [Name(family="X")] * 20_001}, "the limit is 20,000"),
    ],
)
def test_record_without_title_or_over_a_limit_is_rejected(fields, cause):
    with pytest.raises(InvalidRecord, match=cause):
        normalize_record(Record(**fields))


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        ("Abstract This moss grows.", "This moss grows."),
        ("Abstract: Moss grows.", "Moss grows."),
        ("ABSTRACT\n\nMoss grows.", "Moss grows."),
        ("Abstract Meaning Representation grows.", "Abstract Meaning Representation grows."),
    ],
)
def test_leading_label_is_removed_from_abstract(raw_value, expected):
    assert normalize_record(Record(title="Moss", abstract=raw_value)).abstract == expected


@pytest.mark.parametrize(
    ("raw_value", "expected"), [("1-n/a", "1"), ("No Pagination Specified", "")]
)
def test_placeholder_is_removed_from_pages(raw_value, expected):
    assert normalize_record(Record(title="Moss", pages=raw_value)).pages == expected
