"""QuerySets and managers that filter by status and visibility."""

from typing import TYPE_CHECKING, Self

from django.db import models

from papers.models.base import LIVE, EntityT, Status

if TYPE_CHECKING:
    from papers.models.chunk import Chunk  # noqa: F401


class EntityQuerySet(models.QuerySet[EntityT]):
    def public(self) -> Self:
        """An entity with `paper_count` is public only while it has a public paper."""
        public = self.filter(status=Status.PUBLIC)
        return public.filter(paper_count__gt=0) if hasattr(self.model, "paper_count") else public


class EntityManager(models.Manager[EntityT]):
    def get_queryset(self) -> EntityQuerySet[EntityT]:
        return EntityQuerySet(self.model, using=self._db)

    def public(self) -> models.QuerySet[EntityT]:
        return self.get_queryset().public()


class LiveManager(EntityManager[EntityT]):
    """Excludes deleted and merged entities."""

    def get_queryset(self) -> EntityQuerySet[EntityT]:
        return super().get_queryset().filter(status__in=LIVE)

    def public(self) -> models.QuerySet[EntityT]:
        """Omits the redundant `status IN (…)`, so that the query has one condition on `status`."""
        return super().get_queryset().public()


class ChunkQuerySet(models.QuerySet["Chunk"]):
    def public(self) -> Self:
        return self.filter(paper__status=Status.PUBLIC, paper__text_hidden=False)
