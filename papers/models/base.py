"""Abstract base models."""

from typing import Any, TypeVar

from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone


class Status(models.TextChoices):
    PUBLIC = "public"
    HIDDEN = "hidden"
    # These rows are kept, so that old URLs still respond and later imports do not recreate them.
    DELETED = "deleted"
    MERGED = "merged"


LIVE = (Status.PUBLIC, Status.HIDDEN)


class ChangeLoggedModel(models.Model):
    """A model whose `save()` commits in one transaction with its `Change` row."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic():
            super().save(*args, **kwargs)


class Entity(ChangeLoggedModel):
    """A paper, author or venue. Unlike `all_objects`, `objects` omits deleted and merged rows."""

    status = models.CharField(max_length=10, choices=Status, default=Status.PUBLIC)
    merged_into = models.ForeignKey(
        "self",
        null=True,
        blank=True,
        editable=False,
        on_delete=models.PROTECT,
        related_name="absorbed",
        help_text="The entity that this one was merged into.",
    )
    merged_into_id: int | None
    curated = models.JSONField(
        default=list, blank=True, editable=False, help_text="Fields that imports do not overwrite."
    )
    revision = models.BigIntegerField(
        default=0, editable=False, help_text="The seq of its latest change."
    )
    changed_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(name="%(class)s_status", condition=Q(status__in=Status.values)),
            models.CheckConstraint(
                name="%(class)s_merged_has_target",
                condition=Q(status=Status.MERGED, merged_into__isnull=False)
                | (~Q(status=Status.MERGED) & Q(merged_into__isnull=True)),
            ),
            models.CheckConstraint(
                name="%(class)s_not_merged_into_itself", condition=~Q(merged_into=models.F("id"))
            ),
        ]


EntityT = TypeVar("EntityT", bound=Entity)
