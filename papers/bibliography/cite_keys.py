"""Generating and validating BibTeX cite keys."""

import re

from papers.bibliography.match_keys import to_ascii_words

_VALID_KEY = re.compile(r"[a-z0-9][a-z0-9_:./+-]{0,99}")
_STOP_WORDS = frozenset(
    ["a", "an", "and", "are", "at", "for", "from", "in", "is", "of", "on", "the", "to", "with"]
)


def make_cite_key(family: str, year: int | None, title: str) -> str:
    """Return a key such as `bruhl2020deep`. The caller adds a suffix if it is not unique."""
    word = next((word for word in to_ascii_words(title) if word not in _STOP_WORDS), "")
    return f"{''.join(to_ascii_words(family))[:40]}{year or ''}{word[:40]}" or "paper"


def clean_cite_key(key: str) -> str:
    """Return `key` in lower case, or "" if BibTeX or Pandoc could not parse it."""
    return key.lower() if _VALID_KEY.fullmatch(key.lower()) else ""
