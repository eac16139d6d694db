"""Finds papers that may be duplicates, or versions of one work."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz import fuzz

from papers.bibliography.identifiers import SINGLE_SCHEMES
from papers.bibliography.match_keys import make_name_key, make_title_key
from papers.bibliography.record import Kind
from papers.bibliography.text.pluralization import format_count
from papers.changelog.operations import are_linked
from papers.changelog.tracking import TrackedEntity
from papers.changelog.unit_of_work import UnitOfWork
from papers.db.bulk import iter_batches
from papers.duplicates import blocking
from papers.duplicates.blocking import MIN_WEIGHT, IdPair, Pair, iter_blocks
from papers.models import Identifier, Paper
from papers.models.base import LIVE

_MIN_RATIO = 85
_PAIR_BATCH_SIZE = 5000
_MIN_TITLE_LENGTH = 25  # A shorter title, such as "Introduction", identifies no paper.
_NUMERAL = re.compile(r"\d+|\b[ivx]{1,4}\b")


def find_pairs() -> Iterator[Pair]:
    shared = _find_shared_identifiers()
    for batch in iter_batches(sorted(_find_similar_titles() | shared.keys()), _PAIR_BATCH_SIZE):
        papers = UnitOfWork().papers
        papers.load((paper_id for ids in batch for paper_id in ids), "identifiers", "versions")
        for ids in batch:
            one, other = papers.loaded.get(ids[0]), papers.loaded.get(ids[1])
            if not (one and other) or _is_decided(one, other):
                continue
            evidence = [*sorted(shared.get(ids, ())), *_iter_evidence(one, other)]
            weight = sum(weight for weight, _ in evidence)
            if weight >= MIN_WEIGHT or ids in shared:
                yield blocking.make_pair(ids, weight, [reason for _, reason in evidence if reason])


def _find_shared_identifiers() -> dict[IdPair, list[tuple[float, str]]]:
    live = Identifier.objects.filter(paper__status__in=LIVE)
    unowned_values = live.exclude(role=Identifier.Role.OWN).values("value")
    rows = live.filter(value__in=unowned_values).values_list("scheme", "value", "paper_id")
    shared = defaultdict(list)
    keyed_members = ((row[:2], row) for row in rows.iterator())
    for _, members in iter_blocks(keyed_members):
        for (scheme, value, one), (*_, other) in blocking.iter_pairs(members):
            shared[one, other].append((4.0, f"Both have {scheme}:{value}"))
    return shared


def _get_family_names(byline: list[list[str]]) -> list[str]:
    return [make_name_key(name.rpartition(" ")[2]) for _, name in byline]


def _iter_keyed_members() -> Iterator[tuple[str, tuple[str, int]]]:
    """Yield (key, member). A typo changes one end of a title; a new title keeps the authors."""
    columns = "id", "title_key", "byline", "year"
    for paper_id, title, byline, year in blocking.iter_live_rows(Paper, *columns):
        families, letters = _get_family_names(byline[:20]), title.replace(" ", "")
        keys = [f"T{letters}" if len(title) >= _MIN_TITLE_LENGTH else f"T{letters} {year}"]
        if families:
            keys += [f"S{families[0]} {letters[:12]}", f"E{families[0]} {letters[-12:]}"]
        if len(families) > 1:
            keys.append(f"A{' '.join(sorted(families))}")
        member = title, paper_id
        yield from ((key, member) for key in keys)


def _find_similar_titles() -> set[IdPair]:
    return {
        (min(one_id, other_id), max(one_id, other_id))
        for _, members in iter_blocks(_iter_keyed_members())
        for (one, one_id), (other, other_id) in blocking.iter_pairs(members)
        if _compare_titles(one, other)
    }


def _compare_titles(one: str, other: str) -> tuple[float, str] | None:
    if one.replace(" ", "") == other.replace(" ", ""):
        return (3 if len(one) >= _MIN_TITLE_LENGTH else -0.5), "The same title"
    shorter, longer = sorted((one, other), key=len)
    is_affix = longer.startswith(shorter) or longer.endswith(shorter)
    if is_affix and len(shorter) >= _MIN_TITLE_LENGTH:
        similarity = 1.0, "One title is part of the other"
    elif (ratio := max(fuzz.ratio(one, other), fuzz.token_sort_ratio(one, other))) >= _MIN_RATIO:
        similarity = (ratio - 90) / 4, "Nearly the same title"
    else:
        return None
    # "Part I" and "Part II", or a task's reports of two years, are similar but distinct.
    numerals = [set(_NUMERAL.findall(title)) for title in (one, other)]
    return None if all(numerals) and numerals[0] != numerals[1] else similarity


def _is_decided(one: TrackedEntity, other: TrackedEntity) -> bool:
    """Whether the papers are linked as versions, or a curator has unlinked them."""
    return are_linked(one, other) or all("versions" in item["curated"] for item in (one, other))


def _get_identifier_values(paper: TrackedEntity, scheme: str) -> set[str]:
    return {row["value"] for row in paper.identifiers if row["scheme"] == scheme}


def _iter_evidence(one: TrackedEntity, other: TrackedEntity) -> Iterator[tuple[float, str]]:
    yield _compare_titles(one["title_key"], other["title_key"]) or (-4, "The titles differ")

    families = [set(_get_family_names(paper["byline"])) for paper in (one, other)]
    if not all(families):
        yield -1.5, "No authors to compare"
    elif families[0] == families[1]:
        yield 2, "The same authors"
    elif common := len(families[0] & families[1]):
        share = common / len(families[0] | families[1])
        yield 3 * share - 1, f"{format_count(common, 'author')} in common"
    else:
        yield -5, "No author in common"

    if one["abstract"] and other["abstract"]:
        openings = (make_title_key(paper["abstract"][:400]) for paper in (one, other))
        is_similar = fuzz.ratio(*openings) >= _MIN_RATIO
        yield (2, "Nearly the same abstract") if is_similar else (-1.5, "The abstracts differ")

    gap = abs(one["year"] - other["year"]) if one["year"] and other["year"] else 0
    if (one["kind"] == Kind.PREPRINT) != (other["kind"] == Kind.PREPRINT):
        yield 1 - max(0, gap - 2), "One is a preprint: they may be versions of one work"
        return
    if gap:
        yield -min(1 + gap / 2, 4), f"Published in {one['year']} and {other['year']}"
    if one["venue_id"] and other["venue_id"]:
        is_same_venue = one["venue_id"] == other["venue_id"]
        yield (0.5, "The same venue") if is_same_venue else (-1, "Different venues")
    if one["pages"] and other["pages"]:
        yield (1, "The same pages") if one["pages"] == other["pages"] else (-1, "Different pages")
    for scheme in SINGLE_SCHEMES:
        values = [_get_identifier_values(paper, scheme) for paper in (one, other)]
        if all(values) and not values[0] & values[1]:
            label = "DOI" if scheme == "doi" else f"{scheme} id"
            yield (-1.5 if all(families) else -4), f"Each has its own {label}"
            break
