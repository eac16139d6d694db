"""`demo` publishes PDFs only while it listens on loopback."""

from pathlib import Path

import pytest

from tests.ops.test_serve import start_server
from tests.support.http import send_http_request
from tests.support.processes import Installation

FILES = Path(__file__).parent / "files"


@pytest.mark.slow
def test_demo_publishes_pdfs_only_on_loopback(tmp_path):
    paths = (FILES / "pdf-papers.bib", FILES / "cites-first.pdf")
    with Installation(tmp_path / "home") as installation:
        for host, is_public in (("127.0.0.1", True), ("0.0.0.0", False)):
            with start_server(installation, "demo", *paths, "--host", host) as (_, url, _):
                text = send_http_request(f"{url}/papers/2/text/").text
                assert ("counted herons" in text) == is_public
                status = send_http_request(f"{url}/papers/2/paper.pdf").status
                assert status == (200 if is_public else 404)
