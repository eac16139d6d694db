"""The text on the reader page."""

from collections.abc import Callable, Sequence
from html import escape

from django import template
from django.utils.safestring import SafeString

from papers.bibliography.text.mathml import render_text_html
from papers.presentation.latex_placeholders import replace_placeholders_in_html
from papers.presentation.passage_links import build_passage_url
from papers.presentation.reader_layout import ABSTRACT_INDEX, Line
from papers.search import Highlighter

_GAP = '<p class="gap">The catalogue does not hold this part of the text</p>'
_EXCERPT_END = ' <span class="marker">[excerpt ends]</span>'

register = template.Library()


@register.simple_tag
def render_lines(
    paper_id: int, lines: Sequence[Line], highlighter: Highlighter | None, quotation_html: str
) -> SafeString:
    """Render `lines`, with `quotation_html` after the block in which the linked passage ends."""
    render: Callable[[str], str] = highlighter.render_html if highlighter else render_text_html
    linked_lines = [line for line in lines if line.linked_range]
    parts: list[str] = []
    section_count, previous_chunk, is_quotation_pending = 0, None, False
    # 100 passages take 1.3 ms here. A template for their markup alone takes 3.7 ms.
    for line, next_line in zip(lines, [*lines[1:], None], strict=True):
        parts.append(_GAP * line.follows_gap)
        anchor = ' id="passage"' if linked_lines and line is linked_lines[0] else ""
        is_quotation_pending |= bool(linked_lines) and line is linked_lines[-1]
        if line.is_heading:
            section_count += 1
            depth, title = line.heading
            html = _mark_linked(render(title), anchor) if line.linked_range else render(title)
            parts.append(f'<h{depth + 1} id="section-{section_count}">{html}</h{depth + 1}>')
        else:
            parts.append(" " if line.is_continuation else "<p>")
            if line.chunk is not previous_chunk:
                previous_chunk = line.chunk
                parts.append(_render_permalink(paper_id, line))
            parts += [_render_line(line, render, anchor), _EXCERPT_END * line.is_truncated]
            if next_line and next_line.is_continuation:
                continue
            parts.append("</p>\n")
        if is_quotation_pending:
            parts.append(quotation_html)
            is_quotation_pending = False
    return SafeString("".join(parts))


def _render_permalink(paper_id: int, line: Line) -> str:
    url = escape(build_passage_url(paper_id, line.chunk["text"], line.chunk["start_char"]))
    index = line.chunk["index"]
    label = "Link to the abstract" if index == ABSTRACT_INDEX else f"Link to passage {index + 1}"
    return f'<a class="permalink" href="{url}" rel="nofollow" aria-label="{label}"></a>'


def _render_line(line: Line, render: Callable[[str], str], anchor: str) -> str:
    if not line.linked_range:
        return replace_placeholders_in_html(render(line.text))
    start, end = line.linked_range
    before, linked, after = map(render, (line.text[:start], line.text[start:end], line.text[end:]))
    return replace_placeholders_in_html(f"{before}{_mark_linked(linked, anchor)}{after}")


def _mark_linked(html: str, anchor: str) -> str:
    return f'<span class="linked"{anchor}>{html}</span>'
