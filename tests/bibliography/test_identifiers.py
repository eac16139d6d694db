import pytest

from papers.bibliography.identifiers import (
    find_identifiers,
    get_identifier_url,
    normalize_orcid,
    parse_identifier,
)

SPELLINGS = {
    "doi:10.5555/ab_7": [
        r"10.5555/AB\_7",
        "10.5555/ab{\\_}7.",
        "DOI: 10.5555/ab_7",
        "doi.org/10.5555/ab_7",
        "http://dx.doi.org/10.5555%2FAB_7",
        "https://dl.acm.org/doi/pdf/10.5555/ab_7?download=true",
        "https://link.springer.com/content/pdf/10.5555/ab_7.pdf",
        "https://www.frontiersin.org/articles/10.5555/ab_7/full",
        "https://journals.plos.org/plosone/article?id=10.5555/ab_7&type=printable",
    ],
    "doi:10.1002/(sici)1-2<3::a>3.0.co;2-#": ["10.1002/(SICI)1-2<3::A>3.0.CO;2-#"],
    "doi:10.1101/2020.01.02.3": ["https://www.biorxiv.org/content/10.1101/2020.01.02.3v2.full.pdf"],
    "arxiv:2307.13770": [
        "2307.13770v2",
        "arXiv:2307.13770 [cs.CV]",
        "http://arxiv.org/pdf/2307.13770v1.pdf",
        "https://doi.org/10.48550/ARXIV.2307.13770",
    ],
    "arxiv:math/0309136": ["math.GT/0309136v1"],
    "acl:P19-1001": ["acl:p19-1001", "https://www.aclweb.org/anthology/P19-1001.pdf"],
    "acl:2020.eamt-1.43": ["https://aclanthology.org/2020.eamt-1.43/"],
    "openreview:-aB_c": ["https://openreview.net/pdf?id=-aB_c"],
    "dblp:conf/fern/Moss20": ["https://dblp.org/rec/conf/fern/Moss20.bib"],
    "pmid:123": ["PMID: 123", "https://pubmed.ncbi.nlm.nih.gov/123/"],
}


@pytest.mark.parametrize(("expected", "spellings"), SPELLINGS.items())
def test_each_spelling_parses_to_one_identifier_whose_url_round_trips(expected, spellings):
    for spelling in spellings:
        identifier = parse_identifier(spelling)
        assert str(identifier) == expected, spelling
        assert parse_identifier(get_identifier_url(identifier)) == identifier


@pytest.mark.parametrize(
    "text",
    ["", "moss", "10.5555", "2313.13770", "2307.1377", "ACL: a survey", "https://example.org/10.5"],
)
def test_parse_identifier_returns_none_for_other_text(text):
    assert parse_identifier(text) is None


def test_find_identifiers_strips_trailing_punctuation():
    text = "See (doi:10.5555/a(1)). Also arXiv:2101.00001v3, 1234.5678 and 10.5555/A(1);"
    assert list(map(str, find_identifiers(text))) == ["doi:10.5555/a(1)", "arxiv:2101.00001"]


def test_normalize_orcid_validates_the_check_digit():
    assert normalize_orcid("https://orcid.org/0000-0002-1694-233x") == "0000-0002-1694-233X"
    assert normalize_orcid("0000000218250097") == "0000-0002-1825-0097"
    assert normalize_orcid("0000-0002-1825-0098") == ""
