"""Removing characters that a database, the search index or an XML document cannot store."""

import math
import re
import unicodedata
from typing import Any

from papers.bibliography.problems import CodedMessage

MAX_NESTING = 100

_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
_UNSTORABLE = re.compile(f"[{_CONTROLS}]")
_INVISIBLE = re.compile(rf"\x1b\[[\d;]*m|(?![\x0b\x0c\x85])[{_CONTROLS}\xad\u200b\ufeff]")
_BLANK_LINE = re.compile(r"\n\s*\n")


def sanitize_line(text: str) -> str:
    """Return `text` in NFC, with single spaces and without invisible characters."""
    if not text:
        return text
    if not text.isprintable():
        text = " ".join(_INVISIBLE.sub("", text).split())
    elif "  " in text:
        text = " ".join(text.split())
    return unicodedata.normalize("NFC", text.strip())


def sanitize_paragraphs(text: str) -> str:
    """Apply `sanitize_line` to each paragraph. Blank lines separate paragraphs."""
    if "\n" not in text:
        return sanitize_line(text)
    return "\n\n".join(filter(None, map(sanitize_line, _BLANK_LINE.split(text))))


def sanitize_lines(text: str) -> str:
    """Remove invisible characters, but keep line breaks and indentation, which reviews need."""
    text = _INVISIBLE.sub("", "\n".join(text.splitlines()))
    return unicodedata.normalize("NFC", text.strip())


def sanitize_keeping_length(text: str) -> str:
    """Replace each unstorable character with a space, so that offsets into `text` stay valid."""
    return _UNSTORABLE.sub(" ", text)


def sanitize_json(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return value if value.isprintable() else sanitize_keeping_length(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_NESTING:
        message = f"it is nested more than {MAX_NESTING} levels deep"
        raise ValueError(CodedMessage("nesting_too_deep", message))
    if isinstance(value, dict):
        return {
            sanitize_keeping_length(str(key)): sanitize_json(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [sanitize_json(item, depth + 1) for item in value]
    return sanitize_keeping_length(str(value))
