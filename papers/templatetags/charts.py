"""Counts by year, as an SVG histogram with a link on each bar."""

from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from html import escape

from django import template
from django.utils.safestring import SafeString

from papers.bibliography.text.pluralization import format_count

_MIN_COLUMNS, _MAX_YEAR_SPAN = 8, 100
_BASELINE, _MAX_BAR_HEIGHT = 82, 64  # Percentages, which leave a line of text above and below.

register = template.Library()


@register.simple_tag
def render_year_chart(
    links: Iterable[tuple[str, str, int]],
    selected: Container[int] = (),
    noun: str = "paper",
    tall: bool = False,
) -> SafeString:
    """Chart each `(url, year, count)`. Render nothing for fewer than two years.

    The bars are not in the tab order: a page with a chart also has a form or a list of years.
    """
    points = {int(year): (url, count) for url, year, count in links if count}
    if len(points) < 2:
        return SafeString("")
    # Include the empty years, unless an outlier would compress the others into a corner.
    first, last = min(points), max(points)
    years = range(first, last + 1) if last - first < _MAX_YEAR_SPAN else sorted(points)
    scale = _MAX_BAR_HEIGHT / max(count for _, count in points.values())
    bars = []
    # 30 bars take 0.07 ms here, and 0.8 ms in a template. A search page takes 3 ms.
    for year, (rectangles, _) in zip(years, _get_columns(len(years)), strict=True):
        if year in points:
            url, count = points[year]
            height = int(count * scale) + 2
            current = ' aria-current="true"' if year in selected else ""
            bars.append(
                f'<a href="{escape(url)}" tabindex="-1"{current}>{rectangles}'
                f' y="{_BASELINE - height}%" height="{height}%"/>'
                f'<text y="10%">{year}: {format_count(count, noun)}</text></a>'
            )
    return SafeString(
        f'<svg class="chart{" tall" * tall}" role="group" aria-label="{noun.title()}s by year">'
        f'{"".join(bars)}<line x2="100%" y1="{_BASELINE}%" y2="{_BASELINE}%"/>'
        f"{_render_axis(years, 5 if tall else 3)}</svg>"
    )


@lru_cache(maxsize=200)
def _get_columns(count: int) -> list[tuple[str, float]]:
    """Return each column's markup (its click target, then its bar up to `y`) and its centre."""
    width = 100 / max(count, _MIN_COLUMNS)
    lefts = [(100 - width * count) / 2 + width * index for index in range(count)]
    return [
        (
            f'<rect x="{left:.2f}%" width="{width:.2f}%" height="{_BASELINE}%"/>'
            f'<rect x="{left + width * 0.09:.2f}%" width="{width * 0.82:.2f}%"',
            left + width / 2,
        )
        for left in lefts
    ]


def _render_axis(years: Sequence[int], tick_count: int) -> str:
    last = len(years) - 1
    step = max(-(-last // (tick_count - 1)), 1)
    ticks = []
    for index in (*range(0, last - step // 2, step), last):
        _, x = _get_columns(len(years))[index]
        x, anchor = (0, "start") if x < 4 else (100, "end") if x > 96 else (x, "middle")
        ticks.append(f'<text x="{x:.1f}%" y="97%" text-anchor="{anchor}">{years[index]}</text>')
    return "".join(ticks)
