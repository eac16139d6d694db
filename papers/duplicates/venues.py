"""Finds venues that may be one series, by distinctive words, acronyms and ISSNs."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz import fuzz

from papers.bibliography.match_keys import make_name_key
from papers.duplicates import blocking
from papers.duplicates.blocking import IdPair, Pair, iter_blocks
from papers.models import Paper, Venue, VenueAlias

Words = tuple[str, ...]

_STOP_WORDS = frozenset(
    ["a", "and", "annual", "de", "for", "in", "of", "on", "proc", "proceedings", "the"]
)
_GENERIC = frozenset(["conf", "conference", "int", "international", "intl", "meeting"])
_EDITION = re.compile(r"\d+(?:st|nd|rd|th)?")
_ISSN = re.compile(r"\d{4}-?\d{3}[\dX]")


def find_pairs() -> Iterator[Pair]:
    evidence: dict[IdPair, dict[str, float]] = defaultdict(dict)
    for _, members in iter_blocks(_iter_keyed_members()):
        for (one, one_id), (other, other_id) in blocking.iter_pairs(members):
            if one_id != other_id and (similarity := _compare_names(one, other)):
                weight, reason = similarity
                evidence[min(one_id, other_id), max(one_id, other_id)][reason] = weight
    for ids, reasons in evidence.items():
        yield blocking.make_pair(ids, sum(reasons.values()), sorted(reasons))


def _iter_keyed_members() -> Iterator[tuple[str, tuple[Words, int]]]:
    live = Venue.objects.all()
    names = {
        *live.values_list("name", "id"),
        *live.exclude(full_name="").values_list("full_name", "id"),
        *VenueAlias.objects.filter(venue__in=live).values_list("name", "venue_id"),
    }
    for name, venue_id in names:
        words = tuple(
            word
            for word in make_name_key(name).split()
            if word not in _STOP_WORDS and not _EDITION.fullmatch(word)
        )
        if words:
            keys = {"".join(_drop_generic_words(words)), *_make_acronyms(words)}
            yield from ((key, (words, venue_id)) for key in keys)
    papers = Paper.objects.filter(venue__in=live).exclude(issn="")
    for issns, venue_id in papers.values_list("issn", "venue_id").distinct():
        for issn in _ISSN.findall(issns.upper()):
            words = "ISSN", f"{issn[:4]}-{issn[-4:]}"
            yield " ".join(words), (words, venue_id)


def _drop_generic_words(words: Words) -> Words:
    return tuple(word for word in words if word not in _GENERIC) or words


def _make_acronyms(words: Words) -> set[str]:
    forms = words, _drop_generic_words(words)
    return {"".join(word[0] for word in form) for form in forms if len(form) > 1}


def _compare_names(one: Words, other: Words) -> tuple[float, str] | None:
    if one[0] == "ISSN":
        return 4, f"Papers of both give the ISSN {one[1]}"
    if "".join(_drop_generic_words(one)) == "".join(_drop_generic_words(other)):
        return 3, "The same name, apart from words such as “Proceedings” and numbers"
    shorter, longer = sorted((one, other), key=lambda words: len("".join(words)))
    if len(shorter) == 1:
        is_acronym = len(shorter[0]) > 2 and shorter[0] in _make_acronyms(longer)
        return (len(shorter[0]) - 4, "One name is the other's acronym") if is_acronym else None
    if len(shorter) == len(longer) and all(map(str.startswith, longer, shorter)):
        return 2, "One name abbreviates the other"
    if fuzz.ratio(" ".join(one), " ".join(other)) >= 92:
        return 1, "Nearly the same name"
    return None
