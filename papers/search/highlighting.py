"""Highlights a query's words in text, and selects the best snippet."""

import re
from itertools import groupby, pairwise

from django.utils.safestring import SafeString

from papers.bibliography.text.mathml import render_text_html
from papers.bibliography.text.maths import split_maths
from papers.search.analysis import FUNCTION_WORDS, UNSPACED, is_unspaced, split_words, stem
from papers.search.query.compiler import remove_stop_words
from papers.search.query.parser import iter_texts, parse

SNIPPET_LENGTH = 240

Match = tuple[int, int, str]  # Start offset, end offset and term.

# Not \w, which excludes combining accents and vowel signs.
_PUNCTUATION = "\\x00-/:-@\\[-`{-\\xbf\u2000-\u206f\u3000-\u303f\uff01-\uff0f\uff1a-\uff20"
_WORD = re.compile(rf"[a-z](?:\+\+|#)|[^{_PUNCTUATION}{UNSPACED}]+")
_NON_ASCII = re.compile(r"[^\x00-\x7f][^ ]*")
_NEEDS_RENDERING = re.compile("[$&<>\"']")
_SENTENCE_END = re.compile(r"[.?!]\s+(?=[A-Z])|[。！？]")
_LANGUAGE_SUFFIXES = {"pp": "++", "sharp": "#"}  # C++ is indexed as cpp.


class Highlighter:
    """Renders escaped HTML with <mark> elements. Formulas become MathML and are never marked."""

    def __init__(self, query: str) -> None:
        self.stems: set[str] = set()
        self.literals: set[str] = set()
        self._token_cache: dict[str, list[Match]] = {}
        prefixes = []
        for text in iter_texts(remove_stop_words(parse(query.strip()), match_any=True)):
            if text.field in ("author", "venue"):
                continue
            words = list(text.words)
            if text.prefix:
                prefixes.append(words.pop())
            self._add_words([word for word in words if word not in FUNCTION_WORDS] or words)
            self._add_words([text.compound] if text.compound else [])
        self.prefixes = tuple(prefixes)
        signs = [_LANGUAGE_SUFFIXES[s[1:]] for s in self.stems if s[1:] in _LANGUAGE_SUFFIXES]
        self.substrings = {*map(_get_stable_prefix, self.stems), *prefixes, *signs}

    def _add_words(self, words: list[str]) -> None:
        for unspaced, group in groupby(words, is_unspaced):
            run = list(group)
            if unspaced:
                self.literals.update(map("".join, pairwise(run)) if run[1:] else run)
            else:
                self.stems.update(map(stem, run))

    def _find_candidate_offsets(self, lower: str) -> list[int]:
        """Prefilter by substring, since analyzing every word would take longer than the search."""
        offsets = []
        unhyphenated = lower.replace("-", "")
        for substring in self.substrings:
            occurrences = _find_occurrences(lower, substring)
            offsets += occurrences
            if unhyphenated is not lower and unhyphenated.count(substring) > len(occurrences):
                offsets += _find_occurrences(lower, "-")
        if not lower.isascii():
            offsets += [match.start() for match in _NON_ASCII.finditer(lower)]
        return sorted(offsets)

    def _match_token(self, token: str) -> list[Match]:
        self._token_cache[token] = matches = [
            (start, end, term)
            for start, end, word in _split_token(token)
            if (term := stem(word)) in self.stems or word.startswith(self.prefixes)
        ]
        return matches

    def find_matches(self, text: str) -> list[Match]:
        matches = []
        for literal in self.literals:
            matches += [(i, i + len(literal), literal) for i in _find_occurrences(text, literal)]
        if self.substrings:
            # İ is the only letter whose lower case is longer, which would shift the offsets.
            lower = text.replace("İ", "ı").lower().replace("\n", " ") + " "
            cache, end = self._token_cache, 0
            for offset in self._find_candidate_offsets(lower):
                if offset >= end:
                    start, end = lower.rfind(" ", 0, offset) + 1, lower.find(" ", offset)
                    token = lower[start:end]
                    for first, last, term in cache.get(token) or self._match_token(token):
                        matches.append((start + first, start + last, term))
        if matches and "$" in text:
            formulas = _find_formula_spans(text)
            matches = [m for m in matches if not any(a < m[1] and m[0] < b for a, b in formulas)]
        return sorted(matches)

    def render_html(self, text: str) -> SafeString:
        return SafeString(_render_marks(text, self.find_matches(text), 0, len(text)))

    def render_snippet(
        self, text: str, length: int = SNIPPET_LENGTH, *, always: bool = False
    ) -> SafeString:
        """If nothing matches, return "" or, with `always`, the start of `text`."""
        matches = self.find_matches(text)
        if not matches and not always:
            return SafeString("")
        start, end = _select_snippet_span(text, matches, length)
        html = _render_marks(
            text, [m for m in matches if start <= m[0] and m[1] <= end], start, end
        )
        return SafeString(f"{'… ' if start else ''}{html}{' …' if end < len(text) else ''}")


def _split_token(token: str) -> list[Match]:
    """Return the compounds and then the words of a lower-case `token`, with their offsets."""
    stripped = token.rstrip(".,;:")
    if stripped.isascii() and stripped.isalnum():
        return [(0, len(stripped), stripped)]
    words = [(*m.span(), word) for m in _WORD.finditer(token) for word in split_words(m[0])]
    compounds = [
        (start, end, left + right)
        for (start, left_end, left), (right_start, end, right) in pairwise(words)
        if token[left_end:right_start] in ("-", "‐")
    ]
    return compounds + words


def _render_marks(text: str, matches: list[Match], offset: int, end: int) -> str:
    render = render_text_html if _NEEDS_RENDERING.search(text, offset, end) else str
    fragments = []
    for first, last in _merge_overlaps(matches):
        fragments.append(f"{render(text[offset:first])}<mark>{render(text[first:last])}</mark>")
        offset = last
    return "".join(fragments) + render(text[offset:end])


def _get_stable_prefix(term: str) -> str:
    """Strip the last letters of the stem `term`, which alone can differ from a word's."""
    if len(term) > 3:
        return term[: max(3, len(term) - 2)]
    return term[:2] if term.endswith("i") else term


def _find_occurrences(text: str, substring: str) -> list[int]:
    offsets, offset = [], -1
    while (offset := text.find(substring, offset + 1)) >= 0:
        offsets.append(offset)
    return offsets


def _merge_overlaps(matches: list[Match]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end, _ in matches:
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _find_formula_spans(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    for segment, is_maths in split_maths(text):
        if is_maths:
            spans.append((start, start + len(segment)))
        start += len(segment)
    return spans


def _select_snippet_span(text: str, matches: list[Match], length: int) -> tuple[int, int]:
    """Select the span with the most distinct terms, from a sentence's start if one is near."""
    if len(text) <= length:
        return 0, len(text)
    first = last = best_score = 0
    term_count = len({match[2] for match in matches})
    for index, (start, _, _) in enumerate(matches):
        nearby = [m for m in matches[index : index + 40] if m[1] <= start + length * 3 // 4]
        if (score := len({match[2] for match in nearby})) > best_score:
            first, last, best_score = start, nearby[-1][1], score
            if best_score == term_count:
                break
    earliest = max(first - length // 2, last - length, 0)
    sentence_starts = [match.end() for match in _SENTENCE_END.finditer(text, earliest, first + 1)]
    if sentence_starts and sentence_starts[-1] <= first:
        start = sentence_starts[-1]
    elif earliest:
        earliest = max(earliest, first - length // 5)
        start = text.find(" ", earliest, first) + 1 or earliest
    else:
        start = 0
    end = min(start + length, len(text))
    if end < len(text) and (space := text.rfind(" ", max(last, end - 40), end + 1)) > 0:
        end = space
    for formula_start, formula_end in _find_formula_spans(text) if "$" in text else ():
        start = formula_end if formula_start < start < formula_end else start
        end = formula_end if formula_start < end < formula_end else end
    return start, end
