"""Queries over version links. A link is stored on either paper and applies to both."""

from django.db.models import QuerySet

from papers.db.bulk import select_rows
from papers.models import Paper, VersionLink


def get_version_ids(paper_id: int) -> list[int]:
    """Return the sorted ids of the papers linked to `paper_id`, whatever their status."""
    rows = select_rows(VersionLink, ["other_id"], "paper_id", [paper_id])
    rows += select_rows(VersionLink, ["paper_id"], "other_id", [paper_id])
    return sorted({row[0] for row in rows})


def get_other_versions(paper_id: int, *, include_hidden: bool = False) -> QuerySet[Paper]:
    papers = Paper.objects.all() if include_hidden else Paper.objects.public()
    return papers.filter(pk__in=get_version_ids(paper_id))
