"""The evidence that two records describe different papers. docs/importing.md states the rules."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from functools import lru_cache

from papers.bibliography.match_keys import fold_text, make_title_key, to_ascii_words
from papers.bibliography.record import Record

# The values of each comparable property. A paper has the union of its records' values.
Features = dict[str, set[Hashable]]

LOCATION_FEATURES = ("volume", "issue", "pages")
IDENTIFIER_PREFIX = "id:"
_CONTENT_PREFIX = "content:"
_LINK_PREFIX = "link:"
_CONTENT_FIELDS = ("abstract", "keywords", "decision", "kind", "citation_count", "references")
_MAX_COMPARED_AUTHORS = 50
_MAX_BRIEF_TITLE_WORDS = 3

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_SIGN = re.compile(
    r"[+±<>≤≥]"
    # "Ca2-", but not "2- and 3-fold", nor a dash after a year or a word in capitals.
    r"|(?<=[\dA-Z(/^{])(?<!\b\d{4})(?<![A-Z]{6})-(?![\w-]|,| (?:and|or|to)\b)"
    r"|(?<![^\s(=$])(?<!\b\d{4} )-(?=\d)"  # "-5", but not "1990 -2000".
    r"|(?<=\d)[./](?=\d)"
    r"|(?<=\b[A-Z])\*"
)
_UMLAUT_DIGRAPH = re.compile(r"(?<=[aou])e")
_NUMBER = re.compile(r"[1-9]\d*")
_TITLE_NUMBER = re.compile(r"\d+|\b(?:i{1,3}|iv|vi{0,3})\b")
_COMMON_TITLE_WORDS = frozenset(
    """
    a about acknowledgements acknowledgments addendum an and announcement announcements annual
    author authors available board book books brief by call chair chairs chief column comment
    commentary comments conclusion conclusions contents correction corrections correspondence
    corrigendum cover desk director discussion editor editorial editorials editors errata erratum
    for foreword from front guest highlights in index introduction invited issue keynote letter
    letters matter memoriam message news no not note notes notice obituary of on our overview
    papers preface president rejoinder remarks replies reply report respond responds response
    retraction review reviews s section special summary table talk the this title to unknown
    untitled welcome
    """.split()  # noqa: SIM905
)


@lru_cache(maxsize=1024)
def is_common_title(title: str) -> bool:
    """Whether the title consists of words such as "Editorial" or "Authors' reply"."""
    return _COMMON_TITLE_WORDS.issuperset(make_title_key(title).split())


def is_generic_title(title: str) -> bool:
    """Whether the title is too common or short (one word) to identify a paper with its authors."""
    return is_common_title(title) or _count_words(title) < 2


def is_brief_title(title: str) -> bool:
    """Whether the title could be that of a recurring column."""
    return is_common_title(title) or _count_words(title) <= _MAX_BRIEF_TITLE_WORDS


@lru_cache(maxsize=1024)
def _count_words(title: str) -> int:
    """In scripts without spaces, three characters count as one word."""
    return sum(
        max(1, len(word) // 3) if word[0] >= "\u0e00" else 1
        for word in make_title_key(title).split()
    )


def _extract_signs(title: str) -> dict[int, str]:
    """Return the signs that `title_key` drops, by the count of alphanumerics before them."""
    title = unicodedata.normalize("NFKC", title).translate(_DASHES)
    signs: dict[int, str] = {}
    offset = start = 0
    for match in _SIGN.finditer(title):
        offset += len(fold_text(title[start : match.start()]).replace(" ", ""))
        signs[offset] = signs.get(offset, "") + match[0]
        start = match.end()
    return signs


def _split_name_words(name: str) -> list[str]:
    """Return ASCII words that are equal for "Müller", "Mueller" and "Muller"."""
    words = to_ascii_words(name)
    return [_UMLAUT_DIGRAPH.sub("", word) if len(word) > 3 else word for word in words]


def extract_features(record: Record) -> Features:
    features: Features = {}
    for name, value in _iter_features(record):
        if value:
            features.setdefault(name, set()).add(value)
    return features


def _iter_features(record: Record) -> Iterator[tuple[str, Hashable]]:
    signs = _extract_signs(record.title)
    yield "title", make_title_key(record.title)
    yield "signs", repr(signs)
    yield from ((f"sign:{offset}", sign) for offset, sign in signs.items())
    yield from (("year", record.year), ("month", record.month), ("day", record.day))
    for name in LOCATION_FEATURES:
        if value := getattr(record, name):
            yield name, fold_text(value)
            yield f"{name} number", (number := _NUMBER.search(value)) and number[0]
    yield from ((IDENTIFIER_PREFIX + item.scheme, item.value) for item in record.identifiers)

    names = [author.name for author in record.authors[:_MAX_COMPARED_AUTHORS]]
    names = [name for name in names if name.family and "anonym" not in str(name).lower()]
    if names:
        yield from (("first author", word) for word in _split_name_words(names[0].family))
        yield from (("name words", word) for word in _split_name_words(" ".join(map(str, names))))

    if is_brief_title(record.title):
        yield "abstract", fold_text(record.abstract[:200])[:60]
        for link in record.links:
            host, _, path = link.url.partition("://")[2].partition("/")
            yield f"{_LINK_PREFIX}{link.kind} {host}", path
    if forum_ids := [item.value for item in record.identifiers if item.scheme == "openreview"]:
        content = {name: getattr(record, name) for name in _CONTENT_FIELDS}
        content["reviews"] = [(review.text, review.rating) for review in record.reviews]
        content |= {link.kind: link.url for link in record.links if forum_ids[0] not in link.url}
        for name, value in content.items():
            yield _CONTENT_PREFIX + name, value and fold_text(str(value))


def add_features(features: Features, added: Features) -> None:
    for name, values in added.items():
        features.setdefault(name, set()).update(values)


def _find_disagreements(features: Features, other: Features) -> set[str]:
    return {
        name for name in features.keys() & other.keys() if features[name].isdisjoint(other[name])
    }


def has_equal_values(features: Features, other: Features, *names: str) -> bool:
    """Whether both state each of the features, and agree."""
    return all(not features.get(name, set()).isdisjoint(other.get(name, ())) for name in names)


def has_other_authors(features: Features, other: Features) -> bool:
    """Whether the first author of either is missing from the other's list."""
    if "first author" not in features or "first author" not in other:
        return False
    return any(
        first["first author"].isdisjoint(second["name words"])
        for first, second in ((features, other), (other, features))
    )


def find_conflicts(title: str, features: Features, other: Features) -> set[str]:
    """Return the features that separate two records of one title, authors, venue and year."""
    disagreements = _find_disagreements(features, other)
    conflicts = {name for name in disagreements if name.startswith(IDENTIFIER_PREFIX)}
    if not any(name.startswith(_CONTENT_PREFIX) for name in disagreements):
        conflicts.discard(f"{IDENTIFIER_PREFIX}openreview")  # OpenReview lists some papers twice.
    conflicts |= disagreements & {"signs", *LOCATION_FEATURES}
    # Sources date one article by its online or its print publication.
    if is_brief_title(title) or not has_equal_values(features, other, "pages"):
        conflicts |= disagreements & {"month", "day"}
    if not any(has_equal_values(features, other, name) for name in ("pages", "day")):
        conflicts |= {name for name in disagreements if name.startswith(("abstract", _LINK_PREFIX))}
    return conflicts


def _differ_only_in_numbers(title_keys: set[Hashable], other_keys: set[Hashable]) -> bool:
    """Whether two disjoint sets have titles such as "Tides, part I" and "Tides, part II"."""
    patterns = {_TITLE_NUMBER.sub("#", str(key)) for key in title_keys}
    return any(_TITLE_NUMBER.sub("#", str(key)) in patterns for key in other_keys)


def find_identifier_conflicts(title: str, features: Features, other: Features) -> set[str]:
    """Return the features that outweigh an identifier which two records of similar title share."""
    disagreements = _find_disagreements(features, other)
    if any(name.startswith("sign:") for name in disagreements):
        return {"signs"}
    conflicts = {name for name in LOCATION_FEATURES if f"{name} number" in disagreements}
    conflicts |= disagreements & {f"{IDENTIFIER_PREFIX}pmid"}
    if has_other_authors(features, other):
        conflicts |= {"authors"} | (disagreements & {"title"})
    if "title" in disagreements and _differ_only_in_numbers(features["title"], other["title"]):
        conflicts.add("title")
    if is_common_title(title):
        is_located = has_equal_values(features, other, "pages number")
        return conflicts if is_located else conflicts | (disagreements & {"year", "month"})
    return conflicts if len(conflicts) > 1 and conflicts & {"pages", "authors"} else set()


def describe_conflicts(conflicts: set[str]) -> str:
    """Return the features' names for a message, such as "month, pmid"."""
    labels = {
        "link" if name.startswith(_LINK_PREFIX) else name.removeprefix(IDENTIFIER_PREFIX)
        for name in conflicts
    }
    return ", ".join(sorted("title" if label == "signs" else label for label in labels))
