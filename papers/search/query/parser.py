"""Parses the query language. Input that is not valid syntax is treated as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from papers.bibliography.text.latex import from_latex
from papers.search.analysis import FUNCTION_WORDS, MAX_WORD_LENGTH, split_words_and_compounds
from papers.search.exceptions import InvalidQuery

MAX_QUERY_LENGTH = 4000
MAX_WORDS = 400  # Each takes two clauses, of which OpenSearch allows a query 1,024.
MAX_PREFIXES = 8
MAX_COMMON_PHRASES = 24  # Each reads the positions of a word that nearly every paper has.
MAX_DEPTH = 10
MIN_PREFIX_LENGTH = 2  # So the star in "A* search" is punctuation.

_TOKEN = re.compile(
    r"""
    (?P<et_al>et\.?\s+al\b[.,;]*(?![^\s()]))|
    (?P<minus>-(?=[\w"(])|AND\s+NOT\s+(?=[\w"(]))?
    (?:(?P<field>(?i:title|author|venue|keyword|year)):(?=\S)
      |(?P<spaced>title|author|venue|keyword|year):\s+(?=\S))?
    (?:(?P<open>\()|(?P<close>\))|"(?P<quoted>[^"]*)"|(?P<bare>\S*[^\s)]))
    """,
    re.VERBOSE,
)
_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"'))
_LATEX = re.compile(r"""\{[^{}]+\}|\\["'`^~]\w""")
_YEAR_BOUND = re.compile(r"([<>])(=?)([0-9]{1,4})")
_YEAR_RANGE = re.compile(r"([0-9]{1,4})?(\.\.|[-–])?([0-9]{1,4})?")


@dataclass(frozen=True)
class Text:
    """Consecutive words: a quoted phrase, or one token such as Moss-Net."""

    words: tuple[str, ...]
    raw: str
    field: str = ""
    quoted: bool = False
    prefix: bool = False
    compound: str = ""
    span: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class YearRange:
    first: int | None
    last: int | None


@dataclass(frozen=True)
class Not:
    child: "Node"


@dataclass(frozen=True)
class AllOf:
    children: tuple["Node", ...]


@dataclass(frozen=True)
class AnyOf:
    children: tuple["Node", ...]


Node = Text | YearRange | Not | AllOf | AnyOf


def iter_texts(node: Node, *, include_excluded: bool = False) -> Iterator[Text]:
    if isinstance(node, Text):
        yield node
    elif isinstance(node, AllOf | AnyOf):
        for child in node.children:
            yield from iter_texts(child, include_excluded=include_excluded)
    elif isinstance(node, Not) and include_excluded:
        yield from iter_texts(node.child, include_excluded=True)


def get_unscoped_texts(node: Node) -> list[Text]:
    """Return the texts of `node` that are neither excluded nor restricted to a field."""
    return [text for text in iter_texts(node) if not text.field]


@lru_cache(maxsize=16)  # One request validates, searches and highlights the same text.
def parse(query: str) -> AllOf:
    """Return the syntax tree of `query`. It has no children if `query` has no words."""
    if len(query) > MAX_QUERY_LENGTH:
        raise InvalidQuery(f"A search can be at most {MAX_QUERY_LENGTH:,} characters long.")
    groups = [_Group()]
    for token in _drop_unbalanced_parentheses(list(_TOKEN.finditer(query.translate(_QUOTES)))):
        group = groups[-1]
        scope = (token["field"] or token["spaced"] or group.scope).casefold()
        if token["open"]:
            if len(groups) > MAX_DEPTH:
                raise InvalidQuery(f"Parentheses can be nested at most {MAX_DEPTH} deep.")
            groups.append(_Group(scope, bool(token["minus"])))
        elif token["close"]:
            groups.pop()
            groups[-1].add(group.to_node(), group.excluded)
        elif token["et_al"] and group.children:
            pass  # "et al." occurs in the papers that cite Moss, not in Moss's own.
        elif token["et_al"]:
            group.add(Text(("et", "al"), token[0], scope, quoted=True, span=token.span()), False)
        elif token[0] == "OR" and group.children:
            group.after_or = True
        else:
            group.add(_parse_leaf(token, scope), bool(token["minus"]))
    tree = AllOf(tuple(groups[0].children))
    _check_size(list(iter_texts(tree, include_excluded=True)))
    return tree


@dataclass
class _Group:
    scope: str = ""
    excluded: bool = False
    children: list[Node] = field(default_factory=list)
    after_or: bool = False

    def add(self, node: Node | None, excluded: bool) -> None:
        if node is None:
            return
        if excluded:
            node = Not(node)
        if self.after_or:
            last = self.children.pop()
            node = AnyOf((*(last.children if isinstance(last, AnyOf) else [last]), node))
        self.children.append(node)
        self.after_or = False

    def to_node(self) -> Node | None:
        nodes = tuple(self.children)
        return AllOf(nodes) if len(nodes) > 1 else next(iter(nodes), None)


def _drop_unbalanced_parentheses(tokens: list[re.Match[str]]) -> list[re.Match[str]]:
    unclosed, unopened = [], []
    for token in tokens:
        if token["open"]:
            unclosed.append(token)
        elif token["close"] and unclosed:
            unclosed.pop()
        elif token["close"]:
            unopened.append(token)
    unbalanced = {*unclosed, *unopened}
    return [token for token in tokens if token not in unbalanced]


def _parse_leaf(token: re.Match[str], scope: str) -> Node | None:
    is_quoted = token["quoted"] is not None
    group_name = "quoted" if is_quoted else "bare"
    raw = token[group_name]
    if scope == "year":
        if years := _parse_years(raw):
            return years
        scope = ""
    if scope == "author" and is_quoted and raw.count(",") == 1:
        raw = " ".join(reversed(raw.split(",")))
    words, compounds = split_words_and_compounds(decode_latex(raw))
    if not words:
        return None
    text = Text(tuple(words), raw, scope, quoted=is_quoted, span=token.span(group_name))
    has_wildcard = raw.endswith("*") and raw.count("*") == 1
    if has_wildcard and MIN_PREFIX_LENGTH <= len(words[-1]) <= MAX_WORD_LENGTH:
        return replace(text, prefix=True)
    return replace(text, compound=compounds[0]) if compounds and len(words) == 2 else text


def decode_latex(raw: str) -> str:
    """Decode text copied from a .bib file, as the importer would."""
    return from_latex(raw) if _LATEX.search(raw) and "$" not in raw else raw


def _parse_years(raw: str) -> YearRange | None:
    if bound := _YEAR_BOUND.fullmatch(raw):
        year, is_strict = int(bound[3]), not bound[2]
        return (
            YearRange(year + is_strict, None)
            if bound[1] == ">"
            else YearRange(None, year - is_strict)
        )
    match = _YEAR_RANGE.fullmatch(raw.rstrip(",;"))
    if not match or not (match[1] or match[3]) or (match[3] and not match[2]):
        return None
    first, last = (int(year) if year else None for year in (match[1], match[3]))
    if first is not None and last is not None and first > last:
        first, last = last, first
    return YearRange(first, last if match[2] else first)


def _check_size(texts: list[Text]) -> None:
    if sum(len(text.words) + bool(text.compound) for text in texts) > MAX_WORDS:
        raise InvalidQuery(f"A search can hold at most {MAX_WORDS} words.")
    if sum(text.prefix for text in texts) > MAX_PREFIXES:
        raise InvalidQuery(f"A search can hold at most {MAX_PREFIXES} words that end in *.")
    phrases = (text.words for text in texts if len(text.words) > 1 and not text.field)
    if sum(not FUNCTION_WORDS.isdisjoint(words) for words in phrases) > MAX_COMMON_PHRASES:
        raise InvalidQuery(
            f"A search can hold at most {MAX_COMMON_PHRASES} phrases with words such as “the”."
        )
