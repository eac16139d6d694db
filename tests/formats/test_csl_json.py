import pytest

from papers.bibliography.record import Name
from tests.formats.samples import get_titles, read_problems, read_records


@pytest.mark.parametrize(
    ("issued", "date"),
    [
        ({"date-parts": [["2020", "3", "14"], [2021]]}, (2020, 3, 14)),
        ({"date-parts": [[2020, 14]]}, (2020, None, None)),
        ({"date-parts": [[None]]}, (None, None, None)),
        ({"raw": "March 2020"}, (2020, 3, None)),
        ("2020-03", (2020, 3, None)),
    ],
)
def test_issued_variants_are_parsed(write_file, issued, date):
    path = write_file([{"type": "book", "title": "T", "issued": issued}])
    assert [(r.year, r.month, r.day) for r in read_records(path)] == [date]
    assert not read_problems(path)


def test_particles_are_joined_to_family_name(write_file):
    people = [
        {"given": "Femke", "non-dropping-particle": "van der", "family": "Tolk"},
        {"given": "Ada", "dropping-particle": "d’", "family": "Moss", "suffix": "Jr."},
    ]
    [record] = read_records(write_file({"title": "T", "author": people}))
    assert [author.name for author in record.authors] == [
        Name("Femke", "van der Tolk"),
        Name("Ada", "d’Moss", "Jr."),
    ]


def test_datacite_article_with_arxiv_doi_is_a_preprint(write_file):
    item = {
        "type": "article",
        "title": "T",
        "DOI": "10.48550/ARXIV.1706.03762",
        "publisher": "arXiv",
    }
    [record] = read_records(write_file([item]))
    assert (record.kind, str(record.identifiers[0])) == ("preprint", "arxiv:1706.03762")


def test_malformed_item_is_skipped_and_others_are_read(write_file):
    path = write_file(
        [{"id": n, "type": "book", "title": t} for n, t in enumerate(["A", {"x": 1}, "C"])]
    )
    assert get_titles(read_records(path)) == ["A", "C"]
    assert read_problems(path)[0].place.startswith("item 2")
