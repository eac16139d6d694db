"""The text of a PDF or text file is private until it is published."""

import io
import shlex

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from papers.bibliography.record import ChunkRecord, Identifier
from papers.models import Batch, Paper
from papers.services.merge import merge_papers
from papers.services.papers import edit_paper
from papers.undo import undo_batch
from tests.admin.client import PAPERS, get_admin_path
from tests.admin.conftest import curator, staff  # noqa: F401
from tests.formats.samples import make_chunk_row, make_pdf, to_json_lines
from tests.support.factories import add_paper, import_papers

TITLE = "Reeds bend under snow"
LINES = [TITLE, "arXiv:2101.00000", "Liverworts cling to the wall."]
CONTENT = make_pdf(LINES)
UPLOAD = f"{PAPERS}upload/"


@pytest.fixture
def paper(catalogue):
    return add_paper(TITLE, identifiers=[Identifier("arxiv", "2101.00000")], kind="preprint")


@pytest.fixture
def text_path(tmp_path):
    path = tmp_path / "my reeds.txt"
    path.write_text("\n".join(LINES))
    return path


@pytest.fixture
def pdf_path(tmp_path):
    path = tmp_path / "reeds.pdf"
    path.write_bytes(CONTENT)
    return path


@pytest.fixture
def data_set_path(tmp_path):
    path = tmp_path / "chunks.jsonl"
    path.write_text(to_json_lines([make_chunk_row()]))
    return path


def get_public_text(client, paper):
    return client.get(f"/papers/{paper.pk}/text/").text


def get_visibility(client, paper):
    """Return whether a visitor gets the file's text, and whether a visitor gets the PDF."""
    has_text = "Liverworts" in get_public_text(client, paper)
    assert client.get("/api/v1/chunks/?q=liverworts").json()["count"] == has_text
    return has_text, client.get(f"/papers/{paper.pk}/paper.pdf").status_code == 200


def run_command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_each_level_publishes_more_of_an_unchanged_pdf(client, paper, pdf_path):
    import_papers(pdf_path)
    assert "Liverworts" in paper.chunks.get().text
    assert get_visibility(client, paper) == (False, False)
    for level, expected in [
        ("metadata", (False, False)),
        ("text", (True, False)),
        ("files", (True, True)),
    ]:
        import_papers(pdf_path, "--publish", level)
        assert get_visibility(client, paper) == expected
    assert client.get(f"/papers/{paper.pk}/paper.pdf").getvalue() == CONTENT


def test_summary_gives_a_command_that_publishes_the_text(client, paper, text_path):
    arguments = (text_path, "--source", "Ada's files", "--paper", paper.pk)
    dry_run = run_command("import_papers", *arguments, "--dry-run")
    summary = run_command("import_papers", *arguments)
    result = import_papers(*arguments)
    assert get_visibility(client, paper) == (False, False)
    assert result["private_files"] == [str(text_path)]
    assert "The text of 1 file would stay private" in dry_run
    assert f"run: {result['publish_command']}\n" in dry_run
    assert f"run: {result['publish_command']}\n" in summary

    assert "1 updated" in run_command(*shlex.split(result["publish_command"])[1:])
    assert get_visibility(client, paper) == (True, False)
    assert import_papers(*arguments)["publish_command"] is None
    undo_batch(Batch.objects.filter(details__updated=1).latest("pk").pk)
    assert get_visibility(client, paper) == (False, False)


@pytest.mark.parametrize("is_hidden_first", [True, False])
def test_text_that_a_curator_hid_stays_hidden(client, paper, text_path, is_hidden_first):
    if not is_hidden_first:
        import_papers(text_path)
    edit_paper(paper.pk, {"text_hidden": True})
    [problem] = import_papers(text_path, "--publish", "text")["problems"]
    assert "a curator hid" in problem["message"]
    assert get_visibility(client, paper) == (False, False)


@pytest.mark.parametrize("is_data_set_first", [True, False])
def test_data_set_text_stays_public(client, paper, text_path, data_set_path, is_data_set_first):
    for path in [data_set_path, text_path][:: 1 if is_data_set_first else -1]:
        import_papers(path, "--source", "library")
    assert "Moss grows" in get_public_text(client, paper)
    assert get_visibility(client, paper) == (False, False)


def test_private_file_replaces_public_excerpts_only_when_published(client, catalogue, text_path):
    excerpt = ChunkRecord(0, "It grows...", 0, 99, excerpt=True)
    paper = add_paper(TITLE, identifiers=[Identifier("arxiv", "2101.00000")], chunks=[excerpt])
    result = import_papers(text_path)
    assert "It grows" in get_public_text(client, paper)
    assert result["private_file_count"] == 1
    import_papers(text_path, "--publish", "text")
    assert get_visibility(client, paper) == (True, False)


def test_new_version_of_a_published_file_is_not_public(client, paper, text_path):
    import_papers(text_path, "--publish", "text")
    text_path.write_text("\n".join([*LINES, "CONFIDENTIAL"]))
    import_papers(text_path)
    assert "CONFIDENTIAL" not in get_public_text(client, paper)
    assert get_visibility(client, paper) == (True, False)
    import_papers(text_path, "--publish", "text")
    assert "CONFIDENTIAL" in get_public_text(client, paper)


@pytest.mark.parametrize("is_survivor_private", [True, False])
def test_merge_keeps_public_text_and_its_undo_publishes_nothing(
    client, paper, text_path, is_survivor_private
):
    other = add_paper("Reeds", text=["It grows."])
    import_papers(text_path)
    survivor, duplicate = (paper, other) if is_survivor_private else (other, paper)
    result = merge_papers(survivor.pk, duplicate.pk)
    assert "It grows" in get_public_text(client, survivor)
    assert get_visibility(client, survivor) == (False, False)
    undo_batch(result.batch.pk)
    assert "Liverworts" in paper.chunks.get().text
    assert get_visibility(client, paper) == (False, False)


def test_text_that_a_merge_moved_is_private_until_published(client, paper, text_path):
    survivor = add_paper("Reeds")
    import_papers(text_path)
    merge_papers(survivor.pk, paper.pk)
    assert get_visibility(client, survivor) == (False, False)
    import_papers(text_path, "--publish", "text")
    assert get_visibility(client, survivor) == (True, False)


def test_add_papers_keeps_text_private_unless_chosen(curator, client, paper):  # noqa: F811
    preview = curator.open(UPLOAD).press("Preview", files=SimpleUploadedFile("a.pdf", CONTENT))
    result = preview.press("Import")
    assert get_visibility(client, paper) == (False, False)
    assert "The text of 1 file will stay private" in preview.text
    assert "import_papers a.pdf --publish text" in result.text
    assert preview.follow("list of unpublished text").get_row_titles() == [TITLE]

    file = SimpleUploadedFile("a.pdf", CONTENT)
    curator.open(UPLOAD).press("Preview", files=file, publish="files").press("Import")
    assert get_visibility(client, paper) == (True, True)


def test_public_imported_text_can_be_listed_and_hidden(curator, client, paper, text_path):  # noqa: F811
    add_paper("From a data set", text=["It grows."])
    import_papers(text_path, "--publish", "text")
    url = f"{PAPERS}?state=text_published"
    assert curator.open(url).get_row_titles() == [TITLE]
    curator.run_action(url, "Hide the full text", [paper])
    assert get_visibility(client, paper) == (False, False)
    assert curator.open(url).get_row_titles() == []


def test_removing_a_pdf_removes_its_text_until_undone(curator, client, paper):  # noqa: F811
    file = SimpleUploadedFile("a.pdf", CONTENT)
    page = curator.open(get_admin_path(paper, "pdf")).press("Attach", pdf=file, public="both")
    page = page.press("Remove the file")
    assert get_visibility(client, paper) == (False, False)
    assert not paper.chunks.exists()
    page.follow("Undo").press("Undo")
    assert get_visibility(client, paper) == (True, True)


def test_removing_a_scan_keeps_text_from_another_source(curator, catalogue):  # noqa: F811
    paper = add_paper("Moss", text=["It grows."])
    file = SimpleUploadedFile("a.pdf", make_pdf([""]))
    curator.open(get_admin_path(paper, "pdf")).press("Attach", pdf=file).press("Remove the file")
    assert Paper.objects.get().has_full_text
