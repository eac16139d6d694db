"""Stores an import's problems so that each is listed once and stays dismissed."""

from collections.abc import Hashable
from dataclasses import asdict

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from papers.bibliography.text.sanitization import sanitize_line
from papers.importers.report import ImportIssue
from papers.models import Batch, ImportProblem


def store_problems(batch: Batch, issues: list[ImportIssue]) -> None:
    if not issues:
        return
    paper_ids = {issue.paper_id for issue in issues if issue.paper_id}
    files = {issue.file for issue in issues}
    earlier = ImportProblem.objects.filter(repeats=None).exclude(batch=batch)
    earlier = earlier.filter(Q(paper_id__in=paper_ids) | Q(paper_id=None, file__in=files))
    first_ids = {_get_identity(problem, problem.paper_id): problem.pk for problem in earlier}
    ImportProblem.objects.bulk_create(
        ImportProblem(
            batch=batch,
            repeats_id=first_ids.get(_get_identity(issue, issue.paper_id))
            # Version 0.1.0 stored a reader's warnings without `paper_id`.
            or first_ids.get(_get_identity(issue, None)),
            **asdict(issue),
        )
        for issue in issues
    )


def _get_identity(problem: ImportIssue | ImportProblem, paper_id: int | None) -> Hashable:
    """Prefer `paper_id` to the location, whose line number changes when the file is edited."""
    return paper_id or (problem.file, problem.place), problem.code, sanitize_line(problem.value)


def set_dismissed(problems: QuerySet[ImportProblem], dismissed: bool) -> int:
    """Set `dismissed` on the first occurrences of `problems`. Return the number changed."""
    first_ids = problems.values(first=Coalesce("repeats_id", "id"))
    changing = ImportProblem.objects.filter(pk__in=first_ids, dismissed=not dismissed)
    return changing.update(dismissed=dismissed)
