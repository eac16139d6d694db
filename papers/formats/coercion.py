"""Converts loosely typed values from JSON, Parquet and spreadsheets to `Record`'s types."""

import math
import re
from collections.abc import Container
from typing import Any

from papers.formats.base import Fields, InvalidEntry

_GROUPED_DIGITS = re.compile(r"\d{1,3}([,\s]\d{3})+")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, dict | list) and value:
        type_name = "a list" if isinstance(value, list) else "an object"
        message = f"found {type_name} where text belongs: {{}}"
        raise InvalidEntry(message, str(value)[:60], code="not_text")
    return str(value) if value or type(value) is int else ""


def as_list(value: Any) -> list[Any]:
    """Return the items that are not None, empty or NaN. A scalar counts as one item."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item is not None and item != "" and item == item]


def get_first_text(value: Any) -> str:
    return next(map(as_text, as_list(value)), "")


def as_number(value: Any) -> float | None:
    if isinstance(value, str) and _GROUPED_DIGITS.fullmatch(value.strip()):
        value = re.sub(r"\D", "", value)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_integer(value: Any) -> int | None:
    """Return `2020`, `2020.0` or `"14,306"` as an int, or None if it is not a 32-bit integer."""
    number = as_number(value)
    if number is None or not number.is_integer() or abs(number) >= 2**31:
        return None
    return int(number)


def get_unused_fields(fields: Fields, used: Container[str]) -> Fields:
    """Return the non-empty `fields` whose names are not in `used`, for `Record.extra`."""
    return {
        name: value
        for name, value in fields.items()
        if name not in used and value not in (None, "", [], {}) and value == value
    }


def parse_keywords(value: Any) -> list[str]:
    """Return the keywords of a list, or of a string separated by semicolons or commas."""
    if isinstance(value, str):
        return value.split(";" if ";" in value else ",")
    return [as_text(item) for item in as_list(value)]
