"""Atom feeds from arXiv's API."""

from collections.abc import Iterator

from papers.bibliography.names import parse_contributor
from papers.bibliography.record import Contributor, Item, Problem, Record
from papers.formats.base import InputFile, InvalidEntry, try_convert
from papers.formats.containers import xml
from papers.formats.containers.xml import Element, get_text
from papers.formats.providers.arxiv import build_preprint

# Atom's element names, by the snapshot's field names.
_TAGS = {
    "id": "id",
    "title": "title",
    "abstract": "summary",
    "doi": "doi",
    "comments": "comment",
    "journal-ref": "journal_ref",
}


def _parse_author(element: Element) -> Contributor:
    affiliation = "; ".join(map(get_text, element.findall("{*}affiliation")))
    return Contributor(parse_contributor(get_text(element.find("{*}name"))).name, affiliation)


def _to_record(entry: Element) -> Record:
    fields = {name: get_text(entry.find("{*}" + tag)) for name, tag in _TAGS.items()}
    if "/api/errors" in fields["id"]:
        message = "arXiv answered with an error: {}"
        raise InvalidEntry(message, fields["abstract"], code="arxiv_error")
    categories = [category.get("term") for category in entry.findall("{*}category")]
    authors = [_parse_author(author) for author in entry.findall("{*}author")]
    published = get_text(entry.find("{*}published"))[:10]
    return build_preprint({**fields, "categories": categories}, authors, published)


def can_read(file: InputFile) -> bool:
    return xml.find_first_tag(file).startswith("<feed") and "arxiv.org/" in file.head_text


def read(file: InputFile) -> Iterator[Item]:
    for entry in xml.read(file, "entry", "feed"):
        if isinstance(entry, Problem):
            yield entry
        elif entry[1].tag.endswith("entry"):
            yield try_convert(entry[0], _to_record, entry[1])
