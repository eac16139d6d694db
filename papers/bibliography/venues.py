"""Parsing a printed journal or proceedings title into a venue and a year."""

import re
from functools import lru_cache

from papers.bibliography.fields import MAX_VALUE
from papers.bibliography.record import Kind, VenueKind, VenueRecord

_ARXIV = re.compile(
    r"(?:corr|arxiv(?:\.org)?|computing research repository)"
    r"(?:$|\W+(?:e-?prints?|pre-?prints?|abs/|arxiv|cornell|\d)|:| \[)",
    re.IGNORECASE,
)
_REPOSITORY = re.compile(r"(?:bio|med|chem|psya|soca|tech)rxiv|ssrn", re.IGNORECASE)
_MEETING = re.compile(
    r"\b(?:conferences?|conf\.|workshops?|symposium|meeting|congress|colloquium|conférence)(?!\w)",
    re.IGNORECASE,
)
_JOURNAL = re.compile(
    r"\b(?:journal|transactions|letters|annals|bulletin|magazine|quarterly|reviews?|trans\.|j\.)"
    r"(?!\w)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<![\d-])(?:19|20)\d\d(?!\d)|(?<=[A-Za-z]-)(?:19|20)\d\d(?!\d)")
_SHORT_YEAR = re.compile(r"(?<=[A-Za-z]) ?['’](\d\d)\b")
_ORDINAL = re.compile(
    r"\b\d+ ?(?:st|nd|rd|th|e|ème)\b|\b\d+\$[^$]{1,20}(?:st|nd|rd|th)\}*\$|^\d+\. "
    r"|\b(?:(?:twenty|thirty|forty|fifty|sixty)[- ]?)?(?:first|second|third|fourth|fifth|sixth"
    r"|seventh|eighth|ninth|tenth|eleventh|twelfth|\w+teenth|(?:twent|thirt|fort|fift|sixt)ieth)\b"
    r"(?![- ](?:language|order|life|person))",
    re.IGNORECASE,
)
_PROCEEDINGS = re.compile(
    r"^(?:in:? )?(?:(?:companion |joint )?proceedings|proc\.?|actes)\W+(?:(?:of|de) )?(?:the |la )?"
    r"|^the |\W+(?:conference )?proceedings\W*$",
    re.IGNORECASE,
)
_STATUS = re.compile(
    r"^(?:submitted to|accepted (?:by|at|to|for)) "
    r"|(?<=\d) (?:conference )?(?:poster|oral|spotlight|conference|main|notable[- ]top.*"
    r"|(?:withdrawn |desk rejected |blind )?submission|submitted)$",
    re.IGNORECASE,
)
_HOST = re.compile(
    r"\W+(?:co-?located|(?:held )?in conjunction|held at|associated) with\b.*"
    r"| at (?:the )?[A-Z]{2}.*"
)
_ACRONYM = r"(?<![\w@/&-])(?=[\w@/&*+-]*?[A-Z][\w@/&*+-]*?[A-Z])[A-Za-z*][\w@/&*+-]{1,30}?"
_EDITION = r"(?:[ -]?(?:19|20)\d\d| ?['’]\d\d|(?<=[A-Z]{3})-\d\d)"
_ACRONYM_AND_YEAR = re.compile(rf"({_ACRONYM})\)?{_EDITION}(?!\d)")
_BRACKETED_ACRONYM = re.compile(rf"\(({_ACRONYM})(?:-\d+|\d\d)?\)|, ({_ACRONYM})(?: \d{{4}})?$")
_DATES = re.compile(r", (?:[\d-]+ )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w*\.?,? \d")
_SPONSORS = re.compile(r"(?:IEEE|ACM|IFIP|SIAM|USENIX|CVF|RSJ|USA|UK|LNCS|[IVX]+|/)+")
_CLAUSE = re.compile(
    r"[:;(]| [-–—] |-(?=Volume)|, (?=[^,]*\d|(?:Volume|Vol\.|Part|Proceedings|Revised)\b)"
)


def make_arxiv_venue() -> VenueRecord:
    return VenueRecord("arXiv", kind=VenueKind.REPOSITORY.value)


def parse_venue(text: str, kind: str = "") -> tuple[VenueRecord | None, int | None]:
    """Return the venue and year in "ECAL (2)2009" or "Proceedings of the 12th Conference on X".

    `kind` is the paper's kind, if known: the journal of an article keeps its full name.
    """
    name, full_name, venue_kind, year = _parse_cached(" ".join(text.split())[:MAX_VALUE], kind)
    return VenueRecord(name, full_name, kind=venue_kind) if name else None, year


@lru_cache(maxsize=4096)
def _parse_cached(text: str, kind: str) -> tuple[str, str, str, int | None]:
    if _ARXIV.match(text):
        year_match = re.search(r"[ (]((?:19|20)\d\d)\)?$", text)
        arxiv = make_arxiv_venue()
        return arxiv.name, "", arxiv.kind, int(year_match[1]) if year_match else None
    year = _find_year(text)
    if _REPOSITORY.fullmatch(_remove_edition(text)):
        return _remove_edition(text), "", VenueKind.REPOSITORY.value, year
    meeting = _MEETING.search(text)
    if kind == Kind.ARTICLE and not (meeting and (year or _ORDINAL.search(text))):
        return text, "", VenueKind.JOURNAL.value, None
    if not meeting and kind != Kind.CONFERENCE and _JOURNAL.search(text):
        name = re.sub(r"[ ,(]+(?:19|20)\d\d\)?$", "", text)
        return name, "", VenueKind.JOURNAL.value, year if name != text else None
    text = _remove_location(_STATUS.sub("", text))
    name, full_name = (
        _extract_meeting_names(text) if meeting else (_extract_short_name(text, kind), "")
    )
    if "@" in name or (meeting and meeting[0].lower() == "workshop"):
        venue_kind = VenueKind.WORKSHOP.value
    elif meeting or kind == Kind.CONFERENCE or (year and re.fullmatch(_ACRONYM, name)):
        venue_kind = VenueKind.CONFERENCE.value
    else:
        venue_kind = ""
    return name, full_name, venue_kind, year


def _find_year(text: str) -> int | None:
    if match := _YEAR.search(text):
        return int(match[0])
    if match := _SHORT_YEAR.search(text):
        return int(match[1]) + (1900 if match[1] >= "50" else 2000)
    return None


def _remove_edition(text: str) -> str:
    text = _SHORT_YEAR.sub(" ", _YEAR.sub(" ", text))
    return " ".join(re.sub(r"\(\W*\)", " ", text).split()).strip(" ,.:;-–")


def _remove_location(text: str) -> str:
    """Reduce ", Lund, Sweden, May 3-5, 2011" to the year. The location precedes the date."""
    dates = _DATES.search(text)
    if not dates:
        return text
    parts = text[: dates.start()].split(", ")
    while len(parts) > 1 and re.fullmatch(r"[^\s\d&()]+(?: [^\s\d&()]+){0,2}", parts[-1]):
        if _MEETING.search(parts[-1]) or " and " in f" {parts[-1]}":
            break
        parts.pop()
    return ", ".join(parts) + f", {_find_year(text) or ''}"


def _extract_short_name(text: str, kind: str) -> str:
    """For text without a word such as "conference", as in "EAMT (Projects/Products) 2016"."""
    if not _find_year(text) and kind != Kind.CONFERENCE:
        return text
    if not text.startswith("Findings") and len(text) > 40 and (acronym := _find_acronym(text)):
        return acronym
    name = _remove_edition(_CLAUSE.split(_PROCEEDINGS.sub("", text))[0])
    return re.sub(r"(?<=[a-z]) \d{1,2}$", "", name) or text


def _find_acronym(text: str) -> str:
    words = _ACRONYM_AND_YEAR.findall(text) + list(map("".join, _BRACKETED_ACRONYM.findall(text)))
    return next((word for word in words if _is_venue_acronym(word)), "")


def _is_venue_acronym(word: str) -> bool:
    """True for "NeurIPS"; false for a sponsor such as "IEEE", and for "Human-Computer"."""
    return not (_SPONSORS.fullmatch(word) or re.fullmatch(r"[A-Z][a-z]+(?:-[A-Z][a-z]+)+", word))


def _extract_meeting_names(text: str) -> tuple[str, str]:
    """Return the acronym and the title, or the title and "" if there is no acronym."""
    text = _HOST.sub("", text) if "orkshop" in text else text
    clause = next((part for part in _CLAUSE.split(text) if _MEETING.search(part)), text)
    title = _PROCEEDINGS.sub("", _remove_edition(_ORDINAL.sub(" ", clause)))
    title = re.sub(r"^Annual (?=Conference|International)", "", title)
    if len(title.split()) < 2:  # "Second Workshop: Moss" must not become just "Workshop".
        title = _PROCEEDINGS.sub("", _remove_edition(_ORDINAL.sub(" ", text))) or text
    # In "ACL 2019 Workshop on Moss" the acronym is the host's.
    acronym = _find_acronym(re.sub(rf"{_ACRONYM}{_EDITION} (?=(?:\w+ )*Workshop\b)", "", text))
    if not acronym:
        return title, ""
    title = title.removesuffix(acronym).rstrip(" ,")
    return acronym, title if len(title.split()) > 2 else ""
