"""Notes from OpenReview's API, v1 and v2: a record for each forum, with its public replies."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from papers.bibliography import withheld
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import (
    Identifier,
    Item,
    Link,
    Problem,
    Record,
    Review,
    VenueKind,
    VenueRecord,
)
from papers.bibliography.withheld import format_review_name
from papers.formats.base import (
    CONVERSION_ERRORS,
    Fields,
    LocatedRow,
    RowOrProblem,
    make_problem,
    try_convert,
)
from papers.formats.coercion import (
    as_list,
    as_number,
    as_text,
    get_first_text,
    get_unused_fields,
    parse_keywords,
)
from papers.formats.grouping import read_groups
from papers.formats.providers import openreview_fields as shared

_MAPPED = {"title", "authors", "authorids", "abstract", "keywords", "pdf", "html", "code"}
# A group is a path: "ICLR.cc/2024/Conference", "NIPS.cc/2018/Workshop/CDNNRIA", "TMLR".
_GROUP = re.compile(
    r"(?:[^/]+/)*?(?P<series>[^/]+?)(?:\.[a-z]{2,3})?/(?P<year>(?:19|20)\d\d)"
    r"(?:/[Ww]orkshop(?:/(?P<workshop>[^/]+))?)?(?:/.*)?"
)
# A submission's fields, by their names in `Record.withheld`.
_WITHHELD_NAMES = {
    **{name: name for name in ("authors", "abstract", "keywords")},
    **{"pdf": "pdf link", "html": "page link", "code": "code link"},
    "venueid": "decision",  # It states a rejection or withdrawal.
}
_IS_COMPLETE = "has_all_replies"  # Set on a note whose `details` listed its replies.
_OUTCOMES = {"desk": "Desk reject", "withdrawn": "Withdrawn", "reject": "Reject"}


def _get_invitation(note: Fields) -> str:
    return get_first_text(note.get("invitations") or note.get("invitation"))


def _get_forum_id(note: Fields) -> str:
    return as_text(note.get("forum") or note["id"])


def _flatten_notes(rows: Iterable[RowOrProblem]) -> Iterator[RowOrProblem]:
    """Yield every note, including those that the API or a crawler nested in another."""
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        location, note = row
        details = note.pop("details", None)
        parents = [note, details] if isinstance(details, dict) else [note]
        if isinstance(details, dict) and isinstance(details.get("replies"), list):
            note[_IS_COMPLETE] = True
        children = [
            (location, item)
            for parent in parents
            for name in ("notes", "replies", "directReplies")
            for item in as_list(parent.pop(name, None))
            if isinstance(item, dict)
        ]
        note.pop("revisions", None)
        if "content" in note or not children:
            yield location, note
        yield from _flatten_notes(children)


def _get_review_kind(note: Fields, content: Fields) -> str:
    invitation = _get_invitation(note).rpartition("/")[2].lower().replace("_", "")
    if "decision" in content or invitation in ("decision", "acceptance", "deskrejection"):
        return "decision"
    if invitation == "metareview" or "metareview" in content:
        return "meta-review"
    if invitation.endswith("review") or (not invitation and {"review", "rating"} & set(content)):
        return "review"
    return "comment"


def _parse_review(note: Fields) -> tuple[Review, str]:
    """Return a reply as a `Review`, and the decision that it states, or ""."""
    content = shared.get_public_content(note["content"])
    kind = _get_review_kind(note, content)
    signature = get_first_text(note.get("signatures")).rpartition("/")[2]
    reviewer = re.sub(r"^~(.*?)\d*$", r"\1", signature).replace("_", " ")
    reviewer = "" if "@" in reviewer else reviewer
    review = shared.build_review(content, as_text(note["id"]), kind, reviewer)
    # Some years have no decision notes, and the meta-review states the decision.
    decision = content.get("decision") or (kind != "review" and content.get("recommendation"))
    return review, get_first_text(decision) if kind in ("decision", "meta-review") else ""


def _set_venue(record: Record, note: Fields, content: Fields) -> None:
    venue_label = as_text(content.get("venue"))
    group_id = as_text(content.get("venueid")) or _get_invitation(note).partition("/-/")[0]
    if group_id.lower().startswith(("dblp.org", "openreview.net")) or not group_id:
        record.container = venue_label  # Imported into OpenReview: the group is not the venue.
        return
    status = group_id.rpartition("/")[2]
    if group := _GROUP.fullmatch(re.sub(r"/\w*Submission$", "", group_id)):
        name = "@".join(filter(None, group.group("workshop", "series"))).replace("_", " ")
        kind = VenueKind.WORKSHOP if group["workshop"] else VenueKind.CONFERENCE
        record.venue, record.year = VenueRecord(name, kind=kind), int(group["year"])
        record.container = f"{name} {record.year}"
    else:
        record.container = group_id.partition("/")[0]
        record.venue = VenueRecord(record.container, kind=VenueKind.JOURNAL)
        if timestamp := as_number(note.get("pdate") or note.get("cdate") or note.get("tcdate")):
            record.year = datetime.fromtimestamp(timestamp / 1000, UTC).year
    outcome = next((label for word, label in _OUTCOMES.items() if word in status.lower()), "")
    record.decision = record.decision or outcome
    record.kind = shared.infer_kind_from_outcome(record.decision or f"{status} {venue_label}")


def _parse_submission(note: Fields, decision: str) -> Record:
    content = shared.get_public_content(note["content"])
    pdf = as_text(content.get("pdf"))
    record = Record(
        title=shared.clean_form_text(content.get("title")),
        authors=shared.parse_authors(content.get("authors"), content.get("authorids")),
        abstract=shared.clean_form_text(content.get("abstract")),
        keywords=parse_keywords(content.get("keywords")),
        links=[
            Link("pdf", shared.BASE_URL + pdf if pdf.startswith("/") else pdf),
            Link("page", as_text(content.get("html"))),
            Link("code", get_first_text(content.get("code"))),
        ],
        decision=decision,
        extra=get_unused_fields(content, _MAPPED),
        provider=shared.PROVIDER,
        provider_id=as_text(note["id"]),
    )
    _set_venue(record, note, content)
    return record


def _build_forum_record(
    forum: str, submission: Fields | None, review_pairs: list[tuple[Review, str]]
) -> Record:
    reviews = [review for review, _ in review_pairs]
    # Replies are in chronological order. A decision note takes precedence over a meta-review.
    ranked = sorted(review_pairs, key=lambda pair: pair[0].kind == "decision")
    decision = next((decision for _, decision in reversed(ranked) if decision), "")
    if submission:
        record = _parse_submission(submission, decision)
    else:
        record = Record(
            decision=decision,
            provider=f"{shared.PROVIDER} replies",
            provider_id=f"{forum}#{min(review.key for review in reviews)}",
            supplement=True,
        )
    record.identifiers = [Identifier("openreview", forum)]
    record.reviews = reviews
    return record


def _get_content(note: Fields) -> Fields:
    """Return `content`, which the API omits from some notes that are not public."""
    content = note.get("content")
    return content if isinstance(content, dict) else {}


def _is_submission_public(note: Fields) -> bool:
    return shared.is_public(note) and "title" not in shared.list_private_fields(_get_content(note))


def _list_withheld(submission: Fields | None, other_notes: dict[str, Fields]) -> list[str]:
    """Return `Record.withheld` for a forum. `other_notes` are its replies, by id."""
    names = [
        name
        for key, note in other_notes.items()
        for name in shared.list_withheld_names(Review(key), note, _get_content(note))
    ]
    if submission:
        content = _get_content(submission)
        private_fields = shared.list_private_fields(content)
        authors = as_list(shared.get_public_content(content).get("authors"))
        if authors and all(str(author).lower().startswith("anonymous") for author in authors):
            private_fields.append("authors")
        names += [name for field, name in _WITHHELD_NAMES.items() if field in private_fields]
        names += [withheld.UNLISTED_REVIEWS] if submission.get(_IS_COMPLETE) else []
    return names


def _select_latest_notes(rows: list[LocatedRow]) -> dict[str, LocatedRow]:
    """Return rows by note id. Of duplicates, keep the latest, then the most restricted."""

    def rank_row(row: LocatedRow) -> tuple[int, bool, int]:
        note = row[1]
        private_count = len(shared.list_private_fields(_get_content(note)))
        return shared.get_modified_time(note), not shared.is_public(note), private_count

    notes: dict[str, LocatedRow] = {}
    for row in rows:
        key = str(row[1].get("id"))
        notes[key] = max(row, notes.get(key, row), key=rank_row)
    return notes


def _read_forum(rows: list[LocatedRow]) -> Iterator[Item]:
    forum = _get_forum_id(rows[0][1])
    notes = _select_latest_notes(rows)
    location, submission = notes.pop(forum, (rows[0][0], None))
    if submission and not _is_submission_public(submission):
        yield shared.reject_private_submission(location, forum, submission)
        return
    public_rows = [row for row in notes.values() if shared.is_public(row[1])]
    review_pairs = []
    public_rows.sort(key=lambda row: as_number(row[1].get("cdate")) or 0)
    for note_location, note in public_rows:
        try:
            review_pairs.append(_parse_review(note))
        except CONVERSION_ERRORS as error:
            yield make_problem(note_location, error)
    names = _list_withheld(submission, {key: note for key, (_, note) in notes.items()})
    notes_by_name = {format_review_name(Review(key)): note for key, (_, note) in notes.items()}
    notes_by_name[withheld.PAPER] = submission or {}
    if submission or review_pairs:
        item = try_convert(location, _build_forum_record, forum, submission, review_pairs)
        if isinstance(item, Record):
            item.withheld, item.modified_at = names, shared.get_modified_times(notes_by_name)
        yield item
    if private_count := len(notes) - len(public_rows):
        template = "left out replies to {} that are not public: {}"
        message = CodedMessage("private_replies", template, forum, private_count)
        problem = Problem(location, message, skipped=not (submission or public_rows))
        if not (submission or review_pairs):
            problem.withdrawal = shared.build_withdrawal(forum, names, notes_by_name)
        yield problem


def read(rows: Iterable[RowOrProblem]) -> Iterator[Item]:
    return read_groups(_flatten_notes(rows), _get_forum_id, _read_forum)


def can_read(row: Fields) -> bool:
    is_note = "id" in row and isinstance(row.get("content"), dict)
    return is_note and bool({"forum", "invitation", "invitations"} & set(row))
