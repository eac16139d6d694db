"""Converting between LaTeX and plain text. Maths is preserved in both directions."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

from papers.bibliography.text.maths import as_maths, split_maths
from papers.bibliography.text.superscripts import to_subscript, to_superscript

_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306",
    ".": "\u0307", '"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323",
    "c": "\u0327", "k": "\u0328", "b": "\u0331",
}  # fmt: skip
_SYMBOLS = {
    "textbackslash": "\\", "textbraceleft": "{", "textbraceright": "}", "textasciitilde": "~",
    "textasciicircum": "^", "textasciigrave": "`", "textquotesingle": "'", "textquotedbl": '"',
    "textunderscore": "_", "textdollar": "$", "textless": "<", "textgreater": ">", "textbar": "|",
    "LaTeX": "LaTeX", "TeX": "TeX", "BibTeX": "BibTeX", "par": "\n\n", "slash": "/", "hyphen": "-",
    "\\": " ", ",": " ", ";": " ", ":": " ", "-": "", "/": "", "@": "", "!": "",
}  # fmt: skip
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " ", "{": "", "}": ""}
_SWITCHES = re.compile(
    r"it|bf|em|sc|rm|sf|tt|sl|(?:it|sc|sl|up)shape|bfseries|(?:rm|sf|tt)family|normalfont|relax"
    r"|protect|small|large|Large|footnotesize|xspace|noindent|unskip|ignorespaces"
)
_ACCENT = r"""\\(?:[`'^~=."]|[urHvdckb](?![a-zA-Z]))"""
_TOKEN = re.compile(
    r"\\\((?P<bracketed>.{1,2000}?)\\\)"
    r"|\\ensuremath\{(?P<ensured>(?:[^{}]|\{[^{}]*\})+)\}"
    r"|\\text(?P<script>super|sub)script\s*\{(?P<script_text>(?:[^{}]|\{[^{}]*\}){1,200})\}"
    r"|\\url\{(?P<url>[^{}]*)\}|(?P<bare_url>https?://[^\s{}\\$]+)"
    r"|\\(?:href|noopsort|noop|label|hspace|vspace|textcolor|begin|end)\{[^{}]*\}"
    rf"|(?P<accents>(?:{_ACCENT}\s?\{{{{0,2}}){{1,3}})(?P<letter>\\[ij](?![a-zA-Z]) ?|[^\W\d_])"
    r"|\\(?P<word>[a-zA-Z]+)(?P<gap>[ \t]*)(?=(?P<argument>\{[^}])?)"
    r"|\\(?P<character>.)"
    r"|(?P<ligature>---?|``|''|[{}]|(?<=[^\s/(])~(?=\S))",
    re.DOTALL,
)
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "%&#_$"},
    # BibTeX counts even an escaped brace, so an unbalanced one would consume the next entry.
    **{
        _SYMBOLS[word]: f"\\{word}{{}}"
        for word in ("textbackslash", "textbraceleft", "textbraceright", "textasciitilde",
                     "textasciicircum", "textasciigrave", "textless", "textgreater")
    },
    "ø": r"{\o}", "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}", "ß": r"{\ss}", "æ": r"{\ae}",
    "Æ": r"{\AE}", "œ": r"{\oe}", "Œ": r"{\OE}", "ı": r"{\i}",
}  # fmt: skip
_ACCENT_MACROS = {mark: macro for macro, mark in _ACCENTS.items()}
_NEEDS_ESCAPE = re.compile(r"(?P<joins>-(?=-)|'(?='))|[%&#_$\\{}~^`<>\xc0-\u024f]")
# Exported maths runs in users' LaTeX documents, so commands with side effects are escaped.
_UNSAFE_MATHS = re.compile(
    r"\\(?:input|include\w*|write|open(?:in|out)|read\w*|[egx]?def|let|catcode|csname|immediate"
    r"|directlua|special|usepackage|\w*command|scantokens|makeatletter|end\{document)(?![a-zA-Z])"
    r"|\^\^|(?<!\\)[%#]|\\\\[%#{}]|<[a-zA-Z/][^<>]*>|&#?\w+;"
)
_WORD = re.compile(r"[^\W_]+")
_MARKUP = re.compile(r"[\\{}~$]|--|``|''")
_UNAMBIGUOUS_LATEX = re.compile(r"""\\(?:[`'^~"]\{?[a-zA-Z]|(?:emph|text(?:bf|it|sc|tt)|url)\{)""")


def from_pasted_latex(text: str) -> str:
    """Convert a plain-text field only if it contains unambiguous LaTeX commands."""
    if "\\" not in text:
        return text
    prose = (segment for segment, is_maths in split_maths(text) if not is_maths)
    return from_latex(text) if any(map(_UNAMBIGUOUS_LATEX.search, prose)) else text


def from_latex(text: str) -> str:
    """Convert a BibTeX value to plain text. A bare % or & and unknown macros are kept."""
    if not _MARKUP.search(text):
        return text
    pieces = (
        piece if maths else _TOKEN.sub(_convert_token, piece) for piece, maths in split_maths(text)
    )
    return unicodedata.normalize("NFC", "".join(pieces))


def _convert_token(token: re.Match[str]) -> str:
    if formula := token["bracketed"] or token["ensured"]:
        return as_maths(formula)
    if token["script"]:
        convert = to_superscript if token["script"] == "super" else to_subscript
        return convert(_TOKEN.sub(_convert_token, token["script_text"]))
    if token["bare_url"]:
        return token[0]
    if token["letter"]:
        marks = [_ACCENTS[accent[1]] for accent in re.findall(_ACCENT, token["accents"])]
        return token["letter"].strip("\\ ") + "".join(reversed(marks))
    if word := token["word"]:
        if word in _SYMBOLS:
            return _SYMBOLS[word]
        if _SWITCHES.fullmatch(word):
            return ""
        return _load_symbol_table().get(word) or ("" if token["argument"] else token[0])
    if character := token["character"]:
        return _SYMBOLS.get(character, character)
    return token["url"] or _LIGATURES.get(token["ligature"], "")


@lru_cache(maxsize=1)
def _load_symbol_table() -> dict[str, str]:
    """Load pylatexenc's symbols. Its parser is not used: it is slow and drops text after a %."""
    from pylatexenc.latex2text import get_default_latex_context_db
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    encoded = {latex[1:]: chr(code) for code, latex in get_builtin_uni2latex_dict().items()}
    return encoded | {
        spec.macroname: spec.simplify_repl
        for spec in reversed(list(get_default_latex_context_db().iter_macro_specs()))
        if isinstance(spec.simplify_repl, str) and 0 < len(spec.simplify_repl) <= 1
    }


def to_latex(text: str, *, keep_capitals: bool = False) -> str:
    """Return a BibTeX value. `keep_capitals` braces words such as GPUs to protect their case."""
    if not text:
        return text
    pieces = []
    for piece, maths in split_maths(text):
        if maths and _is_safe_maths(piece):
            pieces.append(f"{{{piece}}}" if keep_capitals else piece)
        elif keep_capitals:
            offset = 0
            for word in _WORD.finditer(piece):
                if word[0][1:] != word[0][1:].lower():
                    pieces += (
                        _escape_prose(piece[offset : word.start()]),
                        f"{{{_escape_prose(word[0])}}}",
                    )
                    offset = word.end()
            pieces.append(_escape_prose(piece[offset:]))
        else:
            pieces.append(_escape_prose(piece))
    latex = "".join(pieces)
    return re.sub(r"\\&(?=\\#|\{?\w+\}?;)", r"\\&{}", latex) if "&" in latex else latex


def _is_safe_maths(maths: str) -> bool:
    # BibTeX counts every brace and TeX only those not escaped: both must find them paired.
    unescaped = re.sub(r"\\.", "", maths)
    return _is_balanced(maths) and _is_balanced(unescaped) and not _UNSAFE_MATHS.search(maths)


def _is_balanced(text: str) -> bool:
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in re.findall(r"[{}]", text))]
    return min(depths) == depths[-1] == 0


def _escape_prose(prose: str) -> str:
    return _NEEDS_ESCAPE.sub(_escape_match, prose)


def _escape_match(match: re.Match[str]) -> str:
    character = match[0]
    if match["joins"]:
        return f"{character}{{}}"
    if character in _ESCAPES:
        return _ESCAPES[character]
    # BibTeX shortens a given name to its first byte, unless the letter is written as a macro.
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if len(marks) != 1 or marks[0] not in _ACCENT_MACROS or not letter.isascii():
        return character
    macro = _ACCENT_MACROS[marks[0]]
    return f"{{\\{macro}{{{letter}}}}}" if macro.isalpha() else f"{{\\{macro}{letter}}}"


def split_outside_braces(text: str, separator: str) -> list[str]:
    """Split `text` at the pattern `separator`, except inside braces, and strip each piece."""
    pieces, start, depth = [], 0, 0
    for match in re.finditer(rf"\\.|[{{}}]|({separator})", text):
        if match[0] in ("{", "}"):
            depth = max(0, depth + (1 if match[0] == "{" else -1))
        elif match[1] and not depth:
            pieces.append(text[start : match.start()].strip())
            start = match.end()
    return [*pieces, text[start:].strip()]
