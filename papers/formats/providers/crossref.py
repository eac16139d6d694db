"""Works from Crossref's REST API and its data files."""

from msgspec.structs import astuple

from papers.bibliography.dates import DateParts, parse_date
from papers.bibliography.identifiers import find_identifiers, normalize_identifier
from papers.bibliography.names import parse_name
from papers.bibliography.record import (
    Contributor,
    Identifier,
    Kind,
    Link,
    Name,
    Record,
    Reference,
    VenueKind,
    VenueRecord,
)
from papers.bibliography.text.markup import from_html
from papers.formats import csl_json
from papers.formats.base import Fields, InvalidEntry, make_row_reader
from papers.formats.coercion import (
    as_integer,
    as_list,
    as_text,
    get_first_text,
    get_unused_fields,
    parse_keywords,
)

# doi.org returns the same works as CSL-JSON, which can have CSL's types and name parts.
_CSL_NAME_PARTS = {"literal", "dropping-particle", "non-dropping-particle"}
_KINDS = {
    **csl_json.KINDS_BY_TYPE,
    "dissertation": Kind.THESIS,
    **dict.fromkeys(("monograph", "edited-book", "reference-book"), Kind.BOOK),
    **dict.fromkeys(("book-section", "book-part", "reference-entry"), Kind.CHAPTER),
}
_MAPPED = {
    "DOI", "URL", "title", "subtitle", "author", "editor", "abstract", "container-title", "volume",
    "issue", "page", "publisher", "ISBN", "ISSN", "language", "subject", "reference", "link",
    "issued", "is-referenced-by-count",
}  # fmt: skip
# These vary between requests, and would make every import an update.
_VOLATILE_FIELDS = {"indexed", "score"}
_RETRACTION_TYPES = {"retraction", "withdrawal", "removal"}


def _parse_contributor(person: Fields | str) -> Contributor:
    if isinstance(person, str) or _CSL_NAME_PARTS & person.keys():
        return csl_json.parse_person(person)
    given, family, suffix, literal = (
        from_html(as_text(person.get(part))) for part in ("given", "family", "suffix", "name")
    )
    if not given and "." in family:  # Old deposits have the full name in `family`.
        given, family, suffix, literal, _ = astuple(parse_name(family))
    affiliations = (as_text(item.get("name")) for item in as_list(person.get("affiliation")))
    return Contributor(
        Name(given, family, suffix, "" if family else literal),
        from_html("; ".join(filter(None, affiliations))),
        {"orcid": as_text(person["ORCID"])} if person.get("ORCID") else {},
    )


def _parse_date_parts(work: Fields) -> DateParts:
    for name in ("issued", "published", "posted", "approved"):
        parts = as_list((work.get(name) or {}).get("date-parts"))
        if parts and as_list(parts[0]):
            first = parts[0] if isinstance(parts[0], list) else parts
            year, month, day, *_ = [*map(as_integer, first), None, None]
            return year, month, day
    return None, None, None


def _parse_reference(cited: Fields) -> Reference:
    def get_text(name: str) -> str:
        return from_html(as_text(cited.get(name)))

    titles = ("article-title", "journal-title", "volume-title", "series-title")
    names = ("author", *titles, "volume", "first-page")
    text = get_text("unstructured") or ", ".join(filter(None, map(get_text, (*names, "year"))))
    dois = [Identifier("doi", as_text(cited["DOI"]))] if cited.get("DOI") else []
    identifier = next(iter(dois or find_identifiers(text)), None)
    return Reference(identifier, get_text("article-title"), parse_date(get_text("year"))[0], text)


def _get_title(work: Fields) -> str:
    title, subtitle = (from_html(get_first_text(work.get(name))) for name in ("title", "subtitle"))
    if not title or subtitle.casefold() in title.casefold():
        return title
    return f"{title} {subtitle}" if title[-1] in ":?!." else f"{title}: {subtitle}"


def _get_arxiv_identifiers(work: Fields) -> list[Identifier]:
    preprints = [
        normalize_identifier(as_text(relation.get("id-type")), as_text(relation.get("id")))
        for relation in as_list((work.get("relation") or {}).get("has-preprint"))
    ]
    return [item for item in preprints if item and item.scheme == "arxiv"][:1]


def _to_record(work: Fields) -> Record:
    """Convert one work, which is the `message` of the API's response for a DOI."""
    doi = as_text(work.get("DOI"))
    if not (title := _get_title(work)):
        subject = f"{as_text(work.get('type')) or 'work'} {doi}"
        raise InvalidEntry("the {subject} has no title", subject=subject, code="missing_title")
    year, month, day = _parse_date_parts(work)
    # For a chapter, the series comes before the book.
    containers = [from_html(as_text(name)) for name in as_list(work.get("container-title"))]
    kind = _KINDS.get(as_text(work.get("type")), Kind.OTHER)
    hosts = [as_text(host.get("name")) for host in as_list(work.get("institution"))]
    # A thesis is cited with its university: `publisher` is the library that registered it.
    school = hosts[0] if hosts and kind == Kind.THESIS else ""
    is_hosted_preprint = hosts and kind == Kind.PREPRINT
    updates = [as_text(update.get("type")) for update in as_list(work.get("updated-by"))]
    return Record(
        title=title,
        authors=[_parse_contributor(person) for person in as_list(work.get("author"))],
        editors=[_parse_contributor(person).name for person in as_list(work.get("editor"))],
        abstract=from_html(as_text(work.get("abstract"))),
        kind=kind,
        year=year,
        month=month,
        day=day,
        venue=VenueRecord(hosts[0], kind=VenueKind.REPOSITORY) if is_hosted_preprint else None,
        container=containers[-1 if kind != Kind.ARTICLE else 0] if containers else "",
        volume=as_text(work.get("volume")),
        issue=as_text(work.get("issue")),
        pages=as_text(work.get("page") or work.get("article-number")),
        publisher=from_html(school or as_text(work.get("publisher"))),
        isbn=get_first_text(work.get("ISBN")),
        issn=get_first_text(work.get("ISSN")),
        language=as_text(work.get("language")),
        keywords=parse_keywords(work.get("subject")),
        links=[
            Link("pdf", as_text(link.get("URL")))
            for link in as_list(work.get("link"))
            if link.get("content-type") == "application/pdf"
        ][:1],
        identifiers=[Identifier("doi", doi), *_get_arxiv_identifiers(work)],
        citation_count=as_integer(work.get("is-referenced-by-count")),
        retracted=bool(_RETRACTION_TYPES.intersection(updates)),
        references=[_parse_reference(cited) for cited in as_list(work.get("reference"))],
        extra=get_unused_fields(work, _MAPPED | _VOLATILE_FIELDS),
        provider="Crossref",
        provider_id=doi.lower(),
    )


def can_read(row: Fields) -> bool:
    # CSL-JSON shares most field names, but never puts a title in a list.
    return "DOI" in row and (
        isinstance(row.get("title"), list) or bool({"is-referenced-by-count", "member"} & set(row))
    )


read = make_row_reader(_to_record)
