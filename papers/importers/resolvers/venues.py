"""Finds or creates the venue of a record."""

from papers.bibliography.match_keys import make_name_key
from papers.bibliography.record import VenueRecord
from papers.changelog.denormalization import make_slug
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import select_rows
from papers.models import Status, Venue, VenueAlias


class VenueResolver:
    def __init__(self, unit_of_work: UnitOfWork) -> None:
        self.identity_map = unit_of_work.venues
        self.by_slug: dict[str, int | None] = {}
        self.by_key: dict[str, int | None] = {}

    def find(self, record: VenueRecord | None) -> TrackedEntity | None:
        if record is None:
            return None
        venue_id = (
            (record.slug and self._find_by_slug(make_slug(record.slug)))
            or self._find_by_name(record.name)
            or (record.full_name and not record.slug and self._find_by_name(record.full_name))
        )
        return self.identity_map.get_survivor(venue_id) if venue_id else None

    def resolve(self, record: VenueRecord) -> TrackedEntity:
        venue = self.find(record)
        if venue is None:
            slug = make_slug(record.slug or record.name)
            venue = self.identity_map.create({"name": record.name, "slug": slug})
            if not self._find_by_slug(slug):
                self.by_slug[slug] = venue.id
        if venue["status"] == Status.DELETED:
            venue["status"] = Status.PUBLIC
        for field in ("full_name", "kind"):
            if getattr(record, field) and not venue[field] and field not in venue["curated"]:
                venue[field] = getattr(record, field)
        for name in (record.name, record.full_name):
            if name and not self._find_by_name(name):
                self.by_key[make_name_key(name)] = venue.id
                venue.aliases = [*venue.aliases, {"name": name, "key": make_name_key(name)}]
        return venue

    def apply_description(self, record: VenueRecord) -> None:
        """Apply a standalone venue record, which overrides the names that papers supplied."""
        venue = self.resolve(record)
        if record.slug and venue["slug"] == make_slug(record.slug):
            for field in ("name", "full_name", "kind"):
                if getattr(record, field) and field not in venue["curated"]:
                    venue[field] = getattr(record, field)

    def _find_by_slug(self, slug: str) -> int | None:
        if slug not in self.by_slug:
            rows = select_rows(Venue, ["id"], "slug", [slug])
            self.by_slug[slug] = rows[0][0] if rows else None
        return self.by_slug[slug]

    def _find_by_name(self, name: str) -> int | None:
        key = make_name_key(name)
        if key not in self.by_key:
            rows = select_rows(VenueAlias, ["venue_id"], "key", [key])
            rows = rows or select_rows(Venue, ["id"], "name_key", [key])
            self.by_key[key] = rows[0][0] if rows else None
        return self.by_key[key]
