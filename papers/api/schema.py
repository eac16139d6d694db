"""Adapts drf-spectacular to this API: names, query parameters, error responses and examples."""

from functools import cache
from http import HTTPStatus
from inspect import getdoc
from typing import Any

from django import forms
from django_filters import BooleanFilter
from drf_spectacular import openapi
from drf_spectacular.authentication import TokenScheme
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema_serializer
from rest_framework.permissions import AllowAny

from papers.api.parameters import ListParameter
from papers.api.serializers import fields
from papers.api.serializers.base import ErrorSerializer, InputSerializer, PageSerializer

Schema = dict[str, Any]

# Operation ids are public. That of any other action is its method name.
_OPERATION_IDS = {
    **{"list": "list_{}s", "create": "create_{}", "retrieve": "get_{}", "destroy": "delete_{}"},
    **{"partial_update": "edit_{}", "update": "edit_{}_by_put", "merge": "merge_{}s"},
}
_PAPER = {"title": "Parsing Tide Tables", "year": 2021, "authors": ["Ada Moss"], "venue": "FERN"}
_REQUEST_EXAMPLES = {
    "create_paper": _PAPER,
    "edit_paper": {"pages": "12-19"},
    "upsert_papers": [_PAPER | {"key": "17"}],
    "look_up_papers": {"ids": [1, "doi:10.5555/fern.7", "arxiv:2104.01234"]},
    "set_paper_chunks": [{"section": "1 Introduction", "text": "Tides rise twice a day."}],
    "create_author": {"name": "Ada Moss"},
    "edit_author": {"aliases": ["A. Moss"]},
    "create_venue": {"name": "Moss Letters", "kind": "journal"},
    "edit_venue": {"full_name": "Forum on Estuaries"},
} | {f"merge_{name}": {"duplicate": 2} for name in ("papers", "authors", "venues")}
_PROPERTY_EXAMPLES = {
    **{"title": "Parsing Tide Tables", "year": 2021, "pages": "12–19", "slug": "fern"},
    **{"doi": "10.5555/fern.7", "arxiv_id": "2104.01234", "cite_key": "moss2021parsing"},
    **{"given": "Ada", "family": "Moss", "orcid": "0000-0002-1825-0097", "section": "2 Method"},
    "citation": "Ada Moss (2021). Parsing Tide Tables. FERN.",
}
_ERROR_EXAMPLES = {
    301: ("merged", "This paper was merged into paper 7."),
    400: ("invalid", "ofset: Unknown parameter."),
    401: ("authentication_failed", "This token is unknown or has been revoked."),
    403: ("permission_denied", "This token only reads."),
    404: ("not_found", "There is no such paper."),
    410: ("deleted", "This paper has been deleted."),
    412: ("stale", "This paper has changed. Read it again for its ETag."),
    413: ("too_large", "A body may hold 10 MB at most."),
    415: ("not_json", "Send JSON, with `Content-Type: application/json`."),
    429: ("throttled", "Request was throttled. Expected available in 5 seconds."),
    503: ("search_unavailable", "The search index is being rebuilt."),
}
_REPEAT_HINT = " Repeat it for any of several."
_IF_MATCH = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description="The ETag that you read. If the entity has changed since, nothing is written.",
)


class AutoSchema(openapi.AutoSchema):
    view: Any

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and AllowAny not in self.view.permission_classes

    def get_operation(self, *args: Any, **kwargs: Any) -> Schema:
        """Add single examples. For an `OpenApiExample`, Swagger UI renders an unlabelled select."""
        operation: Any = super().get_operation(*args, **kwargs)
        if self.view.detail:
            operation["parameters"][0]["example"] = "1"
        if body := operation.get("requestBody"):
            body["required"] = True
            if example := _REQUEST_EXAMPLES.get(operation["operationId"].removesuffix("_by_put")):
                body["content"]["application/json"]["example"] = example
        for status, (code, detail) in _ERROR_EXAMPLES.items():
            if response := operation["responses"].get(str(status)):
                example = {"code": code, "detail": detail, "errors": []}
                response["content"]["application/json"]["example"] = example
        return operation

    def get_operation_id(self) -> str:
        resource = (self.view.basename or "").removeprefix("api-")
        return _OPERATION_IDS.get(self.view.action, self.view.action).format(resource)

    def get_summary(self) -> str | None:
        return getdoc(getattr(self.view, self.view.action))

    def get_auth(self) -> list[Schema]:
        token = list(filter(None, super().get_auth()))
        return token if self.is_write else [{}, *token]

    def get_filter_backends(self) -> list[Any]:
        return []  # `get_query_parameters` includes the filters.

    def get_override_parameters(self) -> list[Any]:
        view, parameters = self.view, []
        if view.detail:
            parameters += [OpenApiParameter("id", str, "path", description=view.lookup_help_text)]
            parameters += [_IF_MATCH] * self.is_write
        filters = view.filterset_class.base_filters if view.filterset_class else {}
        for name, field in view.get_query_parameters().items():
            is_flag = isinstance(filters.get(name), BooleanFilter)
            parameters.append(
                OpenApiParameter(
                    name,
                    bool if is_flag else _map_form_field(field),
                    description=field.help_text + _REPEAT_HINT * hasattr(field, "each"),
                    explode=False if isinstance(field, ListParameter) else None,
                    default=field.initial or None,
                )
            )
        return parameters

    def get_request_serializer(self) -> Any:
        return {"application/json": _map_strict_field(self, self.view.input_serializer)}

    def get_response_serializers(self) -> Any:
        view, serializer = self.view, self.view.get_serializer_class()
        # A PUT to a list returns the list too.
        if self.method != "POST" and view.action_map.get("get", "").startswith("list"):
            serializer = _make_page_serializer(serializer)
        status = {"create": 201, "destroy": 204}.get(view.action, 200)
        errors = [400, 401, 429, 503] + [403] * self.is_write
        errors += [413, 415] if self.method in ("POST", "PUT", "PATCH") else []
        errors += [404, 410, 412 if self.is_write else 301] if view.detail else []
        bodies = dict.fromkeys(errors, ErrorSerializer) | {status: serializer}
        codes = sorted([*bodies, 304] if self.method == "GET" else bodies)
        return {
            code: OpenApiResponse(
                None if code == 204 else bodies.get(code), HTTPStatus(code).phrase
            )
            for code in codes
        }

    def resolve_serializer(self, serializer: Any, *args: Any, **kwargs: Any) -> Any:
        component = super().resolve_serializer(serializer, *args, **kwargs)
        schema = component.schema
        schema["title"] = component.name
        if serializer.__doc__:  # drf-spectacular would also publish a base class's docstring.
            schema["description"] = serializer.__doc__
        if isinstance(serializer, InputSerializer):
            schema["additionalProperties"] = False
        for name, property_schema in schema["properties"].items():
            if name in _PROPERTY_EXAMPLES:
                property_schema["examples"] = [_PROPERTY_EXAMPLES[name]]
        return component


class TokenAuthenticationScheme(TokenScheme):
    target_class = "papers.api.authentication.TokenAuthentication"
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> Schema:
        description = "`Token ` and the output of `create_token`. Only writes need one."
        return super().get_security_definition(auto_schema) | {"description": description}


class UnionFieldExtension(OpenApiSerializerFieldExtension):
    target_class = fields.UnionField

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> Schema:
        return _map_strict_field(auto_schema, self.target)


def get_endpoint_sort_key(endpoint: tuple[Any, ...]) -> tuple[Any, ...]:
    """Sort papers first. Unsorted, the order of methods would differ between processes."""
    path, _, method, _ = endpoint
    return "/papers/" not in path, path, ("GET", "POST", "PATCH", "PUT", "DELETE").index(method)


@cache
def _make_page_serializer(item_class: Any) -> Any:
    name = item_class.__name__.removesuffix("Serializer").removesuffix("Fields") + "Page"
    attributes = {"results": item_class(many=True), **getattr(item_class, "page_fields", {})}
    return extend_schema_serializer(many=False)(type(name, (PageSerializer,), attributes))


def _map_strict_field(auto_schema: AutoSchema, field: Any) -> Schema:
    """Return the schema of a request body or of a variant of a union."""
    if isinstance(field, InputSerializer):
        return auto_schema.resolve_serializer(type(field)(), "request").ref
    if isinstance(field, fields.UnionField):
        return {"anyOf": [_map_strict_field(auto_schema, f) for f in field.variants.values()]}
    if isinstance(field, fields.ListField):
        items = _map_strict_field(auto_schema, field.child)
        return _build_schema("array", items=items, maxItems=field.max_length)
    if isinstance(field, fields.IntegerField):
        return _build_schema("integer", minimum=field.min_value, maximum=field.max_value)
    return {"type": "boolean" if isinstance(field, fields.BooleanField) else "string"}


def _map_form_field(field: Any) -> Schema:
    max_length = getattr(field, "max_length", None)
    if child := getattr(field, "child", None) or getattr(field, "each", None):
        return _build_schema("array", items=_map_form_field(child), maxItems=max_length)
    if isinstance(field, forms.IntegerField):
        return _build_schema("integer", minimum=field.min_value, maximum=field.max_value)
    choices = [value for value, _ in getattr(field, "choices", ()) if value]
    return _build_schema("string", enum=choices or None, maxLength=max_length)


def _build_schema(json_type: str, **keywords: Any) -> Schema:
    return {"type": json_type} | {
        key: value for key, value in keywords.items() if value is not None
    }
