"""A response that an undo can change must be revalidated by caches."""

import pytest

from papers.bibliography.record import Identifier
from tests.api.client import ApiClient
from tests.support.factories import add_paper


@pytest.fixture
def papers(catalogue):
    identifiers = [Identifier("doi", "10.5555/moss"), Identifier("arxiv", "1901.00001")]
    return (
        add_paper("Moss on Walls", ["Ada Moss"], venue="FERN", year=2020, identifiers=identifiers),
        add_paper("Tide Tables", ["Ivo Renn"], venue="KELP", year=2020),
    )


def get_cache_policies(client, paths):
    responses = {path: client.get(path) for path in paths}
    return {path: (r.status_code, r.get("Cache-Control")) for path, r in responses.items()}


def test_redirects_of_merged_entities_are_revalidated(client, papers):
    survivor, duplicate = papers
    author_id = duplicate.byline[0][0]
    writer = ApiClient.create_writer()
    writer.send_valid("POST", f"authors/{survivor.byline[0][0]}/merge/", {"duplicate": author_id})
    writer.send_valid("POST", "venues/fern/merge/", {"duplicate": duplicate.venue_id})
    writer.send_valid("POST", f"papers/{survivor.pk}/merge/", {"duplicate": duplicate.pk})
    paths = [
        *(f"/papers/{duplicate.pk}{end}" for end in ("/", "/text/", "/cited-by/", "/paper.pdf")),
        *(f"/papers/{duplicate.pk}.bib", f"/authors/{author_id}/"),
        *("/venues/kelp/", "/venues/kelp/2020/", "/api/v1/venues/kelp/"),
        *(f"/api/v1/papers/{duplicate.pk}/", f"/api/v1/authors/{author_id}/"),
    ]
    assert get_cache_policies(client, paths) == dict.fromkeys(paths, (301, "no-cache"))


def test_identifier_redirects_are_revalidated(client, papers):
    paths = ["/doi/10.5555/moss", "/arxiv/1901.00001"]
    assert get_cache_policies(client, paths) == dict.fromkeys(paths, (302, "no-cache"))


def test_gone_and_not_found_responses_are_revalidated(client, papers):
    paper_id = papers[0].pk
    ApiClient.create_writer().send_valid("DELETE", f"papers/{paper_id}/")
    paths = [f"/papers/{paper_id}/", f"/papers/{paper_id}.ris", f"/api/v1/papers/{paper_id}/"]
    assert get_cache_policies(client, paths) == dict.fromkeys(paths, (410, "no-cache"))
    paths = ["/papers/999/", "/venues/fern/", "/doi/10.5555/absent", "/papers/2/text/"]
    assert get_cache_policies(client, paths) == dict.fromkeys(paths, (404, "no-cache"))
