"""Builds the rows of the merge view's comparison table."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import Max, Min
from django.utils.text import capfirst

from papers.admin.diff import Segment, diff_side_by_side
from papers.bibliography.dates import format_iso_date
from papers.bibliography.fields import get_field_names
from papers.bibliography.record import Name
from papers.bibliography.text.pluralization import format_count
from papers.db.bulk import Row
from papers.models import Author, Paper, Status, Venue
from papers.models.base import LIVE

MAX_LISTED_VALUES = 6
_MERGEABLE_FIELDS = get_field_names(mergeable=True)
_LABELS = {field.name: str(field.verbose_name) for field in Paper._meta.fields} | {
    "year": "Date",
    "container": "Journal or volume",
    "chunks": "Full text",
    "url": "URL",
}


class ComparisonRow(NamedTuple):
    field: str
    label: str
    survivor_lines: list[str]
    duplicate_lines: list[str]
    needs_choice: bool  # The curator chooses which of the two values the survivor gets.

    @property
    def segments(self) -> tuple[list[Segment], list[Segment]]:
        """The two values to choose from, with the differing words marked."""
        return diff_side_by_side(self.survivor_lines[0], self.duplicate_lines[0])


def compare_entities(survivor: Any, duplicate: Any) -> list[ComparisonRow]:
    sides = _DESCRIBERS[type(survivor)](survivor, duplicate)
    rows = []
    for field in sides[0]:
        left, right = (_to_lines(side[field]) for side in sides)
        if left or right:
            label = capfirst(_LABELS.get(field, field.replace("_", " ")))
            # Chunks and references are displayed as counts, so equal lines can hide a difference.
            may_differ = left != right or field in ("chunks", "references")
            is_mergeable = isinstance(survivor, Paper) and field in _MERGEABLE_FIELDS
            needs_choice = bool(is_mergeable and may_differ and left and right)
            rows.append(ComparisonRow(field, label, left, right, needs_choice))
    return rows


def describe_lost_visibility(survivor: Paper, duplicate: Paper) -> str:
    """Name what is public now and will be private after the merge, or return ""."""
    papers = (survivor, duplicate)
    public = [paper for paper in papers if paper.status == Status.PUBLIC]
    if len(public) == 1:
        return f"paper #{public[0].pk}, as the other is hidden"
    is_unpublished = any(paper.text_hidden and "text_hidden" in paper.origins for paper in papers)
    if is_unpublished and any(paper.has_full_text for paper in papers):
        return ""  # A merge prefers public text to an import's unpublished text.
    if any(paper.text_hidden for paper in papers):
        has_text = (p.has_full_text or (p.pdf_public and not p.text_hidden) for p in public)
        return "the text or PDF, as one paper’s text is hidden" if any(has_text) else ""
    is_replaced = public and duplicate.pdf_public and survivor.pdf and not survivor.pdf_public
    return "the PDF, as the one that stays is private" if is_replaced else ""


def _to_lines(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item not in (None, "")]


def _format_nonzero_count(count: int, noun: str) -> str:
    return format_count(count, noun) if count else ""


def _describe_paper(paper: Paper) -> Row:
    pdf_visibility = "published" if paper.pdf_public else "private"
    return {name: getattr(paper, name) for name in _MERGEABLE_FIELDS} | {
        "authors": ", ".join(name for _, name in paper.byline),
        "editors": ", ".join(str(Name(**editor)) for editor in paper.editors),
        "kind": paper.get_kind_display(),
        "year": format_iso_date(paper.year, paper.month, paper.day),
        "chunks": _format_nonzero_count(paper.chunks.count(), "chunk"),
        "references": _format_nonzero_count(paper.references.count(), "reference"),
        "identifiers": list(paper.identifiers.all()),
        "links": [link["url"] for link in paper.links],
        "keywords": "; ".join(paper.keywords),
        "reviews": _format_nonzero_count(paper.reviews.count(), "review"),
        "attached_file": f"A {pdf_visibility} PDF" if paper.pdf else "",
        "sources": sorted(set(paper.sources.values_list("source", flat=True))),
        "state": [paper.status, "text hidden" * paper.text_hidden, "retracted" * paper.retracted],
    }


def _describe_papers(*papers: Paper) -> list[Row]:
    sides = [_describe_paper(paper) for paper in papers]
    # Equal bylines can differ in author ids or affiliations, and a merge keeps only one list.
    if sides[0]["authors"] == sides[1]["authors"]:
        texts = [_format_authorships(paper) for paper in papers]
        if texts[0] != texts[1]:
            sides[0]["authors"], sides[1]["authors"] = texts
    return sides


def _format_authorships(paper: Paper) -> str:
    return "; ".join(
        ", ".join(filter(None, (f"{row} #{row.author_id}", row.affiliation)))
        for row in paper.authorships.all()
    )


def _format_year_range(first: int | None, last: int | None) -> str:
    return f"{first}–{last}" if first != last else str(first or "")


def _format_most_common(values: list[str | None]) -> list[str]:
    counts = Counter(filter(None, values))
    return [f"{text} ({count})" for text, count in counts.most_common(MAX_LISTED_VALUES)]


def _describe_authors(*authors: Author) -> list[Row]:
    sides, coauthor_counts = [], []
    for author in authors:
        rows = list(
            author.authorships.filter(paper__status__in=LIVE)
            .order_by("-paper__year", "-paper_id")
            .values_list(
                "paper__title", "paper__year", "paper__venue__name", "paper__byline", "affiliation"
            )
        )
        years = [row[1] for row in rows if row[1]]
        coauthors = Counter((pk, name) for row in rows for pk, name in row[3] if pk != author.pk)
        coauthor_counts.append(coauthors)
        top_coauthors, latest = coauthors.most_common(MAX_LISTED_VALUES), rows[:MAX_LISTED_VALUES]
        side = {
            "name": author.name,
            "other_spellings": list(author.aliases.all()),
            "identifiers": list(author.identifiers.all()),
            "papers": format_count(len(rows), "paper"),
            "years": _format_year_range(min(years, default=None), max(years, default=None)),
            "affiliations": _format_most_common([row[4] for row in rows]),
            "venues": _format_most_common([row[2] for row in rows]),
            "shared_co-authors": "",
            "co-authors": [f"{name} ({count})" for (_, name), count in top_coauthors],
            "latest_papers": [f"{title} ({year or 'no year'})" for title, year, *_ in latest],
        }
        sides.append(side)
    shared = (coauthor_counts[0] & coauthor_counts[1]).most_common(20)
    names = ", ".join(name for (_, name), _ in shared)
    return [side | {"shared_co-authors": names} for side in sides]


def _describe_venue(venue: Venue) -> Row:
    papers = Paper.objects.filter(venue=venue)
    titles = papers.order_by("-year").values_list("title", flat=True)
    return {
        "name": venue.name,
        "full_name": venue.full_name,
        "kind": venue.get_kind_display(),
        "url": venue.get_absolute_url(),
        "other_names": list(venue.aliases.exclude(key=venue.name_key)[:20]),
        "papers": format_count(venue.paper_count, "public paper"),
        "years": _format_year_range(**papers.aggregate(first=Min("year"), last=Max("year"))),
        "latest_papers": list(titles[:MAX_LISTED_VALUES]),
    }


_DESCRIBERS: dict[type, Any] = {
    Paper: _describe_papers,
    Author: _describe_authors,
    Venue: lambda *venues: [_describe_venue(venue) for venue in venues],
}
