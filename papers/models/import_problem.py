"""Errors and warnings of imports, listed for curators until they are dismissed."""

from django.db import models
from django.db.models import Exists, OuterRef, Q

from papers.models.change import Batch


class ImportProblemQuerySet(models.QuerySet["ImportProblem"]):
    def listed(self) -> "ImportProblemQuerySet":
        """Each first occurrence, unless every import that reported it has been undone."""
        repeats = ImportProblem.objects.filter(repeats=OuterRef("pk"), batch__undone_by=None)
        return self.filter(Q(batch__undone_by=None) | Exists(repeats), repeats=None)

    def open(self) -> "ImportProblemQuerySet":
        return self.listed().filter(dismissed=False)


class ImportProblem(models.Model):
    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="problems")
    file = models.TextField()
    place = models.TextField(blank=True)
    message = models.TextField()
    code = models.CharField(max_length=40, default="other")
    value = models.TextField(
        blank=True, help_text="Distinguishes it from other problems with the same code."
    )
    skipped = models.BooleanField(help_text="The record was not imported.")
    paper_id = models.BigIntegerField(null=True, blank=True)
    repeats = models.ForeignKey(
        "self",
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="The same problem in an earlier import, which stands for this one.",
    )
    dismissed = models.BooleanField(default=False)

    objects = ImportProblemQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="problem_first", fields=["paper_id"], condition=Q(repeats=None))
        ]

    def __str__(self) -> str:
        return self.message
