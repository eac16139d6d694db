"""Base classes for responses and request bodies, and the serializers that all resources share."""

from collections.abc import Sequence
from typing import Any

from django.db import models
from rest_framework import serializers
from rest_framework.fields import empty

from papers.api.serializers.fields import (
    BooleanField,
    ChoiceField,
    FloatField,
    IdField,
    IntegerField,
    StrictField,
    StringField,
    validate_items,
)
from papers.bibliography.fields import MAX_COUNT
from papers.db.bulk import Row

_FIELD_CLASSES: dict[Any, Any] = {
    (models.CharField, models.TextField): StringField,
    models.IntegerField: IntegerField,
    models.FloatField: FloatField,
    models.BooleanField: BooleanField,
    models.Field: serializers.JSONField,
}


class BaseModelSerializer(serializers.ModelSerializer):
    """Takes only the type, nullability and help text of a field from the model."""

    Meta: Any

    def build_standard_field(self, field_name: str, model_field: Any) -> tuple[Any, dict[str, Any]]:
        key = next(key for key in _FIELD_CLASSES if isinstance(model_field, key))
        help_text = getattr(self.Meta, "help_texts", {}).get(field_name, model_field.help_text)
        return _FIELD_CLASSES[key], {"allow_null": model_field.null, "help_text": help_text}


class RowSerializer(BaseModelSerializer):
    """Serializes dict rows. Only the names in `Meta.fields` reach the response.

    `self.fields` is built only for the schema, which the tests check each response against.
    """

    def serialize_rows(self, rows: Sequence[Any]) -> list[Row]:
        self.origin = self.context["origin"]
        self.field_names = self.context["query"].get("fields") or self.Meta.fields
        self.prefetch(rows)
        return [self.to_representation(row) for row in rows]

    def prefetch(self, rows: Sequence[Any]) -> None:
        """Load the related rows of the whole page, with one query for each relation."""

    def get_computed_values(self, row: Row) -> Row:
        """Return the fields that are not stored in `row` under their own name."""
        return {}

    def to_representation(self, row: Row) -> Row:
        # Hand-written: DRF's own fields take 13 times as long on a page of 20 papers.
        values = row | self.get_computed_values(row)
        return {name: values[name] for name in self.field_names}


class InputSerializer(StrictField, serializers.Serializer):
    """Checks the keys and types of an object. The services validate the values.

    It keeps no state, so one instance serves every request and its fields are copied only once.
    """

    json_types = (dict,)
    required_fields: tuple[str, ...] = ()
    ignored_fields: tuple[str, ...] = ()  # Response fields, so that a response can be sent back.

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, field in fields.items():
            field.required = name in self.required_fields
        return fields | {
            name: serializers.JSONField(read_only=True) for name in self.ignored_fields
        }

    def run_validation(self, data: Any = empty) -> Row:
        self.check_type(data)
        values = {name: value for name, value in data.items() if name not in self.ignored_fields}
        values |= {name: empty for name in self.required_fields if name not in data}
        items = ((name, self.fields.get(name), value) for name, value in values.items())
        return self.validate(dict(zip(values, validate_items(items), strict=True)))


class ModelInputSerializer(InputSerializer, BaseModelSerializer):
    def build_standard_field(self, field_name: str, model_field: Any) -> tuple[Any, dict[str, Any]]:
        field_class, kwargs = super().build_standard_field(field_name, model_field)
        if model_field.choices:
            return ChoiceField, {"choices": model_field.choices, "allow_blank": True}
        if field_class is IntegerField:
            kwargs |= {"min_value": 0, "max_value": MAX_COUNT}
        return field_class, kwargs


class MergeInputSerializer(InputSerializer):
    required_fields = ("duplicate",)
    duplicate = IdField(help_text="The id to merge away. It then redirects to this one.")


class PageSerializer(serializers.Serializer):
    count = IntegerField(help_text="The number of items in the whole list.")
    next = StringField(allow_null=True, help_text="The URL of the next page.")
    previous = StringField(allow_null=True, help_text="The URL of the previous page.")


class ProblemSerializer(serializers.Serializer):
    field = StringField(allow_null=True, help_text="The parameter, or the path in the body.")
    message = StringField()


class ErrorSerializer(serializers.Serializer):
    code = StringField()
    detail = StringField()
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]
