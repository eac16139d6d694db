"""The ordered log behind history, undo, the change feed, OAI-PMH and the search index."""

from django.apps import apps
from django.db import models
from django.db.models import Q
from django.utils import timezone

from papers.models.base import Entity


class EntityType(models.TextChoices):
    PAPER = "paper"
    AUTHOR = "author"
    VENUE = "venue"

    @property
    def model(self) -> type[Entity]:
        return apps.get_model("papers", self.value)


class Batch(models.Model):
    """One operation, undone as a whole: an edit, a merge, an import run."""

    kind = models.CharField(max_length=20, help_text="import, edit, merge, split, delete, undo…")
    actor = models.TextField(blank=True, help_text="A user's or token's name; empty for a command.")
    summary = models.TextField(blank=True)
    details = models.JSONField(default=dict, blank=True, help_text="An import's files and counts.")
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(
        null=True, blank=True, help_text="Empty for an import that is running or was interrupted."
    )
    undone_by = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.PROTECT, related_name="undoes"
    )

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.summary or self.kind


class Change(models.Model):
    """A change to one entity. Writers are serialized, so `seq` is in commit order without gaps."""

    class Action(models.TextChoices):
        CREATED = "created"
        UPDATED = "updated"
        REMOVED = "removed", "Removed from the database"
        # Nothing to undo: a direct ORM write, or a consequence of another entity's change.
        CHANGED = "changed"

    class PublicEvent(models.TextChoices):
        CREATED = "created"
        UPDATED = "updated"
        DELETED = "deleted"
        MERGED = "merged"

    seq = models.BigAutoField(primary_key=True)
    batch = models.ForeignKey(
        Batch, null=True, blank=True, on_delete=models.PROTECT, related_name="changes"
    )
    at = models.DateTimeField()
    type = models.CharField(max_length=10, choices=EntityType)
    entry_id = models.BigIntegerField()
    action = models.CharField(max_length=10, choices=Action)
    announced = models.CharField(
        max_length=10,
        blank=True,
        choices=PublicEvent,
        help_text="The change feed's event, if any. Hiding is published as a deletion.",
    )
    merged_into = models.BigIntegerField(null=True, blank=True)
    before = models.JSONField(null=True, blank=True, help_text="The changed fields' old values.")
    after = models.JSONField(null=True, blank=True, help_text="The changed fields' new values.")

    class Meta:
        indexes = [
            models.Index(name="change_entry", fields=["type", "entry_id"]),
            models.Index(name="change_time", fields=["at", "seq"]),
            models.Index(name="change_unannounced", fields=["seq"], condition=Q(announced="")),
            models.Index(name="change_removed", fields=["type"], condition=Q(action="removed")),
        ]
        constraints = [
            models.CheckConstraint(name="change_type", condition=Q(type__in=EntityType.values))
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.entry_id} {self.action}"
