"""The product as its users install it, outside the checkout. It downloads the dependencies."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.http import search_paper_ids, send_http_request
from tests.support.processes import Installation
from tests.support.skip import ROOT, find_program, skip_unless

pytestmark = pytest.mark.slow


class WheelInstallation(Installation):
    """With no setting at all, so that the home is the user's data directory."""

    def __init__(self, environment, user):
        super().__init__(user, "", HOME=str(user), XDG_DATA_HOME=str(user / "data"))
        self.program = [environment / "bin/paper-catalogue"]
        for name in ("CATALOGUE_HOME", "DJANGO_SETTINGS_MODULE", "PYTHONPATH"):
            self.environment.pop(name, None)

    def start(self, *arguments, **options):
        return super().start(*arguments, cwd=self.home, **options)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", directory], check=True)
    return directory


def build_wheel(directory):
    subprocess.run([sys.executable, "-m", "build", "--outdir", directory, ROOT], check=True)
    return next(directory.glob("*.whl"))


def get_git_url(_):
    find_program("git")
    skip_unless((ROOT / ".git").exists(), "a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [build_wheel, get_git_url])
def test_an_installed_copy_runs_the_demo_imports_and_serves(environment, source, tmp_path):
    pip = [environment / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "uninstall", "--yes", "paper-catalogue"], check=True)
    pinned = ["--constraint", ROOT / "requirements.txt"]
    subprocess.run([*pip, "install", "--no-compile", *pinned, source(tmp_path)], check=True)

    installation = WheelInstallation(environment, tmp_path)
    with installation.serve("--workers", 1, command="demo") as address:
        assert len(search_paper_ids(address, "")) > 95
        for path in ("/", "/papers/?q=learning", "/papers/1/", "/admin/login/", "/api/docs/"):
            page = send_http_request(address + path)
            assert page.status == 200, path
            assets = re.findall(r'"(/static/[^"]+)"', page.text)
            assert {send_http_request(address + asset).status for asset in assets} == {200}

    (tmp_path / "own.bib").write_text("@book{a, title={Lichens of Zorn}, author={Moss, Ada}}")
    result = installation.run("import_papers", "own.bib")
    assert f"Catalogue home: {tmp_path.resolve()}{os.sep}" in result.stderr
    with installation.serve("--workers", 1) as address:
        assert search_paper_ids(address, "") == search_paper_ids(address, "zorn") == [1]
    assert "paper-catalogue createsuperuser" in installation.log.read_text()
