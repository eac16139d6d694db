import gzip

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from papers.admin.forms import imports
from papers.bibliography.record import Identifier
from papers.importers import uploads
from papers.models import Batch, Paper, SourceRecord
from tests.admin.client import PAPERS
from tests.formats.samples import make_pdf
from tests.support.factories import add_paper

BIBTEX = """
@article{a, title={Moss in winter}, author={Brühl, Katrin}, year=2020, doi={10.5555/a}}
@article{b, author={Nobody, No}}
"""


def make_file(name="library.bib", content=None):
    return SimpleUploadedFile(name, BIBTEX.encode() if content is None else content)


def list_staged_files():
    return default_storage.listdir(uploads.UPLOAD_DIRECTORY)[1]


@pytest.fixture
def form(curator):
    return curator.open(f"{PAPERS}upload/")


def test_upload_is_dry_run_until_confirmed(form):
    preview = form.press("Preview", files=make_file())
    assert "1 new 0 updated 0 unchanged 1 skipped" in preview.text
    assert "Moss in winter" in preview.text
    assert "no title" in preview.text
    assert not Paper.objects.exists()
    assert not Batch.objects.exists()

    page = preview.press("Import")
    assert "Added 1 paper and updated 0." in page.text
    assert "no title" in page.text
    assert Batch.objects.get().actor == "ada"
    assert SourceRecord.objects.values_list("source", "file").get() == ("library.bib",) * 2
    assert list_staged_files() == []

    assert "Added 1 paper and updated 0." in preview.press("Import").text
    assert "imported already" in preview.press("Import", csrfmiddlewaretoken="reloaded").text
    page.follow("Undo").press("Undo")
    assert not Paper.all_objects.exists()


def test_dry_run_of_pasted_text_lists_updated_fields(form):
    form.press("Preview", text=BIBTEX).press("Import")
    preview = form.press("Preview", text=BIBTEX.replace("year=2020", "year=2020, volume=3"))
    assert "Updates volume" in preview.text
    assert "Nothing was imported" in preview.press("Cancel").text
    assert (Paper.objects.get().volume, list_staged_files()) == ("", [])


def test_files_with_same_name_use_submitted_source_and_encoding(form):
    other = BIBTEX.replace("winter", "spring").replace("5/a", "5/b")
    files = [make_file("é" * 250, text.encode("cp1252")) for text in (BIBTEX, other)]
    form.press("Preview", files=files, source="Lab", encoding="cp1252").press("Import")
    assert [paper.byline[0][1] for paper in Paper.objects.all()] == ["Katrin Brühl"] * 2
    assert set(SourceRecord.objects.values_list("source", flat=True)) == {"Lab"}


def test_unreadable_text_is_kept_with_error(form):
    page = form.press("Preview", text="Moss, A. Some notes")
    assert "no known format" in page.text
    assert page.get_value("text") == "Moss, A. Some notes"
    assert list_staged_files() == []


def test_form_requires_either_files_or_text(form):
    assert "Either choose" in form.press("Preview").text
    assert "Either choose" in form.press("Preview", text=BIBTEX, files=make_file()).text


@pytest.mark.parametrize("content", [b"", b"\x00\x01\x02", gzip.compress(b"@article{a,")[:-6]])
def test_error_names_unreadable_file(form, content):
    assert "odd.bin" in form.press("Preview", files=make_file("odd.bin", content)).text


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_oversized_upload_is_rejected_and_names_command(form, pack):
    large = pack(BIBTEX.encode().ljust(imports.MAX_UPLOAD_BYTES + 1))
    assert "import_papers" in form.press("Preview", files=make_file(content=large)).get_errors(
        "files"
    )


def test_oversized_paste_is_rejected(form):
    assert "Upload it" in form.press(
        "Preview", text="x" * (imports.MAX_PASTE_BYTES + 1)
    ).get_errors("text")


def test_confirmation_requires_uploader_and_valid_token(form, staff):
    preview = form.press("Preview", files=make_file())
    upload_token = preview.get_value("upload_token")
    staff("ivo").client.post(f"{PAPERS}confirm/", {"upload_token": upload_token})
    assert "expired" in preview.press("Import", upload_token=f"x{upload_token}").text
    assert not Paper.objects.exists()


def test_abandoned_uploads_are_deleted(form, monkeypatch):
    form.press("Preview", files=make_file())
    form.press("Preview", files=make_file())
    assert len(list_staged_files()) == 2
    tomorrow = uploads._now() + uploads.MAX_AGE_SECONDS + 1
    monkeypatch.setattr(uploads, "_now", lambda: tomorrow)
    form.press("Preview", files=make_file())
    assert len(list_staged_files()) == 1


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("notes.bin", b"Moss, A. Some notes", "its Format chosen"),
        ("wide.bib", BIBTEX.encode("utf-16"), "the Encoding UTF-16"),
        ("latin.bib", BIBTEX.encode("cp1252"), "another Encoding"),
        ("sheet.csv", b"Overskrift,Dato\nMos,2020\n", "heading to Title"),
        ("nameless.pdf", make_pdf(["Liverworts cling to the wall."]), "paper's PDF tab"),
        (
            "stray.pdf",
            make_pdf(["doi:10.5555/stray Liverworts cling to the wall."]),
            "paper's PDF tab",
        ),
        ("rival.pdf", make_pdf(["Tides", "doi:10.5555/tides Liverworts cling."]), "as its Source"),
    ],
)
def test_problem_advice_names_admin_controls_instead_of_options(form, name, content, advice):
    add_paper("Tides", identifiers=[Identifier("doi", "10.5555/tides")], text=["It ebbs."])
    pages = [form.press("Preview", files=make_file(name, content))]
    pages.append(form.press("Preview", files=[make_file(name, content), make_file()]))
    pages.append(pages[-1].press("Import"))
    for page in pages:
        assert advice in page.text
        assert "--" not in page.text
