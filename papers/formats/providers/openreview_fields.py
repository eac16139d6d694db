"""Field mappings shared by OpenReview's API notes and the data sets derived from them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from papers.bibliography import withheld
from papers.bibliography.identifiers import normalize_identifier
from papers.bibliography.names import parse_list_item, parse_names
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import Contributor, Item, Kind, Problem, Record, Review
from papers.bibliography.text.latex import from_pasted_latex
from papers.bibliography.text.sanitization import sanitize_line
from papers.bibliography.withheld import format_review_name
from papers.formats.base import Fields, RowOrProblem, RowReader, try_convert
from papers.formats.coercion import as_list, as_number, as_text

PROVIDER = "OpenReview"
BASE_URL = "https://openreview.net"

# Each venue has its own review form, so a score has several names. The first present is used.
_RATING_KEYS = (
    "rating", "overall", "overall_rating", "overall_recommendation", "overall_assessment",
    "overall_score", "recommendation", "score",
)  # fmt: skip
_CONFIDENCE_KEYS = ("confidence", "reviewer_confidence")
_UNLABELED_KEYS = {"review", "main_review", "text", "comment", "metareview", "meta_review"}
REVIEW_FIELDS = {
    *_RATING_KEYS, *_CONFIDENCE_KEYS, *_UNLABELED_KEYS, "title", "summary", "paper_summary",
    "review_summary", "summary_of_the_paper", "summary_of_the_review", "strengths", "weaknesses",
    "questions", "strengths_and_weaknesses", "strength_and_weaknesses", "strength_weakness",
    "limitations", "soundness", "presentation", "contribution", "quality", "clarity",
    "significance", "originality", "correctness", "decision",
}  # fmt: skip
_UNPUBLISHED = re.compile(r"reject|withdraw|submitted to|under review|submission\b", re.IGNORECASE)
_SCORE = re.compile(r"\s*(-?\d+(?:\.\d+)?)(?![\d/])\s*[:=-]?\s*(.*)", re.DOTALL)


def is_public(note: Fields) -> bool:
    """Return whether everyone can read a note or field. One without `readers` is public."""
    is_restricted = note.get("ddate") or as_list(note.get("nonreaders"))
    return "everyone" in as_list(note.get("readers", "everyone")) and not is_restricted


def list_private_fields(content: Fields) -> list[str]:
    return [
        name for name, field in content.items() if isinstance(field, dict) and not is_public(field)
    ]


def get_modified_times(notes: dict[str, Fields]) -> dict[str, int]:
    """Return `Record.modified_at` for `notes` by name, omitting those without a timestamp."""
    return {name: time for name, note in notes.items() if (time := get_modified_time(note))}


def get_modified_time(note: Fields) -> int:
    """Return milliseconds, or 0 for a note without `readers`, which is an unreliable extract."""
    if "readers" not in note:
        return 0
    times = (note.get("tmdate") or note.get("mdate"), note.get("ddate"))
    return int(max(as_number(time) or 0 for time in times))


def list_withheld_names(review: Review, note: Fields, content: Fields) -> list[str]:
    """Return the `Record.withheld` names for a review, from its note and that note's content."""
    if is_public(note):
        return [format_review_name(review, field) for field in list_private_fields(content)]
    return [format_review_name(review, withheld.DELETED if note.get("ddate") else "")]


def build_withdrawal(forum: str, names: list[str], notes: dict[str, Fields]) -> Record | None:
    """Return the `Problem.withdrawal` that withholds `names` from the paper of `forum`."""
    if not (identifier := normalize_identifier("openreview", sanitize_line(forum))):
        return None
    return Record(
        identifiers=[identifier],
        withheld=names,
        modified_at=get_modified_times(notes),
        provider=PROVIDER,
        supplement=True,
    )


def reject_private_submission(location: str, forum: str, note: Fields) -> Problem:
    withdrawal = build_withdrawal(forum, [withheld.PAPER], {withheld.PAPER: note})
    message = CodedMessage("private_submission", "the submission {id} is not public", id=forum)
    return Problem(location, message, withdrawal=withdrawal)


def get_public_content(content: Fields) -> Fields:
    """Return a note's public fields, unwrapped from the `value` objects of API v2."""
    return {
        name: field.get("value") if isinstance(field, dict) else field
        for name, field in content.items()
        if not isinstance(field, dict) or is_public(field)
    }


def make_public_row_reader(
    convert: Callable[[Fields], Record], find_private_forum: Callable[[Fields], str | None]
) -> RowReader:
    """`find_private_forum` returns None for a public row, or else its forum id or ""."""

    def read(rows: Iterable[RowOrProblem]) -> Iterator[Item]:
        for row in rows:
            if isinstance(row, Problem):
                yield row
            elif (forum := find_private_forum(row[1])) is not None:
                yield reject_private_submission(row[0], forum, row[1])
            else:
                yield try_convert(row[0], convert, row[1])

    return read


def infer_kind_from_outcome(outcome: str) -> str:
    """Return preprint for an unaccepted submission, which must not be cited as in proceedings."""
    return Kind.PREPRINT if _UNPUBLISHED.search(outcome) else ""


def clean_form_text(value: Any) -> str:
    """Return a name, title or abstract from the submission form, with pasted LaTeX decoded."""
    return from_pasted_latex(as_text(value))


def parse_authors(names: Any, profile_ids: Any = None) -> list[Contributor]:
    if isinstance(names, str):
        return [] if names.lower().startswith("anonymous") else parse_names(names)
    names = as_list(names)
    ids = profile_ids if isinstance(profile_ids, list) and len(profile_ids) == len(names) else []
    authors = []
    for index, name in enumerate(names):
        profile = as_text(ids[index]) if ids else ""
        if isinstance(name, dict):
            profile = as_text(name.get("username"))
            name = name.get("fullname") or name["name"]
        name = clean_form_text(name).strip("* ")  # An asterisk marks equal contribution.
        parsed = [] if name.lower().startswith("anonymous ") else parse_list_item(name)
        if len(parsed) == 1 and profile.startswith("~"):  # The other ids are e-mail addresses.
            parsed[0].ids = {**parsed[0].ids, "openreview": profile}
        authors += parsed
    return authors


def _pop_score(content: Fields, names: tuple[str, ...]) -> tuple[float | None, str]:
    """Remove the first of `names` in `content`, and split "7: Good paper" into number and label."""
    name = next((name for name in names if as_list(content.get(name))), "")
    text = "; ".join(map(as_text, as_list(content.pop(name, None))))
    match = _SCORE.fullmatch(text)
    return (as_number(match[1]), match[2]) if match else (None, text)


def _format_paragraph(name: str, value: Any) -> str:
    text = "; ".join(map(str, as_list(value))).strip()
    if not text or name in _UNLABELED_KEYS:
        return text
    label = name.replace("_", " ")
    separator = "\n" if "\n" in text or len(text) > 80 else " "
    return f"{label[:1].upper()}{label[1:]}:{separator}{text}"


def build_review(
    content: Fields, key: str = "", kind: str = "review", reviewer: str = ""
) -> Review:
    """Build a `Review` from public fields. Those without an attribute are joined as its text."""
    content = dict(content)
    review = Review(key, kind, as_text(content.pop("title", "")), reviewer)
    if kind == "review":
        review.rating, review.rating_label = _pop_score(content, _RATING_KEYS)
        review.confidence, review.confidence_label = _pop_score(content, _CONFIDENCE_KEYS)
    review.text = "\n\n".join(filter(None, map(_format_paragraph, content, content.values())))
    return review
