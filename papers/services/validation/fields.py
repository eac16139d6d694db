"""Cleaners for input values. A cleaner returns the value to store, or raises ValidationError."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from papers.bibliography.fields import MAX_COUNT, MAX_VALUE
from papers.bibliography.identifiers import normalize_orcid
from papers.bibliography.names import parse_name
from papers.bibliography.record import NAME_PARTS, Name
from papers.bibliography.text.sanitization import sanitize_line, sanitize_paragraphs
from papers.changelog.operations import quote_label
from papers.db.bulk import Row
from papers.exceptions import make_validation_error

Values = Mapping[str, Any]
Cleaner = Callable[[Any], Any]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_values(values: Any, cleaners: Mapping[str, Cleaner]) -> Row:
    """Clean each item of the mapping `values`. One ValidationError reports all invalid fields."""
    if not isinstance(values, Mapping):
        raise ValidationError(f"This must be an object with {', '.join(cleaners)}.")
    cleaned, errors = {}, {}
    for field, value in values.items():
        try:
            if field not in cleaners:
                raise ValidationError(f"There is no such field. Use {', '.join(cleaners)}.")
            cleaned[field] = cleaners[field](value)
        except ValidationError as error:
            errors[field] = _flatten_messages(error)
    if errors:
        raise ValidationError(errors)
    return cleaned


def _flatten_messages(error: ValidationError) -> list[str]:
    if not hasattr(error, "error_dict"):
        return error.messages
    return [f"{field}: {text}" for field, texts in error.message_dict.items() for text in texts]


@contextmanager
def assign_errors_to(field: str) -> Iterator[None]:
    """Re-raise a ValidationError as an error of `field`."""
    try:
        yield
    except ValidationError as error:
        raise make_validation_error(error.messages[0], field) from None


def make_field_cleaner(
    model: type[models.Model], name: str, max_length: int = MAX_VALUE, *, multiline: bool = False
) -> Cleaner:
    """Build a cleaner from a scalar model field. The field's own `max_length` takes precedence."""
    match field := model._meta.get_field(name):
        case models.Field(choices=list(choices)):
            return make_choice_cleaner(value for value, _ in choices)
        case models.BooleanField():
            return clean_boolean
        case models.FloatField():
            return _clean_number
        case models.IntegerField():
            return make_integer_cleaner()
        case models.CharField() | models.TextField():
            sanitize = sanitize_paragraphs if multiline else sanitize_line
            limit = field.max_length or max_length
            return make_text_cleaner(limit, sanitize, required=not field.blank)
    raise TypeError(f"{field} is not a text, number or boolean field, so it needs its own cleaner.")


def make_text_cleaner(
    max_length: int = MAX_VALUE,
    sanitize: Callable[[str], str] = sanitize_line,
    *,
    required: bool = False,
) -> Cleaner:
    def clean(value: Any) -> str:
        if not isinstance(value, str | None):
            raise ValidationError("This must be text.")
        text = value or ""
        if len(text) > max_length:
            raise ValidationError(
                f"This has {len(text):,} characters; the limit is {max_length:,}."
            )
        if match := _UNSTORABLE.search(text):
            raise ValidationError(f"Text cannot hold the character U+{ord(match[0]):04X}.")
        text = sanitize(text)
        if required and not text.strip():
            raise ValidationError("This cannot be empty.")
        return text

    return clean


def make_integer_cleaner(minimum: int = 0, maximum: int = MAX_COUNT) -> Cleaner:
    def clean(value: Any) -> int | None:
        if value is not None and not (type(value) is int and minimum <= value <= maximum):
            raise ValidationError(f"This must be a whole number from {minimum} to {maximum}.")
        return value

    return clean


def _clean_number(value: Any) -> float | None:
    if value is None:
        return None
    if type(value) not in (int, float) or abs(value) > 1e300 or math.isnan(value):
        raise ValidationError("This must be a number.")
    return float(value)


def clean_boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValidationError("This must be true or false.")
    return value


def make_choice_cleaner(choices: Iterable[str]) -> Cleaner:
    allowed = [str(choice) for choice in choices]

    def clean(value: Any) -> str:
        if value and value not in allowed:
            raise ValidationError(f"This must be one of {', '.join(allowed)}.")
        return str(value or "")

    return clean


def make_list_cleaner(clean_item: Cleaner, item_label: str, max_count: int = 1000) -> Cleaner:
    def clean(items: Any) -> list[Any]:
        if not isinstance(items, list | tuple | None):
            raise ValidationError("This must be a list.")
        if items and len(items) > max_count:
            raise ValidationError(f"This has {len(items):,} items; the limit is {max_count:,}.")
        cleaned, errors = [], []
        for number, item in enumerate(items or (), 1):
            try:
                cleaned.append(clean_item(item))
            except ValidationError as error:
                errors += [f"{item_label} {number}: {text}" for text in _flatten_messages(error)]
        if errors:
            raise ValidationError(errors)
        return cleaned

    return clean


clean_text = make_text_cleaner()
NAME_CLEANERS = dict.fromkeys(("name", *NAME_PARTS), clean_text)
IDENTIFIER_CLEANERS = {"scheme": make_text_cleaner(30), "value": clean_text}


def clean_orcid(value: Any) -> str:
    text = clean_text(value)
    if text and not normalize_orcid(text):
        raise ValidationError(f"{quote_label(text)} is not a valid ORCID.")
    return normalize_orcid(text)


def extract_name(cleaned: Row) -> Name | None:
    """Return the name in the name parts of `cleaned`, else in its `name`, else None."""
    given, family, suffix, literal = (cleaned.get(part, "") for part in NAME_PARTS)
    if literal and (given or family):
        raise ValidationError("Give a person's name or an organisation's, not both.")
    if literal:
        name = Name(literal=literal)
    elif given or family:
        name = Name(given, family, suffix) if family else Name(family=given, suffix=suffix)
    else:
        name = parse_name(cleaned.get("name", ""))
    if len(str(name)) > MAX_VALUE:
        label = quote_label(str(name))
        raise ValidationError(f"The name {label} is over {MAX_VALUE} characters long.")
    return name if name.family or name.literal else None
