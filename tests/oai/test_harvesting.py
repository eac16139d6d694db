from datetime import UTC, datetime

import pytest
from lxml import etree
from oaipmh_scythe import Scythe

from papers.bibliography.record import Contributor, Identifier, Name
from papers.models import Change, Paper
from papers.oai import views
from papers.services.authors import edit_author
from papers.services.merge import merge_papers
from papers.services.papers import delete_paper, edit_paper
from papers.undo import undo_batch
from tests.support.factories import add_paper, load_records, make_record
from tests.support.skip import get_shared_path

OAI = "http://www.openarchives.org/OAI/2.0/"
NAMESPACES = {"o": OAI, "dc": "http://purl.org/dc/elements/1.1/"}
LIST_QUERY = "verb=ListIdentifiers&metadataPrefix=oai_dc"

ERROR_CODES = {
    "": "badVerb",
    "verb=Harvest": "badVerb",
    "verb=Identify&verb=Identify": "badVerb",
    "verb=Identify&set=fern": "badArgument",
    "verb=Identify&%01<=1": "badArgument",
    "verb=ListRecords": "badArgument",
    "verb=GetRecord&metadataPrefix=oai_dc": "badArgument",
    'verb=GetRecord&metadataPrefix=oai_dc&identifier=invalid"id': "badArgument",
    f"{LIST_QUERY}&metadataPrefix=oai_dc": "badArgument",
    f"{LIST_QUERY}&from=junk": "badArgument",
    f"{LIST_QUERY}&until=2021-02-30": "badArgument",
    f"{LIST_QUERY}&from=2021-01-01&until=2022-01-01T00:00:00Z": "badArgument",
    f"{LIST_QUERY}&from=2022-01-01&until=2021-01-01": "badArgument",
    f"{LIST_QUERY}&set=%00": "badArgument",
    f"{LIST_QUERY}&resumptionToken=junk": "badArgument",
    "verb=ListRecords&resumptionToken=junk": "badResumptionToken",
    'verb=ListSets&resumptionToken=é"%01<': "badResumptionToken",
    f"{LIST_QUERY}&until=0001-01-01": "noRecordsMatch",
    f"{LIST_QUERY}&from=9999-12-31&until=9999-12-31": "noRecordsMatch",
    f"{LIST_QUERY}&set=nowhere": "noRecordsMatch",
    "verb=GetRecord&metadataPrefix=oai_dc&identifier=oai:catalogue.localhost:99": "idDoesNotExist",
    "verb=ListMetadataFormats&identifier=oai:example.org:1": "idDoesNotExist",
    "verb=ListRecords&metadataPrefix=marc21": "cannotDisseminateFormat",
}


@pytest.fixture
def request_oai(catalogue, client, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    client.handler.enforce_csrf_checks = True

    def request_oai(query, post=False):
        form = "application/x-www-form-urlencoded"
        response = client.post("/oai/", query, form) if post else client.get(f"/oai/?{query}")
        assert (response.status_code, response["Content-Type"]) == (200, "text/xml; charset=utf-8")
        return etree.fromstring(response.content)

    return request_oai


@pytest.fixture
def papers(catalogue):
    venues = ["FERN", "FERN", "MOSS", "REEF"]
    load_records(
        *(
            make_record(f"Paper {n}", [f"Ada Moss{'y' * n}"], venue)
            for n, venue in enumerate(venues)
        )
    )
    return list(Paper.objects.order_by("pk"))


def find_all(response, path):
    return response.xpath(path, namespaces=NAMESPACES)


def format_identifier(paper_id):
    return f"oai:catalogue.localhost:{paper_id}"


def iter_pages(request_oai, query):
    yield (response := request_oai(query))
    while token := find_all(response, "string(//o:resumptionToken)"):
        yield (response := request_oai(f"{query.partition('&')[0]}&resumptionToken={token}"))


def harvest_ids(request_oai, extra_query=""):
    """Return the listed paper ids in order, negated for deleted records."""
    return [
        int(header[0].text.rpartition(":")[2]) * (-1 if header.get("status") else 1)
        for response in iter_pages(request_oai, LIST_QUERY + extra_query)
        for header in find_all(response, "//o:header")
    ]


def test_last_page_of_paginated_list_has_empty_token(request_oai, papers):
    tokens = [
        find_all(response, "//o:resumptionToken")[0]
        for response in iter_pages(request_oai, LIST_QUERY)
    ]
    assert [(bool(token.text), token.get("cursor")) for token in tokens] == [
        (True, "0"),
        (False, "2"),
    ]
    assert not find_all(request_oai(f"{LIST_QUERY}&set=fern"), "//o:resumptionToken")
    other_verb_response = request_oai(f"verb=ListSets&resumptionToken={tokens[0].text}")
    assert find_all(other_verb_response, "//o:error/@code") == ["badResumptionToken"]


def test_invalid_requests_return_protocol_error_codes(request_oai, papers):
    for query, code in ERROR_CODES.items():
        for response in (request_oai(query), request_oai(query, post=True)):
            assert find_all(response, "//o:error/@code") == [code], query
            assert bool(find_all(response, "//o:request/@*")) == (
                code not in ("badVerb", "badArgument")
            )


def test_empty_catalogue_has_no_sets_and_an_earliest_datestamp(request_oai):
    assert find_all(request_oai("verb=ListSets"), "//o:error/@code") == ["noSetHierarchy"]
    assert find_all(request_oai("verb=Identify"), "//o:earliestDatestamp")


def test_identify_uses_catalogue_url(request_oai, settings):
    settings.CATALOGUE_URL = "http://papers.example.org"
    settings.ALLOWED_HOSTS = ["papers.example.org", "testserver"]
    response = request_oai("verb=Identify")
    assert find_all(response, "//o:baseURL/text()") == ["http://papers.example.org/oai/"]
    assert b"oai:papers.example.org:1" in etree.tostring(response)


def test_get_record_returns_dublin_core_fields(request_oai):
    paper = add_paper(
        "R&D <at> sea",
        ["Femke Van Der Tolk", Contributor(Name(literal="Tide and Reef Council"))],
        year=2021,
        month=6,
        kind="article",
        container="Moss Letters",
        volume="3",
        issue="2",
        pages="12-19",
        identifiers=[Identifier("doi", "10.5555/a"), Identifier("arxiv", "2104.01234")],
        retracted=True,
    )
    Paper.objects.update(abstract="A bell\x07rings.\uffff")
    response = request_oai(
        f"verb=GetRecord&metadataPrefix=oai_dc&identifier={format_identifier(paper.pk)}"
    )
    for field, values in {
        "title": ["R&D <at> sea"],
        "creator": ["Van Der Tolk, Femke", "Tide and Reef Council"],
        "date": ["2021-06"],
        "description": ["Retracted.", "A bell rings. "],
        "identifier": [f"http://testserver/papers/{paper.pk}/", "https://doi.org/10.5555/a"],
        "relation": ["https://arxiv.org/abs/2104.01234"],
        "source": ["Moss Letters, 3(2), 12–19"],
    }.items():
        assert find_all(response, f"//dc:{field}/text()") == values
    assert find_all(response, "//o:setSpec/text()") == [paper.venue.slug]


def test_date_range_is_inclusive_and_author_rename_updates_datestamp(request_oai, papers):
    Change.objects.update(at=datetime(2020, 5, 4, 23, 59, 59, 900_000, UTC))
    ids = [paper.pk for paper in papers]
    assert harvest_ids(request_oai, "&from=2020-05-04&until=2020-05-04") == ids
    assert harvest_ids(request_oai, "&from=2020-05-04T23:59:59Z&until=2020-05-04T23:59:59Z") == ids
    assert (
        harvest_ids(request_oai, "&until=2020-05-04T23:59:58Z")
        == harvest_ids(request_oai, "&from=2020-05-05")
        == []
    )
    edit_author(papers[1].byline[0][0], {"name": "Ada Fern"})
    assert harvest_ids(request_oai, "&from=2020-05-05") == [ids[1]]
    assert harvest_ids(request_oai, "&until=2020-05-04") == [ids[0], *ids[2:]]


@pytest.mark.parametrize("max_small_set_size", [0, 100])
def test_merged_hidden_deleted_and_undone_papers_are_deleted_records(
    request_oai, papers, monkeypatch, max_small_set_size
):
    monkeypatch.setattr("papers.oai.selectors._MAX_SMALL_SET_SIZE", max_small_set_size)
    first, second, third, fourth = (paper.pk for paper in papers)
    imported = load_records(make_record("Undone", venue="FERN"))
    undone = imported.outcomes[0].paper_id
    merge_papers(first, second)
    edit_paper(third, {"hidden": True})
    delete_paper(fourth)
    undo_batch(imported.batch.pk)
    assert sorted(harvest_ids(request_oai)) == [-undone, -fourth, -third, -second, first]
    assert sorted(harvest_ids(request_oai, "&set=fern")) == [-undone, -second, first]
    response = request_oai(
        f"verb=GetRecord&metadataPrefix=oai_dc&identifier={format_identifier(third)}"
    )
    assert (find_all(response, "//o:header/@status"), find_all(response, "//o:metadata")) == (
        ["deleted"],
        [],
    )
    edit_paper(third, {"hidden": False})
    assert harvest_ids(request_oai)[-1] == third


def test_paper_edited_during_harvest_is_listed_again(request_oai, papers):
    responses = iter_pages(request_oai, LIST_QUERY)
    next(responses)
    edit_paper(papers[0].pk, {"year": 2020})
    remaining = [
        text for response in responses for text in find_all(response, "//o:identifier/text()")
    ]
    assert remaining == [format_identifier(paper.pk) for paper in (*papers[2:], papers[0])]


def test_scythe_client_harvests_all_records_and_sets(request_oai, papers, live_server):
    delete_paper(papers[0].pk)
    with Scythe(f"{live_server.url}/oai/") as scythe:
        records = list(scythe.list_records())
        assert [oai_set.setSpec for oai_set in scythe.list_sets()] == ["fern", "moss", "reef"]
        assert scythe.identify().deletedRecord == "persistent"
    assert [record.deleted for record in records] == [False, False, False, True]
    assert [record.metadata["title"] for record in records[:3]] == [[p.title] for p in papers[1:]]


class _LocalSchemaResolver(etree.Resolver):
    def resolve(self, url, public_id, context):
        return self.resolve_filename(
            str(get_shared_path("data/schemas") / url.rpartition("/")[2]), context
        )


def load_protocol_schema():
    get_shared_path("data/schemas")
    parser = etree.XMLParser()
    parser.resolvers.add(_LocalSchemaResolver())
    parts = {"": "OAI-PMH", "oai_dc/": "oai_dc", "oai-identifier": "oai-identifier"}
    imports = "".join(
        f'<import namespace="{OAI}{namespace}" schemaLocation="{file}.xsd"/>'
        for namespace, file in parts.items()
    )
    source = f'<schema xmlns="http://www.w3.org/2001/XMLSchema">{imports}</schema>'
    return etree.XMLSchema(etree.fromstring(source, parser))


def test_every_response_is_valid_under_protocol_schemas(request_oai, papers):
    schema = load_protocol_schema()
    delete_paper(papers[0].pk)
    edit_paper(papers[1].pk, {"keywords": ["k"], "editors": ["Tia Venn"], "language": "en"})
    queries = [
        "verb=Identify",
        "verb=ListMetadataFormats",
        "verb=ListSets",
        LIST_QUERY,
        *ERROR_CODES,
    ]
    queries += ["verb=ListRecords&metadataPrefix=oai_dc&from=2020-01-01"]
    queries += [
        f"verb=GetRecord&metadataPrefix=oai_dc&identifier={format_identifier(p.pk)}" for p in papers
    ]
    for query in queries:
        for response in iter_pages(request_oai, query):
            schema.assertValid(response)
