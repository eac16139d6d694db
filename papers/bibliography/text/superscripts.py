"""Converting superscripts, subscripts and presentation MathML to plain text."""

import re
import unicodedata

_MINUS_SIGNS = str.maketrans(dict.fromkeys("-‐‑‒–—", "−"))
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂᵝᵞᵟᶿᵠᵡ"
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩᵪ"
# Search and title keys apply NFKC, so these characters match their baseline spelling.
_TO_SUPERSCRIPT, _TO_SUBSCRIPT = (
    {unicodedata.normalize("NFKC", character): character for character in characters}
    for characters in (_SUPERSCRIPTS, _SUBSCRIPTS)
)
# Ordinal suffixes and trademarks mean the same on the baseline.
_BASELINE_SUPERSCRIPT = re.compile(r"st|nd|rd|th|er|re|[eè]me|TM|SM", re.IGNORECASE)
_MATHML_TOKEN = re.compile(r"<(/?)(?:\w+:)?(\w+)[^<>]*?(/?)>|([^<]+)")
_MAX_MATHML_DEPTH = 50


def to_superscript(text: str) -> str:
    """Return Unicode superscripts, or TeX maths if Unicode lacks one of the letters."""
    if _BASELINE_SUPERSCRIPT.fullmatch(text.strip()):
        return text
    converted = _convert_characters(text, _TO_SUPERSCRIPT)
    if converted is not None:
        return converted
    return f"^({text})" if re.search(r"[$\\{}%#&]", text) else f"$^{{{text}}}$"


def to_subscript(text: str) -> str:
    """Return Unicode subscripts, or `text` itself if Unicode lacks a letter, as in Kd."""
    return _convert_characters(text, _TO_SUBSCRIPT) or text


def _convert_characters(text: str, table: dict[str, str]) -> str | None:
    """None if `table` lacks a letter or digit of `text`. Other punctuation is kept."""
    characters = text.translate(_MINUS_SIGNS)
    missing = set(characters).difference(table, _SUPERSCRIPTS, _SUBSCRIPTS)
    if any(map(str.isalnum, missing)):
        return None
    return "".join(table.get(character, character) for character in characters)


def flatten_mathml(markup: str) -> str:
    """Return the text of the elements inside `<math>`, keeping scripts, fractions and roots."""
    stack: list[tuple[str, list[str]]] = [("math", [])]
    for is_end, tag, is_empty, text in _MATHML_TOKEN.findall(markup):
        if len(stack) > _MAX_MATHML_DEPTH:
            return "".join(map(str.strip, re.split(r"<[^<>]*>", markup)))
        if text.strip() or is_empty:
            stack[-1][1].append(text.strip())
        elif tag and not is_end:
            stack.append((tag, []))
        elif tag and len(stack) > 1:
            element = stack.pop()
            stack[-1][1].append(_flatten_element(*element))
    return "".join(child for _, children in stack for child in children)


def _flatten_element(tag: str, children: list[str]) -> str:
    match tag, children:
        case "msup", [base, superscript]:
            return base + to_superscript(superscript)
        case "msub", [base, subscript]:
            return base + to_subscript(subscript)
        case "msubsup" | "mmultiscripts", [base, subscript, superscript]:
            return base + to_subscript(subscript) + to_superscript(superscript)
        case "mmultiscripts", [base, *others, "", subscript, superscript] if not any(others):
            return to_subscript(subscript) + to_superscript(superscript) + base  # An isotope.
        case "mfrac", [numerator, denominator]:
            return f"{_format_operand(numerator)}/{_format_operand(denominator)}"
        case "msqrt", _:
            return f"√{_format_operand(''.join(children))}"
        case "mroot", [radicand, degree]:
            return f"{to_superscript(degree)}√{_format_operand(radicand)}"
    return "".join(children)


def _format_operand(operand: str) -> str:
    return operand if len(operand) == 1 or operand.isdecimal() else f"({operand})"
