"""Base viewsets. The resources are in `views/`, and the policy classes in `REST_FRAMEWORK`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from rest_framework.decorators import action
from rest_framework.exceptions import NotAuthenticated, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from papers.api.authentication import get_actor
from papers.api.conditional import ETagMixin, matches_revision
from papers.api.exceptions import ApiError
from papers.api.filters import get_filter_fields
from papers.api.lookups import get_entity
from papers.api.parameters import ChoiceParameter, Parameters, validate_query
from papers.api.parsers import parse_body
from papers.api.serializers.base import MergeInputSerializer
from papers.changelog.operations import OperationResult
from papers.changelog.registry import EntitySpec
from papers.db.bulk import Row, select_dicts
from papers.exceptions import EntityUnavailable, StaleRevisionError
from papers.presentation.urls import build_absolute_url

Service = Callable[..., OperationResult]

_IMMUTABLE_FIELDS: tuple[str, ...] = ("id", "cite_key")


class ApiViewSet(ETagMixin, GenericViewSet):
    """Validates the query string into `query` before any action runs.

    An action whose name starts with `list` is paginated, and `list` itself is also filtered.
    """

    lookup_url_kwarg = "id"
    lookup_help_text = "An id."
    pagination_class: Any
    paginator: Any
    get_serializer: Callable[..., Any]
    filterset_class: Any = None
    input_serializer: Any = None  # An instance, shared by all requests: see `InputSerializer`.
    query_parameters: Mapping[str, Parameters] = {}  # By action, besides filters and pagination.
    query: Mapping[str, Any] = {}
    origin = ""  # The scheme and host of URLs in the response.

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.action not in (None, "metadata"):
            self.origin = build_absolute_url(request)
            self.query = validate_query(request.query_params, self.get_query_parameters())

    def permission_denied(
        self, request: Request, message: Any = None, code: Any = None
    ) -> NoReturn:
        self.check_throttles(request)  # DRF would not count a rejected request.
        if not request.auth:
            raise NotAuthenticated("Writing needs the header `Authorization: Token …`.")
        super().permission_denied(request, message, code)

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204)

    def get_query_parameters(self) -> Parameters:
        """Return every parameter of the current action, for validation and for the schema."""
        is_filtered = self.action == "list" and self.filterset_class
        return {
            **(get_filter_fields(self.filterset_class) if is_filtered else {}),
            **self.query_parameters.get(self.action, {}),
            **(self.pagination_class.parameters if self.action.startswith("list") else {}),
        }

    def get_validated_data(self) -> Any:
        return self.input_serializer.run_validation(parse_body(self.request))

    def get_serializer_context(self) -> dict[str, Any]:
        return {"origin": self.origin, "query": self.query}

    def get_search_request(self) -> Any:
        return self.filter_queryset(None)  # type: ignore[arg-type]  # See `SearchFilterBackend`.

    def get_page(self, source: Any) -> list[Any]:
        return self.paginator.paginate_queryset(source, self.request, self)

    def get_list_response(self, rows: Sequence[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer().serialize_rows(rows))

    def count_rows(self, rows: QuerySet[Any]) -> int:
        return rows.count()


class EntityViewSet(ApiViewSet):
    """Reads, creates, updates, deletes and merges one entity type, through its services."""

    spec: EntitySpec
    serializer_class: Any
    columns: Sequence[str]
    create_service: Service
    update_service: Service
    delete_service: Service

    def retrieve(self, request: Request, id: str) -> Response:
        return self.get_entity_response(id)

    def create(self, request: Request) -> Response:
        entity_id = self.perform_create(self.get_validated_data()).id
        headers = {"Location": self.origin + reverse(f"{self.basename}-detail", args=[entity_id])}
        return self.get_entity_response(entity_id, status=201, headers=headers)

    def update(self, request: Request, id: str) -> Response:
        operation = partial(self.perform_update, self.get_validated_data())
        return self.get_entity_response(self.run_operation(id, operation).id)

    def partial_update(self, request: Request, id: str) -> Response:
        return self.update(request, id)

    def destroy(self, request: Request, id: str) -> HttpResponse:
        self.run_operation(id, self.delete_service)
        return HttpResponse(status=204)

    @action(["post"], detail=True, input_serializer=MergeInputSerializer())
    def merge(self, request: Request, id: str) -> Response:
        operation = partial(self.perform_merge, self.get_validated_data()["duplicate"])
        return self.get_entity_response(self.run_operation(id, operation).id)

    def perform_create(self, data: Row) -> OperationResult:
        values = {name: value for name, value in data.items() if name not in _IMMUTABLE_FIELDS}
        return self.call_service(self.create_service, values, {}, actor=get_actor(self.request))

    def perform_update(self, data: Row, entity_id: int, **kwargs: Any) -> OperationResult:
        current = self.serialize_entity(entity_id)
        # A response omits some stored data, so a value that is sent back unchanged is not written.
        changes = {name: value for name, value in data.items() if value != current.get(name, value)}
        for name in _IMMUTABLE_FIELDS:
            if name in changes:
                raise ValidationError({name: f"It is {current[name]}, and cannot be changed."})
        return self.call_service(
            partial(self.update_service, entity_id), changes, current, **kwargs
        )

    def perform_merge(self, duplicate_id: int, entity_id: int, **kwargs: Any) -> OperationResult:
        try:
            duplicate = get_entity(self.request, self.spec, str(duplicate_id))
        except ApiError as error:
            raise ValidationError({"duplicate": error.detail}) from None
        assert self.spec.merge
        revision = duplicate["revision"]
        return self.spec.merge(entity_id, duplicate_id, duplicate_revision=revision, **kwargs)

    def call_service(self, service: Service, changes: Row, current: Row, **kwargs: Any) -> Any:
        """Override it where the service's field names or values differ from the API's."""
        return service(changes, **kwargs)

    def run_operation(self, key: str, operation: Service) -> OperationResult:
        """Call `operation` with the entity's revision, which it checks under the write lock."""
        if_match = self.request.headers.get("If-Match")
        while True:
            entity = get_entity(self.request, self.spec, key)
            if if_match is not None and not matches_revision(if_match, entity["revision"]):
                detail = f"This {self.spec.type} has changed. Read it again for its ETag."
                raise ApiError(412, "stale", detail)
            try:
                actor = get_actor(self.request)
                return operation(entity["id"], actor=actor, revision=entity["revision"])
            except StaleRevisionError:
                continue  # A concurrent write committed first.
            except EntityUnavailable:
                get_entity(self.request, self.spec, key)  # Raises if it is this entity.
                raise

    def get_object(self) -> Row:
        return get_entity(self.request, self.spec, self.kwargs["id"])

    def get_entity_response(self, key: int | str, **kwargs: Any) -> Response:
        entity = get_entity(self.request, self.spec, str(key))
        self.revision = entity["revision"]
        return Response(self.serialize_entity(entity["id"]), **kwargs)

    def serialize_entity(self, entity_id: int) -> Row:
        if data := self.serialize_entities(self.load_rows([entity_id])):
            return data[0]
        raise ApiError(410, "deleted", f"This {self.spec.type} has just been deleted.")

    def serialize_entities(self, rows: Sequence[Row]) -> list[Row]:
        serializer_class = type(self).serializer_class  # An action can override the instance's.
        return serializer_class(context=self.get_serializer_context()).serialize_rows(rows)

    def load_rows(self, ids: Sequence[int]) -> list[Row]:
        """Return the rows that the serializer reads, in the order of `ids`."""
        rows = {row["id"]: row for row in select_dicts(self.spec.model, self.columns, "id", ids)}
        return [rows[entity_id] for entity_id in ids if entity_id in rows]


class NamedEntityViewSet(EntityViewSet):
    """Adds the list of an entity type that has a name and a `paper_count`."""

    name_column: str
    query_parameters = {
        "list": {
            "ordering": ChoiceParameter(
                ("name", "-name", "paper_count", "-paper_count", "id", "-id"),
                help_text="By default `name`, and with `q`, `-paper_count`.",
            )
        }
    }

    def list(self, request: Request) -> Response:
        ordering = self.query["ordering"] or ("-paper_count" if self.query["q"] else "name")
        self.ordering = ordering.replace("name", self.name_column)
        queryset = self.filter_queryset(self.get_queryset())
        rows = self.get_page(queryset.values(*{"id", self.ordering.lstrip("-")}))
        return self.get_list_response(self.load_rows([row["id"] for row in rows]))
