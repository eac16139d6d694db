"""Removing a file owner's private values from a Record's public fields.

The original of each redacted field moves to `Record.extra`, which only curators see.
"""

import re
from typing import Any

import msgspec

from papers.bibliography.match_keys import to_ascii_words
from papers.bibliography.names import parse_contributor, parse_name
from papers.bibliography.public_urls import get_public_url, remove_path_session
from papers.bibliography.record import Contributor, Identifier, Link, Name, Record

ORIGINALS_KEY = "catalogue:redacted"
PERSONAL_KEY = "catalogue:personal communication"
_MARKS_KEY = "catalogue:private fields"

_EMAIL = re.compile(r"(?:\{[^{}@]{1,200}\}|(?<![\w.+%'-])[\w.+%'-]+)@[\w-]+(?:\.[\w-]+)+")
_EMAIL_SLOT = re.compile(
    r"[(<\[]? ?(?:(?:electronic address|e-?mail(?: address(?:es)?)?|contact|mailto) ?: ?)*"
    r"<?\0(?:[ ,;]{0,3}\0)*>?(?: ?[)\]])?\.?",
    re.IGNORECASE,
)
_URL_IN_TEXT = re.compile(r"(?:https?|file)://\S+", re.IGNORECASE)
_PERSONAL_COMMUNICATION = re.compile(
    r"\W*(?:(?:personal|private|pers\.?)[ _]?(?:comm(?:unication)?|correspondence|e-?mail)"
    r"(?:\W*[,(:].*| (?:with|to|from) .*)?"
    r"|e-?mail(?: message| to .*)?|instant ?message|pcomm)\W*",
    re.IGNORECASE,
)
_TEXT_FIELDS = ("container", "publisher")


def mark_private(record: Record, field: str, items: list[str] | None = None) -> None:
    """Have `redact_record` remove `field`, or only `items` if it is a list of strings."""
    if getattr(record, field):
        record.extra = {**record.extra, _MARKS_KEY: _get_dict(record, _MARKS_KEY) | {field: items}}


def is_personal_communication(*descriptions: str) -> bool:
    """Whether an item type or a publication note describes private correspondence."""
    return any(_PERSONAL_COMMUNICATION.fullmatch(text[:200]) for text in descriptions if text)


def mark_personal_communication(record: Record) -> None:
    """Have the import hide the record's paper."""
    record.extra = {**record.extra, PERSONAL_KEY: True}


def redact_record(record: Record) -> None:
    """Redact a normalised record in place."""
    public = _get_public_values(record)
    changed = {name: value for name, value in public.items() if value != getattr(record, name)}
    dropped_keys = {_MARKS_KEY, PERSONAL_KEY} if record.identifiers else {_MARKS_KEY}
    if not dropped_keys.isdisjoint(record.extra):  # A letter with an identifier was published.
        record.extra = {key: item for key, item in record.extra.items() if key not in dropped_keys}
    if changed:
        originals = {name: msgspec.to_builtins(getattr(record, name)) for name in changed}
        record.extra = {**record.extra, ORIGINALS_KEY: originals}
        for name, value in changed.items():
            setattr(record, name, value)


def get_unredacted_record(record: Record) -> Record:
    """Return the record as its source states it. Content keys are computed from this form."""
    if ORIGINALS_KEY not in record.extra and PERSONAL_KEY not in record.extra:
        return record
    originals = _get_dict(record, ORIGINALS_KEY)
    names = [name for name in Record.__struct_fields__ if name in originals]
    try:
        restored = msgspec.convert(originals, Record)
    except msgspec.ValidationError:  # The file has a field of its own with this name.
        return record
    extra = {
        key: item for key, item in record.extra.items() if key not in (ORIGINALS_KEY, PERSONAL_KEY)
    }
    values = {name: getattr(restored, name) for name in names}
    return msgspec.structs.replace(record, **values | {"extra": extra})


def _get_dict(record: Record, key: str) -> dict[str, Any]:
    value = record.extra.get(key)
    return value if isinstance(value, dict) else {}


def _get_public_values(record: Record) -> dict[str, Any]:
    public: dict[str, Any] = {}
    if record.links:
        links: dict[str, Link] = {}
        for link in record.links:
            if url := get_public_url(link.url):
                links.setdefault(url, Link(link.kind, url))
        public["links"] = list(links.values())
    if any(";" in item.value for item in record.identifiers):  # A DOI that was read from a URL.
        public["identifiers"] = [
            Identifier(item.scheme, remove_path_session(item.value)) for item in record.identifiers
        ]
    if any("@" in author.affiliation or "@" in str(author.name) for author in record.authors):
        public["authors"] = [
            Contributor(name, remove_emails(author.affiliation), author.ids)
            for author in record.authors
            if (name := redact_name(author.name))
        ]
        if is_key_from_email(record.cite_key, [author.name for author in record.authors]):
            public["cite_key"] = ""
    if record.editors:
        public["editors"] = list(filter(None, map(redact_name, record.editors)))
    for field in _TEXT_FIELDS:
        if "://" in (text := getattr(record, field)) or "@" in text:
            public[field] = _redact_text(text)
    if record.venue and public.get("container", record.container) != record.container:
        short_name, full_name = map(_redact_text, (record.venue.name, record.venue.full_name))
        venue = msgspec.structs.replace(record.venue, name=short_name, full_name=full_name)
        public["venue"] = venue if short_name else None
    return public | _get_marked_values(record)


def _get_marked_values(record: Record) -> dict[str, Any]:
    marks = _get_dict(record, _MARKS_KEY)
    public: dict[str, Any] = {field: "" for field in ("abstract", "decision") if field in marks}
    if "keywords" in marks:
        tags = {" ".join(str(tag).split()).casefold() for tag in marks["keywords"] or ()}
        kept = [word for word in record.keywords if word.casefold() not in tags]
        public["keywords"] = [] if marks["keywords"] is None else kept
    return public


def _redact_text(text: str) -> str:
    text = _URL_IN_TEXT.sub(lambda match: get_public_url(match[0]), text)
    return remove_emails(" ".join(text.split()))


def remove_emails(text: str) -> str:
    """Return `text` without e-mail addresses and their labels and brackets."""
    if "@" not in text or not _EMAIL.search(text):
        return text
    remainder = _EMAIL_SLOT.sub(" ", _EMAIL.sub("\0", text))
    return re.sub(r"(?: ?[,;])* ([,;])", r"\1", " ".join(remainder.split())).strip(" ,;:")


def redact_name(name: Name) -> Name | None:
    """Return `name` without e-mail addresses, or None if nothing else is left."""
    printed = str(name)
    if "@" not in printed or not _EMAIL.search(printed):
        return name
    given, family, suffix = map(remove_emails, (name.given, name.family, name.suffix))
    if name.literal and not parse_name(printed).literal:
        redacted = Name(literal=remove_emails(printed))
    elif name.literal or name.guessed:  # The address misled the parser, so parse again.
        redacted = parse_contributor(remove_emails(printed)).name
    elif given and family:
        redacted = Name(given, family, suffix)
    else:
        redacted = parse_contributor(", ".join(filter(None, (family, given, suffix)))).name
    return redacted if str(redacted) else None


def is_key_from_email(cite_key: str, names: list[Name]) -> bool:
    """Whether `cite_key` contains an e-mail address of one of `names`."""
    key = "".join(to_ascii_words(cite_key))
    emails = (email for name in names for email in _EMAIL.findall(str(name)))
    return any("".join(to_ascii_words(email))[:30] in key for email in emails)
