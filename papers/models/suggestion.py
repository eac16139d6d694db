from typing import Any

from django.db import models
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from papers.models.base import LIVE
from papers.models.change import Change, EntityType
from papers.models.paper import SPECIAL_CASES, VersionLink


def _build_pending_filter(entity_type: str) -> Q:
    """Exclude pairs that are merged, linked or deleted. An undo makes them pending again."""
    first, second = OuterRef("first_id"), OuterRef("second_id")
    live = EntityType(entity_type).model._base_manager.filter(status__in=LIVE)
    pending = Q(Exists(live.filter(pk=first)), Exists(live.filter(pk=second)))
    if entity_type == EntityType.PAPER:
        for one, other in ((first, second), (second, first)):
            pending &= ~Q(Exists(VersionLink.objects.filter(paper=one, other=other)))
    return pending


def _get_resolved_entity_ids(entity_type: str) -> QuerySet[Any]:
    """Return ids such that every pair which is not pending contains one of them."""
    entities = EntityType(entity_type).model._base_manager
    removals = Change.objects.filter(type=entity_type, action=Change.Action.REMOVED)
    id_queries: list[QuerySet[Any]] = [removals.values("entry_id")]
    if entity_type == EntityType.PAPER:
        id_queries.append(VersionLink.objects.values("paper_id"))
    return entities.filter(SPECIAL_CASES["not_public"]).values("pk").union(*id_queries, all=True)


class SuggestionQuerySet(models.QuerySet["Suggestion"]):
    def open(self, *types: str) -> "SuggestionQuerySet":
        """Highest score first. With one type, PostgreSQL needs no table scan for page one."""
        pending = Q()
        for entity_type in types or EntityType.values:
            pending |= Q(type=entity_type) & _build_pending_filter(entity_type)
        return self.filter(pending, verdict="").order_by("-score", "id")

    def count_open(self, entity_type: str) -> int:
        """Subtract the few resolved pairs, because looking up both ids of each pair is slow."""
        total = self.filter(type=entity_type, verdict="").count()
        resolved_ids = _get_resolved_entity_ids(entity_type)
        if resolved_ids[:total].count() == total:  # Many, as after undoing an import.
            return self.open(entity_type).count()
        pairs = self.filter(type=entity_type).values("id")
        candidates = pairs.filter(first_id__in=resolved_ids).union(
            pairs.filter(second_id__in=resolved_ids)
        )
        # With `verdict` in the WHERE clause, SQLite would scan every pair through that index.
        resolved_count = Count("id", filter=Q(verdict="") & ~_build_pending_filter(entity_type))
        return total - self.filter(pk__in=candidates).aggregate(count=resolved_count)["count"]


class Suggestion(models.Model):
    """Two entities that may be duplicates, or that a curator marked as different."""

    class Verdict(models.TextChoices):
        DIFFERENT = "different", "These differ"

    type = models.CharField(max_length=10, choices=EntityType)
    # Not foreign keys, so that a verdict survives undoing and redoing an import.
    first_id = models.BigIntegerField()
    second_id = models.BigIntegerField()
    score = models.FloatField(default=0, help_text="A rank from 0 to 1, not a probability.")
    reasons = models.JSONField(default=list, blank=True)
    verdict = models.CharField(max_length=10, blank=True, choices=Verdict)
    decided_by = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)

    objects = SuggestionQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="suggestion_rank", fields=["verdict", "type", "-score", "id"])]
        constraints = [
            models.UniqueConstraint(
                name="suggestion_once", fields=["type", "first_id", "second_id"]
            ),
            models.CheckConstraint(
                name="suggestion_in_order", condition=Q(first_id__lt=F("second_id"))
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type.capitalize()}s {self.first_id} and {self.second_id}"
