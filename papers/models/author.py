from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from papers.bibliography.record import Name
from papers.models.base import ChangeLoggedModel, Entity
from papers.models.querysets import EntityManager, LiveManager


class NameParts(models.Model):
    given = models.TextField(blank=True)
    family = models.TextField(blank=True)
    suffix = models.TextField(blank=True)
    literal = models.TextField(blank=True, help_text="An organisation's name, never split.")

    class Meta:
        abstract = True

    @property
    def name_parts(self) -> Name:
        return Name(self.given, self.family, self.suffix, self.literal)


class Author(Entity, NameParts):
    """A person, or an organisation credited on papers."""

    name = models.TextField(editable=False)
    name_key = models.TextField(editable=False, db_index=True)
    sort_key = models.TextField(editable=False, db_index=True, help_text="Family name first.")
    split_guessed = models.BooleanField(
        default=False, editable=False, help_text="The split into given and family name is inferred."
    )
    paper_count = models.PositiveIntegerField(default=0, editable=False, help_text="Public papers.")

    all_objects: ClassVar[EntityManager[Self]] = EntityManager()
    objects: ClassVar[LiveManager[Self]] = LiveManager()

    class Meta(Entity.Meta):
        indexes = [models.Index(name="author_paper_count", fields=["paper_count", "id"])]
        constraints = [
            *Entity.Meta.constraints,
            models.CheckConstraint(name="author_has_name", condition=~Q(name="")),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("papers:author-detail", args=[self.pk])


class AuthorAlias(ChangeLoggedModel):
    """Another spelling under which imports find the author."""

    author = models.ForeignKey(Author, on_delete=models.CASCADE, related_name="aliases")
    name = models.TextField()
    key = models.TextField(editable=False)
    private = models.BooleanField(
        default=False,
        help_text="A former name that is never shown: imports print the current name instead.",
    )

    class Meta:
        verbose_name_plural = "author aliases"
        constraints = [models.UniqueConstraint(name="author_alias_once", fields=["key", "author"])]

    def __str__(self) -> str:
        return self.name


class AuthorIdentifier(ChangeLoggedModel):
    """An ORCID or a source's id for a person. Ids can contain a name: only ORCIDs are public."""

    author = models.ForeignKey(Author, on_delete=models.CASCADE, related_name="identifiers")
    scheme = models.CharField(max_length=30)
    value = models.CharField(max_length=500)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="author_identifier_once", fields=["value", "scheme"])
        ]

    def __str__(self) -> str:
        return f"{self.scheme}:{self.value}"


class Authorship(ChangeLoggedModel, NameParts):
    """An author's position on one paper, with the name as printed there."""

    paper = models.ForeignKey(
        "Paper", on_delete=models.CASCADE, related_name="authorships", db_index=False
    )
    author = models.ForeignKey(
        Author, on_delete=models.PROTECT, related_name="authorships", db_index=False
    )
    position = models.PositiveIntegerField(help_text="From 0.")
    affiliation = models.TextField(blank=True)
    matched_by_name = models.BooleanField(
        default=True, help_text="The author was matched by name, not by an ORCID or other id."
    )

    class Meta:
        ordering = ["paper_id", "position"]
        constraints = [
            models.UniqueConstraint(name="one_author_a_position", fields=["paper", "position"]),
            models.UniqueConstraint(name="one_position_an_author", fields=["author", "paper"]),
        ]

    def __str__(self) -> str:
        return str(self.name_parts)
