"""Papers as `oai_dc` records."""

from collections import defaultdict

from papers.bibliography.dates import format_iso_date
from papers.bibliography.identifiers import get_identifier_url
from papers.bibliography.names import format_inverted_name
from papers.bibliography.record import NAME_PARTS, Identifier, Kind, Name
from papers.db.bulk import Row, select_rows
from papers.models import Authorship
from papers.models import Identifier as StoredIdentifier
from papers.oai.xml import render_element, render_text
from papers.presentation.urls import build_paper_path
from papers.selectors.papers import load_papers

PREFIX = "oai_dc"
NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
SCHEMA = "http://www.openarchives.org/OAI/2.0/oai_dc.xsd"

_ATTRIBUTES = (
    f'xmlns:{PREFIX}="{NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    f'xsi:schemaLocation="{NAMESPACE} {SCHEMA}" xmlns:dc="http://purl.org/dc/elements/1.1/"'
)
_COLUMNS = (
    "id", "title", "abstract", "kind", "year", "month", "day", "editors", "container", "volume",
    "issue", "pages", "publisher", "language", "keywords", "links", "retracted",
    "retraction_notice",
)  # fmt: skip
# The info:eu-repo vocabulary, by which aggregators classify records.
_TYPES: dict[str, str] = {
    Kind.ARTICLE: "article",
    Kind.CONFERENCE: "conferenceObject",
    Kind.PREPRINT: "preprint",
    Kind.BOOK: "book",
    Kind.CHAPTER: "bookPart",
    Kind.REPORT: "report",
}


def render_records(paper_ids: list[int], origin: str) -> dict[int, str]:
    """Return the XML of each public paper among `paper_ids`, by id."""
    creators = defaultdict(list)
    columns: tuple[str, ...] = ("paper_id", "position", *NAME_PARTS)
    authorships = select_rows(Authorship, columns, "paper_id", paper_ids)
    for paper_id, _, *name_parts in sorted(map(tuple, authorships)):
        creators[paper_id].append(format_inverted_name(Name(*name_parts)))
    own_urls: dict[int, list[str]] = defaultdict(list)
    version_urls: dict[int, list[str]] = defaultdict(list)
    columns = ("paper_id", "role", "scheme", "value")
    rows = select_rows(StoredIdentifier, columns, "paper_id", paper_ids)
    for paper_id, role, scheme, value in rows:
        identifier = Identifier(scheme, value)
        urls = version_urls if role == StoredIdentifier.Role.NAMED else own_urls
        urls[paper_id].append(get_identifier_url(identifier) or str(identifier))

    records = {}
    for paper in load_papers(paper_ids, _COLUMNS):
        paper_id = paper["id"]
        identifiers = [origin + build_paper_path(paper_id), *own_urls[paper_id]]
        links = [link["url"] for link in paper["links"] if link["url"] not in identifiers]
        notice = paper["retracted"] and f"Retracted. {paper['retraction_notice']}".strip()
        fields = {
            "title": [paper["title"]],
            "creator": creators[paper_id],
            "contributor": [format_inverted_name(Name(**editor)) for editor in paper["editors"]],
            "subject": paper["keywords"],
            "description": [notice, paper["abstract"]],
            "publisher": [paper["publisher"]],
            "date": [format_iso_date(paper["year"], paper["month"], paper["day"])],
            "type": [f"info:eu-repo/semantics/{_TYPES.get(paper['kind'], 'other')}", "Text"],
            "identifier": identifiers,
            "source": [_format_source(paper)],
            "language": [paper["language"]],
            "relation": dict.fromkeys(version_urls[paper_id] + links),
        }
        elements = (render_text(f"dc:{name}", v) for name in fields for v in fields[name] if v)
        records[paper_id] = render_element(f"{PREFIX}:dc", *elements, attributes=_ATTRIBUTES)
    return records


def _format_source(paper: Row) -> str:
    venue = paper["venue"] or {}
    title = paper["container"] or venue.get("full_name") or venue.get("name")
    issue = paper["issue"] and f"({paper['issue']})"
    parts = (title, paper["volume"] + issue, paper["pages"])
    return ", ".join(filter(None, parts)) if title else ""
