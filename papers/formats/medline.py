"""MEDLINE tagged text: PubMed's export format and its .nbib files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from papers.bibliography.identifiers import split_isbn_and_issn
from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor, Item, Kind, Name, Record
from papers.formats import common
from papers.formats.base import MAX_RECORD_SIZE, InputFile, make_empty_warning, make_size_error

# Word processors introduce no-break spaces and en dashes.
_TAG = re.compile(r"\ufeff?([A-Z]{2,4})[ \xa0]{0,2}[-–](?:[ \xa0]|$)")
_AUTHOR_TAGS = ("FAU", "AU", "CN", "AD", "AUID")
_UNTRANSLATED_TITLE = "[not available]"

TaggedValues = list[tuple[str, str]]  # In file order, which links an affiliation to its author.


def _split_entries(lines: Iterable[str]) -> Iterator[tuple[int, TaggedValues]]:
    """Yield each record's first line number and its (tag, value) pairs."""
    fields: list[tuple[str, list[str]]] = []
    first_line = size = 0
    for line_number, line in enumerate(chain(lines, ["PMID-"]), 1):  # Ends the last record.
        match = _TAG.match(line)
        if match and (match[1] == "PMID" or not fields):
            if fields:
                yield first_line, [(tag, " ".join(parts).strip()) for tag, parts in fields]
            fields, first_line, size = [], line_number, 0
        if match:
            fields.append((match[1], [line[match.end() :].strip()]))
        elif fields:
            fields[-1][1].append(line.strip())
        size += len(line)
        if size > MAX_RECORD_SIZE:
            raise make_size_error(f"the record at line {first_line}")


def _parse_authors(pairs: TaggedValues) -> list[Contributor]:
    # AU repeats FAU with initials, and old records have only AU.
    name_tag = "FAU" if any(tag == "FAU" for tag, _ in pairs) else "AU"
    authors = []
    for tag, value in pairs:
        if tag in (name_tag, "CN"):
            authors.append(Contributor(Name(literal=value) if tag == "CN" else parse_name(value)))
        elif tag in ("FIR", "IR"):  # The members of a group author follow.
            break
        elif authors and tag == "AD" and not authors[-1].affiliation:
            authors[-1].affiliation = re.sub(r"(?:Electronic address: )?(?<!\S)\S+@\S+", "", value)
        elif authors and tag == "AUID" and value.startswith("ORCID:"):
            authors[-1].ids = {"orcid": value.removeprefix("ORCID:").strip()}
    return authors


def _to_record(pairs: TaggedValues, warnings: list[str]) -> Record:
    tags = defaultdict(list)
    for tag, value in pairs:
        if tag not in _AUTHOR_TAGS and value:
            tags[tag].append(value)

    def pop_first(*names: str) -> str:
        return next((tags[name].pop(0) for name in names if tags[name]), "")

    if not tags["BTI"]:
        kind = Kind.PREPRINT if "Preprint" in tags["PT"] else Kind.ARTICLE
    else:
        kind = Kind.CHAPTER if tags["TI"] else Kind.BOOK
    if tags["TT"] and tags["TI"] and tags["TI"][0].rstrip(".").lower() == _UNTRANSLATED_TITLE:
        tags["TI"] = tags.pop("TT")  # The title in its original language.
    record = Record(
        title=pop_first("TI", "BTI", "TT").removesuffix("."),
        authors=_parse_authors(pairs),
        editors=[parse_name(name) for name in tags.pop("FED", [])],
        abstract=pop_first("AB"),
        kind=kind.value,
        container=pop_first("JT", "TA", "BTI"),
        volume=pop_first("VI"),
        issue=pop_first("IP"),
        pages=pop_first("PG"),
        publisher=pop_first("PB"),
        language=pop_first("LA"),
        keywords=[common.strip_major_topic_mark(keyword) for keyword in tags.pop("OT", [])],
        retracted="Retracted Publication" in tags["PT"],
        provider="PubMed",
        provider_id=pop_first("PMID"),
    )
    common.set_date(record, [pop_first("DP")], warnings)
    record.isbn, record.issn = split_isbn_and_issn(f"{pop_first('IS')} {pop_first('ISBN')}")
    dois = (value.split()[0] for value in tags["LID"] + tags["AID"] if value.endswith(" [doi]"))
    record.identifiers = common.build_identifiers(
        doi=next(dois, ""), pmid=record.provider_id, pmcid=pop_first("PMC")
    )
    record.extra = {tag: values for tag, values in tags.items() if values}
    return record


def can_read(file: InputFile) -> bool:
    return file.head_text.startswith("PMID- ")


def read(file: InputFile) -> Iterator[Item]:
    line = 0
    for line, pairs in _split_entries(file.iter_lines()):
        yield from common.convert_with_warnings(f"line {line}", _to_record, pairs)
    if not line:
        yield make_empty_warning("MEDLINE records")
