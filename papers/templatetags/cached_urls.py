"""`{% url %}` and `{% static %}` for literal arguments, resolved when the template is compiled.

`{% url %}` takes 30 µs, so a search page's 18 constant links would add 0.5 ms to its 3 ms.
"""

from django import template
from django.template.base import Parser, TextNode, Token
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import escape
from django.utils.text import unescape_string_literal

register = template.Library()


@register.tag
def cached_url(parser: Parser, token: Token) -> TextNode:
    name, *arguments = map(unescape_string_literal, token.split_contents()[1:])
    return TextNode(escape(reverse(name, args=arguments)))


@register.tag
def cached_static(parser: Parser, token: Token) -> TextNode:
    [path] = map(unescape_string_literal, token.split_contents()[1:])
    return TextNode(escape(static(path)))
