import pytest

from papers.api import viewsets
from papers.bibliography.record import Identifier
from papers.models import Batch, Change, Paper
from papers.services.papers import delete_paper, edit_paper
from papers.undo import undo_batch
from tests.api.client import get_error_fields
from tests.api.conftest import ORCID, TEXT
from tests.support.factories import add_paper, load_records, make_record

DUNES = {
    "title": "Dunes",
    "year": 2020,
    "authors": ["Renn, Ivo", {"given": "Wen", "family": "Tao", "affiliation": "Reef Council"}],
    "venue": "FERN",
    "doi": "https://doi.org/10.5555/DUNES",
}


def test_created_paper_links_to_existing_authors_and_venue(api, writer, tides):
    response = writer.send("POST", "papers/", DUNES)
    paper = response.json()
    assert response.status_code == 201
    assert api.read(response["Location"]) == paper
    assert paper["authors"][0] == {"id": tides.byline[1][0], "name": "Ivo Renn"}
    assert (paper["venue"]["id"], paper["doi"]) == (tides.venue_id, "10.5555/dunes")
    assert api.values("papers/?q=dunes") == ["Dunes"]
    assert get_error_fields(writer.send("POST", "papers/", DUNES)) == (400, ["doi"])


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_unmodified_response_is_accepted_and_changes_nothing(writer, tides, method):
    changes = Change.objects.count()
    paths = [f"papers/{tides.pk}/", f"authors/{tides.byline[0][0]}/", "venues/fern/"]
    for path in paths + [f"papers/{tides.pk}/chunks/"] * (method == "PUT"):
        data = writer.read(path)
        assert writer.send_valid(method, path, data) == data
    assert Change.objects.count() == changes


def test_modified_response_preserves_data_that_responses_omit(writer, tides):
    path = f"papers/{tides.pk}/"
    paper = writer.read(path)
    paper["authors"].reverse()
    paper["venue"]["name"] = "MOSS"
    paper["doi"] = "10.5555/new"
    edited = writer.send_valid("PUT", path, paper)
    assert (edited["authors"], edited["venue"]["slug"]) == (paper["authors"], "moss")
    assert {item["value"] for item in edited["identifiers"]} == {"10.5555/new", "2104.01234"}
    ada = writer.get_all_results(f"{path}authors/")[1]
    assert (ada["family"], ada["affiliation"]) == ("Van Moss", "Fern Institute")
    assert tides.identifiers.get(scheme="arxiv").role == "named"
    cleared = writer.send_valid("PATCH", path, {"doi": None, "venue": None, "citation_count": None})
    assert (cleared["doi"], cleared["venue"], cleared["citation_count"]) == (None, None, None)
    assert get_error_fields(writer.send("PATCH", path, {"cite_key": "mine"})) == (400, ["cite_key"])


def test_update_is_logged_survives_import_and_can_be_undone(api, writer):
    paper = add_paper("Teh Tides", ["Ada Moss"])
    writer.send_valid("PATCH", f"papers/{paper.pk}/", {"title": "The Tides"})
    batch = Batch.objects.latest("pk")
    assert batch.actor == "token sync"
    load_records(make_record("Teh Tides", ["Ada Moss"]))
    assert api.values("papers/") == ["The Tides"]
    undo_batch(batch.pk)
    assert api.values("papers/") == ["Teh Tides"]


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [("authors", {"name": "Tia Venn", "orcid": ORCID}, {"name": "T. Venn"}),
     ("venues", {"name": "MOSS", "kind": "journal"}, {"name": "Moss Letters"})],
)  # fmt: skip
def test_author_and_venue_can_be_created_merged_updated_and_deleted(
    api, writer, kind, first, second
):
    created, other = (writer.send_valid("POST", f"{kind}/", body) for body in (first, second))
    path = f"{kind}/{created['id']}/"
    assert created.items() >= first.items()
    assert writer.send_valid("PUT", path, created) == created
    assert api.get(path).status_code == 404

    link = {"authors": [other["id"]]} if kind == "authors" else {"venue": other["id"]}
    paper = writer.send_valid("POST", "papers/", {"title": "Dunes", **link})
    assert (
        writer.send_valid("POST", f"{path}merge/", {"duplicate": other["id"]})["paper_count"] == 1
    )
    writer.send_valid("PUT", path, writer.read(path) | {"name": "New Name"})
    assert api.read(path)["name"] == "New Name"
    assert writer.send("DELETE", path).status_code == 400
    writer.send_valid("DELETE", f"papers/{paper['id']}/")
    writer.send_valid("DELETE", path)
    assert writer.get(path).status_code == 410


def test_write_to_merged_paper_is_rejected(api, writer, tides):
    other = add_paper("Twin", publisher="Reef Press")
    merge = f"papers/{tides.pk}/merge/"
    assert writer.send_valid("POST", merge, {"duplicate": other.pk})["publisher"] == "Reef Press"
    response = writer.send("DELETE", f"papers/{other.pk}/")
    assert (response.status_code, response.json()["code"]) == (410, "merged")
    for duplicate in (other.pk, tides.pk, 987654):
        assert get_error_fields(writer.send("POST", merge, {"duplicate": duplicate})) == (
            400,
            ["duplicate"],
        )
    assert api.values("papers/", "id") == [tides.pk]


def test_put_replaces_all_chunks(api, writer, tides):
    path = f"papers/{tides.pk}/chunks/"
    assert get_error_fields(writer.send("PUT", path, writer.read(f"{path}?page_size=2"))) == (
        400,
        ["next"],
    )
    assert api.values(path, "text") == TEXT
    writer.send_valid(
        "PUT", path, [{"text": "Kelp sways.", "section": "1 Kelp"}, {"text": "It rests."}]
    )
    assert api.values(path, "start_char") == [0, 13]
    assert api.values("chunks/?q=kelp", "section") == ["1 Kelp"]
    assert api.get_all_results("chunks/?q=barnacles") == []
    writer.send_valid("PUT", path, [])
    assert not api.read(f"papers/{tides.pk}/")["has_full_text"]


def test_stale_if_match_returns_412_for_every_write(writer, tides):
    path = f"papers/{tides.pk}/"
    old = {"If-Match": writer.get(path)["ETag"]}
    new = {"If-Match": writer.send("PATCH", path, {"year": 2022}, old)["ETag"]}
    for method, part, body in (
        ("PATCH", "", {"year": 2023}),
        ("DELETE", "", None),
        ("PUT", "chunks/", []),
        ("POST", "merge/", {"duplicate": add_paper("Twin").pk}),
    ):
        for tag in (old["If-Match"], '"other"', "junk", ""):
            assert writer.send(method, path + part, body, {"If-Match": tag}).status_code == 412
    assert writer.send_valid("PATCH", path, {"volume": "1"}, headers=new)["year"] == 2022
    writer.send_valid("PATCH", path, {"volume": "2"}, headers={"If-Match": "*"})


def test_if_match_accepts_etag_of_compressed_response(writer, tides):
    path = f"papers/{tides.pk}/"
    writer.send_valid("PATCH", path, {"abstract": "Long. " * 1000})
    compressed = writer.get(path, headers={"Accept-Encoding": "gzip"})
    assert compressed["Content-Encoding"] == "gzip"
    condition = {"If-Match": compressed["ETag"]}
    assert writer.send("PATCH", path, {"year": 2022}, condition).status_code == 200
    assert writer.send("PATCH", path, {"year": 2023}, condition).status_code == 412


@pytest.mark.parametrize("conditional", [True, False])
def test_concurrent_write_after_lookup_is_not_lost(writer, tides, monkeypatch, conditional):
    path = f"papers/{tides.pk}/"
    headers = {"If-Match": writer.get(path)["ETag"]} if conditional else {}
    identifiers = [*writer.read(path)["identifiers"], {"scheme": "pmid", "value": "17"}]
    get_actor = viewsets.get_actor

    def write_concurrently(request):
        edit_paper(tides.pk, {"year": 1999, "identifiers": identifiers})
        return get_actor(request)

    monkeypatch.setattr(viewsets, "get_actor", write_concurrently)
    response = writer.send("PATCH", path, {"doi": "10.5555/new"}, headers)
    assert response.status_code == (412 if conditional else 200)
    assert Paper.objects.get().doi == ("10.5555/fern/7" if conditional else "10.5555/new")
    assert {"scheme": "pmid", "value": "17"} in writer.read(path)["identifiers"]


def get_actions(report):
    return [result["action"] for result in report["results"]]


def test_bulk_upsert_reports_each_paper_in_order(api, writer):
    papers = [DUNES, {"year": 2020}, {"title": "Kelp", "key": "k1", "doi": "nonsense"}]
    first = writer.send_valid("POST", "papers/bulk/", papers)
    assert get_actions(first) == ["created", "skipped", "created"]
    assert (first["read"], first["created"], first["skipped"]) == (3, 2, 1)
    assert first["results"][1] == {"action": "skipped", "id": None, "messages": ["it has no title"]}
    assert "nonsense" in first["results"][2]["messages"][0]
    dunes = first["results"][0]["id"]
    assert api.values(f"papers/{dunes}/authors/", "affiliation") == ["", "Reef Council"]

    again = writer.send_valid("POST", "papers/bulk/", papers)
    assert get_actions(again) == ["unchanged", "skipped", "unchanged"]
    revised = [DUNES | {"year": 2021}, {"title": "Seaweed", "key": "k1"}]
    assert get_actions(writer.send_valid("POST", "papers/bulk/", revised)) == ["updated", "updated"]
    assert api.values("papers/") == ["Dunes", "Seaweed"]
    assert get_actions(writer.send_valid("POST", "papers/bulk/?source=other", [DUNES])) == [
        "unchanged"
    ]
    assert api.read(f"papers/{dunes}/")["year"] == 2021


def test_bulk_upsert_updates_papers_that_have_an_id(api, writer, tides):
    data = api.read(f"papers/{tides.pk}/")
    papers = [data, data | {"year": 2022}, data | {"cite_key": "another"}, data | {"month": 13}]
    papers += [{"id": 987654, "title": "Lost"}, {"title": "T", "venue": 987654}]
    report = writer.send_valid("POST", "papers/bulk/", papers)
    assert get_actions(report) == ["unchanged", "updated", *["skipped"] * 4]
    assert all(result["messages"] for result in report["results"][2:])
    assert api.values("papers/", "year") == [2022]
    assert get_error_fields(writer.send("POST", "papers/bulk/", [{"year": "x"}])) == (
        400,
        ["[0].year"],
    )
    assert writer.send("POST", "papers/bulk/", [DUNES] * 1001).status_code == 400


@pytest.mark.parametrize("status", ["hidden", "deleted"])
def test_error_messages_do_not_quote_a_non_public_paper(writer, status):
    doi = "10.5555/secret"
    secret = add_paper("Secret", ["Ada Moss", "Ivo Renn"], identifiers=[Identifier("doi", doi)])
    edit_paper(secret.pk, {"hidden": True})
    if status == "deleted":
        delete_paper(secret.pk)
    (ada, _), (ivo, _) = secret.byline
    responses = [
        writer.send("POST", "papers/", {"title": "Tide tables", "doi": doi}),
        writer.send("POST", "papers/bulk/", [{"title": "Tide tables", "doi": doi}]),
    ]
    if status == "hidden":
        responses.append(writer.send("POST", f"authors/{ada}/merge/", {"duplicate": ivo}))
    for response in responses:
        text = response.content.decode()
        assert (f"the {status} paper {secret.pk}" in text, "Secret" in text) == (True, False)


def test_retraction_notice_without_retracted_is_rejected(writer, tides):
    response = writer.send("PATCH", f"papers/{tides.pk}/", {"retraction_notice": "Made up."})
    assert (response.status_code, "requires retracted" in response.text) == (400, True)


def test_retraction_notice_is_empty_when_paper_is_not_retracted(api, writer, tides):
    path = f"papers/{tides.pk}/"
    writer.send("PATCH", path, {"retracted": True, "retraction_notice": "Made up."})
    writer.send("PUT", path, api.get(path).json() | {"retracted": False})
    assert api.get(path).json()["retraction_notice"] == ""
