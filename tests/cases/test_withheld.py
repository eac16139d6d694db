"""Values that OpenReview later withholds are permanently removed from public responses."""

import json
from pathlib import Path

import pytest
from django.test import Client

from papers.changelog.unit_of_work import UnitOfWork
from papers.models import Paper, Review, SourceRecord
from papers.services.papers import edit_paper
from papers.undo import undo_batch
from tests.formats.samples import make_flat_submission, make_note, make_paper_row
from tests.support.factories import import_papers
from tests.support.states import get_only_conflict

pytestmark = pytest.mark.usefixtures("catalogue")

FILES = Path(__file__).parent / "files"
FORUM = "AAAAAAAAA1"
TITLE = "Parsing tide tables from harbour almanacs"
CHAIRS = ["FERN.cc/2021/Conference/Program_Chairs"]
SECRET_FIELDS = {
    "authors": ["Sam Secret"],
    "abstract": "A secret method.",
    "keywords": ["secret"],
    "pdf": "/pdf/secret.pdf",
    "code": "https://example.org/secret",
}


@pytest.fixture
def import_notes(tmp_path):
    def run_import(*notes, options=()):
        path = tmp_path / "notes.json"
        path.write_text(json.dumps(notes))
        return import_papers(path, *options)

    return run_import


def build_submission(content=(), **fields):
    return make_note(FORUM, FORUM, "Submission", {"title": TITLE, **dict(content)}, **fields)


def build_review(key, text, **fields):
    return make_note(key, FORUM, "Official_Review", {"review": text}, **fields)


def make_private(value):
    return {"value": value, "readers": CHAIRS}


def get_public_text():
    """Return the pages, API responses, exports and OAI-PMH records of every paper, lower case."""
    paths = ["/papers/", "/authors/", "/api/v1/papers/", "/api/v1/authors/", "/papers/export.bib"]
    paths += ["/oai/?verb=ListRecords&metadataPrefix=oai_dc"]
    for paper_id in Paper.all_objects.values_list("pk", flat=True):
        paths += [f"/papers/{paper_id}/", f"/api/v1/papers/{paper_id}/reviews/"]
    responses = [Client().get(path) for path in paths]
    assert {response.status_code for response in responses} <= {200, 404}
    return " ".join(response.getvalue().decode() for response in responses).lower()


def get_review_texts():
    return list(Review.objects.values_list("text", flat=True))


def get_messages(report):
    return " ".join(problem["message"] for problem in report["problems"])


@pytest.mark.parametrize("runs", [["1", "2"], ["1", "2", "1"], ["12"], ["21"]], ids=str)
def test_private_submission_is_hidden_and_deleted_review_is_removed(runs):
    reports = [import_papers(*(FILES / f"openreview-{n}.json" for n in run)) for run in runs]
    public_text = get_public_text()
    assert "has a review that is later deleted" in public_text
    assert "later made private" not in public_text
    assert "laterdeleted" not in public_text
    messages = " ".join(map(get_messages, reports))
    assert "hid the paper" in messages
    assert "removed reviews" in messages or runs == ["21"]


def test_submission_that_was_never_public_creates_nothing(import_notes):
    report = import_notes(build_submission(readers=CHAIRS), build_review("r", "Sound."))
    assert (report["read"], report["skipped"], Paper.all_objects.count()) == (1, 1, 0)
    assert get_messages(report) == f"the submission {FORUM} is not public"


@pytest.mark.parametrize("field", SECRET_FIELDS)
def test_withheld_field_is_removed_and_an_older_file_does_not_restore_it(import_notes, field):
    public = build_submission({field: SECRET_FIELDS[field]})
    import_notes(public)
    assert "secret" in get_public_text()
    report = import_notes(build_submission({field: make_private(SECRET_FIELDS[field])}))
    assert (report["updated"], "no longer shows" in get_messages(report)) == (1, True)
    import_notes(public)
    import_notes(public, options=["--source", "mirror"])
    assert "secret" not in get_public_text()
    assert Client().get("/api/v1/papers/?q=secret").json()["results"] == []
    assert "secret" not in str(list(SourceRecord.objects.values_list("data"))).lower()


def test_withheld_authors_are_removed_from_curated_list_and_not_restored_by_reset(import_notes):
    import_notes(build_submission({"authors": ["Sam Secret"]}))
    paper_id = Paper.objects.get().pk
    edit_paper(paper_id, {"authors": ["Sam T. Secret"]})
    import_notes(build_submission({"authors": {"readers": CHAIRS}}))
    assert Paper.objects.get().byline == []
    edit_paper(paper_id, {"authors": ["Ivo Renn"]})
    edit_paper(paper_id, {}, hand_back=["authors"])
    assert "secret" not in get_public_text()


def test_timestamps_decide_between_an_omitted_field_and_its_value(import_notes):
    def import_authors(time, names):
        import_notes(build_submission({"authors": names} if names else {}, tmdate=time))
        return [name for _, name in Paper.objects.get().byline]

    assert import_authors(2, ["Ada Moss"]) == ["Ada Moss"]
    assert import_authors(1, None) == ["Ada Moss"]
    assert import_authors(3, None) == []
    assert import_authors(2, ["Ada Moss"]) == []
    assert import_authors(4, ["Ada Moss"]) == ["Ada Moss"]


def test_blind_submission_gains_its_authors(import_notes):
    import_notes(build_submission({"authors": make_private(["Ada Moss"])}))
    import_notes(build_submission({"authors": ["Ada Moss"]}))
    assert Paper.objects.get().authors.count() == 1


def test_v1_submission_that_becomes_anonymous_loses_its_authors(import_notes):
    for authors in (["Sam Secret"], ["Anonymous"]):
        content = {"title": TITLE, "authors": authors}
        invitation = "FERN.cc/2019/Conference/-/Blind_Submission"
        import_notes({"id": FORUM, "forum": FORUM, "invitation": invitation, "content": content})
    assert "secret" not in get_public_text()


@pytest.mark.parametrize("restriction", [{"readers": CHAIRS}, {"nonreaders": CHAIRS}, {"ddate": 5}])
def test_file_with_one_withheld_review_removes_only_that_review(import_notes, restriction):
    notes = [build_submission(), build_review("a", "Secret."), build_review("b", "Sound.")]
    import_notes(*notes)
    import_notes(build_review("a", "Secret.", **restriction))
    assert get_review_texts() == ["Sound."]
    import_notes(*notes, build_review("c", "Late."))
    assert get_review_texts() == ["Sound.", "Late."]


def test_partial_files_remove_no_reviews(import_notes):
    import_notes(build_submission())
    import_notes(build_review("a", "First."), build_review("b", "Second."))
    import_notes(build_review("a", "First."))
    import_notes(build_submission({"abstract": "New."}))
    assert get_review_texts() == ["First.", "Second."]


def test_complete_list_of_notes_removes_the_last_review(import_notes):
    older = build_submission(
        tmdate=1, details={"replies": [build_review("a", "Secret.", tmdate=2)]}
    )
    import_notes(older)
    import_notes(build_submission(tmdate=3, details={"replies": []}))
    import_notes(older)
    assert get_review_texts() == []


def test_withheld_field_of_a_review_is_removed(import_notes):
    def build_notes(wrap):
        content = {"review": "Sound.", "rating": wrap(3), "aside": wrap("Secret.")}
        return make_note("a", FORUM, "Official_Review", content)

    import_notes(build_submission(), build_notes(lambda value: value))
    import_notes(build_notes(make_private))
    import_notes(build_submission({"abstract": "New."}), build_notes(lambda value: value))
    assert list(Review.objects.values_list("text", "rating")) == [("Sound.", None)]


def test_withheld_decision_is_removed(import_notes):
    decision = make_note("d", FORUM, "Decision", {"decision": "Accept (secret)"})
    import_notes(build_submission(), decision)
    import_notes(build_submission(), decision | {"readers": CHAIRS})
    import_notes(build_submission(), decision)
    assert "secret" not in get_public_text()
    import_notes(decision | {"tmdate": 9})
    assert Paper.objects.get().decision == "Accept (secret)"


def test_paper_that_another_record_describes_stays_public_with_its_values(import_notes, tmp_path):
    import_notes(build_submission({"abstract": "Secret.", "authors": ["Ada Moss"]}))
    path = tmp_path / "published.bib"
    path.write_text(
        f"@inproceedings{{a, title={{{TITLE}}}, author={{Ada Moss}}, booktitle={{FERN 2021}},"
        " year=2021, abstract={Published.}}"
    )
    import_papers(path)
    import_notes(build_submission(readers=CHAIRS))
    paper = Paper.objects.public().get()
    assert (paper.title, paper.abstract, paper.authors.count()) == (TITLE, "Published.", 1)


@pytest.mark.parametrize(
    "row", [make_flat_submission(), make_paper_row()], ids=["summary", "paper row"]
)
def test_data_set_row_that_becomes_private_is_hidden(import_notes, row):
    import_notes(row)
    import_notes(row | {"readers": CHAIRS})
    assert (Paper.objects.count(), Paper.objects.public().count()) == (1, 0)


@pytest.mark.parametrize("review", [{"review": "Secret."}, {"id": "r", "review": "Secret."}])
def test_last_review_of_a_paper_row_is_removed_when_it_becomes_private(import_notes, review):
    import_notes(make_paper_row(review={"reviews": [review]}))
    import_notes(make_paper_row(review={"reviews": [review | {"readers": CHAIRS}]}))
    assert get_review_texts() == []


def test_later_note_updates_a_review_unless_a_curator_edited_it(import_notes):
    import_notes(build_submission(), build_review("a", "First.", tmdate=1))
    assert import_notes(build_review("a", "Second.", tmdate=2))["problems"] == []
    assert get_review_texts() == ["Second."]
    edit_paper(Paper.objects.get().pk, {"reviews": [{"key": "a", "text": "Edited."}]})
    import_notes(build_review("a", "Third.", tmdate=3))
    assert get_review_texts() == ["Edited."]


def test_withholding_every_field_under_a_new_title_updates_the_same_paper(import_notes):
    import_notes(build_submission(SECRET_FIELDS))
    content = {name: make_private(value) for name, value in SECRET_FIELDS.items()}
    import_notes(build_submission(content | {"title": "Withdrawn"}))
    assert Paper.objects.count() == 1
    assert "secret" not in get_public_text()


@pytest.mark.parametrize("is_curated", [False, True])
@pytest.mark.parametrize("restriction", [{"ddate": 5}, {"readers": CHAIRS}, None], ids=str)
def test_undo_restores_a_deleted_review_unless_it_is_withheld(
    import_notes, restriction, is_curated
):
    notes = [build_submission(), build_review("a", "Sound."), build_review("b", "Thin.")]
    import_notes(*notes, build_review("c", "Secret."))
    paper_id = Paper.objects.get().pk
    reviews = UnitOfWork().papers[paper_id].reviews
    if is_curated:
        edit_paper(paper_id, {"reviews": (reviews := reviews[1:])})
    deletion = edit_paper(paper_id, {"reviews": reviews[:-1]}).batch
    notes[0] = build_submission({"abstract": "Revised."})
    import_notes(*notes, build_review("c", "Secret.", **restriction or {}))
    if is_curated and restriction:
        assert "since withheld" in get_only_conflict(deletion).reason
    else:
        undo_batch(deletion.pk)
    assert ("Secret." in get_review_texts()) == (restriction is None)


@pytest.mark.parametrize(
    ("name", "field", "edited", "empty"),
    [
        ("authors", "authors", ["Sam T. Secret"], []),
        ("abstract", "abstract", "The secret method.", ""),
        ("keywords", "keywords", ["secret", "tides"], []),
        ("code", "links", [{"kind": "code", "url": "https://example.org/secret/2"}], []),
    ],
)
def test_undo_does_not_restore_a_withheld_field(import_notes, name, field, edited, empty):
    import_notes(build_submission({name: SECRET_FIELDS[name]}))
    paper_id = Paper.objects.get().pk
    edit_paper(paper_id, {field: edited})
    deletion = edit_paper(paper_id, {field: empty}).batch
    import_notes(build_submission({name: make_private(SECRET_FIELDS[name])}))
    assert "since withheld" in get_only_conflict(deletion).reason
