"""A test client that validates every response against the schema, with no extra keys allowed."""

import json
from functools import cache

from django.test import Client
from django.urls import resolve
from jsonschema import Draft202012Validator

from papers.models import Token

ROOT = "/api/v1/"


@cache
def get_openapi_document():
    return Client().get("/api/schema/").json()


@cache
def _build_validator(route, method, status):
    documented = get_openapi_document()["paths"][route][method]["responses"][str(status)]
    if "content" not in documented:
        return None
    closed = {
        name: schema | {"additionalProperties": False}
        for name, schema in get_openapi_document()["components"]["schemas"].items()
    }
    schema = documented["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": {"schemas": closed}})


def _validate_response(response):
    request = response.wsgi_request
    route = "/" + resolve(request.path).route
    for converter in ("<path:id>", "<str:id>", "<int:id>"):
        route = route.replace(converter, "{id}")
    method = request.method.lower()
    if method in get_openapi_document()["paths"].get(route, ()):
        if validator := _build_validator(route, method, response.status_code):
            validator.validate(response.json())
        else:
            assert not response.content


class ApiClient:
    def __init__(self, token=None):
        self.client = Client(
            enforce_csrf_checks=True, headers={"Authorization": f"Token {token}"} if token else {}
        )

    @classmethod
    def create_writer(cls, name="sync"):
        return cls(Token.objects.issue(name, can_write=True)[1])

    def send(self, method, path, body=None, headers=None, **options):
        url = path if "://" in path or path.startswith("/") else ROOT + path
        content = body if isinstance(body, bytes | None) else json.dumps(body)
        options = {"content_type": "application/json", **options}
        response = self.client.generic(method, url, content or "", headers=headers, **options)
        if "Content-Encoding" not in response:
            _validate_response(response)
        return response

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def send_valid(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code in (200, 201, 204), response.content
        return response.json() if response.content else None

    def read(self, path):
        return self.send_valid("GET", path)

    def iter_pages(self, path, direction="next"):
        while path:
            page = self.read(path)
            yield page
            path = page[direction]

    def get_all_results(self, path):
        return [item for page in self.iter_pages(path) for item in page["results"]]

    def values(self, path, field="title"):
        return [item[field] for item in self.get_all_results(path)]


def get_error_fields(response):
    """Return the status code and the `field` of each error."""
    return response.status_code, [error["field"] for error in response.json()["errors"]]
