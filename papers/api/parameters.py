"""Query parameters, as form fields like those of a `FilterSet`, and their validation."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import msgspec
from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from papers.changelog.operations import MAX_ID
from papers.filters import MAX_REPORTED_PARAMETERS

Parameters = Mapping[str, forms.Field]

# Names that other APIs use, for the hint in an error message.
_SYNONYMS = {"search": "q", "query": "q", "sort": "ordering", "limit": "page_size"}


class Parameter(forms.Field):
    """A field that `validate_query` cleans. `initial` is its default value."""

    def clean_values(self, values: list[str]) -> Any:
        if len(values) > 1:
            raise ValidationError("Give it only once.")
        return self.clean(values[0])


class TextParameter(Parameter, forms.CharField):
    default_error_messages = {"max_length": "Expected `str` of length <= %(limit_value)s."}

    def to_python(self, value: Any) -> str:
        return value or ""


class IntegerParameter(Parameter, forms.IntegerField):
    default_error_messages = {
        "min_value": "Expected `int` >= %(limit_value)s.",
        "max_value": "Expected `int` <= %(limit_value)s.",
    }

    def to_python(self, value: Any) -> int:
        try:
            return msgspec.convert(value, int, strict=False)  # Unlike `int()`, rejects "1_0".
        except msgspec.ValidationError:
            raise ValidationError("Expected `int`.") from None


class ChoiceParameter(Parameter, forms.ChoiceField):
    def __init__(self, values: Iterable[str], **kwargs: Any) -> None:
        self.values = sorted(map(str, values))
        super().__init__(choices=[(value, value) for value in self.values], **kwargs)

    def validate(self, value: str) -> None:
        if value not in self.values:
            choices = ", ".join(self.values)
            raise ValidationError(f"Invalid enum value {value!r}. Choose from {choices}.")


class ListParameter(Parameter):
    """A comma-separated list, which may also be repeated. `child` cleans each item."""

    widget = forms.SelectMultiple

    def __init__(self, child: Parameter, max_length: int | None = None, **kwargs: Any) -> None:
        self.child, self.max_length = child, max_length
        super().__init__(initial=(), **kwargs)

    def clean_values(self, values: list[str]) -> tuple[Any, ...]:
        items = (item.strip() for value in values for item in value.split(","))
        cleaned = [self.child.clean(item) for item in items if item]
        if self.max_length and len(cleaned) > self.max_length:
            raise ValidationError(f"Expected `array` of length <= {self.max_length}.")
        return tuple(dict.fromkeys(cleaned))


ID = IntegerParameter(min_value=1, max_value=MAX_ID)


def validate_query(query: QueryDict, parameters: Parameters) -> dict[str, Any]:
    """Return the value of each `Parameter`, or raise for unknown names and invalid values.

    An empty value counts as absent. Other fields in `parameters` are left to their `FilterSet`.
    """
    cleaned = {name: field.initial for name, field in parameters.items()}
    errors: dict[str, Any] = {}
    for name, values in query.lists():
        if len(errors) == MAX_REPORTED_PARAMETERS:
            break
        if (field := parameters.get(name)) is None:
            errors[name] = _format_unknown_message(name, list(parameters))
        elif any("\0" in value for value in values):
            errors[name] = "A null character is not allowed."
        elif isinstance(field, Parameter) and any(values):
            try:
                cleaned[name] = field.clean_values([value for value in values if value])
            except ValidationError as error:
                errors[name] = error.messages
    if errors:
        raise ValidationError(errors)
    return cleaned


def _format_unknown_message(name: str, valid_names: list[str]) -> str:
    matches = get_close_matches(_SYNONYMS.get(name, name[:100]), valid_names, n=1)
    hint = f" Did you mean {matches[0]}?" if matches else ""
    if name in ("page", "offset") and "page_size" in valid_names:
        hint = " Follow `next` to reach the next page."
    return f"Unknown parameter.{hint} This address takes {', '.join(valid_names) or 'none'}."
