"""Send the same requests to another checkout and to this one, and print every difference.

    python -m benchmarks.replay OTHER_CHECKOUT [PATH_PREFIX]

The other checkout builds the catalogue, so it must not have later migrations than this one.
"""

import argparse
import difflib
import json
import re
import sys
import tempfile
from pathlib import Path

from lxml import html

from benchmarks.replay_requests import Request, iter_requests
from tests.support.http import send_http_request
from tests.support.processes import Installation
from tests.support.skip import ROOT

# Timestamps, static file versions and the port differ between any two runs.
_VOLATILE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)?|\?v=\w{8}|(?<=127\.0\.0\.1)(:|%3A)\d+")
_IGNORED_HEADERS = {"date", "content-length", "last-modified"}


def format_body(content_type: str, text: str) -> list[str]:
    """Split a body into lines, ignoring HTML's white space, quoting and attribute order."""
    if text and "json" in content_type:
        return json.dumps(json.loads(text), indent=1, ensure_ascii=False).splitlines()
    if text and "html" in content_type:
        document = html.fromstring(text)
        for element in document.iter("*"):
            attributes = sorted(element.items())
            element.attrib.clear()
            element.attrib.update(dict(attributes))
        text = " ".join(html.tostring(document, encoding="unicode").split())
    elif "xml" not in content_type:
        return text.splitlines()
    return [line.strip() for line in text.replace("<", "\n<").splitlines() if line.strip()]


def fetch_lines(origin: str, request: Request, tokens: dict[str, str]) -> list[str]:
    body, headers = request.body, request.headers
    if body is not None:
        body = body if isinstance(body, bytes) else json.dumps(body)
        headers = {"Content-Type": "application/json", **headers}
    response = send_http_request(
        origin + request.path, request.method, body, tokens.get(request.token), headers
    )
    lines = [f"status {response.status}"]
    for name, value in sorted((name.lower(), value) for name, value in response.headers.items()):
        if name == "etag" and len(value) > 16:
            value = "a hash of the body"
        if name not in _IGNORED_HEADERS:
            lines.append(f"{name}: {value}")
    lines += format_body(response.headers.get("Content-Type", ""), response.text)
    return [_VOLATILE.sub("", line) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("prefix", nargs="?", default="/", help="print only paths that start so")
    arguments = parser.parse_args()
    requests, difference_count = list(iter_requests()), 0
    with tempfile.TemporaryDirectory() as directory:
        old = Installation(Path(directory, "old"), server_url="")
        old.program = (sys.executable, arguments.checkout.resolve() / "manage.py")
        old.import_papers(ROOT / "fixtures", "--publish", "text")
        read_token = old.run("create_token", "reader").stdout.split()[-1]
        tokens = {"write": old.create_write_token(), "read": read_token, "unknown": "0" * 64}
        new = old.copy(Path(directory, "new"))
        with old.serve("--workers", 1) as old_origin, new.serve("--workers", 1) as new_origin:
            for request in requests:
                before = fetch_lines(old_origin, request, tokens)
                after = fetch_lines(new_origin, request, tokens)
                if before != after and request.path.startswith(arguments.prefix):
                    difference_count += 1
                    print(f"\n{request.method} {request.path} {request.body or ''}")
                    print(
                        *list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:], sep="\n"
                    )
    print(f"\n{difference_count} of {len(requests)} responses differ.")


if __name__ == "__main__":
    main()
