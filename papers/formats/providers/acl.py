"""The ACL Anthology's XML collections."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field

from papers.bibliography.dates import parse_date, parse_month
from papers.bibliography.record import (
    Contributor,
    Identifier,
    Item,
    Kind,
    Link,
    Name,
    Problem,
    Record,
    VenueKind,
    VenueRecord,
)
from papers.bibliography.text.maths import as_maths
from papers.formats.base import InputFile, try_convert
from papers.formats.containers import xml
from papers.formats.containers.xml import Element, get_text

_HOST = "https://aclanthology.org"
_ATTACHMENT_KINDS = {"software": "code", "dataset": "data", "presentation": "slides"}
_LINK_KINDS = {"code", "data", "poster", "slides"}
_JOURNAL_ISSUE = re.compile(r",?\sVolume\s\d.*")


@dataclass
class _Volume:
    collection: str = ""
    id: str = ""
    is_journal: bool = False
    defaults: Record = field(default_factory=Record)  # The fields that its papers share.

    def format_paper_id(self, number: str) -> str:
        if not (self.collection and self.id and number):
            return ""
        if self.collection[0].isdigit():
            return f"{self.collection}-{self.id}.{number}"
        # Before 2020, volume and paper numbers shared four digits. Workshop volumes took two.
        is_wide = self.collection[0] == "W" or self.collection == "C69"
        if is_wide or (self.collection == "D19" and len(self.id) == 2):
            return f"{self.collection}-{self.id:0>2}{number:0>2}"
        return f"{self.collection}-{self.id}{number:0>3}"


def _get_text_with_math(element: Element) -> str:
    if not len(element):
        return element.text or ""
    pieces = [element.text or ""]
    for child in element:
        text = _get_text_with_math(child)
        pieces += as_maths(text) if child.tag == "tex-math" else text, child.tail or ""
    return "".join(pieces)


def _parse_person(element: Element) -> Contributor:
    parts = {child.tag: child.text or "" for child in element}
    ids = {
        scheme: value
        for scheme, attribute in (("orcid", "orcid"), ("acl", "id"))
        if (value := element.get(attribute))
    }
    name = Name(parts.get("first", ""), parts.get("last", ""))
    return Contributor(name, parts.get("affiliation", ""), ids)


def _parse_volume_meta(meta: Element, is_journal: bool) -> Record:
    values = {child.tag: _get_text_with_math(child).strip() for child in reversed(meta)}
    container, slug = values.get("booktitle", ""), values.get("venue", "")
    if is_journal:
        container = values.get("journal-title") or _JOURNAL_ISSUE.sub("", container)
    venue_kind = VenueKind.JOURNAL if is_journal else ""
    return Record(
        kind=Kind.ARTICLE if is_journal else Kind.CONFERENCE,
        year=parse_date(values.get("year", ""))[0],
        month=parse_month(values.get("month", "")),
        venue=VenueRecord(slug.upper(), slug=slug, kind=venue_kind) if slug else None,
        container=container,
        volume=values.get("journal-volume", ""),
        issue=values.get("journal-issue", ""),
        publisher=values.get("publisher", ""),
        isbn=values.get("isbn", ""),
        provider="ACL",
    )


def _parse_link(element: Element) -> Link | None:
    text = (element.text or "").strip()
    if element.tag == "url":
        if "://" not in text:
            return Link("pdf", f"{_HOST}/{text.removesuffix('.pdf')}.pdf")
        return Link("pdf" if text.lower().endswith(".pdf") else "page", text)
    if element.tag == "attachment":
        kind = element.get("type", "").lower()
        kind = _ATTACHMENT_KINDS.get(kind, kind)
        return Link(kind if kind in _LINK_KINDS else "supplement", f"{_HOST}/attachments/{text}")
    if element.tag == "video":
        url = element.get("href", "")
        url = url if "://" in url else f"{_HOST}/{url}"
        return None if element.get("permission") == "false" else Link("video", url)
    return Link("code" if element.tag == "pwccode" else "data", element.get("url", ""))


def _to_record(element: Element, volume: _Volume) -> Record:
    record = copy(volume.defaults)
    record.authors, record.editors, record.links, record.identifiers = [], [], [], []
    record.extra = {}
    if acl_id := volume.format_paper_id(element.get("id", "")):
        record.provider_id = acl_id
        record.identifiers.append(Identifier("acl", acl_id))
    for child in element:
        match tag := child.tag:
            case "author":
                record.authors.append(_parse_person(child))
            case "title" | "abstract" | "pages" | "language" | "issue":
                setattr(record, tag, _get_text_with_math(child))
            case "url" | "attachment" | "video" | "pwccode" | "pwcdataset":
                record.links += filter(None, [_parse_link(child)])
            case "bibkey":
                record.cite_key = get_text(child)
            case "doi" if "//hdl.handle.net/" in get_text(child):  # Some volumes misuse the field.
                record.links.append(Link("page", get_text(child)))
            case "doi":
                record.identifiers.append(Identifier("doi", get_text(child)))
            case "editor":
                record.editors.append(_parse_person(child).name)
            case "journal":
                record.container = get_text(child)
            case "retracted" | "removed":
                record.retracted, record.retraction_notice = True, get_text(child)
            case _:
                record.extra.setdefault(tag, []).append(get_text(child))
    return record


def can_read(file: InputFile) -> bool:
    return bool(re.match(r"<collection\s[^>]*\bid=", xml.find_first_tag(file)))


def read(file: InputFile) -> Iterator[Item]:
    collection = ""
    volume = _Volume()
    for entry in xml.read(file, "paper|meta", "collection|volume|event"):
        if isinstance(entry, Problem):
            yield entry
            continue
        location, element = entry
        if element.tag == "paper":
            yield try_convert(location, _to_record, element, volume)
        elif element.tag == "meta":
            volume.defaults = _parse_volume_meta(element, volume.is_journal)
        elif element.tag == "collection":
            collection = element.get("id", "")
        else:
            is_journal = element.get("type") == "journal"
            volume = _Volume(collection, element.get("id", ""), is_journal, Record(provider="ACL"))
