"""A search that is too long for the database gets a message, in every admin list."""

import pytest

from papers.admin.middleware import MAX_ADMIN_QUERY_LENGTH, MAX_SEARCH_WORDS, SEARCH_TOO_LONG
from papers.bibliography.record import Problem
from tests.support.factories import add_paper, load_records

OVERSIZED_QUERIES = ["moss " * 3000, "a " * (MAX_SEARCH_WORDS + 1), "a" * 60_000]
LONGEST_QUERIES = ["a " * MAX_SEARCH_WORDS, "%" * MAX_ADMIN_QUERY_LENGTH]


@pytest.mark.parametrize("model_name", ["batch", "importproblem", "chunk", "review", "citation"])
def test_list_reports_oversized_search_and_runs_search_at_limit(curator, model_name):
    paper = add_paper("Tides", text=["It grows."])
    load_records(Problem("line 1", "an error"))
    url = f"/admin/papers/{model_name}/"
    filters = {} if model_name in ("batch", "importproblem") else {"paper": paper.pk}
    for query in OVERSIZED_QUERIES:
        page = curator.open(url, q=query, **filters)
        assert SEARCH_TOO_LONG in page.text
        assert not page.get_texts("//table[@id='result_list']")
    for query in LONGEST_QUERIES:
        assert SEARCH_TOO_LONG not in curator.open(url, q=query, **filters).text


def test_user_list_rejects_oversized_search_and_runs_search_at_limit(staff):
    client = staff("root", is_superuser=True).client
    for query in OVERSIZED_QUERIES:
        response = client.get("/admin/auth/user/", {"q": query})
        assert (response.status_code, SEARCH_TOO_LONG in response.text) == (400, True)
    for query in LONGEST_QUERIES:
        assert client.get("/admin/auth/user/", {"q": query}).status_code == 200
