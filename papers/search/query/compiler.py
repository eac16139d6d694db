"""Compiles a parsed query to clauses for matching and for ranking."""

import re
from dataclasses import dataclass
from itertools import pairwise

from papers.search.analysis import FUNCTION_WORDS, STOP_WORDS, is_unspaced, stem
from papers.search.query.author_lookup import find_authors_by_name
from papers.search.query.clauses import (
    MATCH_ALL,
    Boolean,
    Boost,
    Clause,
    Phrase,
    Prefix,
    Range,
    Terms,
    exclude,
    match_all_of,
    match_any_of,
)
from papers.search.query.parser import (
    AllOf,
    AnyOf,
    Node,
    Not,
    Text,
    YearRange,
    get_unscoped_texts,
    iter_texts,
)

# The field `stems` holds all of a paper's metadata, title included. These add to its score.
TITLE_WEIGHT = 0.3
TITLE_PHRASE_WEIGHT = 0.3
AUTHOR_WEIGHT = 0.3
BODY_WEIGHT = 0.05
_MAX_TITLE_WORDS = 60
_MAX_NAME_WORDS = 4
_MAX_TITLE_PHRASE_WORDS = 8
_YEAR = re.compile("[0-9]{4}")

# Field of the query language → (index field of stems, index field of words). Names have no stems.
_INDEX_FIELDS = {
    "": ("stems", "words"),
    "title": ("title_stems", "title_words"),
    "keyword": ("keyword_stems", "keyword_words"),
    "author": ("", "author_words"),
    "venue": ("", "venue_words"),
}


@dataclass(frozen=True)
class QueryCompiler:
    match_any: bool = False
    include_full_text: bool = False

    def compile(self, tree: AllOf) -> Clause:
        tree = remove_stop_words(tree, self.match_any)
        return self._compile_any(tree) if self.match_any else self._compile_node(tree)

    def _compile_node(self, node: Node) -> Clause:
        match node:
            case Text():
                return self._compile_text(node)
            case YearRange(first, last):
                return Range("year", first, last)
            case Not(child):
                return exclude(MATCH_ALL, [self._compile_node(child)])
            case AnyOf(children):
                return match_any_of(map(self._compile_node, children))
            case AllOf(children):
                required = [self._compile_node(c) for c in children if not isinstance(c, Not)]
                excluded = [self._compile_node(c.child) for c in children if isinstance(c, Not)]
                return exclude(match_all_of(required), excluded)

    def _compile_any(self, tree: AllOf) -> Clause:
        """Require one match in each field that `tree` names. Exclusions still apply."""
        by_field: dict[str, list[Clause]] = {}
        excluded = []
        for node in _flatten(tree):
            if isinstance(node, Not):
                excluded.append(self._compile_node(node.child))
            elif isinstance(node, Text):
                by_field.setdefault(node.field, []).extend(map(self._compile_text, _split(node)))
            else:
                field = next((text.field for text in iter_texts(node)), "year")
                by_field.setdefault(field, []).append(self._compile_node(node))
        return exclude(match_all_of(map(match_any_of, by_field.values())), excluded)

    def _compile_text(self, text: Text) -> Clause:
        stem_field, word_field = _INDEX_FIELDS[text.field]
        if text.prefix:
            prefix = Prefix(word_field, text.words[-1])
            if len(text.words) == 1:
                return prefix
            return match_all_of([self._compile_text(Text(text.words[:-1], "", text.field)), prefix])
        choices = [_build_phrase(text, stem_field or word_field, stemmed=bool(stem_field))]
        if self.include_full_text and not text.field:
            choices.append(Boost(_build_phrase(text, "body_stems"), BODY_WEIGHT))
        elif text.field == "author" and (author_ids := find_authors_by_name(text.words)):
            choices.append(Terms("author", author_ids))
        elif text.field == "venue" and len(text.words) > 1 and _YEAR.fullmatch(text.words[-1]):
            year = int(text.words[-1])  # Results display a venue with its year, as in "ACL 2020".
            venue = Phrase(word_field, text.words[:-1])
            choices.append(match_all_of([venue, Range("year", year, year)]))
        return match_any_of(choices)


def _build_phrase(text: Text, field: str, *, stemmed: bool = True) -> Clause:
    spellings = [text.words, (text.compound,)] if text.compound else [text.words]
    return match_any_of(Phrase(field, tuple(map(stem, w)) if stemmed else w) for w in spellings)


def _flatten(node: Node) -> list[Node]:
    if isinstance(node, AllOf):
        return [descendant for child in node.children for descendant in _flatten(child)]
    return [node]


def _split(text: Text) -> list[Text]:
    """Split a hyphenated token into words, or an unspaced one into bigrams, for `match=any`."""
    if len(text.words) == 1 or text.quoted or text.prefix or text.field:
        return [text]
    if any(map(is_unspaced, text.words)):
        return [Text(pair, "") for pair in pairwise(text.words)]
    words = [word for word in (*text.words, text.compound) if word and word not in FUNCTION_WORDS]
    return [Text((word,), "") for word in words] or [text]


def remove_stop_words(tree: AllOf, match_any: bool) -> AllOf:
    """Return `tree` without its stop words, or unchanged if it has no other words."""
    stop_words = FUNCTION_WORDS if match_any else STOP_WORDS

    def is_stop_word(node: Node) -> bool:
        if not isinstance(node, Text) or node.quoted or node.field or node.prefix:
            return False
        is_acronym = len(node.raw) > 1 and node.raw.isupper() and node.raw not in ("AND", "OR")
        return len(node.words) == 1 and node.words[0] in stop_words and not is_acronym

    filtered = AllOf(tuple(node for node in _flatten(tree) if not is_stop_word(node)))
    return filtered if any(iter_texts(filtered)) else tree


def add_ranking_boosts(clause: Clause, tree: AllOf, match_any: bool) -> Clause:
    """Return a clause with the same matches, and higher scores for title and author matches."""
    texts = get_unscoped_texts(remove_stop_words(tree, match_any))
    if match_any:
        texts = [word for text in texts for word in _split(text)]
    boosts: list[Clause] = [
        Prefix("title_words", text.words[-1])
        if text.prefix
        else Boost(_build_phrase(text, "title_stems"), TITLE_WEIGHT)
        for text in texts[:_MAX_TITLE_WORDS]
    ]
    words = tuple(word for text in get_unscoped_texts(tree) for word in text.words)
    if 1 <= len(words) <= _MAX_NAME_WORDS:
        boosts.append(Boost(Phrase("author_words", words), AUTHOR_WEIGHT))
    if 2 <= len(words) <= _MAX_TITLE_PHRASE_WORDS:
        boosts.append(Boost(Phrase("title_stems", tuple(map(stem, words))), TITLE_PHRASE_WEIGHT))
    return Boolean(must=[clause], should=boosts) if boosts else clause
