"""Page metadata for Google Scholar, Zotero, search engines and link previews."""

import json
from typing import Any

from django.utils.safestring import SafeString
from django.utils.text import Truncator

from papers.bibliography.dates import format_iso_date
from papers.bibliography.identifiers import get_identifier_url
from papers.bibliography.names import format_inverted_name
from papers.bibliography.record import Contributor, Identifier, Kind, Name, Record
from papers.formats.common import get_container_title, get_identifier_value

# Prevents a value from closing the enclosing `<script>` element or opening a comment in it.
_SCRIPT_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}
_SCHEMA_TYPES: dict[str, str] = {
    Kind.BOOK: "Book",
    Kind.CHAPTER: "Chapter",
    Kind.THESIS: "Thesis",
    Kind.REPORT: "Report",
}

Tags = list[tuple[str, str]]


def serialize_json_ld(description: dict[str, Any]) -> SafeString:
    document = {"@context": "https://schema.org", **_drop_empty_values(description)}
    return SafeString(json.dumps(document, ensure_ascii=False).translate(_SCRIPT_ESCAPES))


def _drop_empty_values(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def get_schema_type(record: Record) -> str:
    return _SCHEMA_TYPES.get(record.kind, "ScholarlyArticle")


def describe_paper(record: Record, url: str, pdf_url: str) -> dict[str, Any]:
    """Return the schema.org description of `record`."""
    container = get_container_title(record)
    container_type = "Periodical" if record.kind == Kind.ARTICLE else "CreativeWork"
    pdf = {"@type": "MediaObject", "contentUrl": pdf_url, "encodingFormat": "application/pdf"}
    return {
        "@type": get_schema_type(record),
        "@id": url,
        "url": url,
        "name": record.title,
        "headline": record.title,
        "author": list(map(_describe_contributor, record.authors)),
        "abstract": record.abstract,
        "datePublished": format_iso_date(record.year, record.month, record.day),
        "isPartOf": container and {"@type": container_type, "name": container},
        "pagination": record.pages,
        "publisher": record.publisher and {"@type": "Organization", "name": record.publisher},
        "inLanguage": record.language,
        "keywords": record.keywords,
        "identifier": [
            {"@type": "PropertyValue", "propertyID": identifier.scheme, "value": identifier.value}
            for identifier in get_public_identifiers(record)
        ],
        "sameAs": list(map(get_identifier_url, get_public_identifiers(record))),
        "creativeWorkStatus": "Retracted" if record.retracted else "",
        "encoding": pdf_url and pdf,
    }


def get_public_identifiers(record: Record) -> list[Identifier]:
    """Return the identifiers that have a URL, which excludes a source's internal ids."""
    return [identifier for identifier in record.identifiers if get_identifier_url(identifier)]


def _describe_contributor(author: Contributor) -> dict[str, Any]:
    orcid = author.ids.get("orcid")
    return _drop_empty_values(
        {
            "@type": "Organization" if author.name.literal else "Person",
            "name": str(author.name),
            "sameAs": orcid and get_identifier_url(Identifier("orcid", orcid)),
        }
    )


def build_summary(record: Record) -> str:
    names = ", ".join(str(author.name) for author in record.authors[:10])
    facts = (names, get_container_title(record), str(record.year or ""))
    return Truncator(record.abstract[:400] or ". ".join(filter(None, facts))).chars(250)


def get_citation_tags(record: Record, url: str, pdf_url: str) -> Tags:
    """Return the name suffix and content of each non-empty `citation_*` meta tag."""
    first_page, _, last_page = record.pages.replace("–", "-").partition("-")
    date = "/".join(map(str, (record.year, record.month, record.day) if record.day else ()))
    tags: Tags = [("title", record.title)]
    for author in record.authors:
        tags += [
            ("author", _format_tag_name(author.name)),
            ("author_institution", author.affiliation),
        ]
    tags += [
        ("publication_date", date or str(record.year or "")),
        *_get_container_tags(record),
        ("volume", record.volume),
        ("issue", record.issue),
        ("firstpage", first_page),
        ("lastpage", last_page),
        ("publisher", record.publisher),
        ("issn", record.issn),
        ("isbn", record.isbn),
        ("doi", get_identifier_value(record, "doi")),
        ("arxiv_id", get_identifier_value(record, "arxiv")),
        ("pmid", get_identifier_value(record, "pmid")),
        ("language", record.language),
        ("keywords", "; ".join(record.keywords)),
        ("abstract", record.abstract),
        ("abstract_html_url", url),
        ("pdf_url", pdf_url),
    ]
    return [(name, value) for name, value in tags if value]


def _format_tag_name(name: Name) -> str:
    # Zotero parses a sole "Soler Brines, Nuria Eva" as two authors.
    return str(name) if " " in name.family and " " in name.given else format_inverted_name(name)


def _get_container_tags(record: Record) -> Tags:
    """Return the tags for `record.kind`. Zotero infers the item type from the last one."""
    container = get_container_title(record)
    if record.kind == Kind.CONFERENCE:
        return [("conference_title", container)]
    if record.kind == Kind.CHAPTER:
        return [("inbook_title", container)]
    if record.kind == Kind.THESIS:
        return [("dissertation_institution", record.publisher or container)]
    if record.kind == Kind.REPORT:
        return [
            ("technical_report_number", record.issue),
            ("technical_report_institution", record.publisher or container),
        ]
    return [("journal_title", container if record.kind != Kind.BOOK else "")]
