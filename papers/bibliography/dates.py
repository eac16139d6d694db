"""Publication dates, which are often only a year or a year and a month."""

import re
from calendar import monthrange
from datetime import date

from papers.bibliography.match_keys import fold_text
from papers.bibliography.problems import CodedMessage

DateParts = tuple[int | None, int | None, int | None]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPELLINGS = (
    "january januar janvier enero",
    "february februar fevrier febrero",
    "march marz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august aout agosto",
    "september sept septembre septiembre",
    "october oktober okt octobre octubre",
    "november novembre noviembre",
    "december dezember dez decembre diciembre",
)
_MONTH_NUMBERS = {
    word: number
    for number, spellings in enumerate(_SPELLINGS, 1)
    for word in (MONTHS[number - 1], *spellings.split())
}
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_YEAR_FIRST = re.compile(r"([12]\d{3})[-/. 年]+(\d\d?)(?!\d)(?:[-/. 月]+(\d\d?)(?![\d:]))?")
_YEAR_LAST = re.compile(r"(?:(\d\d?)[-/.] ?)?(\d\d?)([-/.]) ?([12]\d{3})(?!\d)")
_COMPACT = re.compile(r"(?<!\d)([12]\d{3})([01]\d)([0-3]\d)(?!\d)")
_GROUPED_YEAR = re.compile(r"([12])[,.' \u00a0\u202f](\d{3})(?:[.,]0+)?")
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[+-]\d\d:?\d\d)?")
_UNDATED = re.compile(
    r"n ?d|n a|na|nan|none|null|no date|unknown|in press|forthcoming|to appear|0*"
)
_AMBIGUOUS_DATE = (
    "“{}” may put the day or the month first, so only its year was kept; write it as year-month-day"
)


def parse_date(value: object) -> DateParts:
    """Return the year, month and day. A part that is missing or ambiguous is None."""
    return _parse_with_problem(value)[0]


def describe_date_problem(value: object) -> str:
    """Return why `parse_date` omitted a part of `value`, or "" if it did not."""
    return _parse_with_problem(value)[1]


def parse_month(value: object) -> int | None:
    """Return the month of a number or a name. For a range, return its first month."""
    words = re.findall(r"[a-z]+|\d+", fold_text(str(value)[:200]))
    for word in words:
        if word in _MONTH_NUMBERS:
            return _MONTH_NUMBERS[word]
    return int(words[0]) if words and words[0].isdecimal() and 1 <= int(words[0]) <= 12 else None


def trim_to_valid_date(year: int | None, month: int | None, day: int | None) -> DateParts:
    """Replace the first part that is out of range, and all later parts, with None."""
    if not year or not 1 <= year <= 9999:
        return None, None, None
    if not month or not 1 <= month <= 12:
        return year, None, None
    return year, month, day if day and 1 <= day <= monthrange(year, month)[1] else None


def format_iso_date(year: int | None, month: int | None, day: int | None) -> str:
    parts = [f"{part:02}" for part in (month, day) if part]
    return "-".join([f"{year:04}", *parts]) if year else ""


def _parse_with_problem(value: object) -> tuple[DateParts, str]:
    if isinstance(value, date):
        return (value.year, value.month, value.day), ""
    text = str(value).strip()[:200]
    if match := _GROUPED_YEAR.fullmatch(text):
        return (int(match[1] + match[2]), None, None), ""
    if match := _COMPACT.search(text):
        return _validate_date(text, *map(int, match.groups()))
    year = _YEAR.search(text)
    if not year:
        problem = CodedMessage("date_without_year", "the date “{}” has no four-digit year", text)
        return (None, None, None), "" if _UNDATED.fullmatch(fold_text(text)) else problem
    rest = fold_text(_TIME.sub(" ", _YEAR.sub(" ", text)))
    words = re.findall(r"[a-z]+|\d+", rest)
    if month := next((_MONTH_NUMBERS[word] for word in words if word in _MONTH_NUMBERS), 0):
        day = next((int(word) for word in words if word.isdigit()), 0)
        return _validate_date(text, int(year[0]), month, day)
    if match := _YEAR_FIRST.match(text):
        month, day = int(match[2]), int(match[3] or 0)
        # "2019-20" is a span of years, and 21 to 24 are seasons in EDTF.
        return _validate_date(text, int(match[1]), month if month <= 12 or day else 0, day)
    if match := _YEAR_LAST.match(text):
        first, second = int(match[1] or 0), int(match[2])
        if not first or first > 12 or first == second or match[3] == ".":
            return _validate_date(text, int(match[4]), second, first)
        if second > 12:
            return _validate_date(text, int(match[4]), first, second)
        return (int(match[4]), None, None), CodedMessage("ambiguous_date", _AMBIGUOUS_DATE, text)
    return (int(year[0]), None, None), ""


def _validate_date(text: str, year: int, month: int, day: int) -> tuple[DateParts, str]:
    parts = trim_to_valid_date(year, month, day)
    if parts == (year, month or None, day or None):
        return parts, ""
    return parts, CodedMessage("invalid_date", "the date “{}” is not in the calendar", text)
