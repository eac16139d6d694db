"""Removes one forum's values from a paper, and from the source records that a reset would read."""

from collections.abc import Callable

import msgspec

from papers.bibliography import withheld
from papers.bibliography.match_keys import to_ascii_words
from papers.bibliography.record import Review, get_name
from papers.bibliography.withheld import format_review_name
from papers.changelog.restrictions import apply_restriction
from papers.changelog.rows import AuthorshipRow, ReviewRow, SourceRecordRow
from papers.changelog.tracking import TrackedEntity
from papers.db.bulk import Row
from papers.importers.field_rules.precedence import RecordMerger
from papers.importers.field_rules.reviews import get_forum_ids
from papers.importers.incoming_record import IncomingRecord
from papers.importers.report import Warn
from papers.importers.resolvers import Resolvers
from papers.importers.rows import clear_origin, clear_value, has_text, to_rows, unmark_field
from papers.models import Status

_REMOVED = "{}: removed the value that OpenReview no longer shows"


class ForumValues:
    """The values that the source records that name one of `forum_ids` supplied to `paper`."""

    def __init__(
        self, resolvers: Resolvers, paper: TrackedEntity, forum_ids: set[str], warn: Warn
    ) -> None:
        self.resolvers, self.paper, self.forum_ids, self.warn = resolvers, paper, forum_ids, warn
        self.changed_fields: list[str] = []

    def pop_state(self) -> tuple[set[str], dict[str, int]]:
        """Remove `withheld` and `modified_at` from the source records, and return them."""
        names: set[str] = set()
        times: dict[str, int] = {}
        for row in self._get_rows():
            names.update(row["data"].get("withheld", ()))
            for name, time in row["data"].get("modified_at", {}).items():
                times[name] = max(time, times.get(name, 0))
        self._remove_keys("withheld", "modified_at")
        return names, times

    def is_hidden(self) -> bool:
        return bool(self.paper["status"] == Status.HIDDEN)

    def get_reviews(self) -> dict[str, Review]:
        """Return the reviews that have an id or a text, by name."""
        rows = (review for row in self._get_rows() for review in row["data"].get("reviews", ()))
        reviews = (Review(**row) for row in rows)
        return {format_review_name(item): item for item in reviews if item.key or item.text}

    def has_review(self, review: Review) -> bool:
        """Whether the paper has `review` unedited."""
        return msgspec.structs.asdict(review) in self.paper.reviews

    def withhold_reviews(self, replacements: dict[str, Review | None]) -> None:
        """Call `replace_reviews`, and report the result."""
        previous = self.paper.reviews if replacements else []
        self.replace_reviews(replacements)
        if previous and (removed_count := len(previous) - len(self.paper.reviews)):
            template = "removed reviews that OpenReview deleted or withholds: {}"
            self.warn("reviews_withheld", template, removed_count)
        elif previous and previous != self.paper.reviews:
            self.warn("value_withheld", _REMOVED, "review field")

    def replace_reviews(self, replacements: dict[str, Review | None]) -> None:
        """Replace reviews by name, also in a curated list. `None` removes one."""
        if not replacements:
            return

        def replace(rows: list[ReviewRow]) -> list[Review]:
            reviews = (Review(**row) for row in rows)
            replaced = (replacements.get(format_review_name(item), item) for item in reviews)
            return [review for review in replaced if review]

        self._update_data(
            lambda data: data | {"reviews": msgspec.to_builtins(replace(data.get("reviews", [])))}
        )
        self._set_value("reviews", to_rows(replace(self.paper.reviews)))

    def withdraw_paper(self) -> None:
        """Hide the paper, unless a record that does not name the forum describes it too."""
        others = [incoming.record for incoming in self._get_others()]
        if not any(record.title and not record.supplement for record in others):
            apply_restriction(self.paper, "status")
            self.changed_fields.append("status")
            self.warn("paper_withheld", "hid the paper: OpenReview no longer shows its submission")
            return
        message = "the submission is no longer public; the paper keeps other records' values"
        self.warn("submission_withheld", message)
        self.withhold_reviews(dict.fromkeys(self.get_reviews()))
        self._hide_text()
        for name in ("title", *withheld.FIELDS, *withheld.LINKS):
            self.remove_value(name)

    def remove_value(self, name: str) -> bool:
        """Remove a field or a kind of link. Return whether a source record had it."""
        if name in withheld.LINKS:
            return self._remove_links(name)
        sources = {row["source"] for row in self._get_rows() if name in row["data"]}
        if not sources:
            return False
        # `extra` and `cite_key` can repeat the value, as OpenReview's `_bibtex` does.
        self._remove_keys(name, "extra", "cite_key")
        paper = self.paper
        if paper[name] and paper["origins"].get(name) in (*sources, None):
            previous = paper[name]
            self._rebuild_field(name)
            if paper[name] != previous:
                self.changed_fields.append(name)
                self.warn("value_withheld", _REMOVED, name)
                if name == "authors":
                    self._reset_cite_key(previous)
        return True

    def _rebuild_field(self, field: str) -> None:
        """Empty `field`, and fill it from the records that do not name the forum."""
        paper = self.paper
        clear_value(paper, field)
        clear_origin(paper, field)
        unmark_field(paper, field, "curated", "derived")
        if records := [other for other in self._get_others() if getattr(other.record, field)]:
            incoming = min(records, key=lambda other: other.record.supplement)
            self.resolvers.authors.prepare([incoming.record])
            RecordMerger(self.resolvers, paper, incoming, self.warn).apply([field])

    def _reset_cite_key(self, removed_authors: list[AuthorshipRow]) -> None:
        def get_words(rows: list[AuthorshipRow]) -> set[str]:
            return {word for row in rows[:1] for word in to_ascii_words(str(get_name(row)))}

        words = get_words(removed_authors) - get_words(self.paper.authors)
        if not self.paper.authors or any(word in self.paper["cite_key"] for word in words):
            self.paper["cite_key"] = ""  # The unit of work assigns another.

    def _remove_links(self, name: str) -> bool:
        links = [link for row in self._get_rows() for link in row["data"].get("links", ())]
        links = [link for link in links if link["kind"] == withheld.LINKS[name]]
        if not links:
            return False

        def exclude_links(rows: list[Row]) -> list[Row]:
            return [link for link in rows if link not in links]

        self._update_data(lambda data: data | {"links": exclude_links(data.get("links", []))})
        if self._set_value("links", exclude_links(self.paper["links"])):
            self.warn("value_withheld", _REMOVED, name)
        if withheld.LINKS[name] == "pdf":
            self._hide_text()
        return True

    def _hide_text(self) -> None:
        sources = {row["source"] for row in self._get_rows() if has_text(row)}
        if self.paper["origins"].get("chunks") in sources and self._set_value("text_hidden", True):
            self.warn("text_withheld", "hid the full text: OpenReview no longer shows the PDF")

    def _set_value(self, field: str, value: object) -> bool:
        """Return whether the value changed."""
        if self.paper[field] == value:
            return False
        self.paper[field] = value
        self.changed_fields.append(field)
        return True

    def _is_of_forum(self, row: SourceRecordRow) -> bool:
        return not self.forum_ids.isdisjoint(get_forum_ids(row["data"].get("identifiers", ())))

    def _get_rows(self) -> list[SourceRecordRow]:
        return list(filter(self._is_of_forum, self.paper.sources))

    def _get_others(self) -> list[IncomingRecord]:
        rows = (row for row in self.paper.sources if not self._is_of_forum(row))
        return list(map(IncomingRecord.from_row, rows))

    def _remove_keys(self, *keys: str) -> None:
        self._update_data(lambda data: {key: data[key] for key in data if key not in keys})

    def _update_data(self, update: Callable[[Row], Row]) -> None:
        def update_row(row: SourceRecordRow) -> SourceRecordRow:
            data = update(row["data"])
            return row | {"data": {key: value for key, value in data.items() if value != []}}

        rows = self.paper.sources
        self.paper.sources = [update_row(row) if self._is_of_forum(row) else row for row in rows]
