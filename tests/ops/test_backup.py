import io
import json
import threading
import zipfile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from papers.models import Paper, Token
from papers.permissions import sync_curators_group
from papers.services.merge import merge_papers
from papers.services.papers import edit_paper
from tests.support.factories import add_paper


def run_command(*command):
    output = io.StringIO()
    call_command(*map(str, command), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def dump_all_rows():
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
    }


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def reset_catalogue(catalogue, settings, tmp_path):
    def reset():
        call_command("flush", interactive=False)
        settings.CATALOGUE_HOME = tmp_path / "new"
        settings.CATALOGUE_HOME.mkdir()
        settings.MEDIA_ROOT = settings.CATALOGUE_HOME / "files"

    return reset


@pytest.fixture
def curated_papers(catalogue):
    """Papers 1 and 2 are merged, 3 is hidden and has a PDF, and 4 is removed."""
    text = ['Tabs\tand\nlines, \\N, "quotes" and \u2028 🌿']
    survivor = add_paper("Moss on Stones", ["Søren Łatka"], venue="FERN", year=2020, text=text)
    duplicate = add_paper("Moss on Stone", ["Ada Moss"], normalized_citation_count=0.1)
    hidden = add_paper("Lichens")
    add_paper("A Mistake").delete()
    merge_papers(survivor.pk, duplicate.pk, actor="ada")
    edit_paper(hidden.pk, {"hidden": True}, actor="ada")
    hidden.refresh_from_db()
    hidden.pdf.save("lichens.pdf", ContentFile(b"%PDF lichens"))
    default_storage.save("pdf/replaced.pdf", ContentFile(b"%PDF for undo"))
    User.objects.create_user("ada", password="right", is_staff=True).groups.add(
        sync_curators_group()
    )
    Token.objects.issue("robot", can_write=True)
    return survivor, duplicate, hidden


def test_restore_recreates_all_rows_files_and_id_counters(
    curated_papers, backup, reset_catalogue, client
):
    survivor, duplicate, hidden = curated_papers
    before = dump_all_rows()
    assert "1 user, 2 PDFs" in run_command("backup", backup)
    assert backup.stat().st_mode & 0o077 == 0
    reset_catalogue()
    run_command("restore", backup)

    assert dump_all_rows() == before
    assert "sound" in run_command("verify")
    assert Paper.objects.get(pk=hidden.pk).pdf.read() == b"%PDF lichens"
    assert default_storage.exists("pdf/replaced.pdf")
    assert client.get(f"/papers/{duplicate.pk}/")["Location"].endswith(f"/papers/{survivor.pk}/")
    assert client.get("/api/v1/papers/?q=latka").json()["count"] == 1
    assert client.post("/admin/login/", {"username": "ada", "password": "right"}).status_code == 302
    assert Paper.objects.create(title="The id of a mistake is not reused").pk > hidden.pk + 1


def test_backup_is_a_snapshot_and_blocks_no_writer(catalogue, backup, reset_catalogue):
    add_paper("Moss on Stones", ["Ada Moss"])

    def add_concurrent_paper():
        add_paper("Meanwhile", ["Ivo Renn"])
        connection.close()

    def write_between_tables(execute, sql, *arguments):
        if 'FROM "papers_authorship"' in sql:
            writer = threading.Thread(target=add_concurrent_paper)
            writer.start()
            writer.join()
        return execute(sql, *arguments)

    with connection.execute_wrapper(write_between_tables):
        run_command("backup", backup)
    assert Paper.objects.count() == 2
    reset_catalogue()
    run_command("restore", backup)
    assert [paper.title for paper in Paper.objects.all()] == ["Moss on Stones"]
    assert "sound" in run_command("verify")


def test_restore_migrates_backup_of_older_schema(curated_papers, backup, reset_catalogue):
    before = dump_all_rows()
    run_command("migrate", "auth", "0011")
    try:
        run_command("backup", backup)
    finally:
        run_command("migrate")
    assert ["auth", "0011_update_proxy_permissions"] in read_manifest(backup)["migrations"]
    reset_catalogue()
    run_command("restore", backup)
    assert dump_all_rows() == before
    assert MigrationRecorder(connection).migration_qs.filter(app="auth", name__gt="0012").exists()


@pytest.mark.parametrize(
    "populate", [lambda: add_paper("Mine"), lambda: User.objects.create_user("i")]
)
def test_restore_rejects_non_empty_catalogue(curated_papers, backup, reset_catalogue, populate):
    run_command("backup", backup)
    reset_catalogue()
    populate()
    before = dump_all_rows()
    with pytest.raises(CommandError, match="not empty"):
        run_command("restore", backup)
    assert dump_all_rows() == before


def test_backup_overwrites_only_an_existing_backup(catalogue, backup):
    run_command("backup", backup)
    add_paper("Moss on Stones")
    assert "1 paper," in run_command("backup", backup)
    backup.write_text("my thesis")
    with pytest.raises(CommandError, match="exists and is not a backup"):
        run_command("backup", backup)
    assert backup.read_text() == "my thesis"


def test_backup_with_missing_pdf_fails_but_saves_the_rest(curated_papers, backup):
    default_storage.delete("pdf/lichens.pdf")
    with pytest.raises(CommandError, match=r"lacks 1 of the PDFs.*pdf/lichens\.pdf"):
        run_command("backup", backup)
    assert read_manifest(backup)["files"] == ["pdf/replaced.pdf"]


def read_manifest(backup):
    with zipfile.ZipFile(backup) as archive:
        return json.loads(archive.read("catalogue-backup.json"))


def rewrite_backup(backup, members=(), **manifest):
    with zipfile.ZipFile(backup) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()} | dict(members)
    contents["catalogue-backup.json"] = json.dumps(read_manifest(backup) | manifest)
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return output.getvalue()


def test_restore_rejects_invalid_backup_and_writes_nothing(
    curated_papers, backup, reset_catalogue, tmp_path
):
    run_command("backup", backup)
    reset_catalogue()
    empty, invalid_path = dump_all_rows(), tmp_path / "bad.zip"
    for content, message in [
        (b"", "not a backup"),
        (backup.read_bytes()[:-100], "damaged"),
        (rewrite_backup(backup).replace(b"robot", b"rabot"), "damaged"),
        (rewrite_backup(backup, {"tables/papers.chunk.jsonl": b""}), "0 rows of papers.Chunk"),
        (rewrite_backup(backup, files=["pdf/absent.pdf"]), "lacks files/pdf/absent.pdf"),
        (
            rewrite_backup(backup, {"files/../outside": b"x"}, files=["../outside"]),
            "outside the storage",
        ),
        (rewrite_backup(backup, format=2), "newer release"),
        (rewrite_backup(backup, migrations=[["papers", "9999_future"]]), "newer release"),
    ]:
        invalid_path.write_bytes(content)
        with pytest.raises(CommandError, match=message):
            run_command("restore", invalid_path)
        assert dump_all_rows() == empty
        assert not default_storage.exists("pdf/lichens.pdf")
    assert "Restored" in run_command("restore", backup)


def test_restore_reuses_stored_pdfs_unless_content_differs(curated_papers, backup):
    run_command("backup", backup)
    call_command("flush", interactive=False)
    default_storage.delete("pdf/lichens.pdf")
    default_storage.save("pdf/lichens.pdf", ContentFile(b"%PDF another"))
    with pytest.raises(CommandError, match=r"holds another pdf/lichens\.pdf"):
        run_command("restore", backup)
    default_storage.delete("pdf/lichens.pdf")
    run_command("restore", backup)
    assert sorted(default_storage.listdir("pdf")[1]) == ["lichens.pdf", "replaced.pdf"]
