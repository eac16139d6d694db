import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from papers.bibliography.record import ChunkRecord, Identifier, Reference, Review
from papers.models import Batch, Paper
from tests.admin.client import PAPERS, get_admin_path
from tests.formats.samples import make_pdf
from tests.support.factories import add_paper


@pytest.fixture
def paper(catalogue):
    return add_paper("Moss", ["Ada Moss"], year=2020, text=["It grows.", "It sleeps."])


def test_attached_pdf_supplies_text_and_is_served_only_while_published(curator, client, paper):
    content = make_pdf(["Liverworts cling to the northern wall of the harbour."])
    public = f"/papers/{paper.pk}/paper.pdf"
    page = curator.open(get_admin_path(paper, "pdf"))
    page = page.press("Attach", pdf=SimpleUploadedFile("moss.pdf", content))
    assert "Liverworts cling" in paper.chunks.get().text
    assert client.get(public).status_code == 404
    assert "citation_pdf_url" not in client.get(paper.get_absolute_url()).text
    assert curator.client.get(get_admin_path(paper, "download")).getvalue() == content
    assert curator.open("/admin/").follow("1 unpublished PDF").get_row_titles() == ["Moss"]

    page = page.press("Publish it")
    assert client.get(public).getvalue() == content
    assert "citation_pdf_url" in client.get(paper.get_absolute_url()).text

    page = page.press("Make it private")
    assert client.get(public).status_code == 404
    page.press("Remove the file")
    assert curator.client.get(get_admin_path(paper, "download")).status_code == 404


def attach(admin_client, paper, text="Liverworts cling to the northern wall.", **values):
    file = SimpleUploadedFile("moss.pdf", make_pdf([text]))
    return admin_client.open(get_admin_path(paper, "pdf")).press("Attach", pdf=file, **values)


def get_public_access(client, paper):
    """Return whether a visitor can find the PDF's text, and whether they can download it."""
    is_searchable = client.get("/api/v1/chunks/?q=liverworts").json()["count"] == 1
    assert ("Liverworts" in client.get(f"/papers/{paper.pk}/text/").text) == is_searchable
    return is_searchable, client.get(f"/papers/{paper.pk}/paper.pdf").status_code == 200


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(
    ("public", "expected"),
    [("nothing", (False, False)), ("text", (True, False)), ("both", (True, True))],
)
def test_attach_form_sets_text_and_file_visibility(
    curator, client, paper, hidden, public, expected
):
    curator.edit(paper, text_hidden="on" if hidden else None)
    batch_count = Batch.objects.count()
    page = attach(curator, paper, public=public)
    assert (get_public_access(client, paper), Batch.objects.count()) == (expected, batch_count + 1)
    page.follow("Undo").press("Undo")
    assert Paper.objects.values_list("pdf", "text_hidden").get() == ("", hidden)


@pytest.mark.parametrize("previous_text", ["no text", "an excerpt", "hidden text"])
def test_attachment_is_private_by_default_without_public_text(curator, client, previous_text):
    chunks = (
        []
        if previous_text == "no text"
        else [ChunkRecord(0, "It gr", 0, 9, excerpt=previous_text == "an excerpt")]
    )
    paper = add_paper("Moss", chunks=chunks)
    curator.edit(paper, text_hidden="on" if previous_text == "hidden text" else None)
    page = attach(curator, paper)
    assert get_public_access(client, paper) == (False, False)
    for button, expected in (
        ("Publish only the text", (True, False)),
        ("Make both private", (False, False)),
        ("Publish it and the text", (True, True)),
    ):
        page = page.press(button)
        assert get_public_access(client, paper) == expected


def test_attached_scan_keeps_existing_chunks(curator, client, paper):
    attach(curator, paper, "", public="both")
    assert client.get(f"/papers/{paper.pk}/paper.pdf").getvalue() == make_pdf([""])
    assert [chunk.text for chunk in paper.chunks.all()] == ["It grows.", "It sleeps."]


def test_publishing_scan_is_rejected_when_text_is_hidden(curator, paper):
    curator.edit(paper, text_hidden="on")
    assert "hidden text" in attach(curator, paper, "", public="both").get_errors("pdf")
    assert Paper.objects.values_list("pdf", "text_hidden").get() == ("", True)


def test_publish_action_warns_of_hidden_text(curator, client, paper):
    attach(curator, paper, public="nothing")
    assert (
        "text of 1 paper is hidden" in curator.run_action(PAPERS, "Publish the PDF", [paper]).text
    )
    assert get_public_access(client, paper) == (False, False)
    curator.run_action(PAPERS, "Show the full text", [paper])
    assert get_public_access(client, paper) == (True, True)


def test_invalid_pdf_changes_nothing(curator, paper):
    page = curator.open(get_admin_path(paper, "pdf"))
    assert page.press("Attach").get_errors("pdf")
    assert page.press("Attach", pdf=SimpleUploadedFile("a.pdf", b"<html>")).get_errors("pdf")
    assert Paper.objects.get().revision == paper.revision


def test_chunks_are_edited_added_and_deleted(curator, client, paper):
    add_paper("Another", text=["Elsewhere."])
    chunks = curator.open(get_admin_path(paper)).follow("2 chunks of full text")
    assert chunks.get_row_titles() == ["It grows.", "It sleeps."]
    assert chunks.follow("It grows.").press("Save", text=" ").get_errors("text")
    chunks.follow("It grows.").press("Save", text="It flourishes.")
    assert client.get("/api/v1/chunks/?q=flourishes").json()["count"] == 1

    chunks.follow("Add a chunk").press("Save", text="It wakes.", section="Spring")
    page = chunks.follow("It sleeps.").follow("Delete…").press("Delete")
    assert page.get_row_titles() == ["It flourishes.", "It wakes."]
    assert curator.open("/admin/papers/chunk/", paper=paper.pk, q="WAKES").get_row_titles() == [
        "It wakes."
    ]
    assert curator.open("/admin/papers/chunk/", q="another").get_row_titles() == ["Elsewhere."]


def test_stale_chunk_form_keeps_input(staff, paper):
    chunk = paper.chunks.first()
    stale_form = staff("ada").open(get_admin_path(chunk))
    staff("ivo").edit(chunk, text="Ivo's.")
    page = stale_form.press("Save", text="Ada's.")
    assert (page.get_value("text"), paper.chunks.first().text) == ("Ada's.", "Ivo's.")


@pytest.mark.parametrize(
    ("relation", "kind"), [("reviews", Review), ("references", Reference), ("chunks", None)]
)
def test_form_edits_same_row_after_concurrent_deletion(staff, relation, kind):
    texts = ["First.", "Second.", "Third."]
    fields = {relation: [kind(text=text) for text in texts]} if kind else {"text": texts}
    rows = getattr(add_paper("Moss", **fields), relation)
    ada, ivo = staff("ada"), staff("ivo")
    deleted, moved = (ada.open(get_admin_path(row)) for row in rows.all()[:2])
    ivo.open(get_admin_path(rows.first(), "delete")).press("Delete")
    for form, text in ((moved, "Second, corrected."), (deleted, "First, corrected.")):
        page = form.press("Save", text=text)
        assert "Nothing was saved" in page.text
        page.press("Save")
    assert [row.text for row in rows.all()] == ["Second, corrected.", "Third.", "First, corrected."]


def test_reviews_are_added_edited_and_deleted(curator, paper):
    reviews = curator.open(get_admin_path(paper)).follow("No reviews")
    reviews = reviews.follow("Add a review").press("Save", text="Sound.", rating="7")
    reviews.follow("Sound.").press("Save", rating="8.5")
    assert paper.reviews.values_list("text", "rating").get() == ("Sound.", 8.5)
    reviews.follow("Sound.").follow("Delete…").press("Delete")
    assert not paper.reviews.exists()


def test_references_are_added_edited_and_deleted(curator, client, paper):
    cited = add_paper("Tides", identifiers=[Identifier("doi", "10.5555/tides")])
    form = curator.open(get_admin_path(paper)).follow("No references").follow("Add a reference")
    assert form.press("Save").get_errors("text")
    assert form.press("Save", value="10.x").get_errors("value")
    references = form.press("Save", text="Renn, I. Tides.")
    page = references.follow("Renn, I. Tides.").press("Save", value="doi.org/10.5555/TIDES")
    assert client.get(f"/api/v1/papers/{cited.pk}/citations/").json()["count"] == 1
    page.follow("Delete…").press("Delete")
    assert not paper.references.exists()


def test_publishing_is_rejected_when_pdf_was_replaced(staff, paper):
    stale_form = attach(staff("ada"), paper, "The final paper on liverworts.")
    attach(staff("ivo"), paper, "A confidential draft on liverworts.")
    assert "Someone changed" in stale_form.press("Publish it").text
    assert not Paper.objects.get().pdf_public
