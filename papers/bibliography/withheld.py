"""The names in `Record.withheld` and `Record.modified_at`. A field of `Record` has its own name."""

from papers.bibliography.match_keys import compute_hash64
from papers.bibliography.record import Review
from papers.bibliography.text.sanitization import sanitize_line

PAPER = "paper"
# Any review that the record does not list: the file has all of the submission's public replies.
UNLISTED_REVIEWS = "unlisted reviews"
# As the `part` of a review: the provider deleted it.
DELETED = "deleted"
FIELDS = ("authors", "abstract", "keywords", "decision")
LINKS = {"pdf link": "pdf", "page link": "page", "code link": "code"}  # To `Link.kind`.
REVIEW_PREFIX = "review "


def format_review_name(review: Review, part: str = "") -> str:
    """Name a review by its id or else its text. `part` is one of its fields, or DELETED."""
    key = review.key or str(compute_hash64(" ".join(review.text.split()).encode()))
    name = f"{REVIEW_PREFIX}{sanitize_line(key)}"
    return f"{name}\t{sanitize_line(part)}" if part else name


def split_name(name: str) -> tuple[str, str]:
    """Return the name of the review and the `part`. Other names have no part."""
    review_name, _, part = name.partition("\t")
    return review_name, part
