from django.db import models

from papers.models.base import ChangeLoggedModel
from papers.models.paper import Paper


class Review(ChangeLoggedModel):
    paper = models.ForeignKey(Paper, on_delete=models.CASCADE, related_name="reviews")
    position = models.PositiveIntegerField(default=0)
    key = models.TextField(blank=True, help_text="The source's id for it.")
    kind = models.TextField(default="review")
    title = models.TextField(blank=True)
    reviewer = models.TextField(blank=True)
    text = models.TextField(blank=True)
    rating = models.FloatField(null=True, blank=True)
    rating_label = models.TextField(blank=True)
    confidence = models.FloatField(null=True, blank=True)
    confidence_label = models.TextField(blank=True)

    class Meta:
        ordering = ["paper_id", "position"]

    def __str__(self) -> str:
        return self.title or self.kind.capitalize()
