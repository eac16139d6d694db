"""Serializer fields that require an exact JSON type, where DRF's would convert "2020" to 2020."""

from collections.abc import Iterable
from math import isinf
from types import NoneType
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.fields import empty

from papers.changelog.operations import MAX_ID

_TYPE_NAMES: dict[type, str] = {
    **{bool: "bool", int: "int", float: "float", str: "str"},
    **{dict: "object", list: "array", NoneType: "null"},
}


class StrictField(serializers.Field):
    json_types: tuple[type, ...]  # Error messages name them in this order.

    def check_type(self, data: Any) -> None:
        types = self.json_types + (NoneType,) * self.allow_null
        if data is not empty and type(data) not in types:
            expected = " | ".join(_TYPE_NAMES[json_type] for json_type in types)
            raise ValidationError(f"Expected `{expected}`, got `{_TYPE_NAMES[type(data)]}`.")

    def run_validation(self, data: Any = empty) -> Any:
        self.check_type(data)
        return super().run_validation(data)


class StringField(StrictField, serializers.CharField):
    """Accepts any string unchanged. The services sanitize text, and reject null characters."""

    json_types = (str,)

    def run_validation(self, data: Any = empty) -> Any:
        return data if type(data) is str else super().run_validation(data)


class ChoiceField(StrictField, serializers.ChoiceField):
    json_types = (str,)
    default_error_messages = {"invalid_choice": "Invalid enum value {input!r}."}


class IntegerField(StrictField, serializers.IntegerField):
    json_types = (int,)
    default_error_messages = {
        "min_value": "Expected `int` >= {min_value}.",
        "max_value": "Expected `int` <= {max_value}.",
    }


class IdField(IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **kwargs)


class FloatField(StrictField, serializers.FloatField):
    json_types = (float,)

    def run_validation(self, data: Any = empty) -> Any:
        number = float(str(data)) if type(data) is int else data  # `float(int)` can overflow.
        if type(number) is float and isinf(number):
            raise ValidationError("Number out of range.")
        return super().run_validation(number)


class BooleanField(StrictField, serializers.BooleanField):
    json_types = (bool,)


class ListField(StrictField, serializers.ListField):
    """Checks the length first and stops at the first invalid item, to bound the work and errors."""

    json_types = (list,)

    def to_internal_value(self, data: list[Any]) -> list[Any]:
        if self.max_length is not None and len(data) > self.max_length:
            raise ValidationError(f"Expected `array` of length <= {self.max_length}.")
        return validate_items((index, self.child, item) for index, item in enumerate(data))


class UnionField(StrictField):
    """Delegates to the one of `variants` that accepts the value's JSON type."""

    def __init__(self, *variants: StrictField, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.variants = {variant.json_types[0]: variant for variant in variants}
        self.json_types = tuple(key for key in _TYPE_NAMES if key in self.variants)

    def to_internal_value(self, data: Any) -> Any:
        return self.variants[type(data)].run_validation(data)


@extend_schema_field({"type": "null"})
class NullField(StrictField):
    json_types = (NoneType,)

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return True, data


@extend_schema_field({"readOnly": True})
class ImmutableField(serializers.Field):
    """Accepts any value. The view rejects an update if the value differs from the stored one."""

    def run_validation(self, data: Any = empty) -> Any:
        return data


def validate_items(items: Iterable[tuple[Any, serializers.Field | None, Any]]) -> list[Any]:
    """Validate each (key, field, value), and raise the first error under its key."""
    values = []
    for key, field, value in items:
        try:
            if field is None:
                raise ValidationError("Unknown field.")
            values.append(field.run_validation(value))
        except ValidationError as error:
            raise ValidationError({key: error.detail}) from None
    return values
