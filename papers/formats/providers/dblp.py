"""dblp XML: the full dump, a person's export, or a fragment of either."""

import re
from collections import defaultdict
from collections.abc import Iterator

from papers.bibliography.dates import parse_date, parse_month
from papers.bibliography.names import parse_contributor
from papers.bibliography.problems import CodedMessage
from papers.bibliography.record import (
    Contributor,
    Identifier,
    Item,
    Kind,
    Link,
    Problem,
    Record,
    Reference,
)
from papers.bibliography.text.markup import from_html
from papers.formats.base import InputFile, try_convert
from papers.formats.containers import xml
from papers.formats.containers.xml import Element, get_text

_KINDS = {
    "article": Kind.ARTICLE,
    "inproceedings": Kind.CONFERENCE,
    "proceedings": Kind.BOOK,
    "book": Kind.BOOK,
    "incollection": Kind.CHAPTER,
    "phdthesis": Kind.THESIS,
    "mastersthesis": Kind.THESIS,
    "data": Kind.OTHER,
    "www": Kind.OTHER,
}
_ENTRY_TAGS = "|".join(_KINDS)
_FIRST_TAG = re.compile(rf"<dblp(person)?[\s>]|<({_ENTRY_TAGS})\s[^>]*\bkey=")


def _parse_person(element: Element) -> Contributor:
    person = parse_contributor(get_text(element))
    if orcid := element.get("orcid"):
        person.ids = {**person.ids, "orcid": orcid}
    return person


def _parse_title(element: "Element | None") -> str:
    from lxml import etree

    if element is not None and len(element):
        title = from_html(etree.tostring(element, encoding="unicode", with_tail=False))
    else:
        title = get_text(element).strip()
    return title if title.endswith("...") else title.removesuffix(".")  # dblp appends a period.


def _to_record(entry: Element) -> Record:
    values: dict[str, list[str]] = defaultdict(list)
    for child in entry:
        if child.tag not in ("author", "editor", "title"):
            values[child.tag].append(get_text(child))

    def pop_first(*names: str) -> str:
        return next((values.pop(name)[0] for name in names if name in values), "")

    key = entry.get("key", "")
    urls = values.pop("ee", [])
    record = Record(
        title=_parse_title(entry.find("title")),
        authors=[_parse_person(author) for author in entry.findall("author")],
        editors=[_parse_person(editor).name for editor in entry.findall("editor")],
        kind=_KINDS[entry.tag],
        year=parse_date(pop_first("year"))[0],
        month=parse_month(pop_first("month")),
        container=pop_first("journal", "booktitle"),
        volume=pop_first("volume"),
        issue=pop_first("number"),
        pages=pop_first("pages"),
        publisher=pop_first("publisher", "school"),
        isbn=pop_first("isbn"),
        links=[Link("pdf" if url.endswith(".pdf") else "page", url) for url in urls],
        identifiers=[Identifier("dblp", key)],
        retracted="withdrawn" in entry.get("publtype", ""),
        references=[
            Reference(Identifier("dblp", cited))
            for cited in values.pop("cite", [])
            if "/" in cited  # A work that is not in dblp is cited as "...".
        ],
        provider="dblp",
        provider_id=key,
    )
    record.extra = dict(values)
    return record


def can_read(file: InputFile) -> bool:
    return bool(_FIRST_TAG.match(xml.find_first_tag(file)))


def read(file: InputFile) -> Iterator[Item]:
    person_count = 0
    for entry in xml.read(file, _ENTRY_TAGS, "dblp|dblpperson"):
        if isinstance(entry, Problem):
            yield entry
        elif entry[1].get("key", "").startswith("homepages/"):
            person_count += 1
        elif entry[1].tag in _KINDS:
            yield try_convert(entry[0], _to_record, entry[1])
    if person_count:
        template = "passed over entries that describe people, not papers: {}"
        message = CodedMessage("person_entries", template, f"{person_count:,}")
        yield Problem("", message, skipped=False)
