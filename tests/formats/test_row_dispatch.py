"""Each object of a JSON or JSON Lines file is read in its own format."""

import json

import pytest
from django.core.management.base import CommandError

from papers.models import Paper
from tests.formats.samples import to_json_lines
from tests.support.factories import import_papers

DOI_ORG_ITEM = {
    "member": "1",
    "DOI": "10.5555/resolved",
    "type": "paper-conference",
    "title": "Resolved by doi.org",
    "author": [{"given": "Ada", "family": "Moss"}, {"literal": "Fen Survey Group"}],
    "reference": [{"key": "r1", "DOI": "10.5555/cited"}],
}
CSL_ITEM = {
    "id": "tolk2020",
    "type": "article-journal",
    "title": "Written by Zotero",
    "author": [
        {"given": "Femke", "non-dropping-particle": "van der", "family": "Tolk"},
        {"literal": "Bog Research Council"},
    ],
    "PMID": "123456",
}
CROSSREF_WORK = {
    "DOI": "10.5555/work",
    "type": "journal-article",
    "title": ["Deposited with Crossref"],
    "subtitle": ["A subtitle"],
    "author": [{"given": "Bo", "family": "Lind"}],
}
OPENALEX_WORK = {
    "id": "https://openalex.org/W1",
    "type": "article",
    "title": "Indexed by OpenAlex",
    "authorships": [{"raw_author_name": "Cy Reed"}],
}
ITEMS = [DOI_ORG_ITEM, CSL_ITEM, CROSSREF_WORK, OPENALEX_WORK]
EXPECTED_AUTHORS = {
    "Resolved by doi.org": ["Ada Moss", "Fen Survey Group"],
    "Written by Zotero": ["Femke van der Tolk", "Bog Research Council"],
    "Deposited with Crossref: A subtitle": ["Bo Lind"],
    "Indexed by OpenAlex": ["Cy Reed"],
}


def get_authors_by_title():
    return {paper.title: [name for _, name in paper.byline] for paper in Paper.objects.all()}


@pytest.fixture
def import_text(empty_catalogue, write_file):
    return lambda text, *options: import_papers(write_file(text, "items.json"), *options)


@pytest.mark.parametrize("serialize", [json.dumps, to_json_lines])
@pytest.mark.parametrize("first_index", range(len(ITEMS)))
def test_first_item_does_not_decide_format_of_other_items(import_text, serialize, first_index):
    report = import_text(serialize(ITEMS[first_index:] + ITEMS[:first_index]))

    assert report["problems"] == []
    assert get_authors_by_title() == EXPECTED_AUTHORS
    resolved = Paper.objects.get(doi="10.5555/resolved")
    assert (resolved.kind, resolved.references.get().value) == ("conference", "10.5555/cited")
    assert Paper.objects.get(identifiers__value="123456").cite_key == "tolk2020"


@pytest.mark.parametrize("serialize", [json.dumps, to_json_lines])
def test_api_envelopes_after_a_bare_item_are_unwrapped(import_text, serialize):
    envelopes = [
        {"status": "ok", "message": DOI_ORG_ITEM},
        {"status": "ok", "message": {"items": [CROSSREF_WORK]}},
        {"meta": {"count": 1}, "results": [OPENALEX_WORK]},
        {"meta": {"count": 0}, "results": []},
    ]
    assert import_text(serialize([CSL_ITEM, *envelopes]))["problems"] == []
    assert get_authors_by_title() == EXPECTED_AUTHORS


def test_openreview_notes_separated_by_other_items_form_one_paper(import_text):
    submission = {"id": "Forum0001", "forum": "Forum0001", "content": {"title": "Submitted"}}
    review = {"id": "Note00001", "forum": "Forum0001", "content": {"review": "Good", "rating": 7}}

    report = import_text(to_json_lines([CSL_ITEM, review, OPENALEX_WORK, submission]))

    assert (report["read"], report["created"]) == (3, 3)
    assert Paper.objects.get(title="Submitted").reviews.get().rating == 7


def test_items_of_every_format_before_a_truncation_are_imported(import_text):
    with pytest.raises(CommandError, match="cut off after item 4"):
        import_text(json.dumps(ITEMS).removesuffix("]"))
    assert get_authors_by_title() == EXPECTED_AUTHORS


def test_format_option_applies_to_every_item(import_text):
    import_text(json.dumps([CROSSREF_WORK, OPENALEX_WORK]), "--format", "csl-json")
    assert get_authors_by_title() == {
        "Deposited with Crossref": ["Bo Lind"],
        "Indexed by OpenAlex": [],
    }


def test_crossref_reference_keeps_its_series_title(import_text):
    reference = {"key": "r1", "series-title": "Survival of Mosses", "author": "Lind"}
    import_text(json.dumps({**CROSSREF_WORK, "reference": [reference]}))
    assert Paper.objects.get().references.get().text == "Lind, Survival of Mosses"


@pytest.mark.parametrize("marker", [{"literal": "et al."}, {"family": "others"}])
def test_csl_omission_marker_is_not_an_author(import_text, marker):
    import_text(json.dumps({**CSL_ITEM, "author": [{"family": "Moss"}, marker]}))
    assert get_authors_by_title() == {"Written by Zotero": ["Moss"]}
