"""Word-level text diffs for the history and merge views."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import Any

from papers.changelog.diff import Difference, describe_changes
from papers.models import Change

Segment = tuple[str, str]  # An HTML tag ("del", "ins", "mark" or none) and its text.
_Block = tuple[bool, list[str], list[str]]  # Whether the texts are equal here, and their tokens.

_MAX_EXPANDED_LENGTH = 1_500  # In characters. A longer diff is displayed collapsed.
_CONTEXT_WORDS = 12  # Displayed on each side of a change.
_MAX_COMPARED_TOKENS = 1_000  # Matching is quadratic, so longer texts are split by sentence.
_WORDS, _SENTENCES = r"\S+\s*|\s+", r"[^.\n]+[.\n]*|[.\n]+"


def diff_inline(before: str, after: str) -> list[Segment]:
    if blocks := _match_blocks(before, after):
        segments = list(_iter_segments(blocks))
    else:
        segments = [("del", before), ("", "\n" if before and after else ""), ("ins", after)]
    return [segment for segment in segments if segment[1]]


def diff_side_by_side(left: str, right: str) -> tuple[list[Segment], list[Segment]]:
    """Return both texts in full. If they are similar, the differing words have the tag "mark"."""
    blocks = _match_blocks(left, right) or [(True, [left], [right])]
    return (
        [("" if is_equal else "mark", "".join(tokens)) for is_equal, tokens, _ in blocks if tokens],
        [("" if is_equal else "mark", "".join(tokens)) for is_equal, _, tokens in blocks if tokens],
    )


def _match_blocks(before: str, after: str) -> list[_Block]:
    """Return the equal and differing blocks, or [] if the texts are too long or too different."""
    for pattern in (_WORDS, _SENTENCES):
        old, new = re.findall(pattern, before), re.findall(pattern, after)
        if len(old) + len(new) <= _MAX_COMPARED_TOKENS:
            old_keys, new_keys = ([token.rstrip() for token in tokens] for tokens in (old, new))
            matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
            if matcher.ratio() >= 0.4:
                return [
                    (tag == "equal", old[old_start:old_end], new[new_start:new_end])
                    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
                ]
    return []


def _iter_segments(blocks: list[_Block]) -> Iterator[Segment]:
    for is_equal, removed, added in blocks:
        if not is_equal:
            old, new = "".join(removed), "".join(added)
            if old.endswith("\n") and new.endswith("\n") and old.count("\n") == 1:
                old = old[:-1] + " "  # Display a line's replacement on the same line.
            yield from (("del", old), ("ins", new))
            continue
        # The last token of the shorter text lacks the trailing space that the longer text needs.
        context = [max(pair, key=len) for pair in zip(removed, added, strict=True)]
        if len(context) > 3 * _CONTEXT_WORDS:
            context[_CONTEXT_WORDS:-_CONTEXT_WORDS] = [" … "]
        yield "", "".join(context)


def format_changes(changes: Iterable[Change], *, reverse: bool = False) -> list[dict[str, Any]]:
    """Return template context for `changes`. With `reverse`, the diffs describe their undo."""
    items = []
    for item in describe_changes(changes):
        differences = [_format_difference(difference, reverse) for difference in item.differences]
        items.append({"change": item.change, "label": item.label, "differences": differences})
    return items


def _format_difference(difference: Difference, reverse: bool) -> dict[str, Any]:
    before, after = difference.before, difference.after
    segments = diff_inline(after, before) if reverse else diff_inline(before, after)
    is_long = sum(len(text) for _, text in segments) > _MAX_EXPANDED_LENGTH
    return {"label": difference.label, "segments": segments, "is_long": is_long}
