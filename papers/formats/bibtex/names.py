"""Parses and formats BibTeX name lists."""

import re
from functools import lru_cache
from itertools import accumulate

from msgspec.structs import astuple

from papers.bibliography.names import is_placeholder, is_suffix, parse_contributor, parse_names
from papers.bibliography.record import Contributor, Name
from papers.bibliography.text.latex import from_latex, split_outside_braces, to_latex

_AND = r"\s\\?[aA][nN][dD](?=\s|$)"
_ACCENTED_LETTER = re.compile(r"\{\\.\s?\{?\w?\}?\}")
_NEEDS_BRACES = re.compile(r"[;=]|\band\b|-$|-,", re.IGNORECASE)
_SIMPLE_NAME = re.compile(r"[A-Z][a-z]+, [A-Z][a-z]{3,}(?: [A-Z]\.)?")
_EXTENDED_NAME_PART = re.compile(r"(family|given|prefix|suffix)\s*=\s*(.*)", re.DOTALL)


def parse_name_list(value: str) -> list[Contributor]:
    items = split_outside_braces(" ".join(value.split()), _AND)
    contributors = []
    for item in items:
        if is_placeholder(item):
            continue
        if _has_multiple_names(item):
            contributors += parse_names(from_latex(item))
        else:
            name = _parse_structured_name(item)
            contributors.append(Contributor(name) if name else parse_contributor(from_latex(item)))
    return contributors


def _has_multiple_names(text: str) -> bool:
    """Return whether `text` separates names with commas, semicolons or "&" instead of "and"."""
    if text.count(",") < 2 and ";" not in text and "&" not in text:
        return False
    parts = list(filter(None, split_outside_braces(text, ",")))
    if "=" in text or any(map(_is_group, parts)):
        return False
    full_names = len(parts) == 3 and all(" " in part and part[0].isupper() for part in parts)
    return len(parts) > 3 or full_names or len(split_outside_braces(text, r";| \\?& ")) > 1


def _is_group(text: str) -> bool:
    """Return whether one pair of braces encloses `text`, other than an accent such as {\\"O}."""
    if not text.startswith("{") or _ACCENTED_LETTER.fullmatch(text):
        return False
    depths = list(accumulate((char == "{") - (char == "}") for char in text))
    return depths[-1] == 0 and all(depths[:-1])


@lru_cache(maxsize=4096)
def _parse_structured_name(text: str) -> Name | None:
    """Return the name if braces or BibTeX syntax define its parts, or None for plain text."""
    if _is_group(text):
        return Name(literal=from_latex(text))
    parts = split_outside_braces(text, ",")
    matches = filter(None, map(_EXTENDED_NAME_PART.match, parts))
    if values := {match[1]: from_latex(match[2]) for match in matches}:
        family = f"{values.get('prefix', '')} {values.get('family', '')}".strip()
        return Name(values.get("given", ""), family, values.get("suffix", ""))
    if len(parts) == 3 and all(parts):
        return _parse_three_part_name(parts)
    if len(parts) == 2 and any(map(_is_group, parts)):
        return Name(from_latex(parts[1]), from_latex(parts[0]))
    words = split_outside_braces(text, " ")
    if len(parts) == 1 and _is_group(words[-1]) and " " in words[-1]:
        return Name(from_latex(" ".join(words[:-1])), from_latex(words[-1]))
    return None


def _parse_three_part_name(parts: list[str]) -> Name:
    family, suffix, given = map(from_latex, parts)
    if is_suffix(parts[2]):  # "Moss, Ada, Jr." is the usual order outside BibTeX.
        suffix, given = given, suffix
    return Name(given, family, suffix)


def format_name_list(names: list[Name]) -> str:
    return " and ".join(map(_format_name, names))


@lru_cache(maxsize=4096)
def _format_name(name: Name) -> str:
    if name.literal:
        return f"{{{to_latex(name.literal)}}}"
    if _SIMPLE_NAME.fullmatch(plain := f"{name.family}, {name.given}") and not name.suffix:
        return plain
    parts = [name.family, *filter(None, [name.suffix]), name.given]
    plain = ", ".join(map(to_latex, filter(None, parts)))
    reparsed = [astuple(author.name)[:4] for author in parse_name_list(plain)]
    if reparsed == [astuple(name)[:4]] and not _NEEDS_BRACES.search(plain):
        return plain
    return ", ".join(f"{{{to_latex(part)}}}" for part in parts)
