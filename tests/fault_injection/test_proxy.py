"""The deployment guide's proxy, with a real browser over https."""

import re
import subprocess

import pytest

from tests.support.browser import chromium  # noqa: F401
from tests.support.http import wait_until
from tests.support.processes import Installation
from tests.support.servers import find_free_port
from tests.support.skip import ROOT, find_program

pytestmark = pytest.mark.slow

# Caddy signs its own certificate, and keeps to loopback and to its directory.
LOCAL_ONLY = """{
    admin off
    local_certs
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
}
"""


def test_curator_logs_in_through_documented_proxy(chromium, tmp_path):  # noqa: F811
    caddy, host = find_program("caddy"), f"papers.localhost:{find_free_port()}"
    guide = re.search(r"```caddyfile\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    installation = Installation(tmp_path / "home", "", CATALOGUE_URL=f"https://{host}")
    installation.import_papers(ROOT / "fixtures")
    installation.add_superuser("ada", "a long password")

    with installation.serve("--workers", 1) as address, (tmp_path / "caddy.log").open("w+") as log:
        ours = guide.replace("papers.example.org", host)
        ours = ours.replace("127.0.0.1:8000", address.removeprefix("http://"))
        (tmp_path / "Caddyfile").write_text(LOCAL_ONLY + ours)
        with subprocess.Popen(
            [caddy, "run"], cwd=tmp_path, env={"HOME": tmp_path}, stderr=log
        ) as run:
            try:
                wait_until(lambda: "certificate obtained" in (tmp_path / "caddy.log").read_text())
                forged = {"X-Forwarded-For": "203.0.113.7", "X-Forwarded-Proto": "http"}
                forged |= {name.replace("-", "_"): value for name, value in forged.items()}
                visit = chromium.new_context(ignore_https_errors=True, extra_http_headers=forged)
                page = visit.new_page()

                response = page.goto(f"https://{host}/api/v1/papers/")
                assert response.json()["next"].startswith(f"https://{host}/api/v1/papers/?")
                assert response.headers["strict-transport-security"]

                page.goto(f"https://{host}/admin/")
                for name, password in (("ivo", "a guess"), ("ada", "a long password")):
                    page.fill("[name=username]", name)
                    page.fill("[name=password]", password)
                    with page.expect_navigation():
                        page.press("[name=password]", "Enter")
                assert page.url == f"https://{host}/admin/"
                assert {cookie["secure"] for cookie in visit.cookies()} == {True}
                assert installation.query("SELECT ip_address FROM axes_accessattempt") == [
                    ("127.0.0.1",)
                ]
            finally:
                run.terminate()
