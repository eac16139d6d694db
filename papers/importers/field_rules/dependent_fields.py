"""Updates the fields that depend on a corrected field.

An updated field is listed in both `curated` and `derived`. Imports keep it, and it is reset
together with the field that it depends on.
"""

import re
from urllib.parse import unquote

import msgspec

from papers.bibliography.identifiers import (
    find_identifiers,
    get_arxiv_year,
    get_identifier_url,
    parse_identifier,
)
from papers.bibliography.match_keys import make_name_key
from papers.bibliography.normalization import KIND_BY_VENUE
from papers.bibliography.record import Identifier, Kind, Record, VenueRecord
from papers.bibliography.venues import parse_venue
from papers.changelog.curated_fields import get_field_name, mark_curated
from papers.changelog.rows import IdentifierRow
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import Row, select_rows
from papers.importers.resolvers.venues import VenueResolver
from papers.importers.rows import to_identifiers
from papers.models import Paper

DEPENDENT_FIELDS = {
    "venue": ("container", "issn", "kind", "volume"),
    "container": ("venue", "year", "issn", "kind", "volume"),
    "year": ("container",),
    "identifiers": ("year", "container", "volume"),
}
_EDITION_SUFFIX = re.compile(r"(.+?)([ ,]*\(?(?:19|20)\d\d\)?)")


def is_dependent(paper: TrackedEntity, field: str) -> bool:
    return field in paper["curated"] and field in paper["derived"]


def _is_corrected(paper: TrackedEntity, field: str) -> bool:
    return field in paper["curated"] and field not in paper["derived"]


def _set_dependent(paper: TrackedEntity, column: str, value: object) -> None:
    field = get_field_name(column)
    if paper[column] == value:
        return
    paper[column] = value
    if not _is_corrected(paper, field):
        mark_curated(paper, field)
        paper["derived"] = sorted({*paper["derived"], field})


def update_dependent_fields(unit_of_work: UnitOfWork, paper: TrackedEntity, previous: Row) -> None:
    """`previous` maps each corrected column, which is kept, to its earlier value."""
    if previous.get("venue_id"):
        old_venue = unit_of_work.venues.get_survivor(previous["venue_id"])
        _propagate_venue(unit_of_work, paper, old_venue, previous)
    if "container" in previous:
        _propagate_container(unit_of_work, paper, previous)
    if "year" in previous and "container" not in previous:
        _propagate_year(unit_of_work, paper, previous["year"])
    if "identifiers" in previous:
        replacements = _get_replacements(paper, previous["identifiers"])
        _update_links(paper, replacements)
        _propagate_arxiv_id(paper, replacements, previous)


def propagate_reset(unit_of_work: UnitOfWork, paper: TrackedEntity, previous: Row) -> None:
    """Propagate a reset of the columns in `previous`, and the corrections that remain."""
    if "identifiers" in previous:
        _update_links(paper, _get_replacements(paper, previous["identifiers"]))
    if "container" in previous:
        return  # The curator asked for the source's container.
    if "venue_id" in previous and paper["venue_id"] and _is_corrected(paper, "container"):
        changed = previous["venue_id"] != paper["venue_id"]
        update_dependent_fields(unit_of_work, paper, previous if changed else {})
    for row in list(paper.sources):
        data = row["data"]
        source_values: Row = {name: data[name] for name in ("year", "identifiers") if name in data}
        venue_record = VenueRecord(**data["venue"]) if "venue" in data else None
        if venue := VenueResolver(unit_of_work).find(venue_record):
            source_values["venue_id"] = venue.id
        corrected = {
            column: value
            for column, value in source_values.items()
            if _is_corrected(paper, get_field_name(column)) and paper[column] != value
        }
        update_dependent_fields(unit_of_work, paper, corrected)


def keep_corrections(venues: VenueResolver, paper: TrackedEntity, record: Record) -> None:
    """After an import, remove what `record` derives from values that a curator corrected."""
    if _is_corrected(paper, "identifiers") and "links" not in paper["curated"]:
        source_values = msgspec.to_builtins(record.identifiers)
        _update_links(paper, _get_replacements(paper, source_values))
    if _is_corrected(paper, "venue") and record.venue:
        venue = venues.find(record.venue)
        if venue is None or venue.id != paper["venue_id"]:
            for field in ("container", "issn", *({"kind"} & set(record.derived))):
                paper[field] = paper.get_stored(field)


def _get_venue_keys(venue: TrackedEntity) -> set[str]:
    names = filter(None, (venue["name"], venue["full_name"]))
    return {*map(make_name_key, names), *(row["key"] for row in venue.aliases)}


def _is_in_container(paper: TrackedEntity, venue: TrackedEntity) -> bool:
    parsed = parse_venue(paper["container"], paper["kind"])[0]
    names = (paper["container"], parsed.name, parsed.full_name) if parsed else ()
    return not _get_venue_keys(venue).isdisjoint(make_name_key(name) for name in names if name)


def _propagate_venue(
    unit_of_work: UnitOfWork, paper: TrackedEntity, old_venue: TrackedEntity, previous: Row
) -> None:
    venue = unit_of_work.venues[paper["venue_id"]] if paper["venue_id"] else None
    if "container" in previous or not (venue and _is_in_container(paper, venue)):
        is_stale = not _is_corrected(paper, "container") or _is_in_container(paper, old_venue)
        if paper["container"] and is_stale and "container" not in previous:
            _set_dependent(paper, "container", venue["full_name"] or venue["name"] if venue else "")
        if "issn" not in previous:
            _set_dependent(paper, "issn", "")
        if "volume" not in previous and paper["volume"].startswith("abs/"):  # dblp's CoRR volume.
            _set_dependent(paper, "volume", "")
    if venue:
        _propagate_venue_kind(paper, venue)


def _propagate_venue_kind(paper: TrackedEntity, venue: TrackedEntity) -> None:
    if "kind" not in paper["derived"]:
        return
    parsed = parse_venue(venue["full_name"] or venue["name"])[0]
    kind = KIND_BY_VENUE.get(venue["kind"] or (parsed.kind if parsed else ""), "")
    if kind or paper["kind"] == Kind.PREPRINT:
        _set_dependent(paper, "kind", kind)


def _propagate_container(unit_of_work: UnitOfWork, paper: TrackedEntity, previous: Row) -> None:
    kind = "" if "kind" in paper["derived"] else paper["kind"]
    parsed, year = parse_venue(paper["container"], kind)
    if year and "year" in paper["derived"] and not paper["month"]:
        _set_dependent(paper, "year", year)
    old_venue_id = paper["venue_id"]
    if not parsed or "venue" not in paper["derived"]:
        return
    if not (old_venue_id and _is_in_container(paper, unit_of_work.venues[old_venue_id])):
        # In a bulk edit, an earlier paper may have created the venue.
        created = (venue for venue in unit_of_work.venues.loaded.values() if venue.is_new)
        venue = next((venue for venue in created if venue["name"] == parsed.name), None)
        _set_dependent(paper, "venue_id", (venue or VenueResolver(unit_of_work).resolve(parsed)).id)
        if old_venue_id and old_venue_id != paper["venue_id"]:
            _propagate_venue(unit_of_work, paper, unit_of_work.venues[old_venue_id], previous)


def _propagate_year(unit_of_work: UnitOfWork, paper: TrackedEntity, old_year: int | None) -> None:
    if not (old_year and paper["year"]) or parse_venue(paper["container"])[1] != old_year:
        return
    if paper["venue_id"] and str(old_year) in unit_of_work.venues[paper["venue_id"]]["name"]:
        return  # The number is a part of the venue's name.
    pattern = rf"(?<!\d){old_year}(?!\.?\d)|(?<=['’]){old_year % 100:02}\b"
    digits = f"{paper['year']:04}"
    container = re.sub(pattern, lambda match: digits[-len(match[0]) :], paper["container"])
    _set_dependent(paper, "container", container)


def _get_replacements(
    paper: TrackedEntity, old_rows: list[IdentifierRow]
) -> dict[Identifier, Identifier | None]:
    """Map each identifier that the paper no longer has to its successor of the same scheme."""
    previous, current = to_identifiers(old_rows), to_identifiers(paper.identifiers)
    successors = {new.scheme: new for new in reversed(current) if new not in previous}
    return {old: successors.get(old.scheme) for old in previous if old not in current}


def _update_links(paper: TrackedEntity, replacements: dict[Identifier, Identifier | None]) -> None:
    links: dict[str, Row] = {}
    for link in paper["links"]:
        url = link["url"]
        for old, new in replacements.items():
            url = _replace_identifier(url, link["kind"], old, new)
        if url:
            links.setdefault(url, link | {"url": url})
    paper["links"] = list(links.values())


def _replace_identifier(url: str, kind: str, old: Identifier, new: Identifier | None) -> str:
    """Return the URL for `new` if `url` is built from `old`; "" if there is no such URL."""
    if parse_identifier(url) != old and not _contains_doi(url, old):
        return url
    if new is None:
        return ""
    if old.scheme != "doi":
        pattern = re.escape(old.value) + (r"(?:v\d+)?" if old.scheme in ("arxiv", "acl") else "")
        replaced = re.sub(pattern, lambda _: new.value, url, flags=re.IGNORECASE)
        if parse_identifier(replaced) == new:
            return replaced
    # The new DOI may be another publisher's, so only the resolver is known to serve it.
    return "" if kind == "pdf" else get_identifier_url(new)


def _contains_doi(url: str, identifier: Identifier) -> bool:
    pattern = rf"{re.escape(identifier.value)}(?:$|[/?#&]|\.(?:pdf|full|html))"
    return identifier.scheme == "doi" and bool(re.search(pattern, unquote(url).lower()))


def _propagate_arxiv_id(
    paper: TrackedEntity, replacements: dict[Identifier, Identifier | None], previous: Row
) -> None:
    for old, new in replacements.items():
        if old.scheme != "arxiv":
            continue
        for field in ("container", "volume"):
            if field not in previous and old in find_identifiers(paper[field]):
                pattern = rf"(arxiv:? ?|abs/)?{re.escape(old.value)}(?:v\d+)?"
                template = rf"\g<1>{new.value}" if new else ""
                text = re.sub(pattern, template, paper[field], flags=re.IGNORECASE)
                _set_dependent(paper, field, text.strip())
        is_from_id = "year" in paper["derived"] and paper["year"] == get_arxiv_year(old.value)
        if new and is_from_id and not paper["month"]:
            _set_dependent(paper, "year", get_arxiv_year(new.value))


def update_venue_papers(
    unit_of_work: UnitOfWork, venue: TrackedEntity, old_venue_id: int, previous: Row
) -> None:
    """Propagate a rename, merge or new kind to the papers of `old_venue_id`.

    `previous` has the earlier `name`, `full_name` and `kind`. A container with more than the
    venue's name and a year is a volume's printed title, and stays.
    """
    names = {
        make_name_key(previous[field]): venue[field] or venue["name"]
        for field in ("full_name", "name")
        if previous[field] and previous[field] not in (venue["name"], venue["full_name"])
    }
    is_new_kind = previous["kind"] != venue["kind"]
    if not names and not is_new_kind:
        return
    rows = select_rows(Paper, ["id", "container", "derived"], "venue_id", [old_venue_id])
    renamed = {text: _rename_container(text, names) for text in {row[1] for row in rows}}
    ids = [
        row[0] for row in rows if renamed[row[1]] != row[1] or (is_new_kind and "kind" in row[2])
    ]
    for paper in unit_of_work.papers.load(ids):
        _set_dependent(paper, "container", renamed[paper["container"]])
        if is_new_kind:
            _propagate_venue_kind(paper, venue)


def _rename_container(container: str, names: dict[str, str]) -> str:
    if make_name_key(container) in names:
        return names[make_name_key(container)]
    edition = _EDITION_SUFFIX.fullmatch(container[:500])
    if edition and make_name_key(edition[1]) in names:
        return names[make_name_key(edition[1])] + edition[2]
    return container
