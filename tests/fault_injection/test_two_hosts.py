import signal

import pytest

from tests.support.http import log_in, search_paper_ids, send_http_request, wait_until
from tests.support.processes import Installation
from tests.support.servers import OpenSearch
from tests.support.skip import ROOT, find_program

pytestmark = pytest.mark.slow


@pytest.fixture
def opensearch():
    find_program("opensearch")
    with OpenSearch() as server:
        yield server


def test_two_hosts_share_edits_and_logins_and_survive_opensearch_outage(
    tmp_path, postgresql, opensearch
):
    with Installation(tmp_path / "one", postgresql.url, SEARCH_URL=opensearch.url) as host:
        other = Installation(
            tmp_path / "two", "", DATABASE_URL=host.database_url, SEARCH_URL=opensearch.url
        )
        host.import_papers(ROOT / "fixtures")
        host.add_superuser("ada", "a long password")
        token = other.create_write_token()

        def update_title(address, paper, title):
            send_http_request(
                f"{address}/api/v1/papers/{paper}/", "PATCH", {"title": title}, token
            ).json()

        with host.serve("--workers", 1) as one, other.serve("--workers", 1) as two:
            update_title(one, 1, "Zornwort")
            assert search_paper_ids(two, "zornwort") == [1]
            update_title(two, 1, "Quillmoss")
            assert (search_paper_ids(one, "zornwort"), search_paper_ids(one, "quillmoss")) == (
                [],
                [1],
            )
            assert (
                send_http_request(
                    f"{two}/admin/", headers=log_in(one, "ada", "a long password")
                ).status
                == 200
            )

            opensearch.stop(signal.SIGKILL)
            update_title(one, 2, "Fernspike")
            for address in (one, two):
                assert "Fernspike" in send_http_request(f"{address}/papers/2/").text
                assert send_http_request(f"{address}/healthz").json()["index"] == "unavailable"
                for path in ("/papers/?q=fernspike", "/api/v1/papers/?q=fernspike"):
                    response = send_http_request(address + path)
                    assert response.status == 503
                    assert "Try again" in response.text
                    assert str(opensearch.port) not in response.text

            with other.serve("--workers", 1) as started_meanwhile:
                update_title(started_meanwhile, 3, "Fernspike again")

            opensearch.start()
            wait_until(lambda: sorted(search_paper_ids(two, "fernspike") or []) == [2, 3])
            wait_until(lambda: send_http_request(f"{one}/healthz").json()["status"] == "ok")
        assert "sound" in other.run("verify").stdout
