"""Text that is hidden only because nobody has published it yet.

`Paper.text_hidden` is set both by curators and by imports of PDFs and text files. An import also
records its source under `origins["text_hidden"]`, and lifts only a restriction so marked.
"""

from papers.changelog.tracking import TrackedEntity

_FIELD = "text_hidden"


def is_unpublished(paper: TrackedEntity) -> bool:
    return paper[_FIELD] and _FIELD in paper["origins"]


def has_public_text(paper: TrackedEntity) -> bool:
    return not paper[_FIELD] and bool(paper["chunks"] or paper["pdf_public"])


def mark_unpublished(paper: TrackedEntity, source: str) -> None:
    paper.update({_FIELD: True, "origins": paper["origins"] | {_FIELD: source}})


def set_text_hidden(paper: TrackedEntity, is_hidden: bool) -> None:
    """Set `text_hidden` so that no import lifts it."""
    origins = {field: source for field, source in paper["origins"].items() if field != _FIELD}
    paper.update({_FIELD: is_hidden, "origins": origins})


def outranks_text(paper: TrackedEntity, other: TrackedEntity) -> bool:
    """Whether `paper` has public text, which a merge prefers to unpublished text in `other`."""
    return is_unpublished(other) and not paper[_FIELD] and bool(paper["chunks"])


def merge_text_visibility(survivor: TrackedEntity, duplicate: TrackedEntity) -> bool:
    """Set `text_hidden` for the text that `survivor` now has. Return whether `duplicate` hid it."""
    has_duplicates_text = survivor["chunks"] == duplicate["chunks"]
    if is_unpublished(duplicate):
        if survivor[_FIELD] or (has_duplicates_text and "chunks" in survivor.get_changed_fields()):
            if not survivor[_FIELD]:
                mark_unpublished(survivor, duplicate["origins"][_FIELD])
            return True
    elif duplicate[_FIELD]:
        set_text_hidden(survivor, True)
        return True
    elif is_unpublished(survivor) and has_duplicates_text and duplicate["chunks"]:
        set_text_hidden(survivor, False)
    return False
