import json

import pytest

from tests.admin.pages import create_conflicting_batches, create_page_urls
from tests.admin.query_counts import measure_pages


def count_queries(admin_client, page_urls):
    return {name: cost["queries"] for name, cost in measure_pages(admin_client, page_urls).items()}


@pytest.mark.slow
def test_page_query_count_is_independent_of_row_count(curator):
    baseline = count_queries(curator, create_page_urls(2))
    assert count_queries(curator, create_page_urls(8)) == baseline


@pytest.mark.slow
def test_undo_preview_query_count_is_independent_of_conflict_count(curator):
    baseline = count_queries(curator, create_conflicting_batches(2))
    page_urls = create_conflicting_batches(6)
    assert count_queries(curator, page_urls) == baseline
    conflict_counts = {
        name.removeprefix("undo of "): len(curator.open(url).get_texts("//ul[@class='listing']/li"))
        for name, url in page_urls.items()
    }
    assert conflict_counts == {
        "edited import": 6,
        "overwritten edit": 6,
        "deletion": 0,
        "taken identifiers": 6,
        "import with borrowed authors": 0,
        "linked import": 6,
        "redo": 1,
    }


@pytest.mark.slow
def test_corpus_adds_no_queries_or_widget_options(curator, each_corpus, tmp_path):
    baseline = measure_pages(curator, create_page_urls() | create_conflicting_batches(2))
    script = "from tests.admin.query_counts import print_corpus_costs; print_corpus_costs()"
    with each_corpus.copy(tmp_path / "copy") as copy:
        small, large = json.loads(copy.run("shell", "--no-imports", "--command", script).stdout)
    assert len(baseline) == len(small) > len(large) > 40
    for name, cost in [*small.items(), *large.items()]:
        # An empty list is not queried, so a page with more content can run two more queries.
        assert cost["queries"] <= baseline[name]["queries"] + 2, name
        assert cost["options"] == baseline[name]["options"], name
