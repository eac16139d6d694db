"""The catalogue's own JSON Lines format: one `Record` per line, with every public field."""

from collections.abc import Iterable, Iterator

import msgspec

from papers.bibliography.record import Record
from papers.formats.base import Fields, InvalidEntry, make_row_reader
from papers.formats.coercion import get_unused_fields

_FORMAT_MARKER = {"format": "paper-catalogue/1"}
# These control the import, or are visible only to curators.
_INTERNAL = {
    "extra", "provider", "provider_id", "supplement", "partial_text", "place", "withheld",
    "modified_at",
}  # fmt: skip
_PUBLIC = set(Record.__struct_fields__) - _INTERNAL


def _to_record(row: Fields) -> Record:
    public = {name: value for name, value in row.items() if name in _PUBLIC and value is not None}
    try:
        record = msgspec.convert(public, Record, strict=False)
    except msgspec.ValidationError as error:
        message = "a field has the wrong form: {}"
        raise InvalidEntry(message, error, code="malformed_field") from None
    record.extra = get_unused_fields(row, {*_PUBLIC, *_FORMAT_MARKER})
    return record


def can_read(row: Fields) -> bool:
    return row.get("format") == _FORMAT_MARKER["format"]


read = make_row_reader(_to_record)


def write(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        fields = msgspec.to_builtins(record)
        row = _FORMAT_MARKER | {name: value for name, value in fields.items() if name in _PUBLIC}
        text = msgspec.json.encode(row).decode()
        # JSON allows these separators in a string, but some programs split lines at them.
        yield text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"
