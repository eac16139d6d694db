import pytest
from drf_spectacular.validation import validate_schema

from tests.api.client import get_openapi_document
from tests.support.factories import add_paper

# Generated clients depend on these names, which come from method and class names.
PUBLISHED_OPERATION_IDS = """
    create_author create_paper create_venue delete_author delete_paper delete_venue edit_author
    edit_author_by_put edit_paper edit_paper_by_put edit_venue edit_venue_by_put get_author
    get_chunk get_index get_paper get_venue list_authors list_changes list_chunks list_paper_authors
    list_paper_chunks list_paper_citations list_paper_references list_paper_reviews
    list_paper_versions list_papers list_related_papers list_venues look_up_papers merge_authors
    merge_papers merge_venues set_paper_chunks upsert_papers
"""
PUBLISHED_COMPONENTS = """
    Author AuthorInput AuthorName AuthorPage Authorship AuthorshipInput AuthorshipPage
    BulkPaperInput BulkReport Change ChangePage Chunk ChunkInput ChunkPage ChunkPageInput CitedPaper
    Error FacetValue Identifier IdentifierInput Link LinkInput LookupInput Match Matches MergeInput
    NameInput NameParts Outcome Paper PaperFields PaperInput PaperPage PaperTitle Passage Problem
    Reference ReferencePage Review ReviewPage Venue VenueChoice VenueInput VenueName VenuePage
"""


@pytest.mark.slow
def test_schema_is_valid_openapi():
    validate_schema(get_openapi_document())


def test_schema_keeps_its_operation_ids_and_component_names():
    names = [
        item["operationId"]
        for path in get_openapi_document()["paths"].values()
        for item in path.values()
    ]
    assert len(set(names)) == len(names) > 30
    assert set(names) >= set(PUBLISHED_OPERATION_IDS.split())
    assert set(get_openapi_document()["components"]["schemas"]) >= set(PUBLISHED_COMPONENTS.split())


def test_every_request_example_is_accepted(writer, tides):
    add_paper("Twin", venue="MOSS")
    example_count = 0
    for route, operations in get_openapi_document()["paths"].items():
        for method, operation in operations.items():
            if "requestBody" in operation and not route.endswith("authors/{id}/merge/"):
                example = operation["requestBody"]["content"]["application/json"]["example"]
                writer.send_valid(method.upper(), route.replace("{id}", "1"), example)
                example_count += 1
    assert example_count > 10
