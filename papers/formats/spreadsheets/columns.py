"""Maps spreadsheet headers, including those of database exports, to field names."""

import re
from collections.abc import Sequence
from typing import Any

from papers.bibliography.match_keys import fold_text
from papers.formats.base import UnreadableFile

# Each field's normalized headers, in order of priority: a row's first non-empty cell is used.
# Those after `|` are ambiguous, and apply only if the sheet has none of the others.
# Two-letter headers are Web of Science's.
_HEADERS = {
    "title": "title documenttitle articletitle itemtitle papertitle primarytitle ti"
    " | displayname paper papername",
    "authors": "authorfullnames authorshipsauthordisplayname authors author authornames authorname"
    " authorlist creators af au",
    "editors": "editors editor bookeditors | be",
    "abstract": "abstract abstractnote ab | summary",
    "year": "year publicationyear publishedyear yearpublished pubyear yearofpublication py",
    "date": "publicationdate datepublished dateofpublication date published issuedate | pd",
    "month": "month publishedmonth",
    "day": "day",
    "kind": "kind itemtype documenttype doctype contenttype documentidentifier publicationtype"
    " entrytype | type dt",
    "venue": "container containertitle sourcetitle publicationtitle booktitle venue conference"
    " conferencename journalbook primarylocationsourcedisplayname publishedin journalconference"
    " conferencetitle | publication source so",
    "journal": "journal journaltitle journalname",
    "volume": "volume journalvolume bibliovolume vol | vl",
    "issue": "issue issuenumber journalissue biblioissue | number is",
    "pages": "pages pagerange pagination",
    "first_page": "startpage firstpage pagestart bibliofirstpage | bp",
    "last_page": "endpage lastpage pageend bibliolastpage | ep",
    "article_number": "artno articlenumber | ar",
    "publisher": "publisher bookpublisher | pu",
    "isbn": "isbn isbns | bn",
    "issn": "issn issns | sn",
    "language": "language languageoforiginaldocument articlelanguage | la",
    "keywords": "keywords authorkeywords keyword manualtags keywordsdisplayname indexkeywords | de",
    "doi": "doi itemdoi doilink doiurl | di",
    "arxiv_id": "arxivid arxiv",
    "pmid": "pmid pubmedid medlinepmid idspmid | pm",
    "pmcid": "pmcid",
    "openalex_id": "idsopenalex openalexid",
    "url": "url link externalurl primarylocationlandingpageurl articleurl plink fulltextlink",
    "pdf": "pdf pdflink pdfurl primarylocationpdfurl",
    "decision": "decision",
    "citation_count": "citationcount citedby citedbycount articlecitationcount citingworkscount"
    " timescited timescitedwoscore cites citations | tc",
    "retracted": "retracted isretracted",
    "retraction_notice": "retractionnotice",
    "cite_key": "citekey citationkey bibtexkey",
    "orcids": "orcids authorshipsauthororcid | oi",
    "series": "",
}
FIELDS = [field for field, headers in _HEADERS.items() if headers]
# These hold the owner's private notes, and are public only if --column names them.
_PRIVATE_HEADERS = {"abstract": "summary", "keywords": "manualtags", "decision": "decision"}
_ALIASES = {"author": "authors", "editor": "editors", "arxiv": "arxiv_id", "container": "venue"}

Columns = dict[str, list[int]]  # Column indexes by field name.


def normalize_header(header: Any) -> str:
    return fold_text(str(header)[:200]).replace(" ", "")


def validate_overrides(options: dict[str, str]) -> dict[str, str]:
    """Return the --column options keyed by canonical field name. Raise for an unknown field."""
    overrides = {}
    for name, header in options.items():
        field = _ALIASES.get(name.lower(), name.lower())
        if field not in FIELDS:
            message = f"--column {{}}= names no field; use one of {', '.join(FIELDS)}"
            raise UnreadableFile(message, name, code="invalid_column_option")
        overrides[field] = header
    return overrides


def find_private_columns(
    headers: Sequence[Any], columns: Columns, overrides: dict[str, str]
) -> dict[int, str]:
    """Map the index of each column in `columns` whose values are private to its field."""
    if "series" in columns and "cite_key" in columns:  # The catalogue's own export.
        return {}
    return {
        index: field
        for field, header in _PRIVATE_HEADERS.items()
        for index in columns.get(field, ())
        if field not in overrides and normalize_header(headers[index]) == header
    }


def map_columns(headers: Sequence[Any], overrides: dict[str, str]) -> Columns:
    indexes: dict[str, list[int]] = {}
    for index, header in enumerate(headers):
        indexes.setdefault(normalize_header(header), []).append(index)
    columns = {field: indexes.get(normalize_header(name), []) for field, name in overrides.items()}
    for header in overrides.values():
        indexes.pop(normalize_header(header), None)
    if "container" in indexes and "venue" in indexes:  # The catalogue's own export.
        columns["series"] = indexes.pop("venue")
    for field, candidates in _HEADERS.items():
        for group in candidates.split("|"):
            if field not in overrides and not columns.get(field):
                columns[field] = [i for key in group.split() for i in indexes.get(key, [])]
    if columns["journal"] and "venue" not in overrides:
        columns["venue"] = [i for i in columns["venue"] if normalize_header(headers[i]) != "source"]
    if not columns["authors"]:
        numbered_keys = (key for key in indexes if re.fullmatch(r"author\d+", key))
        columns["numbered_authors"] = [i for key in numbered_keys for i in indexes[key]]
    return {field: matches for field, matches in columns.items() if matches}
