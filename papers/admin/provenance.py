"""The source of each value of a paper, and the differing values of its other source records."""

from typing import Any, NamedTuple

from papers.bibliography.match_keys import make_name_key
from papers.bibliography.record import Contributor, Link, VenueRecord
from papers.changelog.registry import PAPER
from papers.db.bulk import Row
from papers.importers.field_rules.precedence import FIELDS, PLAIN_FIELDS
from papers.importers.field_rules.provenance import get_source_values
from papers.importers.rows import get_column_name
from papers.models import Paper

_UNQUOTED_FIELDS = {"chunks", "reviews", "references"}  # Too long to display.
_COPYABLE_FIELDS = {*PLAIN_FIELDS, "venue"} - {"keywords", "retracted"}


class Provenance(NamedTuple):
    source: str
    curated: bool
    derived: bool
    alternatives: list[tuple[str, str]]  # (source, value as text) for each differing source.
    is_copyable: bool  # The text of an alternative is valid input for the form field.


def get_source_rows(paper: Paper) -> list[Any]:
    return list(paper.sources.order_by("id").values(*PAPER.children["sources"].defaults))


def get_provenance(paper: Paper, values: Row) -> dict[str, Provenance]:
    rows = get_source_rows(paper)
    provenance = {}
    for field in FIELDS:
        source_values = [] if field in _UNQUOTED_FIELDS else get_source_values(rows, field)
        alternatives = [
            (source, _to_text(value))
            for source, value in source_values
            if _is_different(paper, values, field, value)
        ]
        is_child = field in PAPER.children
        has_value = is_child or getattr(paper, get_column_name(field)) not in (None, "", [])
        provenance[field] = Provenance(
            source=paper.origins.get(field, "") if has_value else "",
            curated=field in paper.curated and bool(rows),
            derived=field in paper.derived,
            alternatives=list(dict.fromkeys(alternatives)),
            is_copyable=field in _COPYABLE_FIELDS,
        )
    return provenance


def _is_different(paper: Paper, values: Row, field: str, source_value: Any) -> bool:
    if field == "authors":
        return [str(author.name) for author in source_value] != [name for _, name in paper.byline]
    if field == "editors":
        family_names = [row.get("family") or row.get("literal") for row in paper.editors]
        return [name.family or name.literal for name in source_value] != family_names
    if field == "venue":
        venue = paper.venue
        names = {venue.name_key, *venue.aliases.values_list("key", flat=True)} if venue else set()
        return make_name_key(source_value.name) not in names
    if field == "identifiers":
        stored = {(row["scheme"], row["value"]) for row in values["identifiers"]}
        return not {(item.scheme, item.value) for item in source_value} <= stored
    if field == "links":
        return not {link.url for link in source_value} <= {link["url"] for link in paper.links}
    return source_value != getattr(paper, field)


def _to_text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_to_text, value))
    if isinstance(value, Contributor | VenueRecord):
        return str(value.name)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.url if isinstance(value, Link) else str(value)
