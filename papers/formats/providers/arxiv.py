"""The rows of arXiv's metadata snapshot."""

from papers.bibliography.dates import parse_date
from papers.bibliography.identifiers import normalize_identifier
from papers.bibliography.names import is_truncated, parse_name, parse_names
from papers.bibliography.record import Contributor, Identifier, Kind, Link, Name, Record
from papers.bibliography.text.latex import from_latex
from papers.bibliography.venues import make_arxiv_venue
from papers.formats.base import Fields, InvalidEntry, make_row_reader
from papers.formats.coercion import as_list, as_text, get_first_text, get_unused_fields

_MAPPED = {"id", "title", "abstract", "authors", "authors_parsed", "doi", "categories", "versions"}


def _unwrap_text(text: str) -> str:
    """Join arXiv's wrapped lines and decode LaTeX. An indented line starts a paragraph."""
    paragraphs = text.strip().split("\n  ") if "\n  " in text else [text]
    return "\n\n".join(from_latex(" ".join(paragraph.split())) for paragraph in paragraphs)


def build_preprint(fields: Fields, authors: list[Contributor], submitted: object) -> Record:
    """Return the record for `fields`, which has the snapshot's field names."""
    raw_id = as_text(fields.get("id"))
    if not (identifier := normalize_identifier("arxiv", raw_id)):
        raise InvalidEntry("{} is not an arXiv id", repr(raw_id[:60]), code="invalid_arxiv_id")
    year, month, day = parse_date(submitted)
    # Any further DOIs are those of errata.
    dois = [Identifier("doi", doi) for doi in as_text(fields.get("doi")).split()[:1]]
    return Record(
        title=from_latex(" ".join(as_text(fields.get("title")).split())),
        authors=authors,
        authors_truncated=is_truncated(get_first_text(fields.get("authors"))),
        abstract=_unwrap_text(as_text(fields.get("abstract"))),
        kind=Kind.PREPRINT,
        year=year,
        month=month,
        day=day,
        venue=make_arxiv_venue(),
        keywords=" ".join(map(as_text, as_list(fields.get("categories")))).split(),
        links=[Link("pdf", f"https://arxiv.org/pdf/{identifier.value}")],
        identifiers=[identifier, *dois],
        extra=get_unused_fields(fields, _MAPPED),
        provider="arXiv",
        provider_id=identifier.value,
    )


def _parse_author(parts: list[str]) -> Contributor:
    family, given, suffix, *affiliations = [*map(as_text, parts), *[""] * (3 - len(parts))]
    name = Name(given.replace(". -", ".-"), family, suffix) if given else parse_name(family)
    return Contributor(name, "; ".join(affiliations))


def _to_record(row: Fields) -> Record:
    authors = [_parse_author(parts) for parts in as_list(row.get("authors_parsed"))]
    versions = as_list(row.get("versions"))
    submitted = versions[0].get("created") if versions and isinstance(versions[0], dict) else ""
    return build_preprint(
        row, authors or parse_names(_unwrap_text(as_text(row.get("authors")))), submitted
    )


def can_read(row: Fields) -> bool:
    return "id" in row and "categories" in row and ("versions" in row or "journal-ref" in row)


read = make_row_reader(_to_record)
