"""Normalizing, parsing and resolving the identifiers of papers and people."""

import re
from urllib.parse import quote, unquote

from papers.bibliography.fields import MAX_VALUE
from papers.bibliography.record import Identifier

# A paper has at most one identifier of each of these, so a second value is not stored.
SINGLE_SCHEMES = ("doi", "arxiv", "acl")

_DOI = r"10\.\d{4,9}(?:\.\d+)*/\S+"
_ARXIV = (
    r"(\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[a-z-]+)?/\d\d(?:0[1-9]|1[0-2])\d{3})"
    r"(?:v\d+)?"
)
_ACL = r"[A-Za-z]\d\d-\d{1,4}|\d{4}\.[A-Za-z0-9]+-[A-Za-z0-9]+(?:\.\d+)?"
_FLAGS = re.IGNORECASE | re.ASCII

_DOI_VALUE = re.compile(rf"(?:(?:info:)?doi[:/]? ?|(?:dx\.)?doi\.org/)?({_DOI})", _FLAGS)
_ARXIV_VALUE = re.compile(
    rf"(?:arxiv[:.]? ?|abs/|10\.48550/arxiv\.)?{_ARXIV}(?: ?\[[\w. -]+\])?", _FLAGS
)
_SCHEME = re.compile(r"[a-z][a-z0-9_-]{0,29}")
_VALUE_PATTERNS = {
    "acl": re.compile(_ACL),
    "pmid": re.compile(r"[1-9]\d{0,9}", _FLAGS),
    "pmcid": re.compile(r"PMC\d+", _FLAGS),
    "openalex": re.compile(r"W\d+", _FLAGS),
}
_URL_TEMPLATES = {
    "doi": "https://doi.org/{}",
    "arxiv": "https://arxiv.org/abs/{}",
    "acl": "https://aclanthology.org/{}/",
    "openreview": "https://openreview.net/forum?id={}",
    "dblp": "https://dblp.org/rec/{}",
    "openalex": "https://openalex.org/{}",
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/{}/",
    "pmcid": "https://pmc.ncbi.nlm.nih.gov/articles/{}/",
    "orcid": "https://orcid.org/{}",
}
_PROVIDER_URL = re.compile(
    r"(?:https?://)?(?:www\.)?(?:"
    r"(?:dx\.)?doi\.org/(?P<doi>[^?#]+)"
    r"|(?:export\.)?arxiv\.org/(?:abs|pdf|html)/(?P<arxiv>[^?#]+?)(?:\.pdf|/)?"
    r"|(?:aclanthology\.org|aclweb\.org/anthology)/(?:[A-Z]/[A-Z]\d\d/)?"
    rf"(?P<acl>{_ACL})(?:v\d+)?(?:\.pdf|\.bib|/)?"
    r"|openreview\.net/(?:forum|pdf)\?id=(?P<openreview>[\w-]+)(?:&.*)?"
    r"|dblp\.(?:org|uni-trier\.de)/rec/(?:bib/|bibtex/)?(?P<dblp>[^?#]+?)(?:\.html|\.bib|\.xml)?"
    r"|openalex\.org/(?:works/)?(?P<openalex>W\d+)"
    r"|(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed)/(?P<pmid>\d+)/?"
    r"|(?:pmc\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pmc)/articles/(?P<pmcid>(?:PMC)?\d+)/?"
    r")(?:[?#].*)?",
    _FLAGS,
)
_DOI_IN_URL = re.compile(r"[/=](10\.\d{4,9}/[^\s?#&]+)")
_PUBLISHER_URL_SUFFIX = re.compile(
    r"(?:v\d+(?=\.full|\.abstract))?(?:\.full|\.abstract)?"
    r"(?:\.pdf|/(?:full|abstract|pdf|epdf|meta|html|fulltext\.html))?/?$"
)
_IN_TEXT = re.compile(
    rf"(?P<url>https?://[^\s\"<>]+)|(?<![\w.])(?P<doi>{_DOI})"
    rf"|(?:arxiv(?:\.org/(?:abs|pdf)/|[:. ] ?)|\babs/)(?P<arxiv>{_ARXIV})(?!\d)",
    _FLAGS,
)
_ORCID = re.compile(
    r"(?:(?:https?://)?(?:www\.)?orcid\.org/)?(\d{4})-?(\d{4})-?(\d{4})-?(\d{3}[\dX])/?", _FLAGS
)


def normalize_identifier(scheme: str, value: str) -> Identifier | None:
    """Return the canonical form of `value`, or None if it is not valid for `scheme`.

    The DOI that arXiv registers for a preprint is returned as its arXiv id.
    """
    scheme, value = scheme.strip().lower(), value.strip()
    if not (0 < len(value) <= MAX_VALUE and value.isprintable() and _SCHEME.fullmatch(scheme)):
        return None
    if scheme in _URL_TEMPLATES and value.lower().startswith(("http://", "https://")):
        identifier = _parse_url(value.replace("\\", ""))
        accepted_schemes = ("doi", "arxiv") if scheme == "doi" else (scheme,)
        return identifier if identifier and identifier.scheme in accepted_schemes else None
    if scheme == "doi":
        return _normalize_doi(value)
    if scheme == "arxiv":
        return _normalize_arxiv_id(value)
    if scheme == "acl":
        value = value.lower() if value[0].isdigit() else value.upper()
    elif scheme == "pmid":
        value = re.sub(r"(?i)^(?:pubmed|pmid):? ?", "", value)
    elif scheme in ("openalex", "pmcid"):
        value = f"PMC{value}" if scheme == "pmcid" and value.isdigit() else value.upper()
    if scheme in _VALUE_PATTERNS and not _VALUE_PATTERNS[scheme].fullmatch(value):
        return None
    return Identifier(scheme, value)


def _normalize_doi(value: str) -> Identifier | None:
    if "\\" in value or "{" in value:
        value = re.sub(r"[\\{}]", "", value.replace("\\textunderscore", "_"))
    if "/" not in value:
        value = unquote(value)
    if not (match := _DOI_VALUE.fullmatch(value.rstrip(".,;"))):
        return None
    doi = match[1].lower()
    return _normalize_arxiv_id(doi) if doi.startswith("10.48550/arxiv.") else Identifier("doi", doi)


def _normalize_arxiv_id(value: str) -> Identifier | None:
    if not (match := _ARXIV_VALUE.fullmatch(value)):
        return None
    number = match[1].lower()
    if "/" in number:
        # The subject class in "math.GT/0309136" is not part of the id.
        return Identifier("arxiv", re.sub(r"\.[a-z-]+/", "/", number))
    # Numbers began in April 2007 with four digits, and have had five since January 2015.
    if number < "0704" or len(number) != (9 if number < "1501" else 10):
        return None
    return Identifier("arxiv", number)


def format_arxiv_number(number: float) -> str:
    """Restore the trailing zeros that a spreadsheet drops when it reads 2307.13770 as a number."""
    return f"{number:09.4f}" if number < 1501 else f"{number:.5f}"


def get_arxiv_year(arxiv_id: str) -> int:
    year = int(arxiv_id.rpartition("/")[2][:2])
    return year + (1900 if "/" in arxiv_id and year > 90 else 2000)


def _parse_url(url: str) -> Identifier | None:
    if match := _PROVIDER_URL.fullmatch(url):
        scheme = str(match.lastgroup)
        return normalize_identifier(scheme, unquote(match[scheme]))
    # Oxford University Press URLs have an article number after the DOI.
    if "10." not in url or "://" not in url or "academic.oup.com" in url:
        return None
    if match := _DOI_IN_URL.search(unquote(url)):
        doi = _PUBLISHER_URL_SUFFIX.sub("", match[1], count=1)
        return normalize_identifier("doi", re.sub(r"^(10\.1101/[\d.]+)v\d+$", r"\1", doi))
    return None


def parse_identifier(text: str) -> Identifier | None:
    """Parse all of `text` as a DOI, an arXiv id, `scheme:value`, or a URL that contains one."""
    text = text.strip()
    if len(text) > 4 * MAX_VALUE:
        return None
    if text.lower().startswith(("http://", "https://")):
        return _parse_url(text)
    scheme, _, value = text.partition(":")
    if scheme.lower() in _URL_TEMPLATES and scheme.lower() != "orcid":
        identifier = normalize_identifier(scheme, value)
        # A value with a space is a title that contains a colon.
        return identifier if identifier and " " not in identifier.value else None
    identifier = normalize_identifier("doi", text) or normalize_identifier("arxiv", text)
    return identifier or _parse_url(text)


def find_identifiers(text: str) -> list[Identifier]:
    """Return the identifiers in `text`, in order. An arXiv id needs a prefix to match."""
    identifiers = []
    for match in _IN_TEXT.finditer(text):
        if match["arxiv"]:
            identifiers.append(_normalize_arxiv_id(match["arxiv"]))
        elif len(match[0]) <= 4 * MAX_VALUE:
            identifiers.append(parse_identifier(_strip_trailing_punctuation(match[0])))
    return list(dict.fromkeys(filter(None, identifiers)))


def _strip_trailing_punctuation(text: str) -> str:
    while True:
        text = text.rstrip(".,;:!?'\"”’")
        opener = {")": "(", "]": "[", "}": "{", ">": "<"}.get(text[-1])
        if not opener or text.count(opener) >= text.count(text[-1]):
            return text
        text = text[:-1]


def get_identifier_url(identifier: Identifier) -> str:
    """Return the URL that resolves `identifier`, or "" if its scheme has none."""
    return _URL_TEMPLATES.get(identifier.scheme, "").format(quote(identifier.value, safe="/:;()"))


def normalize_orcid(text: str) -> str:
    """Return the hyphenated ORCID, or "" if `text` is malformed or fails the check digit."""
    if not (match := _ORCID.fullmatch(text.strip())):
        return ""
    orcid = "-".join(match.groups()).upper()
    total = 0
    for digit in orcid[:-1].replace("-", ""):
        total = (total + int(digit)) * 2
    return orcid if "0123456789X"[(12 - total % 11) % 11] == orcid[-1] else ""


def split_isbn_and_issn(text: str) -> tuple[str, str]:
    """Return the ISBNs and the ISSNs in `text`, distinguished by their lengths."""
    numbers = list(dict.fromkeys(re.findall(r"\d[\d-]{6,15}[\dXx]", text)))
    return (
        ", ".join(item for item in numbers if len(item.replace("-", "")) in (10, 13)),
        ", ".join(item for item in numbers if len(item.replace("-", "")) == 8),
    )
