"""Bulk SQL on plain rows. Model instances would cost five times as much as the queries."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import msgspec
from django.db import connection
from django.db.models import Max, Model, QuerySet

from papers.models.change import Change

Row = dict[str, Any]
T = TypeVar("T")
_quote = '"{}"'.format


def iter_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def iter_id_batches(rows: QuerySet[Any], size: int) -> Iterator[list[int]]:
    """Yield the ids of `rows` in order, with one query per batch, so that no cursor stays open."""
    remaining = ids = rows.order_by("pk").values_list("pk", flat=True)
    while batch := list(remaining[:size]):
        yield batch
        remaining = ids.filter(pk__gt=batch[-1])


def get_last_id(model: type[Model], entity_type: str) -> int:
    """Return the highest id ever assigned, including removed rows' ids from the change log."""
    stored_id = model._base_manager.aggregate(id=Max("pk"))["id"]
    logged_id = Change.objects.filter(type=entity_type).aggregate(id=Max("entry_id"))["id"]
    return max(stored_id or 0, logged_id or 0)


def advance_sequence(model: type[Model], used_id: int) -> None:
    """Move the id sequence to `used_id`, which was inserted explicitly. SQLite does it itself."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                [model._meta.db_table, model._meta.pk.column, used_id],
            )


@cache
def _get_column_indexes(model: type[Model], columns: tuple[str, ...], field_type: str) -> list[int]:
    types = {field.column: field.get_internal_type() for field in model._meta.concrete_fields}
    return [index for index, column in enumerate(columns) if types[column] == field_type]


def _execute_for_keys(statement: str, keys: Iterable[Any], *parameters: Any) -> list[Any]:
    """Execute `statement`, with `{in_keys}` replaced by a test for membership in `keys`."""
    if not (key_list := list(keys)):
        return []
    # One parameter, however many keys: SQLite would cache a huge statement for each length.
    key_parameter: Any = key_list
    in_keys = "= ANY(%s)"
    if connection.vendor == "sqlite":
        key_parameter = _encode_json(key_list)
        in_keys = "IN (SELECT value FROM json_each(%s))"
    with connection.cursor() as cursor:
        cursor.execute(statement.format(in_keys=in_keys), [*parameters, key_parameter])
        # Not `cursor.description`, for which psycopg builds an object for each column.
        return cursor.fetchall() if statement.startswith("SELECT") else []


def select_rows(
    model: type[Model], columns: Sequence[str], where: str, keys: Iterable[Any]
) -> list[Sequence[Any]]:
    """Return the rows whose `where` column is in `keys`, ordered by that column, then by id."""
    rows = _execute_for_keys(
        f"SELECT {','.join(map(_quote, columns))} FROM {model._meta.db_table} "
        f"WHERE {_quote(where)} {{in_keys}} ORDER BY {_quote(where)}, id",
        keys,
    )
    rows = convert_columns(model, columns, rows, "JSONField", msgspec.json.decode)
    return convert_columns(model, columns, rows, "BooleanField", bool)


def convert_columns(
    model: type[Model], columns: Sequence[str], rows: list[Any], field_type: str, convert: Any
) -> list[Any]:
    """Apply `convert` to the non-null values in the columns of `field_type`."""
    if not (indexes := _get_column_indexes(model, tuple(columns), field_type)):
        return rows
    rows = list(map(list, rows))
    for index in indexes:
        for row in rows:
            if row[index] is not None:
                row[index] = convert(row[index])
    return rows


def _encode_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def insert_rows(model: type[Model], columns: Sequence[str], rows: list[Any]) -> None:
    if not rows:
        return
    target = f"{model._meta.db_table} ({','.join(map(_quote, columns))})"
    rows = convert_columns(model, columns, rows, "JSONField", _encode_json)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            placeholders = ",".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({placeholders})", rows)


def update_rows(model: type[Model], columns: Sequence[str], rows: list[Any]) -> None:
    """Each row is the values of `columns`, then the id."""
    if not rows:
        return
    assignments = ",".join(f"{_quote(column)}=%s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {model._meta.db_table} SET {assignments} WHERE id=%s",
            convert_columns(model, columns, rows, "JSONField", _encode_json),
        )


def increment_column(model: type[Model], column: str, amount: int, ids: Iterable[int]) -> None:
    assignment = f"{_quote(column)}={_quote(column)}+%s"
    _execute_for_keys(
        f"UPDATE {model._meta.db_table} SET {assignment} WHERE id {{in_keys}}", ids, amount
    )


def delete_rows(model: type[Model], where: str, keys: Iterable[Any]) -> None:
    _execute_for_keys(f"DELETE FROM {model._meta.db_table} WHERE {_quote(where)} {{in_keys}}", keys)


def select_dicts(
    model: type[Model], columns: Sequence[str], where: str, keys: Iterable[Any]
) -> list[Row]:
    """Like `select_rows`. Compiling a `values()` query would take longer than running it."""
    rows = select_rows(model, columns, where, keys)
    return [dict(zip(columns, row, strict=True)) for row in rows]
