"""Scores the similarity of two personal names, and makes their blocking keys."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

Words = tuple[str, ...]

_PARTICLE = re.compile(r"al|das?|de[lnr]?|della|di|dos?|du|el|la|le|van|von|y")
_SUFFIXES = frozenset(("jr", "sr", "ii", "iii", "iv"))
# Each given name with its nicknames that are not prefixes of it.
_NICKNAMES = """
    alexander sasha sandy; andrew andy drew; anthony tony; catherine cathy kate; charles charlie
    chuck; daniel danny; david dave; deborah debbie; edward ed eddie ted; elizabeth beth betsy liz;
    francisco paco; frederick fred; gerald jerry; henry harry; jacob jake; james jim jimmy jamie;
    jennifer jenny; john jack johnny; jose pepe; joseph joe; judith judy; katherine kate kathy
    katie; kathleen kathy; lawrence larry; margaret maggie meg peggy; michael mike; nicholas nick;
    patricia patty trish; rebecca becky; richard dick rick; robert bob bobby; stephen steve steven;
    susan sue; theodore ted; thomas tom; william bill billy
"""
_FULL_FORMS: dict[str, set[str]] = {}
for _full, *_nicknames in map(str.split, _NICKNAMES.split(";")):
    for _word in _nicknames:
        _FULL_FORMS.setdefault(_word, set()).add(_full)
_MAX_EDITS = 2
_UMLAUT = re.compile(r"(?<=[aou])e(?=[a-z])")


class Similarity(NamedTuple):
    weight: float
    reason: str


_SAME = Similarity(0, "")
_RESPELT = Similarity(-0.5, "A name is spelt differently")
_SHORTENED = Similarity(-1, "A given name is shortened")
_INITIAL = Similarity(-1.5, "An initial stands for a name")
_MISSPELT = Similarity(-2, "A name differs by a letter or two")
_EXTRA = Similarity(-0.5, "One has a further name or initial")


def split_name_key(name_key: str) -> Words:
    words = list(map(sys.intern, name_key.split()))  # A million names share far fewer words.
    return tuple(word for word in words if word not in _SUFFIXES) or tuple(words)


def make_spelling_keys(words: Words) -> set[str]:
    """Return keys shared by names that differ only in spaces, hyphens or word order."""
    return {
        min("".join(words[index:] + words[:index]) for index in range(len(words))),
        "".join(sorted(words)),
    }


def make_family_keys(words: Words) -> set[str]:
    """Combine each possible family name with the initial of each possible given name."""
    middle_names = [word for word in words[1:-1] if len(word) > 2]
    given_names = [words[0], *_FULL_FORMS.get(words[0], ()), *middle_names]
    families = [w for w in words[1:][-3:] if len(w) > 1 and not _PARTICLE.fullmatch(w)]
    return {
        f"{make_family_key(family)} {given[0]}"
        for family in families
        for given in given_names[:4]
        if given != family or given == words[0]
    }


@lru_cache(maxsize=50_000)
def make_family_key(word: str) -> str:
    """Return the same key for Müller and Mueller."""
    return _UMLAUT.sub("", word)


def make_short_form(words: Words) -> str:
    """Return the same key for "Ada Moss" and "A. B. Moss"."""
    return f"{make_family_key(words[-1])} {words[0][0]}"


def make_given_keys(words: Words) -> set[str]:
    """Combine the given name with each end of the family name, to tolerate a typo in it."""
    if len(words) < 2 or len(words[0]) < 2 or len(words[-1]) < 5:
        return set()
    return {f"{words[0]} {words[-1][:2]}-", f"{words[0]} -{words[-1][-3:]}"}


def compare(one: Words, other: Words) -> list[Similarity] | None:
    """Return how the names differ, or None if they cannot be one person's."""
    if one == other:
        return [Similarity(0, "The same name")]
    letters, other_letters = "".join(one), "".join(other)
    if letters == other_letters:
        return [Similarity(0.5, "The names differ only in spaces or hyphens")]
    if (
        len(letters) == len(other_letters)
        and sorted(letters) == sorted(other_letters)
        and make_spelling_keys(one) & make_spelling_keys(other)
    ):
        return [Similarity(-1, "The same names in another order")]
    shorter, longer = (one, other) if len(one) <= len(other) else (other, one)
    if len(shorter) < 2 or len(shorter[-1]) < 2 or len(longer) > 8:
        return None
    # Most pairs fail on the family name, and in a pair of two-word names on the given name.
    if not _has_family_name(longer[len(shorter) - 1 :], shorter[-1]):
        return None
    if len(longer) == 2 and not _compare_words(one[0], other[0]):
        return None
    best = max(_iter_alignments(shorter, longer), key=sum_weights, default=None)
    return best and list(dict.fromkeys(signal for signal in best if signal is not _SAME))


def _has_family_name(words: Words, family: str) -> bool:
    """A fast prefilter that accepts whatever `_iter_alignments` could accept."""
    key = make_family_key(family)
    return any(OSA.distance(w, family) <= _MAX_EDITS or make_family_key(w) == key for w in words)


def sum_weights(signals: list[Similarity]) -> float:
    return sum(signal.weight for signal in set(signals))


def _iter_alignments(shorter: Words, longer: Words) -> Iterator[list[Similarity]]:
    """Yield each in-order alignment of all words of `shorter` with words of `longer`."""
    extra = [_EXTRA] if len(longer) > len(shorter) else []
    for start in range(len(longer) - len(shorter) + 1):
        first = _compare_words(shorter[0], longer[start])
        # A middle name that is used as the given name is not abbreviated.
        if first is None or (start and (first is _INITIAL or len(shorter[0]) == 1)):
            continue
        for rest in _iter_remainders(shorter[1:], longer[start + 1 :]):
            family = rest[-1]
            if family in (_SAME, _RESPELT) or (family is _MISSPELT and first is _SAME):
                yield [first, family, *map(_score_middle_name, rest[:-1]), *extra]


def _score_middle_name(signal: Similarity) -> Similarity:
    """A matching middle initial is not evidence against a match."""
    return signal._replace(weight=0) if signal is _INITIAL else signal


def _iter_remainders(shorter: Words, longer: Words) -> Iterator[list[Similarity]]:
    if not shorter:
        yield []
        return
    for index in range(len(longer) - len(shorter) + 1):
        if signal := _compare_words(shorter[0], longer[index]):
            for rest in _iter_remainders(shorter[1:], longer[index + 1 :]):
                yield [signal, *rest]


@lru_cache(maxsize=50_000)
def _compare_words(one: str, other: str) -> Similarity | None:
    if one == other:
        return _SAME
    short, long = sorted((one, other), key=len)
    if long.startswith(short):
        return _INITIAL if len(short) == 1 else _SHORTENED
    if _FULL_FORMS.get(one, {one}) & _FULL_FORMS.get(other, {other}):
        return _SHORTENED
    if len(short) > 3 and make_family_key(one) == make_family_key(other):
        return _RESPELT
    max_edits = _MAX_EDITS if len(long) >= 8 else int(len(long) >= 5)
    return _MISSPELT if OSA.distance(one, other, score_cutoff=max_edits) <= max_edits else None
