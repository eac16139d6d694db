"""Queries for OAI-PMH items. A paper's datestamp is the time of its last public change."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from papers.db.bulk import select_rows
from papers.models import Change, EntityType, Paper, Status, Venue
from papers.oai.arguments import Position

_MAX_SMALL_SET_SIZE = 5000


@dataclass(frozen=True, slots=True)
class Item:
    paper_id: int
    seq: int
    at: datetime
    deleted: bool  # Also true for a hidden or merged paper.
    set_spec: str


def _get_public_changes() -> QuerySet[Change]:
    return Change.objects.filter(type=EntityType.PAPER).exclude(announced="")


def get_earliest_datestamp() -> datetime | None:
    return Change.objects.order_by("at").values_list("at", flat=True).first()


def get_item(paper_id: int) -> Item | None:
    changes = _get_public_changes().filter(entry_id=paper_id).order_by("-seq")
    return next(iter(_build_items(changes.values_list("entry_id", "seq", "at")[:1])), None)


def list_items(position: Position, limit: int) -> list[Item]:
    """List items oldest first. A paper that changes during a harvest moves to the end."""
    later = _get_public_changes().filter(entry_id=OuterRef("entry_id"), seq__gt=OuterRef("seq"))
    changes = _get_candidate_changes(position.venue_id).filter(~Exists(later))
    if position.end:
        changes = changes.filter(at__lte=position.end)
    rows = changes.order_by("at", "seq").values_list("entry_id", "seq", "at")
    if not position.start:
        return _build_items(rows[:limit])
    # Thousands of an import's changes share one timestamp.
    results = list(rows.filter(at=position.start, seq__gt=position.after)[:limit])
    if len(results) < limit:
        results += rows.filter(at__gt=position.start)[: limit - len(results)]
    return _build_items(results)


def _get_candidate_changes(venue_id: int | None) -> QuerySet[Change]:
    # With `type = paper`, SQLite finds all the candidates and sorts them, for every page.
    # That is fastest for a small set. For a large one it must read the log in order instead.
    other_types = [name for name in EntityType.values if name != EntityType.PAPER]
    in_order = Change.objects.exclude(type__in=other_types).exclude(announced="")
    if not venue_id:
        return in_order
    removed = Change.objects.filter(action=Change.Action.REMOVED, before__venue_id=venue_id)
    member_ids = Paper.all_objects.filter(venue_id=venue_id).values("pk")
    is_small = Venue.all_objects.filter(pk=venue_id, paper_count__lte=_MAX_SMALL_SET_SIZE).exists()
    changes = _get_public_changes() if is_small else in_order
    return changes.filter(entry_id__in=member_ids.union(removed.values("entry_id"), all=True))


def _build_items(changes: Any) -> list[Item]:
    changes = list(changes)
    rows = select_rows(Paper, ("id", "status", "venue_id"), "id", [row[0] for row in changes])
    public_ids = {paper_id for paper_id, status, _ in rows if status == Status.PUBLIC}
    venue_ids = {paper_id: venue_id for paper_id, _, venue_id in rows if venue_id}
    venues = select_rows(Venue, ("id", "slug", "paper_count"), "id", {*venue_ids.values()})
    slugs = {venue_id: slug for venue_id, slug, paper_count in venues if paper_count}
    return [
        Item(paper_id, seq, at, paper_id not in public_ids, slugs.get(venue_ids.get(paper_id), ""))
        for paper_id, seq, at in changes
    ]
