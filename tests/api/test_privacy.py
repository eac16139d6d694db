from papers.bibliography.record import Identifier, Reference, Review
from papers.models import Author, Chunk, Paper, Venue
from papers.services.merge import merge_papers
from papers.services.papers import create_paper, edit_paper
from papers.services.private_rename import rename_privately
from papers.services.versions import link_versions
from tests.api.client import get_openapi_document
from tests.support.factories import add_paper


def dump_responses(api, *queries):
    """Return the concatenated API and OAI-PMH responses for every stored id, in lower case."""
    models = {"papers": Paper, "authors": Author, "venues": Venue, "chunks": Chunk}
    paths = ["papers/?facets=year,venue,author,keyword", "chunks/?context=2", *queries]
    for route, operations in get_openapi_document()["paths"].items():
        model = models.get(route.split("/")[3]) if "{id}" in route else None
        ids = model._base_manager.values_list("pk", flat=True) if model else [""]
        paths += [route.replace("{id}", str(item)) for item in ids if "get" in operations]
    paths += ["/oai/?verb=ListRecords&metadataPrefix=oai_dc", "/oai/?verb=ListSets"]
    responses = [api.get(path) for path in paths]
    ids = list(Paper.all_objects.values_list("pk", flat=True))
    responses.append(api.send("POST", "papers/lookup/", {"ids": [*ids, "doi:10.5555/h"]}))
    assert max(response.status_code for response in responses) < 500
    return " ".join(response.content.decode() for response in responses).lower()


def test_hidden_paper_appears_in_no_response(api, tides):
    doi = Identifier("doi", "10.5555/h")
    hidden = add_paper(
        "Secret Tide Tables",
        ["Sam Secret"],
        venue="SECRET",
        keywords=["secret"],
        text=["A secret."],
        identifiers=[doi],
        reviews=[Review(text="A secret review.")],
        references=[Reference(Identifier("doi", tides.doi))],
    )
    duplicate = add_paper("Twin")
    merge_papers(hidden.pk, duplicate.pk)
    add_paper("Citing", references=[Reference(doi)])
    link_versions(tides.pk, hidden.pk)
    searches = [f"{kind}/?q=secret" for kind in ("papers", "chunks", "authors", "venues")]
    assert "secret" in dump_responses(api)
    edit_paper(hidden.pk, {"hidden": True})
    assert "secret" not in dump_responses(api, *searches, "papers/doi:10.5555/h/")
    assert [api.get(f"papers/{item.pk}/").status_code for item in (hidden, duplicate)] == [
        404,
        404,
    ]


def test_never_public_paper_is_indistinguishable_from_unknown_id(api, writer):
    hidden = create_paper({"title": "Secret", "hidden": True}).id
    for client in (api, writer):
        assert client.get(f"papers/{hidden}/").json() == client.get("papers/987654/").json()
    assert api.read("changes/")["results"] == []
    assert b"noRecordsMatch" in api.get("/oai/?verb=ListIdentifiers&metadataPrefix=oai_dc").content


def test_hidden_text_former_names_sources_and_actors_appear_in_no_response(api, tides):
    assert {"barnacles", "renn"} <= set(dump_responses(api).replace('"', " ").split())
    edit_paper(tides.pk, {"text_hidden": True, "abstract": "New."}, actor="curator-kim")
    rename_privately(tides.byline[1][0], {"name": "Una Fell"}, actor="curator-kim")
    text = dump_responses(api, "chunks/?q=barnacles", "authors/?q=renn")
    assert "una fell" in text
    for private in ("barnacles", "renn", "ada-x1", "private note", "curator-kim", "we parse"):
        assert private not in text
    assert api.read("authors/?q=renn")["count"] == api.read("chunks/")["count"] == 0


def test_write_token_cannot_erase_or_read_hidden_data(writer, tides):
    edit_paper(tides.pk, {"text_hidden": True})
    path = f"papers/{tides.pk}/chunks/"
    assert writer.send("PUT", path, writer.read(path)).status_code == 403
    assert tides.chunks.count() == 4
    edit_paper(tides.pk, {"hidden": True, "publisher": "Secret Press"})
    assert writer.send("PATCH", f"papers/{tides.pk}/", {"year": 1999}).status_code == 404
    same = {"title": tides.title, "doi": tides.doi, "publisher": "Reef Press"}
    (result,) = writer.send_valid("POST", "papers/bulk/", [same])["results"]
    assert (result["id"], "Secret" in str(result)) == (None, False)
