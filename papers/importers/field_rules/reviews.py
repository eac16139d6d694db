"""Merges lists of reviews. Equal reviews within one list are distinct: two reviewers can agree."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import msgspec

from papers.bibliography.record import Record, Review
from papers.changelog.rows import IdentifierRow, ReviewRow
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row
from papers.importers.rows import to_rows

if TYPE_CHECKING:
    from papers.importers.field_rules.precedence import RecordMerger


def _get_source_reviews(data: Row) -> list[ReviewRow]:
    """Return the reviews of a source record's `data`, with every column."""
    return to_rows(Review(**row) for row in data.get("reviews", ()))


def get_forum_ids(identifiers: Iterable[IdentifierRow]) -> set[str]:
    return {row["value"] for row in identifiers if row["scheme"] == "openreview"}


def has_equal_reviews(record: Record) -> bool:
    """Whether some reviews differ only in their position or in details such as `confidence`."""
    keys = {review.key or (review.text, review.rating) for review in record.reviews}
    return len(keys) < len(record.reviews)


def _is_score_only(row: ReviewRow) -> bool:
    return not (row["key"] or row["text"])


def _get_content_key(row: ReviewRow) -> Hashable:
    if _is_score_only(row):
        return frozenset(row.items())
    return row["key"] or (row["reviewer"], row["text"], row["rating"])


def _index_reviews(
    rows: Iterable[ReviewRow], preceding: Iterable[ReviewRow] = ()
) -> dict[Hashable, ReviewRow]:
    """Key each row by its content key and occurrence number, counted on from `preceding`."""
    counts = Counter(map(_get_content_key, preceding))
    indexed: dict[Hashable, ReviewRow] = {}
    for row in rows:
        key = _get_content_key(row)
        if row["key"] and indexed.get((key, counts[key])) == row:
            continue
        counts[key] += 1
        indexed[key, counts[key]] = row
    return indexed


def _get_scores_of_other_forums(merger: "RecordMerger") -> list[ReviewRow]:
    """Return the score-only reviews that the record's source has for other submissions."""
    forum_ids = get_forum_ids(msgspec.to_builtins(merger.record.identifiers))
    return [
        review
        for row in merger.paper.sources
        if forum_ids and row["source"] == merger.incoming.source
        if get_forum_ids(row["data"].get("identifiers", ())) - forum_ids
        for review in _get_source_reviews(row["data"])
        if _is_score_only(review)
    ]


def merge_reviews(merger: "RecordMerger") -> None:
    """Add the record's reviews to the paper's, and remove those that it no longer lists."""
    current = merger.paper.reviews
    preceding = _get_scores_of_other_forums(merger)
    stored = _index_reviews(current)
    incoming = _index_reviews(to_rows(merger.record.reviews), preceding)
    is_origin = not current or merger.is_origin("reviews")
    if not is_origin and not all(row["key"] for row in (*current, *incoming.values())):
        if omitted_count := len(incoming.keys() - stored.keys()):
            template = "left out reviews: {}. Without ids they may duplicate the reviews from {}"
            origin = merger.origins.get("reviews", "another source")
            merger.warn("reviews_without_ids", template, omitted_count, origin)
        return
    earlier = _index_reviews(_get_source_reviews(merger.previous), preceding)
    kept = {key: row for key, row in stored.items() if key in incoming or key not in earlier}
    can_update = is_origin and "reviews" not in merger.locked_fields
    protected = {key: row for key, row in kept.items() if not can_update and key not in earlier}
    merger.paper.reviews = list((kept | incoming | protected).values())
    merger.origins.setdefault("reviews", merger.incoming.source)


def find_additional_reviews(survivor: TrackedEntity, duplicate: TrackedEntity) -> list[ReviewRow]:
    """Return the reviews of `duplicate` that `survivor` lacks.

    Equal scores are the same review only if the papers can be one submission, and one paper's
    scores include all of the other's.
    """
    scores = [list(filter(_is_score_only, paper.reviews)) for paper in (survivor, duplicate)]
    first, second = (Counter(map(_get_content_key, rows)) for rows in scores)
    forums, other_forums = (get_forum_ids(paper.identifiers) for paper in (survivor, duplicate))
    is_other_submission = forums and other_forums and forums.isdisjoint(other_forums)
    are_distinct = is_other_submission or not (first <= second or second <= first)
    known = _index_reviews(survivor.reviews)
    candidates = _index_reviews(duplicate.reviews, scores[0] if are_distinct else ())
    return [row for key, row in candidates.items() if key not in known]
