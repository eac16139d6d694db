"""Creating, editing and deleting venues."""

import re
from typing import Any

from django.core.exceptions import ValidationError

from papers.bibliography.match_keys import make_name_key
from papers.bibliography.text.pluralization import format_count
from papers.changelog.curated_fields import mark_curated, set_curated_values
from papers.changelog.operations import get_label, quote_label
from papers.changelog.registry import VENUE
from papers.changelog.rows import AliasRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row
from papers.exceptions import make_validation_error
from papers.importers.field_rules.dependent_fields import update_venue_papers
from papers.models import Paper, SourceRecord, Status, Venue, VenueAlias
from papers.services.entities import EntityService
from papers.services.validation.fields import (
    make_field_cleaner,
    make_list_cleaner,
    make_text_cleaner,
)


def get_venue_values(venue_id: int) -> Row:
    """Return the current values in the form that `edit_venue` takes."""
    venue = UnitOfWork().venues[venue_id]
    aliases = [row["name"] for row in venue.aliases if row["key"] != venue["name_key"]]
    return {name: venue[name] for name in _CLEANERS} | {"aliases": aliases}


def find_or_create_venue(unit_of_work: UnitOfWork, name: str) -> TrackedEntity:
    if alias := VenueAlias.objects.filter(key=make_name_key(name)).first():
        return unit_of_work.venues[alias.venue_id]
    return unit_of_work.venues.create({"name": name, "aliases": [_make_alias_row(name)]})


def _make_alias_row(name: str) -> AliasRow:
    return {"name": name, "key": make_name_key(name)}


def _clean_slug(value: Any) -> str:
    slug = make_text_cleaner(100)(value).lower()
    if not re.fullmatch(r"[a-z0-9_-]*", slug):
        raise ValidationError("Use only the letters a to z, digits, hyphens and underscores.")
    return slug


def _apply_values(unit_of_work: UnitOfWork, venue: TrackedEntity, cleaned: Row) -> None:
    """An old name remains as an alias, and an old slug as a merged venue, which redirects."""
    previous, columns = dict(venue.values), dict(cleaned)
    name = columns.get("name", venue["name"])
    _set_aliases(unit_of_work, venue, name, columns.pop("aliases", None))
    if columns.get("slug", "") in ("", venue["slug"]):
        columns.pop("slug", None)
    else:
        _release_slug(unit_of_work, venue, columns["slug"])
    set_curated_values(venue, columns)
    if venue.is_new:
        return
    update_venue_papers(unit_of_work, venue, venue.id, previous)
    if venue["slug"] != previous["slug"]:
        unit_of_work.save()  # The old slug must be free before another row takes it.
        redirect = {"status": Status.MERGED.value, "merged_into_id": venue.id}
        unit_of_work.venues.create(redirect | {"name": name, "slug": previous["slug"]})


def _set_aliases(
    unit_of_work: UnitOfWork, venue: TrackedEntity, name: str, alias_names: list[str] | None
) -> None:
    """Set the aliases to `alias_names` (None for the current ones) plus the old and new name."""
    current = {row["key"]: row for row in venue.aliases}
    requested = dict(current)
    if alias_names is not None:
        requested = {row["key"]: row for row in map(_make_alias_row, alias_names)}
    old_key, new_key = make_name_key(venue["name"]), make_name_key(name)
    if old_key in current:
        requested.setdefault(old_key, current[old_key])
    if new_key != old_key:
        requested.setdefault(new_key, _make_alias_row(name))
    conflicts = VenueAlias.objects.filter(key__in=requested.keys() - current.keys())
    if existing := conflicts.select_related("venue").first():
        raise make_validation_error(
            f"{quote_label(existing.name)} is already a name of the venue "
            f"{quote_label(existing.venue.name)}. If they are the same venue, merge them.",
            "name" if existing.key == new_key else "aliases",
        )
    if requested != current:
        venue.aliases = list(requested.values())
    if removed_keys := current.keys() - requested.keys():
        # A source that still uses a removed name would move its papers to a new venue of that name.
        sources = SourceRecord.objects.filter(paper__venue_id=venue.id)
        paper_ids = {
            paper_id
            for paper_id, source_venue in sources.values_list("paper_id", "data__venue")
            if source_venue and make_name_key(source_venue["name"]) in removed_keys
        }
        for paper in unit_of_work.papers.load(paper_ids):
            mark_curated(paper, "venue")


def _release_slug(unit_of_work: UnitOfWork, venue: TrackedEntity, slug: str) -> None:
    """Free `slug` if its owner was merged into `venue`. That owner gets a generated slug."""
    if not (owner := Venue.all_objects.filter(slug=slug).first()):
        return
    if owner.merged_into_id != venue.id:
        message = f"The URL /venues/{slug}/ is taken by {quote_label(owner.name)}."
        raise make_validation_error(message, "slug")
    preliminary_work = UnitOfWork(unit_of_work.batch)
    preliminary_work.venues[owner.pk]["slug"] = ""
    preliminary_work.save()


def _check_deletable(venue: TrackedEntity) -> None:
    if paper_count := Paper.objects.filter(venue_id=venue.id).count():
        raise make_validation_error(
            f"{get_label(venue)} is the venue of {format_count(paper_count, 'paper')}. "
            "Merge it into another venue, or move its papers first."
        )


_CLEANERS = {
    "name": make_field_cleaner(Venue, "name"),
    "full_name": make_field_cleaner(Venue, "full_name"),
    "slug": _clean_slug,
    "kind": make_field_cleaner(Venue, "kind"),
    "aliases": make_list_cleaner(make_text_cleaner(required=True), "Alias", 10_000),
}
_SERVICE = EntityService(VENUE, _CLEANERS, _apply_values, _check_deletable, {"name": ""})
create_venue, edit_venue, delete_venue = _SERVICE.create, _SERVICE.update, _SERVICE.delete
