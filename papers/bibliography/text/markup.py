"""Converting HTML and JATS to plain Unicode text, with maths between dollar signs."""

import html
import re
from html.entities import html5

from papers.bibliography.text.maths import as_maths
from papers.bibliography.text.superscripts import flatten_mathml, to_subscript, to_superscript

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|sec|title|list|list-item|abstract|blockquote|tr|disp-quote"
_INLINE = (
    "a|b|i|u|em|strong|span|sub|sup|inf|small|big|tt|code|font|italic|bold|underline|sc|scp"
    "|monospace|roman|xref|ext-link|uri|email|label|inline-formula|disp-formula|formula"
    "|alternatives|named-content|styled-content|inline-graphic|table|tbody|td|th"
)
# Only known elements count as markup, so that "<mask>" and "a<b and c>d" stay text.
_TAG = re.compile(
    rf"</?(?:(?:jats:|ns\d:)?(?P<block>{_BLOCKS})|{_INLINE}|(?:jats|mml|ns\d):[\w-]+)"
    r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*\s*/?>""",
    re.IGNORECASE,
)
_HEADING = re.compile(r"^\s*<((?:jats:)?title|h\d)>\s*(?:abstract|summary)\W?</\1>", re.IGNORECASE)
_TEX_MATH = re.compile(
    r"<(?:jats:)?(?:tex-math|tex)(?: [^<>]*)?>(?:<!\[CDATA\[(.{0,4000}?)\]\]>|([^<]*))"
    r"</(?:jats:)?(?:tex-math|tex)>",
    re.DOTALL,
)
_MATHML = re.compile(r"<((?:mml:)?math)\b[^<>]*>((?:(?!<(?:mml:)?math\b).)*?)</\1>", re.DOTALL)
# Innermost first: the content has no other script element.
_SCRIPT = re.compile(
    r"<(?:jats:|ns\d:)?(sub|inf|sup)(?:\s[^<>]{0,200})?>"
    r"((?:(?!</?(?:jats:|ns\d:)?(?:sub|inf|sup)\b).){1,200})</(?:jats:|ns\d:)?\1>",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")


def from_html(text: str) -> str:
    """Convert HTML or JATS to plain text, with a blank line between paragraphs."""
    if "<" in text:
        text = _HEADING.sub("", text)
        text, formula_count = _TEX_MATH.subn(
            lambda match: as_maths(match[1] or match[2] or ""), text
        )
        # Where a formula comes as both TeX and MathML, the TeX is enough.
        text = _MATHML.sub(lambda match: "" if formula_count else _convert_mathml(match[2]), text)
        text = _SCRIPT.sub(
            _convert_script, _SCRIPT.sub(_convert_script, text)
        )  # Twice, for a nested script.
        text = _TAG.sub(lambda match: "\n\n" if match["block"] else "", text)
    if "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    return "\n\n".join(filter(None, paragraphs))


def escape_html_lookalikes(text: str) -> str:
    """Escape `text` if it would parse as HTML, for formats whose readers accept HTML."""
    if ("<" in text or "&" in text) and from_html(text) != text:
        return text.replace("&", "&#38;").replace("<", "&lt;")
    return text


def _convert_mathml(content: str) -> str:
    if tex := re.search(r'encoding="application/x-tex">([^<]*)', content):
        return as_maths(tex[1])
    return flatten_mathml(_ENTITY.sub(_decode_script_entity, content))


def _convert_script(match: re.Match[str]) -> str:
    content = _ENTITY.sub(_decode_script_entity, _TAG.sub("", match[2]))
    if _ENTITY.search(content):
        return content
    return to_superscript(content) if match[1].lower() == "sup" else to_subscript(content)


def _decode_script_entity(match: re.Match[str]) -> str:
    """Decode an entity such as `&minus;` early, unless its character would then read as markup."""
    character = _decode_entity(match)
    return match[0] if character in ("<", ">", "&") else character


def _decode_entity(match: re.Match[str]) -> str:
    # html.unescape alone would also read the "&not" of "&nothing;".
    is_known = match[1].startswith("#") or f"{match[1]};" in html5
    return html.unescape(f"&{match[1]};") if is_known else match[0]
