"""Validation of request arguments, resumption tokens and protocol errors."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from django.http import QueryDict
from msgspec import Meta, Struct

TOKEN = "resumptionToken"

_LIST_ARGUMENTS = {"metadataPrefix"}, {"from", "until", "set", TOKEN}
# Each verb's required and optional arguments.
_VERBS: dict[str, tuple[set[str], set[str]]] = {
    "Identify": (set(), set()),
    "ListMetadataFormats": (set(), {"identifier"}),
    "ListSets": (set(), {TOKEN}),
    "ListIdentifiers": _LIST_ARGUMENTS,
    "ListRecords": _LIST_ARGUMENTS,
    "GetRecord": ({"identifier", "metadataPrefix"}, set()),
}
_WORD = r"[A-Za-z0-9_.!~*'()-]+"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}Z)?"
_URI_CHARACTER = r"(?:[\w.!~*'();/?:@&=+$,-]|%[0-9A-Fa-f]{2})"
# The response echoes the arguments, so each must be valid under the protocol's schema.
_SYNTAX = {
    "identifier": rf"[A-Za-z][A-Za-z0-9+.-]*:(?!//){_URI_CHARACTER}+|[\w.-]+|https?://[\w.-]+/{_URI_CHARACTER}*",
    "metadataPrefix": _WORD,
    "set": rf"{_WORD}(:{_WORD})*",
    "from": _DATE,
    "until": _DATE,
    TOKEN: r".+",
}
_MAX_VALUE_LENGTH = 2000

_Number = Annotated[int, Meta(ge=0, le=2**62)]
_Time = Annotated[datetime, Meta(tz=True)]


class ProtocolError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def parse_arguments(query: QueryDict) -> dict[str, str]:
    verbs = query.getlist("verb")
    if len(verbs) != 1 or verbs[0] not in _VERBS:
        raise ProtocolError("badVerb", f"Give one verb of {', '.join(_VERBS)}.")
    required, optional = _VERBS[verbs[0]]
    arguments = {name: query.getlist(name)[0] for name in query if name != "verb"}
    for name, value in arguments.items():
        if name not in required | optional:
            raise ProtocolError("badArgument", f"{verbs[0]} does not take {name[:100]}.")
        if len(query.getlist(name)) > 1:
            raise ProtocolError("badArgument", f"Give {name} only once.")
        if len(value) > _MAX_VALUE_LENGTH or not re.fullmatch(_SYNTAX[name], value):
            raise ProtocolError("badArgument", f"The value of {name} is malformed.")
    if TOKEN in arguments and len(arguments) > 1:
        raise ProtocolError("badArgument", f"Give nothing but the verb beside a {TOKEN}.")
    if TOKEN not in arguments and (missing := required - arguments.keys()):
        raise ProtocolError("badArgument", f"{verbs[0]} needs {' and '.join(sorted(missing))}.")
    return {"verb": verbs[0], **arguments}


def parse_date_range(arguments: dict[str, str]) -> tuple[datetime | None, datetime | None]:
    """Return the inclusive bounds that `from` and `until` specify."""
    start, end = arguments.get("from"), arguments.get("until")
    if start and end and len(start) != len(end):
        raise ProtocolError("badArgument", "Give from and until both as days, or both as times.")
    if start and end and start > end:
        raise ProtocolError("badArgument", "from is later than until.")
    return (
        _parse_datetime("from", start, "T00:00:00") if start else None,
        _parse_datetime("until", end, "T23:59:59").replace(microsecond=999_999) if end else None,
    )


def _parse_datetime(name: str, text: str, default_time: str) -> datetime:
    try:
        value = datetime.fromisoformat(text if "T" in text else text + default_time)
    except ValueError:
        raise ProtocolError("badArgument", f"{name} is not a valid date.") from None
    return value.replace(tzinfo=UTC)


class Position(Struct, array_like=True):
    """The state of a list request. A resumption token encodes all of it, so it never expires."""

    verb: str
    cursor: _Number = 0  # The number of items on earlier pages.
    after: _Number = 0  # The `Change.seq` or venue id of the last listed item.
    start: _Time | None = None
    end: _Time | None = None
    venue_id: _Number | None = None

    def to_token(self) -> str:
        return urlsafe_b64encode(msgspec.msgpack.encode(self)).decode().rstrip("=")

    @classmethod
    def from_token(cls, token: str, verb: str) -> "Position":
        try:
            position = msgspec.msgpack.decode(urlsafe_b64decode(token + "=="), type=cls)
            if position.verb == verb and position.to_token() == token:
                return position
        except (ValueError, OverflowError):
            pass
        raise ProtocolError("badResumptionToken", "No list gave out this token. Start again.")
