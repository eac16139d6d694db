"""The API on the real server."""

import http.client
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.processes import get_json
from tests.support.skip import ROOT, find_program

pytestmark = pytest.mark.slow

EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```\n(?:\n```json\n(.*?)```)?", re.DOTALL)
DOCUMENTED_ORIGIN = "http://127.0.0.1:8000"
SEPARATOR = "=== next example ==="


def select_keys(response, expected):
    """Return `response` with only the keys that `expected` has, recursively."""
    if isinstance(response, dict) and isinstance(expected, dict):
        return {
            key: select_keys(response[key], expected[key]) for key in expected if key in response
        }
    if isinstance(response, list) and isinstance(expected, list) and len(response) == len(expected):
        return list(map(select_keys, response, expected))
    return response


def test_documented_examples_return_the_documented_responses(installation):
    examples = EXAMPLE.findall("".join((ROOT / f"docs/{p}.md").read_text() for p in ("api", "oai")))
    script = [
        f'curl() {{ {find_program("curl")} -sS --noproxy "*" "$@"; }}',
        f'paper-catalogue() {{ "{sys.executable}" "{ROOT}/manage.py" "$@"; }}',
    ]
    definitions = ""
    for language, code, _ in examples:
        if language == "python":
            run = f"\"{sys.executable}\" - <<'END'\n{definitions}{code}END"
            definitions += re.sub(r"(?m)^print\(.*\n", "", code)
        script += [run if language == "python" else code, f"echo '{SEPARATOR}'"]
    with installation.serve() as origin:
        output = subprocess.check_output(
            [find_program("bash"), "-ec", "\n".join(script).replace(DOCUMENTED_ORIGIN, origin)],
            env=installation.environment,
            text=True,
        )
    *responses, harvested, _ = output.split(SEPARATOR)
    assert len(responses) > 10
    for response, (_, code, expected) in zip(responses, examples[:-1], strict=True):
        assert select_keys(json.loads(response), json.loads(expected)) == json.loads(expected), code
    assert harvested.strip() == "oai:catalogue.localhost:1 ['Parsing Tide Tables']"


def create_write_token(installation):
    return installation.run("create_token", "test", "--write").stdout.splitlines()[-1]


def test_schemathesis_finds_no_server_error_or_schema_violation(installation, tmp_path):
    installation.import_papers(ROOT / "fixtures", "--publish", "text")
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_headers_conformance,response_schema_conformance"
    )
    token = create_write_token(installation)
    with installation.serve() as origin:
        # Reads first, while the entities that the examples name still exist.
        for selection in ("--include-method=GET", "--exclude-method=GET"):
            run = subprocess.run(
                [
                    *(Path(sys.executable).parent / "schemathesis", "run", selection),
                    *("--checks", checks, "--header", f"Authorization: Token {token}"),
                    *("--phases", "examples,coverage,fuzzing", "--seed", "1"),
                    *("--max-examples", "10", f"{origin}/api/schema/"),
                ],
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )
            print(run.stdout)
            assert run.returncode == 0


def test_if_match_and_rate_limit_apply_across_worker_processes(installation):
    installation.environment["CATALOGUE_API_RATE"] = "30/hour"
    token = {"Authorization": f"Token {create_write_token(installation)}"}

    def send(method, path, body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(origin).netloc, timeout=60)
        headers["Content-Type"] = "application/json"
        connection.request(method, f"/api/v1/{path}", body, headers)
        with closing(connection), connection.getresponse() as response:
            return response.status, response.headers

    with installation.serve("--workers", "2") as origin, ThreadPoolExecutor(8) as clients:
        # An iterator is sent in chunks, with no Content-Length.
        status, headers = send("POST", "papers/", iter([b'{"title":', b'"Dunes"}']), **token)
        assert status == 201
        conditional_headers = token | {"If-Match": headers["ETag"]}
        edits = clients.map(
            lambda n: send("PATCH", "papers/1/", f'{{"year":{n}}}', **conditional_headers),
            range(1, 9),
        )
        assert sorted(status for status, _ in edits) == [200] + [412] * 7
        assert send("POST", "papers/", **token, **{"Content-Length": str(10**9)})[0] == 413
        reads = clients.map(lambda n: send("GET", "", **{"X-Real-IP": f"192.0.2.{n}"}), range(50))
        assert sorted(status for status, _ in reads) == [200] * 30 + [429] * 20


def test_pagination_returns_each_corpus_row_once(each_corpus):
    with each_corpus.serve() as origin:
        for name, query in (("paper", "fields=id"), ("author", "ordering=-paper_count")):
            url, seen = f"{origin}/api/v1/{name}s/?page_size=1000&{query}", []
            while url:
                page = get_json(url)
                seen += [item["id"] for item in page["results"]]
                url = page["next"]
            assert sorted(seen) == [
                row[0] for row in each_corpus.query(f"SELECT id FROM papers_{name} ORDER BY id")
            ]
            assert page["count"] == len(seen)
            assert name != "paper" or len(seen) == 103_514
