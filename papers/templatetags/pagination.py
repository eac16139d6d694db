from html import escape

from django import template
from django.core.paginator import Page
from django.utils.safestring import SafeString

from papers.presentation.query_string import QueryString

register = template.Library()


@register.simple_tag
def render_pager(page: "Page[int]", query_string: QueryString) -> SafeString:
    """Render the page links. As a template they added 5% to the CPU time of a search page."""
    if not page.has_other_pages():
        return SafeString("")

    def render_link(number: int, label: str, rel: str = "") -> str:
        return f'<a href="{escape(query_string.build_page_url(number))}"{rel}>{label}</a>'

    current, last = page.number, page.paginator.num_pages
    # Unlike `get_elided_page_range`, halfway pages put every page within a few links for crawlers.
    halfway = {current // 2, (current + last) // 2} if last > 12 else set()
    numbers = {1, last, *range(current - 2, current + 3), *halfway}
    parts = [render_link(current - 1, "Previous", ' rel="prev"')] if page.has_previous() else []
    for number in sorted(number for number in numbers if 1 <= number <= last):
        if number > 1 and number - 1 not in numbers:
            parts.append('<span aria-hidden="true">…</span>')
        current_page = f'<span aria-current="page">{number:,}</span>'
        parts.append(current_page if number == current else render_link(number, f"{number:,}"))
    if page.has_next():
        parts.append(render_link(current + 1, "Next", ' rel="next"'))
    return SafeString(f'<nav class="pager" aria-label="Pages">{"".join(parts)}</nav>')
