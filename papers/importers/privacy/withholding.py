"""Removes what a provider no longer shows, and stops older files from publishing it again.

The rules apply to every source record that names the same OpenReview forum, whatever its source.
One of those records stores the forum's state: `withheld`, the names that only a later timestamp
publishes again, and `modified_at`, the latest timestamps.
"""

import msgspec

from papers.bibliography import withheld
from papers.bibliography.record import Record, Review
from papers.bibliography.withheld import format_review_name, split_name
from papers.changelog.tracking import TrackedEntity
from papers.importers.field_rules.reviews import get_forum_ids
from papers.importers.incoming_record import IncomingRecord
from papers.importers.privacy.forum_values import ForumValues
from papers.importers.report import Warn
from papers.importers.resolvers import Resolvers

_SUBMISSION_NAMES = (*withheld.FIELDS, *withheld.LINKS)
_DECISION_KINDS = ("decision", "meta-review")


def apply_withholding(
    resolvers: Resolvers, paper: TrackedEntity, incoming: IncomingRecord, warn: Warn
) -> list[str]:
    """Remove withheld values from `paper`, its source records and `incoming.record`.

    Returns the names of the paper's fields that changed.
    """
    identifiers = incoming.record.identifiers
    if all(identifier.scheme != "openreview" for identifier in identifiers):
        return []
    forum_ids = get_forum_ids(msgspec.to_builtins(identifiers))
    stored = ForumValues(resolvers, paper, forum_ids, warn)
    incoming.record = _ForumUpdate(stored, incoming.record, warn).apply()
    return stored.changed_fields


class _ForumUpdate:
    """Compares one record with its forum's stored state."""

    def __init__(self, stored: ForumValues, record: Record, warn: Warn) -> None:
        self.stored, self.warn = stored, warn
        self.record = msgspec.structs.replace(record)
        self.blocked, self.stored_times = stored.pop_state()
        self.requested = set(record.withheld)

    def apply(self) -> Record:
        """Return the record without what must stay withheld, and with the forum's new state."""
        record = self.record
        self._unblock_republished()
        self._remove_withheld_reviews()
        self._revert_outdated_reviews()
        self._replace_changed_reviews()
        self._keep_unlisted_reviews()
        self._update_submission()
        record.withheld = sorted(self.blocked)
        record.modified_at = self.stored_times | {
            name: time for name, time in record.modified_at.items() if self._is_newer(name)
        }
        return record

    def _is_newer(self, name: str) -> bool:
        return self.record.modified_at.get(name, 0) > self.stored_times.get(name, 0)

    def _is_older(self, name: str) -> bool:
        return 0 < self.record.modified_at.get(name, 0) < self.stored_times.get(name, 0)

    def _unblock_republished(self) -> None:
        has_new_decision = any(
            review.kind in _DECISION_KINDS and self._is_newer(format_review_name(review))
            for review in self.record.reviews
        )
        for name in self.blocked - self.requested:
            is_review = name.startswith(withheld.REVIEW_PREFIX)
            is_newer = self._is_newer(split_name(name)[0] if is_review else withheld.PAPER)
            if is_newer or (name == "decision" and has_new_decision):
                self.blocked.remove(name)
                if name == withheld.PAPER and self.stored.is_hidden():
                    message = "the submission is public again; it stays hidden until you show it"
                    self.warn("submission_republished", message)

    def _remove_withheld_reviews(self) -> None:
        stored_reviews = self.stored.get_reviews()
        removed = set()
        for name, part in map(split_name, self.requested):
            is_withheld = part == withheld.DELETED or (not part and name in stored_reviews)
            if is_withheld and not self._is_older(name):
                removed.add(name)
        self.blocked |= removed
        if withheld.UNLISTED_REVIEWS in self.requested:
            removed |= self._find_unlisted(stored_reviews)
        self._withhold_reviews(dict.fromkeys(removed & stored_reviews.keys()), stored_reviews)

    def _withhold_reviews(
        self, replacements: dict[str, Review | None], stored_reviews: dict[str, Review]
    ) -> None:
        """Apply `replacements`, and withhold the decision if no other note has it."""
        self.stored.withhold_reviews(replacements)
        deciding = {name for name in replacements if stored_reviews[name].kind in _DECISION_KINDS}
        decisions = {name for name, review in stored_reviews.items() if review.kind == "decision"}
        if deciding and decisions <= deciding:
            self.requested.add("decision")

    def _revert_outdated_reviews(self) -> None:
        """Give the record the stored version, if any, of each review that is older or blocked."""
        record, stored_reviews = self.record, self.stored.get_reviews()
        blocked = {split_name(name)[0] for name in self.blocked - self.requested}
        reviews = []
        for review in record.reviews:
            name = format_review_name(review)
            is_older = record.modified_at.get(name, 0) < self.stored_times.get(name, 0)
            if not (is_older or name in blocked or withheld.PAPER in self.blocked):
                reviews.append(review)
                continue
            if name in stored_reviews:
                reviews.append(stored_reviews[name])
            if review.kind in _DECISION_KINDS:
                record.decision = ""
        record.reviews = reviews

    def _replace_changed_reviews(self) -> None:
        """A note replaces its review whole, since a field that it lacks may be withheld."""
        stored_reviews = self.stored.get_reviews()
        new = {format_review_name(review): review for review in self.record.reviews}
        fields = {name for name in self.requested - new.keys() if split_name(name)[0] in new}
        self.blocked |= fields
        restricted = {split_name(name)[0] for name in fields}
        changed = {name for name in new if stored_reviews.get(name, new[name]) != new[name]}
        self._withhold_reviews({name: new[name] for name in changed & restricted}, stored_reviews)
        self.stored.replace_reviews(
            {
                name: new[name]
                for name in changed - restricted
                if self._is_newer(name) and self.stored.has_review(stored_reviews[name])
            }
        )

    def _keep_unlisted_reviews(self) -> None:
        """A file of replies, or an older file, does not remove the reviews that it lacks."""
        record = self.record
        if record.reviews and (record.supplement or any(map(self._is_older, record.modified_at))):
            listed = set(map(format_review_name, record.reviews))
            record.reviews = record.reviews + [
                review
                for name, review in self.stored.get_reviews().items()
                if review.key and name not in listed
            ]

    def _find_unlisted(self, stored_reviews: dict[str, Review]) -> set[str]:
        if any(map(self._is_older, self.record.modified_at)):
            return set()
        listed = set(map(format_review_name, self.record.reviews))
        unlisted = {name for name, review in stored_reviews.items() if review.key} - listed
        # A file with no timestamp later than a review's may predate it, so must not block it.
        latest = max(self.record.modified_at.values(), default=0)
        self.blocked |= {name for name in unlisted if self.stored_times.get(name, 0) < latest}
        return unlisted

    def _update_submission(self) -> None:
        if self._is_older(withheld.PAPER):
            self._drop_from_record({"title", *_SUBMISSION_NAMES})
            return
        if withheld.PAPER in self.requested:
            if withheld.PAPER not in self.blocked:
                self.stored.withdraw_paper()
            self.blocked.add(withheld.PAPER)
            return
        if withheld.PAPER in self.blocked:
            self._drop_from_record({"title", *_SUBMISSION_NAMES})
            self.record.chunks = []
            return
        if withheld.PAPER in self.stored_times and self._is_newer(withheld.PAPER):
            # The API omits a field from its response to a caller who may not read it.
            self.requested |= {name for name in _SUBMISSION_NAMES if self._is_absent(name)}
        self._drop_from_record(self.blocked - self.requested)
        for name in _SUBMISSION_NAMES:
            if name in self.requested and self.stored.remove_value(name):
                self.blocked.add(name)

    def _is_absent(self, name: str) -> bool:
        if name in withheld.LINKS:
            return name == "pdf link" and all(link.kind != "pdf" for link in self.record.links)
        return name != "decision" and not getattr(self.record, name)

    def _drop_from_record(self, names: set[str]) -> None:
        record, blank = self.record, Record()
        for field in names.intersection(("title", *withheld.FIELDS)):
            setattr(record, field, getattr(blank, field))
        kinds = {kind for name, kind in withheld.LINKS.items() if name in names}
        record.links = [link for link in record.links if link.kind not in kinds]
        if "authors" in names:
            record.cite_key = ""
        if "pdf link" in names:
            record.chunks = []
