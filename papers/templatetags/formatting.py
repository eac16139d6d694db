"""Filters that format numbers and catalogue text."""

import re

from django import template
from django.utils.safestring import SafeString

from papers.bibliography.record import SECTION_SEPARATOR
from papers.bibliography.text.mathml import render_text_html
from papers.bibliography.text.pluralization import format_count
from papers.presentation.latex_placeholders import replace_placeholders_in_html

_REVIEW_HEADING = re.compile(r"(?:\A|(?<=\n\n))[A-Z][A-Za-z /-]{2,50}:(?=\s)")

register = template.Library()
register.filter("format_count", format_count)


@register.filter
def format_number(number: int) -> str:
    return f"{number:,}"


@register.filter
def format_section(section: str) -> str:
    return section.replace(SECTION_SEPARATOR, " › ")


@register.filter
def render_math(text: str) -> SafeString:
    """Escape `text`, and convert its TeX formulas to MathML."""
    return SafeString(render_text_html(text))


@register.filter
def render_paragraphs(text: str) -> list[SafeString]:
    """Return the HTML inside each paragraph of `text`."""
    paragraphs = (render_text_html(part) for part in text.split("\n\n") if part.strip())
    return [SafeString(replace_placeholders_in_html(html)) for html in paragraphs]


@register.filter
def render_review(text: str) -> SafeString:
    """Render like `render_math`, with headings such as "Strengths:" in bold."""
    return SafeString(_REVIEW_HEADING.sub(r"<b>\g<0></b>", render_text_html(text)))
