"""An HTTP client that follows no redirect and raises for no status."""

import http.client
import json
import time
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

CONNECTION_ERRORS = (OSError, http.client.HTTPException)


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    @property
    def text(self):
        return self.content.decode()

    def json(self):
        assert self.status < 300, f"{self.status}: {self.text[:500]}"
        return json.loads(self.content)


def send_http_request(url, method="GET", body=None, token=None, headers=()):
    headers = dict(headers)
    if token:
        headers["Authorization"] = f"Token {token}"
    if isinstance(body, dict):
        body, headers["Content-Type"] = json.dumps(body), "application/json"
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=120)) as connection:
        connection.request(method, url.partition(parts.netloc)[2], body, headers)
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())


def search_paper_ids(origin, words):
    """Return the ids that a search finds, or None while search is unavailable."""
    response = send_http_request(f"{origin}/api/v1/papers/?fields=id&page_size=1000&q={words}")
    return None if response.status == 503 else [paper["id"] for paper in response.json()["results"]]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition is still false after {seconds} s"
        time.sleep(0.1)
    return result


def log_in(origin, name, password):
    """Return the headers that authenticate a request as this user."""
    secret = "x" * 32  # Django accepts any CSRF secret that cookie and form agree on.
    form = urlencode({"username": name, "password": password, "csrfmiddlewaretoken": secret})
    headers = {"Cookie": f"csrftoken={secret}", "Content-Type": "application/x-www-form-urlencoded"}
    response = send_http_request(f"{origin}/admin/login/", "POST", form, headers=headers)
    assert response.status == 302, response.text
    cookies = (
        cookie.partition(";")[0].strip() for cookie in response.headers.get_all("Set-Cookie")
    )
    return {"Cookie": "; ".join(cookies)}
