"""Works from OpenAlex's API and its snapshot."""

import re

from papers.bibliography.dates import parse_date
from papers.bibliography.names import parse_contributor
from papers.bibliography.record import (
    Contributor,
    Identifier,
    Kind,
    Link,
    Record,
    Reference,
    VenueKind,
    VenueRecord,
)
from papers.bibliography.text.markup import from_html
from papers.formats.base import Fields, make_row_reader
from papers.formats.coercion import as_integer, as_list, as_number, as_text, get_unused_fields

_KINDS = {
    **dict.fromkeys(("article", "review", "letter", "editorial", "journal-article"), Kind.ARTICLE),
    **dict.fromkeys(("conference-paper", "proceedings-article"), Kind.CONFERENCE),
    "preprint": Kind.PREPRINT,
    "book": Kind.BOOK,
    "book-chapter": Kind.CHAPTER,
    "dissertation": Kind.THESIS,
    "report": Kind.REPORT,
}
_SCHOOL = re.compile(
    r"univ[ei]rs|uniwers|college|school|[eé]cole|hochschule|pol[iy]te|institute of tech", re.I
)
_UNKNOWN_AUTHOR = "A9999999999"
# Other fields are mapped, or are OpenAlex's analysis, which is larger than the record itself.
_EXTRA_FIELDS = ("type", "open_access", "primary_topic", "funders", "grants", "mesh")


def _extract_id(url: object) -> str:
    return as_text(url).rstrip("/").rpartition("/")[2]


def _parse_author(authorship: Fields) -> Contributor:
    person = authorship.get("author") or {}
    raw_name = as_text(authorship.get("raw_author_name") or person.get("display_name"))
    # Repositories append their own number for the person.
    name = parse_contributor(re.sub(r" \(\d+\)$", "", from_html(raw_name))).name
    affiliations = as_list(authorship.get("raw_affiliation_strings")) or [
        item.get("display_name") for item in as_list(authorship.get("institutions"))
    ]
    ids = {"openalex": _extract_id(person.get("id")), "orcid": as_text(person.get("orcid"))}
    if ids["openalex"] == _UNKNOWN_AUTHOR:
        ids = {}
    affiliation = from_html("; ".join(map(as_text, affiliations)))
    return Contributor(name, affiliation, get_unused_fields(ids, ()))


def _build_abstract(positions_by_word: Fields) -> str:
    words = {int(i): word for word, positions in positions_by_word.items() for i in positions}
    text = from_html(" ".join(words[position] for position in sorted(words)))
    return from_html(text) if text.startswith("<") else text  # Some repositories escape it twice.


def _get_kind(work: Fields, location: Fields, source: Fields) -> str:
    kind = _KINDS.get(as_text(work.get("type")), Kind.OTHER)
    # Older OpenAlex data has the type "article" for conference papers too.
    registered_as = work.get("type_crossref") or location.get("raw_type")
    in_proceedings = source.get("type") == "conference" or registered_as == "proceedings-article"
    return Kind.CONFERENCE if kind == Kind.ARTICLE and in_proceedings else kind


def _get_school(work: Fields, source: Fields) -> str:
    """Infer a thesis's school, which has no field, from the author's institution or the host."""
    authorships = as_list(work.get("authorships"))[:1]
    institutions = [item for author in authorships for item in as_list(author.get("institutions"))]
    names = [item.get("display_name") for item in institutions if item.get("type") == "education"]
    # The host can also be an aggregator, such as Zenodo or ProQuest.
    hosts = (as_text(source.get(name)) for name in ("host_organization_name", "display_name"))
    names += [host for host in hosts if _SCHOOL.search(host)]
    # A repository is named with its host: "Moss Commons (Fen University)".
    school = as_text(names[0]) if names else ""
    match = re.fullmatch(r".* \(([^()]*)\)", school)
    return match[1] if match and _SCHOOL.search(match[1]) else school


def _to_record(work: Fields) -> Record:
    location = work.get("primary_location") or {}
    source = location.get("source") or {}
    biblio = work.get("biblio") or {}
    ids = {**(work.get("ids") or {}), "openalex": work["id"], "doi": work.get("doi")}
    year, month, day = parse_date(work.get("publication_date"))
    if (month, day) == (1, 1):  # OpenAlex writes 1 January if only the year is known.
        month = day = None
    kind = _get_kind(work, location, source)
    container = from_html(as_text(source.get("display_name") or location.get("raw_source_name")))
    if source.get("type") in ("book series", "ebook platform"):
        container = from_html(as_text(location.get("raw_source_name"))) or container
    is_preprint_server = source.get("type") == "repository" and kind == Kind.PREPRINT
    server_name = container.partition(" (")[0]  # Without its host: "arXiv (Cornell University)".
    school = _get_school(work, source) if kind == Kind.THESIS else ""
    pdf = location.get("pdf_url") or (work.get("best_oa_location") or {}).get("pdf_url")
    pages = (as_text(biblio.get(name)) for name in ("first_page", "last_page"))
    return Record(
        title=from_html(as_text(work.get("title") or work.get("display_name"))),
        authors=[_parse_author(authorship) for authorship in as_list(work.get("authorships"))],
        authors_truncated=work.get("is_authors_truncated") is True,
        abstract=_build_abstract(work.get("abstract_inverted_index") or {}),
        kind=kind,
        year=year or as_integer(work.get("publication_year")),
        month=month,
        day=day,
        venue=VenueRecord(server_name, kind=VenueKind.REPOSITORY) if is_preprint_server else None,
        container="" if is_preprint_server else container,
        volume=as_text(biblio.get("volume")),
        issue=as_text(biblio.get("issue")),
        pages="–".join(dict.fromkeys(filter(None, pages))),
        publisher=school or as_text(source.get("host_organization_name")),
        issn=as_text(source.get("issn_l")),
        language=as_text(work.get("language")),
        keywords=[as_text(item.get("display_name")) for item in as_list(work.get("keywords"))],
        links=[Link("page", as_text(location.get("landing_page_url"))), Link("pdf", as_text(pdf))],
        identifiers=[
            Identifier(scheme, as_text(ids.get(scheme)))
            for scheme in ("doi", "openalex", "pmid", "pmcid")
        ],
        citation_count=as_integer(work.get("cited_by_count")),
        normalized_citation_count=as_number(work.get("fwci")),
        retracted=work.get("is_retracted") is True,
        references=[
            Reference(Identifier("openalex", _extract_id(cited)))
            for cited in as_list(work.get("referenced_works"))
        ],
        extra=get_unused_fields({name: work.get(name) for name in _EXTRA_FIELDS}, ()),
        provider="OpenAlex",
        provider_id=_extract_id(work["id"]),
    )


def can_read(row: Fields) -> bool:
    return str(row.get("id")).startswith("https://openalex.org/W")


read = make_row_reader(_to_record)
