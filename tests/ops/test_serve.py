"""`serve` and `demo`, as real processes."""

import os
import re
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from catalogue.server import dispatch, gateway
from tests.support.http import (
    CONNECTION_ERRORS,
    log_in,
    search_paper_ids,
    send_http_request,
    wait_until,
)
from tests.support.processes import Installation, get_worker_pids


@contextmanager
def start_server(installation, *command):
    """Yield the process, its base URL, and its output up to the line with that URL."""
    with installation.start(
        *command,
        *("--port", 0, "--workers", 1),
        stderr=subprocess.STDOUT,
        # Under nohup, the server would inherit SIG_IGN for SIGHUP.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        try:
            output = ""
            while not (url := re.search(r"Serving at (\S+)/", output)):
                line = process.stdout.readline()
                assert line, output
                output += line
            yield process, url[1], output
        finally:
            process.terminate()


def is_healthy(url):
    try:
        return send_http_request(f"{url}/healthz").status == 200
    except CONNECTION_ERRORS:
        return False


@pytest.mark.slow
def test_serve_initializes_data_directory_and_does_not_share_its_port(installation):
    with start_server(installation, "serve") as (server, url, output):
        assert str(installation.home) in output
        assert "createsuperuser" in output
        assert send_http_request(f"{url}/healthz").json()["status"] == "ok"
        assert send_http_request(f"{url}/").status == 200

        second = installation.run("serve", "--port", url.rpartition(":")[2], check=False)
        assert second.returncode == 1
        assert "Address already in use. Choose another with --port" in second.stderr

        server.send_signal(signal.SIGINT)
        assert server.wait() == 0
        assert server.stdout.read() == ""


@pytest.mark.slow
@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGHUP])
def test_killed_worker_is_respawned_and_workers_exit_with_server(installation, stop_signal):
    with start_server(installation, "serve") as (server, url, _):
        for _ in range(3):  # In quick succession, as under the OOM killer.
            [worker] = get_worker_pids(server)
            os.kill(worker, signal.SIGKILL)
            wait_until(lambda worker=worker: get_worker_pids(server) not in ([], [worker]), 30)
        wait_until(lambda: is_healthy(url))

        server.send_signal(stop_signal)
        server.stdout.read()  # Returns when every process that inherited the pipe has exited.
        socket.create_server(("127.0.0.1", int(url.rpartition(":")[2]))).close()


@pytest.mark.slow
def test_demo_serves_sample_or_paths_without_modifying_real_catalogue(tmp_path):
    bib_file = tmp_path / "own.bib"
    bib_file.write_text("@article{a, title={Lichens of Zorn}, author={Moss, Ada}, year=2020}")
    with Installation(tmp_path / "home") as real:
        with start_server(real, "demo") as (_, url, output):
            assert len(search_paper_ids(url, "")) > 95
            cookies = log_in(url, "curator", re.search(r"password (\S+)", output)[1])
            assert send_http_request(f"{url}/admin/papers/paper/", headers=cookies).status == 200
        with start_server(real, "demo", bib_file) as (_, url, second_output):
            assert len(search_paper_ids(url, "")) == len(search_paper_ids(url, "zorn")) == 1
            assert re.search(r"password \S+", second_output)[0] not in output
        assert "no catalogue here" in real.run("backup", tmp_path / "a.zip", check=False).stderr


@pytest.mark.slow
def test_slow_clients_do_not_block_others_and_bodies_are_read_completely(installation, tmp_path):
    # The export must exceed the socket buffers of a client that does not read.
    rows = "".join(f"Moss {number},{'It grows slowly. ' * 500}\n" for number in range(2000))
    (tmp_path / "moss.csv").write_text(f"title,abstract\n{rows}")
    installation.import_papers(tmp_path / "moss.csv")
    form = "application/x-www-form-urlencoded"
    post = f"POST /oai/ HTTP/1.1\r\nHost: localhost\r\nContent-Type: {form}"

    with start_server(installation, "serve") as (_, url, _), ExitStack() as clients:

        def send(request):
            client = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 60)
            client.sendall(request.encode())
            return clients.enter_context(client)

        for _ in range(2 * dispatch.READ_THREAD_COUNT):
            download = send("GET /papers/export.ris HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert download.recv(12) == b"HTTP/1.1 200"
            upload = send(f"{post}\r\nContent-Length: 13\r\n\r\nverb=")
        assert send_http_request(f"{url}/papers/export.ris").text.count("TI  - Moss") == 2000
        upload.sendall(b"Identify")
        assert upload.recv(12) == b"HTTP/1.1 200"

        chunks = iter([b"verb=", b"Identify"])
        chunked_response = send_http_request(
            f"{url}/oai/", "POST", chunks, headers={"Content-Type": form}
        )
        assert "<repositoryName>" in chunked_response.text
        too_large = send(f"{post}\r\nContent-Length: {gateway.MAX_BODY_SIZE + 1}\r\n\r\n")
        assert too_large.recv(12) == b"HTTP/1.1 413"
