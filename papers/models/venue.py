from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from papers.bibliography.record import VenueKind
from papers.models.base import ChangeLoggedModel, Entity
from papers.models.querysets import EntityManager, LiveManager


class Venue(Entity):
    """A series, such as ECAL. An edition is a venue and a year."""

    name = models.TextField(help_text="The short name that lists show.")
    full_name = models.TextField(blank=True)
    slug = models.SlugField(max_length=100, unique=True)
    kind = models.CharField(
        max_length=20, blank=True, choices=[(kind.value, kind.capitalize()) for kind in VenueKind]
    )
    name_key = models.TextField(editable=False, db_index=True)
    paper_count = models.PositiveIntegerField(default=0, editable=False, help_text="Public papers.")

    # The first manager is the default, and `dumpdata` and uniqueness checks need all rows.
    all_objects: ClassVar[EntityManager[Self]] = EntityManager()
    objects: ClassVar[LiveManager[Self]] = LiveManager()

    class Meta(Entity.Meta):
        constraints = [
            *Entity.Meta.constraints,
            models.CheckConstraint(name="venue_has_name", condition=~Q(name="") & ~Q(slug="")),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("papers:venue-detail", args=[self.slug])


class VenueAlias(ChangeLoggedModel):
    """A name under which imports find the venue. Its own name is one of them."""

    venue = models.ForeignKey(Venue, on_delete=models.CASCADE, related_name="aliases")
    name = models.TextField()
    key = models.TextField(unique=True, editable=False)

    class Meta:
        verbose_name_plural = "venue aliases"

    def __str__(self) -> str:
        return self.name
