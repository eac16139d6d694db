"""Separating TeX maths from prose."""

import re
from collections.abc import Iterator

_DOLLARS = re.compile(r"(?<!\\)(\$\$?)((?:[^$\\]|\\.){1,2000})\1", re.DOTALL)
_TEX = re.compile(r"[\\^_={]")
_PROSE = re.compile(r"[^\W\d]{3} | [^\W\d]{3}")


def split_maths(text: str) -> Iterator[tuple[str, bool]]:
    """Yield `(segment, is_maths)` pairs whose segments concatenate to `text`.

    A maths segment includes its dollar signs. Prices, as in "$5 and $6", are prose.
    """
    prose_start = position = 0
    while match := _DOLLARS.search(text, position):
        if not _is_maths(match[2], text[match.end() : match.end() + 1]):
            position = match.start() + 1
            continue
        if match.start() > prose_start:
            yield text[prose_start : match.start()], False
        yield match[0], True
        prose_start = position = match.end()
    if prose_start < len(text):
        yield text[prose_start:], False


def _is_maths(content: str, next_character: str) -> bool:
    has_padded_letters = content[0] == content[-1] == " " and any(map(str.isalpha, content))
    has_uneven_padding = content != content.strip() and not has_padded_letters
    is_price = content[0].isdigit() and next_character.isdigit()
    if _TEX.search(content):
        return not (content[0].isdigit() and content[-1].isspace() and _PROSE.search(content))
    return not (has_uneven_padding or is_price or _PROSE.search(content))


def as_maths(tex: str) -> str:
    """Return the formula `tex`, which may have delimiters, between single dollar signs."""
    tex = tex.rpartition("\\begin{document}")[2].partition("\\end{document}")[0].strip()
    tex = tex.removeprefix("\\(").removesuffix("\\)").lstrip("$")
    tex = " ".join(re.sub(r"(?<!\\)\$\$?$", "", tex).split())
    return f"${tex}$" if tex else ""
