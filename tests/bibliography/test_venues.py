import pytest

from papers.bibliography.venues import parse_venue


@pytest.mark.parametrize(
    ("printed", "name", "kind", "year"),
    [
        ("ECAL (2)2009", "ECAL", "conference", 2009),
        ("EAMT (Projects/Products) 2016", "EAMT", "conference", 2016),
        ("CGW@ECAI2014", "CGW@ECAI", "workshop", 2014),
        ("Guide to e-Science 2011", "Guide to e-Science", "", 2011),
        ("ICLR 2024 poster", "ICLR", "conference", 2024),
        ("CoRR 2023", "arXiv", "repository", 2023),
        ("arXiv preprint arXiv:2012.01234", "arXiv", "repository", None),
        ("Proceedings of the 12th Conference on Ferns", "Conference on Ferns", "conference", None),
        (
            "Proc. of the Twenty-First Conference on Ferns, Volume 2",
            "Conference on Ferns",
            "conference",
            None,
        ),
        (
            "2019 Conference on Ferns, Lund, Sweden, May 3-5, 2019",
            "Conference on Ferns",
            "conference",
            2019,
        ),
        (
            "5th Conference on Ferns, FERN 2017, Toulon, France, April 24-26, 2017, Proceedings",
            "FERN",
            "conference",
            2017,
        ),
        ("FERN '06: Proceedings of the conference on Ferns", "FERN", "conference", 2006),
        ("2008 IEEE Symposium on Ferns (ISF)", "ISF", "conference", 2008),
        (
            "Proceedings of the FERN 2019 Workshop on Moss",
            "FERN Workshop on Moss",
            "workshop",
            2019,
        ),
        ("3rd Workshop on Moss co-located with FERN 2020", "Workshop on Moss", "workshop", 2020),
        (
            "Second Workshop on Second Language Moss",
            "Workshop on Second Language Moss",
            "workshop",
            None,
        ),
        ("Journal of 21st Century Ferns", "Journal of 21st Century Ferns", "journal", None),
    ],
)
def test_parse_venue_extracts_name_kind_and_year(printed, name, kind, year):
    venue, parsed_year = parse_venue(printed)
    assert (venue.name, venue.kind, parsed_year) == (name, kind, year)


@pytest.mark.parametrize(
    "journal",
    ["Proceedings of the National Academy of Ferns", "Ferns 2000", "Ferns (Basel): Part B"],
)
def test_parse_venue_keeps_the_full_journal_name_of_an_article(journal):
    venue, year = parse_venue(journal, "article")
    assert (venue.name, venue.kind, year) == (journal, "journal", None)
