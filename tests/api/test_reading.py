from urllib.parse import quote

import pytest

from papers.bibliography.record import Identifier, Reference, Review
from papers.search import SearchUnavailable
from papers.services.merge import merge_authors, merge_papers
from papers.services.papers import delete_paper, edit_paper
from papers.services.venues import edit_venue
from papers.services.versions import link_versions
from papers.undo import undo_batch
from tests.api.client import get_error_fields
from tests.api.conftest import ORCID
from tests.support.factories import add_paper, load_records, make_record


def test_paper_detail_equals_its_list_item(api, tides):
    paper = api.read(f"papers/{tides.pk}/")
    assert api.get_all_results("papers/") == [paper]
    assert (
        paper.items()
        >= {
            "id": tides.pk,
            "url": f"http://testserver/papers/{tides.pk}/",
            "title": "Parsing Tide Tables",
            "year": 2021,
            "authors": [{"id": number, "name": name} for number, name in tides.byline],
            "editors": [{"given": "Tia", "family": "Venn", "suffix": "", "literal": ""}],
            "venue": {"id": tides.venue_id, "slug": "fern", "name": "FERN"},
            "doi": "10.5555/fern/7",
            "arxiv_id": "2104.01234",
            "keywords": ["tides", "parsing"],
            "has_full_text": True,
            "retracted": False,
        }.items()
    )
    assert {"scheme": "doi", "value": "10.5555/fern/7"} in paper["identifiers"]


def test_paper_with_only_a_title_has_every_field(api, tides):
    minimal = api.read(f"papers/{add_paper('Preface').pk}/")
    assert minimal.keys() == api.read(f"papers/{tides.pk}/").keys()
    assert [minimal[name] for name in ("venue", "year", "doi", "authors")] == [None, None, None, []]


def test_fields_parameter_selects_any_single_field(api, tides):
    paper = api.read(f"papers/{tides.pk}/")
    for field, value in paper.items():
        assert api.get_all_results(f"papers/?fields={field}") == [{field: value}]
    assert api.read(f"papers/{tides.pk}/?fields=id,year") == {"id": tides.pk, "year": 2021}


def test_paper_list_applies_query_filters_and_facets(api, tides):
    add_paper("Tide Pools", ["Ivo Renn"], year=2019, venue="MOSS")
    add_paper("Dunes", ["Wen Tao"], year=2019, venue="MOSS")
    ivo = tides.byline[1][0]
    page = api.read("papers/?q=tide&facets=year,venue,author&ordering=year")
    assert [paper["title"] for paper in page["results"]] == ["Tide Pools", tides.title]
    assert page["count"] == 2
    assert {"value": 2019, "label": "2019", "count": 1} in page["facets"]["year"]
    assert {"value": "fern", "label": "FERN", "count": 1} in page["facets"]["venue"]
    assert page["facets"]["author"][0] == {"value": ivo, "label": "Ivo Renn", "count": 2}
    assert api.values(f"papers/?author={ivo}&venue=moss") == ["Tide Pools"]
    assert api.read("papers/?year=2019&year=2021")["count"] == 3
    assert "facets" not in api.read("papers/")


def test_paper_detail_resolves_any_identifier_scheme(api, catalogue):
    punctuated_doi = "10.5555/(sici)1:2<3>#4;5?6,7"
    identifiers = [
        ("doi", punctuated_doi),
        ("openreview", "-Ab_9"),
        ("acl", "P19-1001"),
        ("s2", "x/1"),
    ]
    paper = add_paper("Odd", identifiers=[Identifier(*pair) for pair in identifiers], text=["Hi."])
    old = add_paper("Old", identifiers=[Identifier("arxiv", "cs/0112017")])
    for name in (*map(":".join, identifiers), f"doi:{punctuated_doi.upper()}", "acl:p19-1001"):
        for safe in ("/:", ""):
            assert api.read(f"papers/{quote(name, safe)}/")["id"] == paper.pk
        assert api.values(f"papers/{quote(name)}/chunks/", "text") == ["Hi."]
    assert api.read("papers/arxiv:cs/0112017v2/")["id"] == old.pk
    for name in ("doi:10.5555/none", "nonsense", "0", "9" * 30, "%00", "-1", "²"):
        assert api.get(f"papers/{name}/").status_code == 404


def test_lookup_returns_results_in_request_order(api, tides, django_assert_max_num_queries):
    merged, hidden = add_paper("Twin"), add_paper("Secret")
    merge_papers(tides.pk, merged.pk)
    edit_paper(hidden.pk, {"hidden": True})
    names = ["https://doi.org/10.5555/FERN/7", "\0", merged.pk, str(hidden.pk), "arxiv:2104.01234"]
    names += [f"doi:10.5555/{number}" for number in range(495)]
    with django_assert_max_num_queries(5):
        results = api.send_valid("POST", "papers/lookup/?fields=year", {"ids": names})["results"]
    assert [match["id"] for match in results] == list(map(str, names))
    expected = {"year": 2021}
    papers = [match["paper"] for match in results]
    assert papers == [expected, None, expected, None, expected] + [None] * 495
    assert get_error_fields(api.send("POST", "papers/lookup/", {"ids": [*names, 1]})) == (
        400,
        ["ids"],
    )


def test_merged_entity_redirects_to_its_survivor(api, tides):
    duplicate = add_paper("Twin", ["I. Renn"])
    merge_authors(tides.byline[1][0], duplicate.byline[0][0])
    merge_papers(tides.pk, duplicate.pk)
    edit_venue(tides.venue_id, {"slug": "estuaries"})
    for old, new in {
        f"papers/{duplicate.pk}/": f"papers/{tides.pk}/",
        f"papers/{duplicate.pk}/chunks/?page_size=1": f"papers/{tides.pk}/chunks/?page_size=1",
        f"authors/{duplicate.byline[0][0]}/": f"authors/{tides.byline[1][0]}/",
        "venues/fern/": f"venues/{tides.venue_id}/",
    }.items():
        response = api.get(old)
        assert (response.status_code, response["Location"]) == (
            301,
            f"http://testserver/api/v1/{new}",
        )
    assert api.read(f"chunks/?paper={duplicate.pk}")["count"] == 4


def test_deleted_or_undone_paper_returns_410(api, tides):
    imported = load_records(make_record("Undone"))
    undo_batch(imported.batch.pk)
    delete_paper(tides.pk)
    for path in (
        f"papers/{tides.pk}/",
        f"papers/{tides.pk}/reviews/",
        f"papers/{imported.outcomes[0].paper_id}/",
    ):
        assert api.get(path).status_code == 410
    for without_papers in (f"authors/{tides.byline[0][0]}/", "venues/fern/"):
        assert api.get(without_papers).status_code == 404


def test_paper_sub_resources_list_their_rows(api, tides):
    cited = Reference(Identifier("doi", "10.5555/fern/7"), text="Moss 2021")
    later = add_paper(
        "Parsing Tide Tables Again",
        references=[Reference(title="Elsewhere", year=1999), cited],
        reviews=[Review(text="Sound.", rating=8), Review(kind="decision", title="Accept")],
    )
    references = api.get_all_results(f"papers/{later.pk}/references/?page_size=1")
    assert [item["paper"] for item in references] == [None, {"id": tides.pk, "title": tides.title}]
    assert api.values(f"papers/{later.pk}/reviews/?page_size=1", "rating") == [8, None]
    assert api.values(f"papers/{tides.pk}/citations/") == [later.title]
    assert api.values(f"papers/{tides.pk}/related/") == [later.title]
    link_versions(tides.pk, later.pk)
    assert api.values(f"papers/{later.pk}/versions/") == [tides.title]
    ada, ivo = api.get_all_results(f"papers/{tides.pk}/authors/")
    assert (ada["family"], ada["affiliation"], ada["orcid"]) == (
        "Van Moss",
        "Fern Institute",
        ORCID,
    )
    assert (ivo["name"], ivo["orcid"]) == ("Ivo Renn", None)


def test_author_and_venue_lists_filter_and_sort(api, tides):
    add_paper("Dunes", ["Ivo Renn", "Søren Łatka"], venue="MOSS")
    assert api.values("authors/", "name") == ["Søren Łatka", "Ivo Renn", "Ada Van Moss"]
    assert api.values("authors/?q=latka+so", "name") == ["Søren Łatka"]
    assert api.values("authors/?ordering=-paper_count", "paper_count") == [2, 1, 1]
    ada = api.read(f"authors/orcid:{ORCID}/")
    assert (
        api.get_all_results(f"authors/?id={ada['id']}")
        == [ada]
        == [api.read(f"authors/{ada['id']}/")]
    )
    assert (ada["name"], ada["orcid"], ada["paper_count"]) == ("Ada Van Moss", ORCID, 1)
    assert api.values("venues/", "slug") == ["fern", "moss"]
    assert api.get_all_results("venues/?q=fer&kind=conference") == [api.read("venues/fern/")]
    assert api.get_all_results("venues/?kind=journal") == []


def test_chunk_search_returns_scores_offsets_citations_and_context(api, tides):
    other = add_paper("Dunes", text=["Barnacles, barnacles, barnacles.", "Sand."])
    best, second = api.get_all_results("chunks/?q=barnacles&page_size=1")
    assert best["paper"]["id"] == other.pk
    assert best["score"] > second["score"] > 0
    assert (second["index"], second["start_char"], second["end_char"]) == (2, 69, 104)
    assert second["paper"]["citation"] == (
        "Ada Van Moss and Ivo Renn (2021). Parsing Tide Tables. FERN. https://doi.org/10.5555/fern/7"
    )
    assert api.read(f"chunks/{second['id']}/") == second | {"score": None}
    (hit,) = api.get_all_results(f"chunks/?q=barnacles&paper={tides.pk}&context=2")
    indexes = [[chunk["index"] for chunk in hit[side]] for side in ("before", "after")]
    assert indexes == [[0, 1], [3]]
    assert api.get_all_results(f"chunks/?paper={tides.pk}") == api.get_all_results(
        f"papers/{tides.pk}/chunks/"
    )
    assert api.read("chunks/?q=barnacles&year=2021")["count"] == 1
    assert api.read(f"chunks/?paper={tides.pk}&id={other.pk}")["count"] == 0
    assert api.read("chunks/?paper=999999")["count"] == 0


@pytest.mark.parametrize("path", ["papers/", "papers/?q=tide", "authors/", "venues/", "changes/"])
def test_query_count_does_not_grow_with_page_size(api, path, django_assert_max_num_queries):
    load_records(
        *(make_record(f"Tide {n}", [f"Ada Moss{'s' * n}"], venue=f"V{'v' * n}") for n in range(25))
    )
    api.read(path)
    with django_assert_max_num_queries(5):
        assert len(api.read(path)["results"]) >= 20


def test_unavailable_index_returns_503(api, tides, monkeypatch):
    def raise_unavailable(*arguments, **options):
        raise SearchUnavailable("The index is being rebuilt.")

    monkeypatch.setattr("papers.api.views.papers.search_papers", raise_unavailable)
    response = api.get("papers/?q=tide")
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert response.json()["detail"] == "The index is being rebuilt."
