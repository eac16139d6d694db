from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from papers.bibliography.record import Kind
from papers.models.author import Author
from papers.models.base import ChangeLoggedModel, Entity
from papers.models.querysets import EntityManager, LiveManager
from papers.models.venue import Venue

KIND_LABELS = {
    Kind.ARTICLE: "Journal article",
    Kind.CONFERENCE: "Conference paper",
    Kind.PREPRINT: "Preprint",
    Kind.BOOK: "Book",
    Kind.CHAPTER: "Chapter",
    Kind.THESIS: "Thesis",
    Kind.REPORT: "Report",
    Kind.OTHER: "Other",
}

# The admin's work lists. Each condition has a partial index, so that none scans every paper.
SPECIAL_CASES = {
    "no_abstract": Q(abstract=""),
    "no_year": Q(year=None),
    "no_authors": Q(byline=[]),
    "no_venue": Q(venue=None),
    "not_public": ~Q(status="public"),
    "retracted": Q(retracted=True),
    "text_hidden": Q(text_hidden=True),
    "pdf_waiting": ~Q(pdf="") & Q(pdf_public=False),
}


class Paper(Entity):
    title = models.TextField()
    abstract = models.TextField(blank=True)
    kind = models.CharField(
        max_length=20, blank=True, choices=[(k.value, label) for k, label in KIND_LABELS.items()]
    )
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    month = models.PositiveSmallIntegerField(null=True, blank=True)
    day = models.PositiveSmallIntegerField(null=True, blank=True)
    authors = models.ManyToManyField(Author, through="Authorship", related_name="papers")
    editors = models.JSONField(
        default=list, blank=True, help_text="Names, each with given, family, suffix or literal."
    )
    venue = models.ForeignKey(
        Venue,
        null=True,
        blank=True,
        on_delete=models.PROTECT,
        related_name="papers",
        db_index=False,
    )
    container = models.TextField(blank=True, help_text="The journal or volume title as printed.")
    volume = models.TextField(blank=True)
    issue = models.TextField(blank=True)
    pages = models.TextField(blank=True)
    publisher = models.TextField(blank=True)
    isbn = models.TextField("ISBN", blank=True)
    issn = models.TextField("ISSN", blank=True)
    language = models.TextField(blank=True)
    keywords = models.JSONField(default=list, blank=True)
    links = models.JSONField(default=list, blank=True, help_text="Each with a kind and a url.")
    decision = models.TextField(blank=True)
    citation_count = models.PositiveIntegerField(
        null=True, blank=True, help_text="As the source counted it."
    )
    normalized_citation_count = models.FloatField(null=True, blank=True)
    retracted = models.BooleanField(default=False)
    retraction_notice = models.TextField(blank=True)
    text_hidden = models.BooleanField(
        default=False, help_text="Keep the full text and PDF private."
    )
    pdf = models.FileField("PDF", upload_to="pdf/", blank=True, max_length=200)
    pdf_public = models.BooleanField("PDF is public", default=False)
    cite_key = models.CharField(
        max_length=120, editable=False, help_text="Assigned once. Lower case, as BibTeX compares."
    )

    origins = models.JSONField(
        default=dict, blank=True, editable=False, help_text="The source that supplied each field."
    )
    derived = models.JSONField(
        default=list, blank=True, editable=False, help_text="Fields with inferred values."
    )

    # Denormalized on every write, so that a list of papers needs one query.
    byline = models.JSONField(
        default=list, blank=True, editable=False, help_text="[author id, printed name] pairs."
    )
    doi = models.TextField("DOI", blank=True, editable=False)
    arxiv_id = models.TextField("arXiv id", blank=True, editable=False)
    has_full_text = models.BooleanField(default=False, editable=False, help_text="Public text.")
    has_pdf = models.BooleanField(default=False, editable=False, help_text="A public file or link.")
    title_key = models.TextField(editable=False, db_index=True)
    match_key = models.BigIntegerField(default=0, editable=False, db_index=True)

    all_objects: ClassVar[EntityManager[Self]] = EntityManager()
    objects: ClassVar[LiveManager[Self]] = LiveManager()

    class Meta(Entity.Meta):
        indexes = [
            models.Index(name="paper_edition", fields=["venue", "year", "status"]),
            *(
                models.Index(name=f"paper_{name}", fields=["status", "id"], condition=condition)
                for name, condition in SPECIAL_CASES.items()
            ),
        ]
        constraints = [
            *Entity.Meta.constraints,
            models.UniqueConstraint(name="paper_cite_key_once", fields=["cite_key"]),
            models.CheckConstraint(name="paper_has_title", condition=~Q(title="")),
            models.CheckConstraint(
                name="paper_kind", condition=Q(kind__in=["", *(kind.value for kind in Kind)])
            ),
            models.CheckConstraint(
                name="paper_year",
                condition=Q(year=None) | Q(year__range=(1, 9999)),
                violation_error_message="The year must be from 1 to 9999.",
            ),
            models.CheckConstraint(
                name="paper_month",
                condition=Q(month=None) | Q(month__range=(1, 12), year__isnull=False),
                violation_error_message="The month must be from 1 to 12, and needs a year.",
            ),
            models.CheckConstraint(
                name="paper_day",
                condition=Q(day=None) | Q(day__range=(1, 31), month__isnull=False),
                violation_error_message="The day must be from 1 to 31, and needs a month.",
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("papers:paper-detail", args=[self.pk])


class Identifier(ChangeLoggedModel):
    class Role(models.TextChoices):
        OWN = "own", "Its own"
        NAMED = "named", "Of another version"
        DISPUTED = "disputed", "Also given to a different paper"

    paper = models.ForeignKey(Paper, on_delete=models.CASCADE, related_name="identifiers")
    scheme = models.CharField(max_length=30)
    value = models.CharField(max_length=500)
    role = models.CharField(max_length=10, choices=Role, default=Role.OWN)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="identifier_once", fields=["value", "scheme", "paper"]),
            models.UniqueConstraint(
                name="identifier_has_one_owner", fields=["value", "scheme"], condition=Q(role="own")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.scheme}:{self.value}"


class VersionLink(ChangeLoggedModel):
    """Two versions of one work, such as a preprint and its publication. It is symmetric."""

    paper = models.ForeignKey(
        Paper, on_delete=models.CASCADE, related_name="version_links", db_index=False
    )
    other = models.ForeignKey(Paper, on_delete=models.CASCADE, related_name="version_backlinks")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="version_link_once", fields=["paper", "other"]),
            models.CheckConstraint(name="version_is_other", condition=~Q(paper=models.F("other"))),
        ]

    def __str__(self) -> str:
        return f"{self.paper_id} ↔ {self.other_id}"


class SourceRecord(models.Model):
    """One source's record of a paper. For curators only: source files contain private notes."""

    paper = models.ForeignKey(Paper, on_delete=models.CASCADE, related_name="sources")
    source = models.TextField()
    key = models.CharField(max_length=600, help_text="The provider's id, else a content hash.")
    digest = models.BigIntegerField(help_text="A hash of the record as last imported.")
    match_key = models.BigIntegerField(db_index=True)
    file = models.TextField(blank=True)
    place = models.TextField(blank=True)
    data = models.JSONField(help_text="The Record, with its chunks' span in place of the chunks.")

    class Meta:
        constraints = [models.UniqueConstraint(name="source_record_once", fields=["key", "source"])]

    def __str__(self) -> str:
        return f"{self.source}: {self.key}"
