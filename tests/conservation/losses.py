"""Compares a file's expected records with the catalogue and the import's reported problems."""

import re
from collections import Counter, defaultdict

from rapidfuzz import fuzz, process

from papers.models import Paper
from tests.conservation.expected import (
    MIN_TITLE_SIMILARITY,
    extract_family_name,
    fold_name,
    fold_text,
    list_differences,
)

# Placeholders for omitted or withheld names.
_AUTHOR_PLACEHOLDER = re.compile(r"others|etal|anonymous(authors?)?|unknown|noauthornameavailable|")


class Catalogue:
    """The imported papers, indexed by title and identifier."""

    def __init__(self):
        related = ("authorships", "identifiers", "reviews", "references", "chunks")
        self.papers = list(Paper.objects.prefetch_related(*related))
        self.titles = [fold_text(paper.title) for paper in self.papers]
        self.papers_by_identifier = defaultdict(list)
        for paper in self.papers:
            for identifier in paper.identifiers.all():
                self.papers_by_identifier[identifier.scheme, identifier.value].append(paper)

    def find_candidates(self, record):
        """Return the papers that have the record's title, each with the titles' similarity."""
        matches = process.extract(
            fold_text(record.title),
            self.titles,
            scorer=fuzz.ratio,
            score_cutoff=MIN_TITLE_SIMILARITY,
            limit=None,
        )
        return [(self.papers[index], similarity) for _, similarity, index in matches]

    def count_shared_identifiers(self, record, paper):
        return sum(paper in self.papers_by_identifier[item] for item in record.identifiers.items())


def find_losses(records, problems):
    """Return a description of each item that is neither in the catalogue nor in `problems`."""
    catalogue = Catalogue()
    records_by_paper = defaultdict(list)
    unused_skips = [problem for problem in problems if problem["skipped"]]
    problem_texts = [f"{item['file']} {item['place']} {item['message']}" for item in problems]
    losses = []
    for record in records:
        label = f"{record.locators[0]} {record.title[:60]!r}"
        record_problems = [problems[index] for index in _find_mentions(problem_texts, record)]
        if skip := next((item for item in record_problems if item in unused_skips), None):
            unused_skips.remove(skip)
            continue
        paper = _choose_paper(catalogue, record, records_by_paper)
        if paper is None:
            losses.append(f"{label}: missing record")
            continue
        for other in records_by_paper[paper]:
            if differences := list_differences(record, other):
                losses.append(f"{label}: joined to {other.locators[0]} despite {differences}")
        records_by_paper[paper].append(record)
        missing = [
            *_find_missing_authors(record, paper, record_problems),
            *_find_missing_reviews(record, paper),
            *_find_missing_references(record, paper, problems),
            *_find_missing_paragraphs(record, paper),
        ]
        losses += [f"{label}: missing {item}" for item in missing]
    # A record that the test's reader overlooks would otherwise go unchecked.
    losses += [f"unexpected skipped record: {problem}" for problem in unused_skips]
    losses += [
        f"unexpected paper: {item}" for item in catalogue.papers if not records_by_paper[item]
    ]
    return losses


def _find_mentions(texts, record):
    """Return the indexes of the `texts` that name `record`."""
    return [
        index
        for locator in filter(None, record.locators)
        for index, text in enumerate(texts)
        if locator in text and re.search(rf"(?<![\w-]){re.escape(locator)}(?![\w-])", text)
    ]


def _choose_paper(catalogue, record, records_by_paper):
    """Return the best candidate. Among equally good ones, prefer a paper without a record yet."""

    def rank_candidate(candidate):
        paper, similarity = candidate
        others = records_by_paper[paper]
        return (
            catalogue.count_shared_identifiers(record, paper),
            not any(list_differences(record, other) for other in others),
            -len(_find_missing_authors(record, paper, [])),
            not others,
            similarity,
            str(paper.year) in record.year,
        )

    candidates = catalogue.find_candidates(record)
    return max(candidates, key=rank_candidate)[0] if candidates else None


def _find_missing_authors(record, paper, problems):
    """Each distinct name needs an authorship of its own that contains its family name."""
    stored_names = [fold_name(str(authorship)) for authorship in paper.authorships.all()]
    names = {fold_text(name): name for name in record.authors}
    family_counts = Counter(
        extract_family_name(name)
        for folded, name in names.items()
        if not _AUTHOR_PLACEHOLDER.fullmatch(folded)
    )
    messages = fold_text(" ".join(problem["message"] for problem in problems))
    missing = [
        f"author {family!r} among {stored_names[:12]}"
        for family, count in family_counts.items()
        if sum(family in name for name in stored_names) < count and family not in messages
    ]
    if not missing and len(stored_names) < sum(
        count for family, count in family_counts.items() if family not in messages
    ):
        return [f"authors: {len(stored_names)} stored for {record.authors}"]
    return missing


def _find_missing_reviews(record, paper):
    """Each review needs a row of its own: two reviews with equal ratings are still two."""
    unmatched = list(paper.reviews.all())
    for review in record.reviews:
        for stored in unmatched:
            is_same = stored.rating == review.rating and review.key in ("", stored.key)
            if is_same and all(fold_text(text) in fold_text(stored.text) for text in review.texts):
                unmatched.remove(stored)
                break
        else:
            yield f"review {review.key!r} with rating {review.rating}"


def _find_missing_references(record, paper, problems):
    column = record.reference_column
    if column and any(_reports_unused_column(problem, column) for problem in problems):
        return []
    stored = [fold_text(f"{row.value} {row.title} {row.text}") for row in paper.references.all()]
    references = {fold_text(reference): reference for reference in record.references}
    missing = [
        f"reference {reference!r}"
        for folded, reference in references.items()
        if not any(folded in text for text in stored)
    ]
    if not missing and len(stored) < len(references):
        return [f"references: {len(stored)} stored for {len(references)}"]
    return missing


def _reports_unused_column(problem, column):
    prefix, _, columns = problem["message"].lower().partition(": ")
    return prefix == "columns not used" and column in columns.split(", ")


def _find_missing_paragraphs(record, paper):
    text = re.sub(r"\W", "", "".join(chunk.text for chunk in paper.chunks.all()))
    return [
        f"paragraph {paragraph[:60]!r}"
        for paragraph in record.paragraphs
        if re.sub(r"\W", "", paragraph) not in text
    ]
