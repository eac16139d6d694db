"""Each ZIP file in released/ is a backup of invented papers, made by the release of its name.

Restoring builds that release's tables and migrates them, so this covers its databases too.
"""

import zipfile
from pathlib import Path

import pytest
from django.apps import apps

from papers.models import Batch, ImportProblem
from tests.ops.test_backup import run_command
from tests.support.factories import import_papers
from tests.support.states import take_snapshot

RELEASED = Path(__file__).parent / "released"
BACKUPS = sorted(RELEASED.glob("*.zip"))
TOKEN_SECRET = "1c55febffbafd9607b4d91524873ed94e99466aa4fe78da2659932f39b158e0c"  # In 0.2.0.zip.


@pytest.mark.slow
@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
def test_released_backup_is_restored_completely_and_can_be_undone(catalogue, client, backup):
    run_command("restore", backup)
    assert "sound" in run_command("verify")
    with zipfile.ZipFile(backup) as archive:
        for path in zipfile.Path(archive, "tables/").iterdir():
            if path.name.startswith("papers."):
                rows = apps.get_model(path.stem)._base_manager.count()
                assert rows == len(path.read_bytes().splitlines()), path.name
    [paper] = client.get("/api/v1/papers/?q=moss").json()["results"]
    assert (paper["abstract"], paper["doi"]) == ("Corrected.", "10.5555/moss")
    statuses = [client.get(f"/papers/{number}/").status_code for number in (1, 2, 4, 6)]
    assert statuses == [200, 301, 404, 410]
    assert [problem.file for problem in ImportProblem.objects.open()] == ["dunes.bib"]

    for batch_id in list(Batch.objects.order_by("-pk").values_list("pk", flat=True)):
        run_command("undo_batch", batch_id)
    assert take_snapshot() == set()


def test_released_token_authenticates_and_reimport_changes_nothing(catalogue, client, monkeypatch):
    monkeypatch.chdir(RELEASED)  # A problem is recognized by the file's path as given.
    run_command("restore", "0.2.0.zip")
    before = take_snapshot()
    assert import_papers("dunes.bib")["unchanged"] == 1
    assert take_snapshot() == before
    assert ImportProblem.objects.open().count() == 1

    for secret, status in [(TOKEN_SECRET, 201), (TOKEN_SECRET[:-1] + "0", 401)]:
        headers = {"Authorization": f"Token {secret}"}
        response = client.post(
            "/api/v1/papers/", {"title": "Reefs"}, content_type="application/json", headers=headers
        )
        assert response.status_code == status
