"""Parsing and formatting personal and organisation names."""

import re
from functools import lru_cache

from papers.bibliography.record import Contributor, Name
from papers.bibliography.text.latex import split_outside_braces

_PARTICLES = re.compile(
    r"van|von|vom|zu|zur|zum|de|del|della|delle|degli|dei|der|den|des|di|da|das|do|dos|du|la|le"
    r"|las|los|ten|ter|op|af|av|al|el|bin|ibn|st\.",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"[JS]n?r\.?|II|III|IV|2nd|3rd|4th")
_ORGANISATION = re.compile(
    r"\b(?:academy|agency|alliance|association|centers?|centres?|collaboration|commission"
    r"|committee|consortium|corporation|council|department|foundation|group|inc|initiative"
    r"|institutes?|investigators|laboratory|ltd|ministry|network|organi[sz]ation|project|society"
    r"|team|university)\b",
    re.IGNORECASE,
)
# "Wei LI" has the pattern of "Smith JA", but ends in an upper-case family name.
_SHORT_FAMILY_NAMES = re.compile(
    r"LI|WU|XU|YU|HE|HU|LU|YE|NG|HO|SU|DU|FU|GU|LIU|LIN|LEE|KIM|SUN|GUO|GAO|ZHU|LUO|TAN|YAN|JIN"
)
_DBLP_NUMBER = re.compile(r"\s+(\d{4})(?=,|$)")
_TRAILING_IDS = re.compile(r"\s*\((?:\d{6,}|[^\s(@]+@[^\s(@]+)\)$")
# Footnote marks, titles and roles in a byline copied from a title page or a reference list.
_DECORATIONS = re.compile(
    r"[*∗†‡§¶✉¹²³⁰⁴-⁹]|^(?:(?:Dr|Prof)\. |Professor )+(?=\S+ \S)"
    r"| \((?:[Ee]ds?\.?|[Ee]ditors?)\)\.?$"
)
_NAME_WITH_NOTE = re.compile(r"([^,(){}]+ [^,(){} ]+) \([^()]+\)")  # "Ada Moss (Fen College)"
_AND = re.compile(r",?\s+(?:and|AND|&)\s+|\s/\s|, ?(?:\.\.\.|\. \. \.|…) (?:& )?")
_ET_AL = re.compile(r"(?:[,;]\s*|\s|^)(?:(?:and\s)?et\.? al\.?|(?:and\s)?others|\.\.\.)$|…$")
_PLACEHOLDER = re.compile(
    r"\[?(?:no authors?(?: name)?(?: available| listed)?|anonymous|anon\.?|unknown|n/a)\]?|\W*"
    r"|\d\d?|Ph\.?D\.?",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def parse_name(text: str) -> Name:
    """Split "Moss, Ada", "Ada Moss", "Moss AB" or "Moss, Jr., Ada". Braces mark an organisation."""
    text = " ".join(text.split()).strip(",; ")
    if text.startswith("{") and text.endswith("}"):
        return Name(literal=text[1:-1].strip())
    if _is_organisation(text):
        return Name(literal=text)
    parts = [part for part in map(str.strip, text.split(",")) if part]
    suffix = next((part for part in parts[1:] if is_suffix(part)), "")
    if suffix:
        parts.remove(suffix)
    elif len(parts) == 3 and not _is_initials(parts[2]):
        suffix = parts.pop()
    if len(parts) > 1:
        family, family_suffix = _split_suffix(parts[0].split())
        given, given_suffix = _split_suffix(" ".join(parts[1:]).split())
        return Name(" ".join(given), " ".join(family), suffix or family_suffix or given_suffix)
    words, trailing_suffix = _split_suffix("".join(parts).split())
    return _guess_split(words, suffix or trailing_suffix)


def _is_organisation(text: str) -> bool:
    # "Center, Ada" is a person, so the keyword must not be the only word before a comma.
    return " " in text.partition(",")[0] and bool(_ORGANISATION.search(text))


def is_suffix(word: str) -> bool:
    return bool(_SUFFIX.fullmatch(word))


def _split_suffix(words: list[str]) -> tuple[list[str], str]:
    if len(words) > 1 and is_suffix(words[-1]):
        return words[:-1], words[-1]
    return words, ""


def _guess_split(words: list[str], suffix: str) -> Name:
    if len(words) < 2:
        return Name(family="".join(words), suffix=suffix)
    start = len(words)
    while start and _is_initials(words[start - 1]):
        start -= 1
    if 0 < start < len(words) and not _is_initials(words[0]):
        initials = " ".join(map(_format_initials, words[start:]))
        return Name(initials, " ".join(words[:start]), suffix, guessed=True)
    start = next(
        (index for index in range(1, len(words) - 1) if _PARTICLES.fullmatch(words[index])),
        len(words) - 1,
    )
    return Name(" ".join(words[:start]), " ".join(words[start:]), suffix, guessed=True)


def _is_initials(word: str) -> bool:
    if not word.isupper():
        return False
    if "." in word or "-" in word:
        return all(len(piece) <= 1 for piece in re.split(r"[.-]", word))
    return len(word) <= 3 and word.isalpha() and not _SHORT_FAMILY_NAMES.fullmatch(word)


def _format_initials(initials: str) -> str:
    return " ".join(f"{letter}." for letter in initials) if initials.isalpha() else initials


def parse_contributor(text: str) -> Contributor:
    """Parse a name. A dblp disambiguation number is removed and becomes the dblp person id."""
    text = _TRAILING_IDS.sub("", " ".join(text.split()))
    if not text.startswith("{"):
        text = _DECORATIONS.sub("", text)
        if (annotated := _NAME_WITH_NOTE.fullmatch(text)) and not _is_organisation(annotated[1]):
            text = annotated[1]
    number = _DBLP_NUMBER.search(text)
    if number and number[1].startswith("0"):
        name = parse_name(_DBLP_NUMBER.sub("", text))
        return Contributor(name, ids={"dblp": f"{name} {number[1]}"})
    return Contributor(parse_name(text))


def is_placeholder(text: str) -> bool:
    """Whether `text` is a placeholder for a name, such as "Anonymous" or "et al."."""
    return bool(_PLACEHOLDER.fullmatch(_ET_AL.sub("", text.strip())))


def is_truncated(text: str) -> bool:
    """Whether a list of names omits some: it ends in "et al." or "others", or has an ellipsis."""
    ending = text.rstrip(";,} \n")[-20:]
    return bool(_ET_AL.search(ending) or re.search(r"\.\.\.|\. \. \.|…", text))


def parse_names(text: str) -> list[Contributor]:
    """Parse names that are separated by semicolons, bars, line breaks, "and" or commas."""
    text = _ET_AL.sub("", re.sub(r"[^\S\n]+", " ", text).strip())
    text = re.sub(r" \((?:19|20)\d\d[a-z]?\)\.?$", "", text)
    items = split_outside_braces(text, r"[;|\n；，、]")
    if len(items) > 1:
        pieces = [re.sub(r"^(?:and|&) ", "", piece) for piece in items]
    else:
        groups = split_outside_braces(text, _AND.pattern)
        if _is_organisation(text) and "," not in text and _is_organisation_prefix(groups[0]):
            groups = [text]
        pieces = [piece for group in groups for piece in _split_at_commas(group)]
        pieces = _resolve_ambiguous_initials([*pieces[:-1], *map(_strip_final_period, pieces[-1:])])
    return [parse_contributor(piece) for piece in pieces if not is_placeholder(piece)]


def parse_list_item(text: str) -> list[Contributor]:
    """Parse one item of a source's author list, which may itself contain several names."""
    text = " ".join(text.split()).removeprefix("and ")
    pieces = [piece.strip() for piece in re.split(r";| and | & ", text)]
    if _ORGANISATION.search(text) or not all(" " in piece for piece in pieces):
        pieces = [text]
    return [
        parse_contributor(_strip_final_period(piece))
        for piece in pieces
        if not is_placeholder(piece)
    ]


def _is_organisation_prefix(text: str) -> bool:
    """As in "Tide and Reef Council" and "Department of Tides and Reefs"."""
    return " " not in text or " of " in text or " for " in text


def _strip_final_period(name: str) -> str:
    """Remove the period that ends a list in PubMed and in manual input: "Renn IB.", "Ivo Renn."."""
    last = name.rpartition(" ")[2]
    is_word = len(last) > 2 and last[:-1].replace("-", "").isalpha() and not _is_initials(last)
    if not is_word or "," in name or " " not in name or is_suffix(last) or _is_organisation(name):
        return name
    return name.removesuffix(".")


def _resolve_ambiguous_initials(names: list[str]) -> list[str]:
    """Among "Moss AB, Renn I", the last words of "Wu HE" and "Tao WXYZ" are initials too."""
    splits = [name.rpartition(" ") for name in names]
    initials_count = sum(last.isalpha() and _is_initials(last) for _, _, last in splits)
    has_single_initial = any(len(last) == 1 and last.isupper() for _, _, last in splits)
    if initials_count * 2 <= len(names) and not has_single_initial:
        return names
    return [
        f"{family} {_format_initials(last)}"
        if family and "," not in family and last.isupper() and len(last) < 5 and not is_suffix(last)
        else name
        for name, (family, _, last) in zip(names, splits, strict=True)
    ]


def _split_at_commas(text: str) -> list[str]:
    """Split between names ("Ada Moss, Ivo Renn"), but not within one ("Moss, A., Renn, I.")."""
    parts: list[str] = []
    for part in filter(None, split_outside_braces(text, ",")):
        if parts and is_suffix(part):
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    if len(parts) % 2 == 0 and all(map(_is_inverted_name, parts[::2], parts[1::2])):
        return [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
    # MLA and Chicago invert only the first name: "Moss, Ada, Ivo Renn".
    rest_are_full_names = len(parts) > 2 and all(" " in part for part in parts[2:])
    if rest_are_full_names and " " not in parts[0] and _is_given_name(parts[1].split()):
        parts[:2] = [f"{parts[0]}, {parts[1]}"]
    names: list[str] = []
    for part in parts:
        if names and all(map(_is_initials, part.split())):
            names[-1] += f", {part}"
        else:
            names.append(part)
    return names


def _is_inverted_name(family: str, given: str) -> bool:
    family_words, given_words = _split_suffix(family.split())[0], _split_suffix(given.split())[0]
    if "{" in family or "{" in given or (len(family_words) > 1 and _is_initials(family_words[-1])):
        return False
    return _is_given_name(given_words) or all(map(_PARTICLES.fullmatch, family_words[:-1]))


def _is_given_name(words: list[str]) -> bool:
    return len(words) == 1 or _is_initials(words[-1])


def format_inverted_name(name: Name) -> str:
    """Return "Moss, Ada, Jr.", the form from which `parse_name` recovers the same parts."""
    return name.literal or ", ".join(filter(None, (name.family, name.given, name.suffix)))
