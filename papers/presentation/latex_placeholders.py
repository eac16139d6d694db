"""Labels for the placeholders in text extracted from LaTeX: BIBREF0, INLINEFORM3, TABREF20."""

import re

_LABELS = dict.fromkeys(("BIB", "TAB", "FIG", "SEC", "EQ", "UNK", "IMG"), "[ref]")
_LABELS |= dict.fromkeys(("INLINE", "DISPLAY"), "[formula]")
# Consecutive references are one match, which includes the space before following punctuation.
_PLACEHOLDER = re.compile(
    rf"({'|'.join(_LABELS)})(?:REF|FORM)\d+(?: ?[,;] ?BIBREF\d+)*(?: (?=[,.;:)]))?"
)


def replace_placeholders_in_html(html: str) -> str:
    if "REF" not in html and "FORM" not in html:  # Faster than the pattern, and true of most text.
        return html
    return _PLACEHOLDER.sub(lambda match: f'<span class="marker">{_LABELS[match[1]]}</span>', html)


def replace_placeholders_in_text(text: str) -> str:
    return _PLACEHOLDER.sub(lambda match: _LABELS[match[1]], text)
