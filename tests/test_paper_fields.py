"""Every field in PAPER_FIELDS passes through import, export, merge, editing, the API and the site.

A new plain field needs no change here, unless only certain values are valid for it.
"""

import json

import msgspec
import pytest

from papers.bibliography.fields import INTERNAL_PAPER_FIELDS, get_field_names
from papers.bibliography.record import Record
from papers.changelog.diff import describe_changes, get_entity_changes
from papers.changelog.registry import PAPER
from papers.formats import jsonl
from papers.models import Paper
from papers.selectors.records import iter_records
from papers.services.merge import merge_papers
from papers.services.papers import create_paper, edit_paper
from papers.undo import undo_batch
from tests.admin.client import AdminClient
from tests.api.client import ApiClient
from tests.support.factories import import_papers

pytestmark = pytest.mark.django_db

PLAIN_FIELDS = get_field_names(plain=True, editable=True)
# Fields of `Record` that control an import or describe its other fields.
RECORD_METADATA = {
    *("authors_truncated", "derived", "extra", "provider", "provider_id", "supplement"),
    *("partial_text", "withheld", "modified_at", "place"),
}
# An original and an updated value, for the fields whose type alone does not give valid ones.
VALUES_BY_FIELD = {
    "kind": ("article", "conference"),
    "year": (2020, 2021),
    "keywords": (["kelp"], ["herons"]),
    "retracted": (True, True),  # `retraction_notice` requires it.
    "cite_key": ("moss:kelp", "moss:kelp"),
}
VALUES_BY_TYPE = {int | None: (7, 8), float | None: (1.5, 2.5), bool: (True, True)}
STRUCTURED_VALUES = {
    "authors": [{"name": {"given": "Ada", "family": "Moss"}, "affiliation": "Fen College"}],
    "editors": [{"given": "Ivo", "family": "Renn"}],
    "venue": {"name": "FERN", "slug": "fern", "kind": "conference"},
    "links": [{"kind": "code", "url": "https://example.org/kelp"}],
    "identifiers": [{"scheme": "doi", "value": "10.5555/kelp"}],
    "chunks": [{"index": 0, "text": "Kelp grows.", "start_char": 0, "end_char": 11}],
    "reviews": [{"key": "r1", "kind": "review", "text": "Convincing."}],
    "references": [{"text": "Tao, W. Tides."}],
}


def make_values(names, *, updated=False):
    """Return a valid, non-default value for each of the fields `names`, in its JSON form."""
    values = {}
    for name in names:
        texts = (f"Original {name}", f"Updated {name}")
        pair = VALUES_BY_FIELD.get(name) or VALUES_BY_TYPE.get(Record.__annotations__[name], texts)
        values[name] = STRUCTURED_VALUES.get(name, pair[updated])
    return values


def get_columns(paper, names=PLAIN_FIELDS):
    return Paper.objects.values(*names).get(pk=paper.pk)


def export_values(paper, names):
    (line,) = jsonl.write(iter_records([paper.pk], complete=True))
    return {name: json.loads(line).get(name) for name in names}


@pytest.fixture
def import_values(tmp_path):
    def import_values(values):
        path = tmp_path / "papers.jsonl"
        path.write_text(json.dumps({"format": "paper-catalogue/1", **values}) + "\n")
        import_papers(path)
        return Paper.objects.get()

    return import_values


@pytest.fixture
def paper(import_values):
    return import_values(make_values(get_field_names()))


def test_each_column_of_paper_is_declared_or_internal():
    columns = {field.name for field in Paper._meta.concrete_fields}
    declared = set(get_field_names())
    assert declared.isdisjoint(INTERNAL_PAPER_FIELDS)
    assert columns == (declared - set(PAPER.children)) | INTERNAL_PAPER_FIELDS


def test_record_has_exactly_the_declared_fields_and_its_metadata():
    assert set(Record.__struct_fields__) == {*get_field_names(), *RECORD_METADATA}


def test_plain_fields_have_the_same_default_in_record_and_paper():
    defaults = msgspec.structs.asdict(Record())
    for name in get_field_names(plain=True):
        assert defaults[name] == PAPER.defaults[name], name


def test_import_stores_each_field_and_export_has_only_the_public_ones(paper):
    public, private = get_field_names(public=True), get_field_names(public=False)
    assert get_columns(paper) == make_values(PLAIN_FIELDS)
    assert export_values(paper, public) == make_values(public)
    assert export_values(paper, private) == dict.fromkeys(private)


def test_reimport_updates_each_plain_field_unless_it_is_curated(paper, import_values):
    # The title stays, so that the record still matches the paper.
    names = [name for name in PLAIN_FIELDS if name != "title"]
    original, updated = make_values(get_field_names()), make_values(names, updated=True)
    assert get_columns(import_values(original | updated), names) == updated

    edit_paper(paper.pk, make_values(names))
    revised = original | updated | {"links": [{"kind": "data", "url": "https://example.org/d"}]}
    assert get_columns(import_values(revised), names) == make_values(names)


def test_merge_into_an_empty_paper_copies_each_field(paper):
    survivor = Paper.objects.get(pk=create_paper({"title": paper.title}).id)
    merge_papers(survivor.pk, paper.pk)
    names = get_field_names(public=True, editable=True)
    assert export_values(survivor, names) == make_values(names)
    assert get_columns(survivor) == make_values(PLAIN_FIELDS)


def test_merge_takes_each_selected_plain_field_from_the_duplicate(paper):
    duplicate_id = create_paper(make_values(PLAIN_FIELDS, updated=True)).id
    names = get_field_names(plain=True, mergeable=True)
    merge_papers(paper.pk, duplicate_id, take=names)
    assert get_columns(paper, names) == make_values(names, updated=True)


def test_edit_of_each_plain_field_is_stored_shown_in_history_and_undone(paper):
    original, updated = make_values(PLAIN_FIELDS), make_values(PLAIN_FIELDS, updated=True)
    batch = edit_paper(paper.pk, updated).batch
    assert get_columns(paper) == updated

    differences = describe_changes(get_entity_changes("paper", paper.pk))[0].differences
    changed = {name for name in PLAIN_FIELDS if original[name] != updated[name]}
    assert {difference.field for difference in differences} >= changed
    undo_batch(batch.pk)
    assert get_columns(paper) == original


def test_admin_form_saves_each_plain_field(paper, admin_client, admin_user):
    names = [name for name in PLAIN_FIELDS if name != "normalized_citation_count"]  # Import only.
    updated = make_values(names, updated=True)
    form_data = updated | {"keywords": "\n".join(updated["keywords"])}
    AdminClient(admin_client, admin_user).edit(paper, **form_data)
    assert get_columns(paper, names) == updated


def test_api_reads_and_writes_each_public_plain_field(paper):
    api, path = ApiClient.create_writer(), f"papers/{paper.pk}/"
    body = api.send("GET", path).json()
    readable = get_field_names(plain=True, public=True)
    assert {name: body.get(name) for name in readable} == make_values(readable)
    assert body.keys().isdisjoint(get_field_names(public=False))

    writable = get_field_names(plain=True, public=True, editable=True)
    assert api.send("PATCH", path, make_values(writable, updated=True)).status_code == 200
    assert get_columns(paper, writable) == make_values(writable, updated=True)


def test_paper_page_lists_each_detail_field_and_no_private_one(paper, client):
    html = client.get(paper.get_absolute_url()).text
    for name, value in make_values(
        get_field_names(plain=True, public=True, in_details=True)
    ).items():
        assert f"<dd>{value}" in html, name
    for name in get_field_names(public=False):
        assert f"Original {name}" not in html
