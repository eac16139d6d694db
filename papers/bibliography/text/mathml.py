"""Rendering text as HTML, with its TeX maths as MathML."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape
from xml.etree.ElementTree import Element

from papers.bibliography.text.maths import split_maths

MAX_FORMULA_LENGTH = 1500

_ELEMENTS = (
    "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose "
    "msub msup msubsup munder mover munderover mtable mtr mtd"
)
# No href, style or colour: a formula must not link or change the page's appearance.
_ATTRIBUTES = (
    "display displaystyle scriptlevel mathvariant accent accentunder stretchy fence form "
    "separator movablelimits largeop linethickness columnalign notation width"
)
# Macro expansion can be unbounded.
_MACRO_DEFINITION = re.compile(
    r"\\(?:def(?![a-zA-Z])|newcommand|newenvironment|DeclareMathOperator)"
)
_FUNCTIONS = {"log", "ln", "exp", "sin", "cos", "tan", "tanh", "det", "dim"}
_THIN_SPACE = '<mspace width="0.167em"></mspace>'
_ALLOWED_WIDTH = re.compile(r"[012](?:\.\d+)?em")


def render_text_html(text: str, prose: Callable[[str], str] = escape) -> str:
    """Return safe HTML, provided that `prose` escapes the text between the formulas."""
    if "$" not in text:
        return prose(text)
    return "".join(
        _render_formula(piece) if is_maths else prose(piece)
        for piece, is_maths in split_maths(text)
    )


@lru_cache(maxsize=5000)
def _render_formula(formula: str) -> str:
    """Render `formula`, which includes its dollar signs. Unconvertible TeX is escaped as text."""
    import nh3
    from latex2mathml.converter import convert_to_element

    display = formula.startswith("$$")
    tex = formula[2:-2] if display else formula[1:-1]
    if len(tex) > MAX_FORMULA_LENGTH or _MACRO_DEFINITION.search(tex):
        return escape(formula)
    try:
        markup = _serialize(convert_to_element(tex, display="block" if display else "inline"))
    except Exception:  # The converter's errors share no narrower base.
        return escape(formula)
    sanitized = nh3.clean(
        markup, tags=set(_ELEMENTS.split()), attributes={"*": set(_ATTRIBUTES.split())}
    )
    if not display and len(tex) < 25:
        return sanitized
    # MathML does not wrap, so a long formula scrolls in a box that the keyboard can reach.
    return f'<span class="formula{" display" * display}" tabindex="0">{sanitized}</span>'


def _serialize(element: Element) -> str:
    # The converter leaves character references in its text, beside the user's own "<".
    text = (element.text or "").replace("<", "&lt;")
    attributes = "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.items()
        if name != "width" or _ALLOWED_WIDTH.fullmatch(value)
    )
    markup = f"<{element.tag}{attributes}>{text}{''.join(map(_serialize, element))}</{element.tag}>"
    if element.tag == "mi" and text in _FUNCTIONS:  # Or "n log n" would run together.
        return f"<mrow>{_THIN_SPACE}{markup}{_THIN_SPACE}</mrow>"
    return markup
