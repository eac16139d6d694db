"""Converts a validated `PaperInput` to the values of a service, or to a `Record` to import."""

import msgspec
from rest_framework.exceptions import ValidationError

from papers.bibliography.names import parse_contributor
from papers.bibliography.normalization import InvalidRecord
from papers.bibliography.record import NAME_PARTS, Contributor, Name, Record, VenueRecord
from papers.db.bulk import Row
from papers.models import Venue

IDENTIFIER_FIELDS = {"doi": "doi", "arxiv_id": "arxiv"}  # Field name: identifier scheme.


def to_service_values(changes: Row, current: Row) -> Row:
    """`current` is the serialized paper, or empty for a new one."""
    values = dict(changes)
    if isinstance(venue := values.get("venue"), dict):
        # If the current venue is sent back with some keys changed, those keys select the new one.
        current_venue = current.get("venue") or {}
        changed = {key: value for key, value in venue.items() if value != current_venue.get(key)}
        values["venue"] = _resolve_venue(changed or venue)
    if "authors" in values:
        values["authors"] = [{"id": a} if isinstance(a, int) else a for a in values["authors"]]
    for name, scheme in IDENTIFIER_FIELDS.items():
        if name in values:
            old = {"scheme": scheme, "value": current.get(name)}
            new = {"scheme": scheme, "value": values.pop(name)}
            identifiers = (current | values).get("identifiers", [])
            others = [identifier for identifier in identifiers if identifier not in (old, new)]
            values["identifiers"] = [new, *others] if new["value"] else others
    return values


def to_record(data: Row, location: str) -> Record:
    values = {name: value for name, value in data.items() if name != "cite_key"}
    values["identifiers"] = [
        {"scheme": scheme, "value": value}
        for name, scheme in IDENTIFIER_FIELDS.items()
        if (value := values.pop(name, None))
    ] + values.get("identifiers", [])
    authors, editors = values.pop("authors", []), values.pop("editors", [])
    venue, key = values.pop("venue", None), values.pop("key", "")
    return msgspec.structs.replace(
        msgspec.convert(values, Record),
        authors=[_to_contributor(author) for author in authors],
        editors=[_to_contributor(editor).name for editor in editors],
        venue=_to_venue_record(venue),
        provider_id=key,
        place=location,
    )


def _to_contributor(person: str | int | Row) -> Contributor:
    if isinstance(person, str):
        return parse_contributor(person)
    if isinstance(person, int) or "id" in person:
        raise InvalidRecord("an import finds authors by name and ORCID: leave their ids out")
    name = Name(**{part: person.get(part, "") for part in NAME_PARTS})
    contributor = Contributor(name) if str(name) else parse_contributor(person.get("name", ""))
    contributor.affiliation = person.get("affiliation", "")
    contributor.ids |= {"orcid": person["orcid"]} if person.get("orcid") else {}
    return contributor


def _to_venue_record(choice: str | int | Row | None) -> VenueRecord | None:
    key = _resolve_venue(choice) if isinstance(choice, dict) else choice
    if not isinstance(key, int):
        return VenueRecord(key) if key else None
    if venue := Venue.objects.filter(pk=key).first():
        return VenueRecord(venue.name, slug=venue.slug, kind=venue.kind)
    raise InvalidRecord(f"there is no venue {key}")


def _resolve_venue(choice: Row) -> int | str:
    """Return the venue id or name that a `VenueChoice` selects."""
    if "id" in choice:
        return choice["id"]
    slug = choice.get("slug", "")
    venues = Venue.all_objects.filter(slug=slug if slug.isprintable() else "")
    if ids := venues.values_list("merged_into", "id").first():
        return ids[0] or ids[1]
    if "name" in choice:
        return choice["name"]
    raise ValidationError({"venue": "Give the id or slug of a venue, or a name."})
