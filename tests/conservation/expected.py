"""What a file states about a record, and how the conservation test compares such values."""

import html
import re
import unicodedata
from dataclasses import dataclass, field

from rapidfuzz import fuzz

MIN_TITLE_SIMILARITY = 90
_LETTERS_WITHOUT_DECOMPOSITION = str.maketrans({"ı": "i", "ȷ": "j"})
_NOT_A_FAMILY_NAME = re.compile(r"([A-Z]\.?-?){1,3}|Jr\.?|Sr\.?|\d+|\(.*\)")


@dataclass
class ExpectedRecord:
    # Strings by which a problem can name the record: its key, `line 12` or `item 3`.
    locators: list[str]
    title: str = ""
    authors: list[str] = field(default_factory=list)  # `Family, Given` or as printed.
    identifiers: dict[str, str] = field(default_factory=dict)  # By scheme.
    year: str = ""
    volume: str = ""
    pages: str = ""
    reviews: list["ExpectedReview"] = field(default_factory=list)
    references: list[str] = field(default_factory=list)  # An identifier, or a part of the text.
    reference_column: str = ""  # The column or tag that holds `references`.
    paragraphs: list[str] = field(default_factory=list)


@dataclass
class ExpectedReview:
    key: str = ""
    rating: float | None = None
    texts: list[str] = field(default_factory=list)


def fold_text(text):
    """Return the letters and digits of `text`, without case, accents, tags or TeX commands."""
    text = re.sub(r"</?[a-zA-Z][^<>]*>|\\[a-zA-Z]+", "", html.unescape(html.unescape(text)))
    text = unicodedata.normalize("NFKD", text).casefold().translate(_LETTERS_WITHOUT_DECOMPOSITION)
    return re.sub(r"[\W_]", "", text)


def fold_name(name):
    """Digits in a name are footnote marks or dblp's numbers for namesakes."""
    return re.sub(r"\d", "", fold_text(name))


def extract_family_name(name):
    """Return the folded last word of the family name in `Moss, Ada`, `Ada Moss` or `Moss AB`."""
    words = [word for word in name.strip(" ,").partition(",")[0].split() if fold_text(word)]
    names = [word for word in words if not _NOT_A_FAMILY_NAME.fullmatch(word)]
    return fold_name((names or words or [""])[-1])


def extract_number(text):
    match = re.search(r"\d+", text)
    return int(match[0]) if match else None


def is_same_title(first, second):
    return fuzz.ratio(fold_text(first), fold_text(second)) >= MIN_TITLE_SIMILARITY


def list_differences(first, second):
    """Return the fields that show two records to be different papers. Empty values agree."""
    differences = [
        scheme
        for scheme in first.identifiers.keys() & second.identifiers.keys()
        if first.identifiers[scheme] != second.identifiers[scheme]
    ]
    if not is_same_title(first.title, second.title):
        differences.append("title")
    # A paper can appear online in one year and in print in the next.
    for name, tolerance in (("year", 1), ("volume", 0), ("pages", 0)):
        numbers = [extract_number(getattr(record, name)) for record in (first, second)]
        if None not in numbers and abs(numbers[0] - numbers[1]) > tolerance:
            differences.append(name)
    families = [set(map(extract_family_name, record.authors)) for record in (first, second)]
    if all(families) and not (families[0] <= families[1] or families[1] <= families[0]):
        differences.append("authors")
    return differences


def build_identifiers(doi=None, **others):
    match = re.search(r"10\.\d{4,}/\S+", (doi or "").replace("\\", "").lower())
    identifiers = {"doi": match and match[0], **others}
    return {scheme: value for scheme, value in identifiers.items() if value}
