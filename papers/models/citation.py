from django.db import models

from papers.models.base import ChangeLoggedModel
from papers.models.paper import Paper


class Citation(ChangeLoggedModel):
    """One reference. `papers.selectors.citations` resolves its target at read time."""

    paper = models.ForeignKey(Paper, on_delete=models.CASCADE, related_name="references")
    position = models.PositiveIntegerField(default=0)
    scheme = models.CharField(max_length=30, blank=True)
    value = models.CharField(max_length=500, blank=True)
    title = models.TextField(blank=True)
    title_key = models.TextField(
        blank=True, editable=False, help_text="Empty if the title is too short to be unique."
    )
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    text = models.TextField(blank=True, help_text="The reference as printed.")
    incoming = models.BooleanField(default=False, help_text="The work described cites this paper.")

    class Meta:
        verbose_name = "reference"
        ordering = ["paper_id", "position"]
        indexes = [
            models.Index(name="citation_identifier", fields=["value", "scheme"]),
            models.Index(name="citation_title", fields=["title_key"]),
        ]

    def __str__(self) -> str:
        return self.text or self.title or f"{self.scheme}:{self.value}"
