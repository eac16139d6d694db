"""Match keys, under which different spellings of a title or name compare equal."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import blake2b

from anyascii import anyascii
from rapidfuzz import fuzz

from papers.bibliography.record import Name

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")
_END_OF_LATIN = "\u0370"
# Keys are indexed, and a PostgreSQL index entry has at most 2,704 bytes.
_MAX_KEY_LENGTH = 400
_NUMERAL = re.compile(r"\b(?:\d+|[ivx]{1,4})\b")
_SUBTITLE = re.compile(r"[:.?!]\s|\s[-–—]\s|\s[(\[]")
_LANGUAGE_SUFFIX = re.compile(r"(?<=\b[A-Za-z])(\+\+|#)")


@cache
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "PSZ":
        return " "
    if character < _END_OF_LATIN or unicodedata.name(character, "").startswith("LATIN"):
        return anyascii(character)
    # Transliterating other scripts would make distinct names equal: 王 and 汪 are both Wang.
    return "" if category[0] == "C" else character


def fold_text(text: str) -> str:
    """Return lower-case words without accents or punctuation, joined by single spaces."""
    if text.isascii():
        return " ".join(_ASCII_WORD.findall(text.lower()))
    plain = "".join(map(_fold_character, unicodedata.normalize("NFKC", text)))
    return " ".join(_WORD.findall(plain.casefold()))


def to_ascii_words(text: str) -> list[str]:
    """Return lower-case ASCII words, transliterated from any script, for cite keys and slugs."""
    return _ASCII_WORD.findall(anyascii(text).lower())


def compute_hash64(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), "big", signed=True)


def make_title_key(title: str) -> str:
    if "+" in title or "#" in title:  # C, C++ and C# are three subjects.
        title = _LANGUAGE_SUFFIX.sub(lambda match: "sharp" if match[0] == "#" else "pp", title)
    return (fold_text(title) or title)[:_MAX_KEY_LENGTH]


def make_citable_title_key(title: str) -> str:
    """Return the title key, or "" if it is too short to identify a paper ("Introduction")."""
    key = make_title_key(title)
    return key if len(key) >= 20 else ""


@lru_cache(maxsize=20_000)
def make_name_key(name: str) -> str:
    """Return the match key of the display name of a person or venue."""
    return (fold_text(name) or name)[:_MAX_KEY_LENGTH]


def make_sort_key(name: Name) -> str:
    return make_name_key(name.literal or f"{name.family} {name.given} {name.suffix}")


def make_match_key(title_key: str, names: Iterable[str]) -> int:
    """Return a hash of the normalized title and author list."""
    return compute_hash64("\n".join([title_key, *map(make_name_key, names)]).encode())


def are_titles_different(first: str, second: str) -> bool:
    """False for a typo, a dropped subtitle or other punctuation; true for "Part I", "Part II"."""
    one, other = make_title_key(first), make_title_key(second)
    if one.replace(" ", "") == other.replace(" ", ""):
        return False
    if one == _make_main_title_key(second) or other == _make_main_title_key(first):
        return False
    numerals = [sorted(_NUMERAL.findall(key)) for key in (one, other)]
    if all(numerals) and numerals[0] != numerals[1]:
        return True
    shorter, longer = sorted((one, other), key=len)
    if len(shorter) >= 30 and longer.startswith(shorter):
        return False
    return fuzz.ratio(one, other) < 85


def _make_main_title_key(title: str) -> str:
    return make_title_key(_SUBTITLE.split(title, maxsplit=1)[0])


def is_initials(name: Name) -> bool:
    """Whether the given names are only initials: "J. A.", "JA", "J.-P."."""
    given = name.given
    if not given or (given[1:2].islower() and given[2:3].islower()):
        return False
    if given.isupper() and len(given) <= 3 and not name.family.isupper():
        return True
    # A single Han or Hangul character is a whole name; only scripts with capitals abbreviate.
    return all(len(word) == 1 and word != word.upper() for word in fold_text(given).split())


def are_names_related(first: str, second: str) -> bool:
    """Whether two displayed names share a word, as Bill Byrne and William Byrne do."""
    return bool(_compare_name_words(first, second)[0])


def are_names_compatible(first: str, second: str) -> bool:
    """Whether one name could be the other, shortened, reordered, respelled or extended."""
    shared, rest, other_rest = _compare_name_words(first, second)
    if len(shared) != 1 or not rest or not other_rest:
        return bool(shared)
    return any(_are_words_compatible(word, other) for word in rest for other in other_rest)


def _compare_name_words(first: str, second: str) -> tuple[list[str], list[str], list[str]]:
    """Return the words that both names have, and the remaining words of each."""
    one, other = make_name_key(first).split(), make_name_key(second).split()
    if fuzz.ratio("".join(one), "".join(other)) >= 90:
        return one, [], []
    pairs = [(a, b) for a in one for b in other if len(a) > 1 and fuzz.ratio(a, b) >= 85]
    shared = dict(pairs)
    return (
        list(shared),
        [word for word in one if word not in shared],
        [word for word in other if word not in shared.values()],
    )


def _are_words_compatible(one: str, other: str) -> bool:
    return one[:3].startswith(other[:3]) or other.startswith(one) or fuzz.ratio(one, other) >= 70
