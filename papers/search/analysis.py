"""Tokenization and stemming. The backends only split on spaces, so both match the same documents.

A *word* has its case, accents and punctuation folded. A *stem* also has its suffix removed.
After changing either, increment `index.schema.LAYOUT` to rebuild every index.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from papers.bibliography.match_keys import fold_text

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

MAX_WORD_LENGTH = 60
# Scripts without spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
# Each character is a word, and a run of them is searched as a phrase.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)

# Dropped from a `match=all` query. The list is short, since He, Do and So are names.
STOP_WORDS = frozenset(
    "a an and are as at be but by for from if in into is it of on or such that the their then "  # noqa: SIM905
    "there these they this to was with".split()
)
QUESTION_WORDS = frozenset(
    "what which who whom whose when where why how do does did is are was were can could "  # noqa: SIM905
    "should would has have had".split()
)
# Dropped from a `match=any` query, and never highlighted.
FUNCTION_WORDS = (
    STOP_WORDS
    | QUESTION_WORDS
    | frozenset(
        "about also am any been being both each he her his i its may me might must my no not our "  # noqa: SIM905
        "she so some than them those us very we will you your".split()
    )
)

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_ASCII_EQUIVALENTS = {"‐": "-", "’": "'", "ʼ": "'"}
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789-'+#" + bytes(range(128, 256))
_LOWER_OR_SPACE = bytes(byte if byte in _WORD_BYTES else 32 for byte in bytes(range(256)).lower())
_LANGUAGE_NAME = re.compile(r"(?<=\b[a-z])(\+\+|#)")
_BRITISH_SUFFIX = re.compile(r"(?:(?<=..[glmnrt]i)|(?<=..ly))s(?=(?:e[ds]?|ers?|ing|ations?)$)")
_STEM_CACHE_SIZE = 200_000


@cache
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if character in _ASCII_EQUIVALENTS:
        return _ASCII_EQUIVALENTS[character]
    if category[0] in "PSZ" or category == "Cc":
        return " "
    if _UNSPACED.match(character):
        return f" {character} "
    if "\u0370" <= character <= "\u06ff" or "\u1f00" <= character <= "\u1fff":
        # Greek, Cyrillic, Hebrew and Arabic are often typed without diacritics.
        character = "" if category == "Mn" else unicodedata.normalize("NFD", character)[0]
    return fold_text(character)


def _normalize_text(text: str) -> str:
    """Fold `text` to words that are separated only by spaces and hyphens."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = _NON_ASCII.sub(lambda run: "".join(map(_fold_character, run[0])), text)
    text = text.encode().translate(_LOWER_OR_SPACE).decode()
    if "'" in text:
        text = f"{text} ".replace("'s ", " ").replace("'", " ")
    if "+" in text or "#" in text:
        text = _LANGUAGE_NAME.sub(lambda sign: "sharp " if sign[0] == "#" else "pp ", text)
        text = text.replace("+", " ").replace("#", " ")
    return text


def split_words(text: str) -> list[str]:
    return _normalize_text(text).replace("-", " ").split()


def split_words_and_compounds(text: str) -> tuple[list[str], list[str]]:
    """Return the words, and each hyphenated pair joined, so pretraining finds pre-training."""
    segments = _normalize_text(text).split("-")
    compounds = []
    for before, after in pairwise(segments):
        left, right = before.rpartition(" ")[2], after.partition(" ")[0]
        if left and right and right not in STOP_WORDS and not (left[-1] + right[0]).isdigit():
            compounds.append(left + right)
    return " ".join(segments).split(), compounds


@cache
def _get_stemmer() -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()


class _StemCache(dict[str, str]):
    """A stem cache: a lookup is several times faster than the stemmer."""

    def __missing__(self, word: str) -> str:
        if len(self) > _STEM_CACHE_SIZE:
            self.clear()
        american = _BRITISH_SUFFIX.sub("z", word[:MAX_WORD_LENGTH])
        self[word] = result = _get_stemmer().analyze(american)[0]
        return result


stem = _StemCache().__getitem__


def join_stems(words: Iterable[str]) -> str:
    return " ".join(map(stem, words))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


def make_label_key(label: str) -> str:
    """Fold a keyword or decision, so that case and spacing variants are one facet value."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())[:300]
