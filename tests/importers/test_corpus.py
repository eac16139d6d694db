import pytest

from tests.support.processes import get_json
from tests.support.skip import get_shared_path

pytestmark = pytest.mark.slow


def test_acl_anthology_imports_completely_in_bounded_memory(corpus):
    def count_rows(rows):
        return corpus.query(f"SELECT count(*) FROM {rows}")[0][0]

    assert corpus.import_memory < 500
    assert count_rows("papers_paper") == 103_514
    # Of 46,973 <doi> elements, 524 hold a handle and 8 are malformed. Links hold some more DOIs.
    assert count_rows("papers_paper WHERE doi <> ''") >= 46_973 - 524 - 8
    assert count_rows("papers_identifier WHERE role = 'disputed'") == 2
    assert count_rows("papers_paper WHERE title LIKE '%fixed-case%'") == 0
    assert count_rows("papers_paper WHERE retracted") > 0
    assert count_rows("papers_authoridentifier WHERE scheme = 'orcid'") > 1000
    assert count_rows("papers_authoridentifier WHERE scheme = 'acl'") > 100


def test_search_finds_paper_whose_title_had_markup(corpus):
    with corpus.serve() as site:
        [first, *_] = get_json(f"{site}/api/v1/papers/?q=coach+coarse-to-fine+slot")["results"]
    assert first["title"] == "Coach: A Coarse-to-Fine Approach for Cross-domain Slot Filling"
    assert first["doi"] == "10.18653/v1/2020.acl-main.3"
    assert (first["venue"]["name"], first["year"]) == ("ACL", 2020)


def test_second_import_of_acl_anthology_changes_nothing(corpus):
    result = corpus.import_papers(get_shared_path("data/corpus/acl-anthology/xml"), "--dry-run")
    assert (result["read"], result["unchanged"]) == (103_514, 103_514)
