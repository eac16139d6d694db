"""Django's own commands, run before any command of the catalogue."""

import io

import pytest
from django.core.management import CommandError, call_command

from tests.support.http import send_http_request
from tests.support.servers import find_free_port
from tests.support.skip import ROOT

SAMPLE = ROOT / "fixtures/sample-papers.jsonl"


@pytest.mark.slow
def test_createsuperuser_works_in_a_new_data_directory(installation):
    installation.add_superuser("ada", "a long password")
    assert installation.query("SELECT username FROM auth_user") == [("ada",)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected_output"),
    [
        (["changepassword", "ada"], 1, "user 'ada' does not exist"),
        (["shell", "--command", "print('count', Paper.objects.count())"], 0, "count 0"),
        (["dumpdata", "papers.paper"], 0, "[]"),
        (["clearsessions"], 0, ""),
        (["axes_reset"], 0, "No attempts found"),
        (["loaddata", SAMPLE], 1, f"import_papers {SAMPLE}"),
    ],
)
def test_command_works_in_a_new_data_directory(installation, arguments, exit_code, expected_output):
    result = installation.run(*arguments, check=False)
    assert "Traceback" not in result.stderr
    assert result.returncode == exit_code
    assert expected_output in result.stdout + result.stderr


@pytest.mark.slow
def test_runserver_works_in_a_new_data_directory(installation):
    address = f"127.0.0.1:{find_free_port()}"
    installation.environment["PYTHONUNBUFFERED"] = "1"
    with installation.start("runserver", address, "--noreload") as server:
        try:
            assert any(address in line for line in server.stdout)
            assert send_http_request(f"http://{address}/papers/").status == 200
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("papers.jsonl", SAMPLE.read_bytes()),
        ("csl.json", b'[{"title": "Moss"}]'),
        ("latin1.jsonl", b'{"title": "Mo\xdf"}'),
        ("dblp.xml", b'<!DOCTYPE dblp SYSTEM "dblp.dtd"><dblp/>'),
        ("refs.bib", b"@article{a, title={Moss}}"),
    ],
)
def test_loaddata_of_a_bibliography_points_to_import_papers(db, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CommandError, match=f"import_papers .*{name}"):
        call_command("loaddata", tmp_path / name)


@pytest.mark.filterwarnings("ignore:No fixture data found")
def test_loaddata_that_finds_no_objects_points_to_import_papers(db, tmp_path):
    (tmp_path / "acl.xml").write_text("<collection><paper/></collection>")
    stderr = io.StringIO()
    call_command("loaddata", tmp_path / "acl.xml", verbosity=0, stderr=stderr)
    assert "import_papers" in stderr.getvalue()
