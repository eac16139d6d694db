from django.db import models
from django.db.models import F, Q

from papers.models.base import ChangeLoggedModel
from papers.models.paper import Paper
from papers.models.querysets import ChunkQuerySet


class Chunk(ChangeLoggedModel):
    """A passage of a paper's full text."""

    paper = models.ForeignKey(
        Paper, on_delete=models.CASCADE, related_name="chunks", db_index=False
    )
    index = models.PositiveIntegerField()
    section = models.TextField(blank=True, help_text="Headings, outermost first, joined by :::")
    text = models.TextField()
    start_char = models.PositiveIntegerField()
    end_char = models.PositiveIntegerField()
    excerpt = models.BooleanField(default=False, help_text="The source cut this passage short.")

    objects = ChunkQuerySet.as_manager()

    class Meta:
        ordering = ["paper_id", "index"]
        constraints = [
            models.UniqueConstraint(name="chunk_index_once", fields=["paper", "index"]),
            models.CheckConstraint(
                name="chunk_offsets",
                condition=Q(end_char__gte=F("start_char")),
                violation_error_message="A chunk cannot end before it starts.",
            ),
        ]

    def __str__(self) -> str:
        return f"Chunk {self.index} of paper {self.paper_id}"
