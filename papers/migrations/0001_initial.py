import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="History shows its writes under this name.", max_length=150
                    ),
                ),
                ("can_write", models.BooleanField(default=False)),
                ("revoked", models.BooleanField(default=False)),
                (
                    "prefix",
                    models.CharField(editable=False, max_length=8, verbose_name="starts with"),
                ),
                ("digest", models.CharField(editable=False, max_length=128, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
            ],
            options={
                "verbose_name": "API token",
            },
        ),
        migrations.CreateModel(
            name="Author",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("public", "Public"),
                            ("hidden", "Hidden"),
                            ("deleted", "Deleted"),
                            ("merged", "Merged"),
                        ],
                        default="public",
                        max_length=10,
                    ),
                ),
                (
                    "curated",
                    models.JSONField(
                        blank=True,
                        default=list,
                        editable=False,
                        help_text="Fields that imports leave alone.",
                    ),
                ),
                (
                    "revision",
                    models.BigIntegerField(
                        default=0, editable=False, help_text="The number of its latest change."
                    ),
                ),
                (
                    "changed_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("given", models.TextField(blank=True)),
                ("family", models.TextField(blank=True)),
                ("suffix", models.TextField(blank=True)),
                (
                    "literal",
                    models.TextField(blank=True, help_text="An organisation's name, never split."),
                ),
                ("name", models.TextField(editable=False)),
                ("name_key", models.TextField(db_index=True, editable=False)),
                (
                    "sort_key",
                    models.TextField(db_index=True, editable=False, help_text="Family name first."),
                ),
                (
                    "split_guessed",
                    models.BooleanField(
                        default=False,
                        editable=False,
                        help_text="No source has said where the family name starts.",
                    ),
                ),
                (
                    "paper_count",
                    models.PositiveIntegerField(
                        default=0, editable=False, help_text="Public papers."
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        help_text="The live entry that took this one's place.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="papers.author",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("all_objects", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="AuthorAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("key", models.TextField(editable=False)),
                (
                    "private",
                    models.BooleanField(
                        default=False,
                        help_text="A former name that is never shown: imports print the current name instead.",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="papers.author",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "author aliases",
            },
        ),
        migrations.CreateModel(
            name="AuthorIdentifier",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scheme", models.CharField(max_length=30)),
                ("value", models.CharField(max_length=500)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identifiers",
                        to="papers.author",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Authorship",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("given", models.TextField(blank=True)),
                ("family", models.TextField(blank=True)),
                ("suffix", models.TextField(blank=True)),
                (
                    "literal",
                    models.TextField(blank=True, help_text="An organisation's name, never split."),
                ),
                ("position", models.PositiveIntegerField(help_text="From 0.")),
                ("affiliation", models.TextField(blank=True)),
                (
                    "matched_by_name",
                    models.BooleanField(
                        default=True,
                        help_text="No ORCID or other id ties this paper to this person.",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="authorships",
                        to="papers.author",
                    ),
                ),
            ],
            options={
                "ordering": ["paper_id", "position"],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        help_text="import, edit, merge, split, delete, undo…", max_length=20
                    ),
                ),
                (
                    "actor",
                    models.TextField(
                        blank=True, help_text="A user's or token's name; empty for a command."
                    ),
                ),
                ("summary", models.TextField(blank=True)),
                (
                    "details",
                    models.JSONField(
                        blank=True, default=dict, help_text="An import's files and counts."
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "finished_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Empty for an import that is running or was cut short.",
                        null=True,
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="undoes",
                        to="papers.batch",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("seq", models.BigAutoField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                (
                    "type",
                    models.CharField(
                        choices=[("paper", "Paper"), ("author", "Author"), ("venue", "Venue")],
                        max_length=10,
                    ),
                ),
                ("entry_id", models.BigIntegerField()),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("created", "Created"),
                            ("updated", "Updated"),
                            ("removed", "Removed from the database"),
                            ("changed", "Changed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "announced",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("created", "Created"),
                            ("updated", "Updated"),
                            ("deleted", "Deleted"),
                            ("merged", "Merged"),
                        ],
                        help_text="What the public saw: hiding is a deletion. Empty when it saw nothing.",
                        max_length=10,
                    ),
                ),
                ("merged_into", models.BigIntegerField(blank=True, null=True)),
                (
                    "before",
                    models.JSONField(
                        blank=True, help_text="The old values of what changed.", null=True
                    ),
                ),
                (
                    "after",
                    models.JSONField(
                        blank=True, help_text="The new values of what changed.", null=True
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="changes",
                        to="papers.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportProblem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.TextField()),
                ("place", models.TextField(blank=True)),
                ("message", models.TextField()),
                ("skipped", models.BooleanField(help_text="The record was not imported.")),
                ("paper_id", models.BigIntegerField(blank=True, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="problems",
                        to="papers.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Paper",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("public", "Public"),
                            ("hidden", "Hidden"),
                            ("deleted", "Deleted"),
                            ("merged", "Merged"),
                        ],
                        default="public",
                        max_length=10,
                    ),
                ),
                (
                    "curated",
                    models.JSONField(
                        blank=True,
                        default=list,
                        editable=False,
                        help_text="Fields that imports leave alone.",
                    ),
                ),
                (
                    "revision",
                    models.BigIntegerField(
                        default=0, editable=False, help_text="The number of its latest change."
                    ),
                ),
                (
                    "changed_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("title", models.TextField()),
                ("abstract", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("article", "Journal article"),
                            ("conference", "Conference paper"),
                            ("preprint", "Preprint"),
                            ("book", "Book"),
                            ("chapter", "Chapter"),
                            ("thesis", "Thesis"),
                            ("report", "Report"),
                            ("other", "Other"),
                        ],
                        max_length=20,
                    ),
                ),
                ("year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("month", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("day", models.PositiveSmallIntegerField(blank=True, null=True)),
                (
                    "editors",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Names, each with given, family, suffix or literal.",
                    ),
                ),
                (
                    "container",
                    models.TextField(
                        blank=True, help_text="The journal or volume title as printed."
                    ),
                ),
                ("volume", models.TextField(blank=True)),
                ("issue", models.TextField(blank=True)),
                ("pages", models.TextField(blank=True)),
                ("publisher", models.TextField(blank=True)),
                ("isbn", models.TextField(blank=True, verbose_name="ISBN")),
                ("issn", models.TextField(blank=True, verbose_name="ISSN")),
                ("language", models.TextField(blank=True)),
                ("keywords", models.JSONField(blank=True, default=list)),
                (
                    "links",
                    models.JSONField(
                        blank=True, default=list, help_text="Each with a kind and a url."
                    ),
                ),
                ("decision", models.TextField(blank=True)),
                (
                    "citation_count",
                    models.PositiveIntegerField(
                        blank=True, help_text="As the source counted it.", null=True
                    ),
                ),
                ("normalized_citation_count", models.FloatField(blank=True, null=True)),
                ("retracted", models.BooleanField(default=False)),
                ("retraction_notice", models.TextField(blank=True)),
                (
                    "text_hidden",
                    models.BooleanField(
                        default=False, help_text="Keep the full text and PDF private."
                    ),
                ),
                (
                    "pdf",
                    models.FileField(
                        blank=True, max_length=200, upload_to="pdf/", verbose_name="PDF"
                    ),
                ),
                ("pdf_public", models.BooleanField(default=False, verbose_name="PDF is public")),
                (
                    "cite_key",
                    models.CharField(
                        editable=False,
                        help_text="Assigned once. Lower case, as BibTeX compares.",
                        max_length=120,
                    ),
                ),
                (
                    "origins",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        editable=False,
                        help_text="The source that supplied each field.",
                    ),
                ),
                (
                    "derived",
                    models.JSONField(
                        blank=True,
                        default=list,
                        editable=False,
                        help_text="Fields that no source has stated.",
                    ),
                ),
                (
                    "byline",
                    models.JSONField(
                        blank=True,
                        default=list,
                        editable=False,
                        help_text="[author id, printed name] pairs.",
                    ),
                ),
                ("doi", models.TextField(blank=True, editable=False, verbose_name="DOI")),
                ("arxiv_id", models.TextField(blank=True, editable=False, verbose_name="arXiv id")),
                (
                    "has_full_text",
                    models.BooleanField(default=False, editable=False, help_text="Public text."),
                ),
                (
                    "has_pdf",
                    models.BooleanField(
                        default=False, editable=False, help_text="A public file or link."
                    ),
                ),
                ("title_key", models.TextField(db_index=True, editable=False)),
                ("match_key", models.BigIntegerField(db_index=True, default=0, editable=False)),
                (
                    "authors",
                    models.ManyToManyField(
                        related_name="papers", through="papers.Authorship", to="papers.author"
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        help_text="The live entry that took this one's place.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="papers.paper",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("all_objects", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Identifier",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scheme", models.CharField(max_length=30)),
                ("value", models.CharField(max_length=500)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("own", "Its own"),
                            ("named", "Of another version"),
                            ("disputed", "Also given to a different paper"),
                        ],
                        default="own",
                        max_length=10,
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identifiers",
                        to="papers.paper",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Citation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("scheme", models.CharField(blank=True, max_length=30)),
                ("value", models.CharField(blank=True, max_length=500)),
                ("title", models.TextField(blank=True)),
                (
                    "title_key",
                    models.TextField(
                        blank=True,
                        editable=False,
                        help_text="Empty when the title is too short to tell a paper.",
                    ),
                ),
                ("year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("text", models.TextField(blank=True, help_text="The reference as printed.")),
                (
                    "incoming",
                    models.BooleanField(
                        default=False, help_text="The work described cites this paper."
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="references",
                        to="papers.paper",
                    ),
                ),
            ],
            options={
                "verbose_name": "reference",
                "ordering": ["paper_id", "position"],
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                (
                    "section",
                    models.TextField(
                        blank=True, help_text="Headings, outermost first, joined by :::"
                    ),
                ),
                ("text", models.TextField()),
                ("start_char", models.PositiveIntegerField()),
                ("end_char", models.PositiveIntegerField()),
                (
                    "excerpt",
                    models.BooleanField(
                        default=False, help_text="The source cut this passage short."
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="papers.paper",
                    ),
                ),
            ],
            options={
                "ordering": ["paper_id", "index"],
            },
        ),
        migrations.AddField(
            model_name="authorship",
            name="paper",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="authorships",
                to="papers.paper",
            ),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("key", models.TextField(blank=True, help_text="The source's id for it.")),
                ("kind", models.TextField(default="review")),
                ("title", models.TextField(blank=True)),
                ("reviewer", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("rating", models.FloatField(blank=True, null=True)),
                ("rating_label", models.TextField(blank=True)),
                ("confidence", models.FloatField(blank=True, null=True)),
                ("confidence_label", models.TextField(blank=True)),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="papers.paper",
                    ),
                ),
            ],
            options={
                "ordering": ["paper_id", "position"],
            },
        ),
        migrations.CreateModel(
            name="SharedSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_shared_secret")
                ],
            },
        ),
        migrations.CreateModel(
            name="SourceRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField()),
                (
                    "key",
                    models.CharField(
                        help_text="The provider's id, else a content hash.", max_length=600
                    ),
                ),
                ("digest", models.BigIntegerField(help_text="A hash of the record as last read.")),
                ("match_key", models.BigIntegerField(db_index=True)),
                ("file", models.TextField(blank=True)),
                ("place", models.TextField(blank=True)),
                (
                    "data",
                    models.JSONField(
                        help_text="The Record, with its chunks' span in place of the chunks."
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="papers.paper",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[("paper", "Paper"), ("author", "Author"), ("venue", "Venue")],
                        max_length=10,
                    ),
                ),
                ("first_id", models.BigIntegerField()),
                ("second_id", models.BigIntegerField()),
                (
                    "score",
                    models.FloatField(
                        default=0, help_text="From 0 to 1. It ranks, and is no probability."
                    ),
                ),
                ("reasons", models.JSONField(blank=True, default=list)),
                (
                    "verdict",
                    models.CharField(
                        blank=True, choices=[("different", "These differ")], max_length=10
                    ),
                ),
                ("decided_by", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["verdict", "type", "-score", "id"], name="suggestion_rank")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("type", "first_id", "second_id"), name="suggestion_once"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("first_id__lt", models.F("second_id"))),
                        name="suggestion_in_order",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Venue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("public", "Public"),
                            ("hidden", "Hidden"),
                            ("deleted", "Deleted"),
                            ("merged", "Merged"),
                        ],
                        default="public",
                        max_length=10,
                    ),
                ),
                (
                    "curated",
                    models.JSONField(
                        blank=True,
                        default=list,
                        editable=False,
                        help_text="Fields that imports leave alone.",
                    ),
                ),
                (
                    "revision",
                    models.BigIntegerField(
                        default=0, editable=False, help_text="The number of its latest change."
                    ),
                ),
                (
                    "changed_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("name", models.TextField(help_text="The short name that lists show.")),
                ("full_name", models.TextField(blank=True)),
                ("slug", models.SlugField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("conference", "Conference"),
                            ("workshop", "Workshop"),
                            ("journal", "Journal"),
                            ("repository", "Repository"),
                            ("other", "Other"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name_key", models.TextField(db_index=True, editable=False)),
                (
                    "paper_count",
                    models.PositiveIntegerField(
                        default=0, editable=False, help_text="Public papers."
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        help_text="The live entry that took this one's place.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="papers.venue",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("all_objects", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="paper",
            name="venue",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="papers",
                to="papers.venue",
            ),
        ),
        migrations.CreateModel(
            name="VenueAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("key", models.TextField(editable=False, unique=True)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="papers.venue",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "venue aliases",
            },
        ),
        migrations.CreateModel(
            name="VersionLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="version_backlinks",
                        to="papers.paper",
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="version_links",
                        to="papers.paper",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="author",
            index=models.Index(fields=["paper_count", "id"], name="author_paper_count"),
        ),
        migrations.AddConstraint(
            model_name="author",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["public", "hidden", "deleted", "merged"])),
                name="author_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="author",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("merged_into__isnull", False), ("status", "merged")),
                    models.Q(
                        models.Q(("status", "merged"), _negated=True), ("merged_into__isnull", True)
                    ),
                    _connector="OR",
                ),
                name="author_merged_has_target",
            ),
        ),
        migrations.AddConstraint(
            model_name="author",
            constraint=models.CheckConstraint(
                condition=models.Q(("merged_into", models.F("id")), _negated=True),
                name="author_not_merged_into_itself",
            ),
        ),
        migrations.AddConstraint(
            model_name="author",
            constraint=models.CheckConstraint(
                condition=models.Q(("name", ""), _negated=True), name="author_has_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="authoralias",
            constraint=models.UniqueConstraint(fields=("key", "author"), name="author_alias_once"),
        ),
        migrations.AddConstraint(
            model_name="authoridentifier",
            constraint=models.UniqueConstraint(
                fields=("value", "scheme"), name="author_identifier_once"
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["type", "entry_id"], name="change_entry"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["at", "seq"], name="change_time"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(
                condition=models.Q(("announced", "")), fields=["seq"], name="change_unannounced"
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(
                condition=models.Q(("action", "removed")), fields=["type"], name="change_removed"
            ),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=models.CheckConstraint(
                condition=models.Q(("type__in", ["paper", "author", "venue"])), name="change_type"
            ),
        ),
        migrations.AddConstraint(
            model_name="identifier",
            constraint=models.UniqueConstraint(
                fields=("value", "scheme", "paper"), name="identifier_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="identifier",
            constraint=models.UniqueConstraint(
                condition=models.Q(("role", "own")),
                fields=("value", "scheme"),
                name="identifier_has_one_owner",
            ),
        ),
        migrations.AddIndex(
            model_name="citation",
            index=models.Index(fields=["value", "scheme"], name="citation_identifier"),
        ),
        migrations.AddIndex(
            model_name="citation",
            index=models.Index(fields=["title_key"], name="citation_title"),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.UniqueConstraint(fields=("paper", "index"), name="chunk_index_once"),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.CheckConstraint(
                condition=models.Q(("end_char__gte", models.F("start_char"))),
                name="chunk_offsets",
                violation_error_message="A chunk cannot end before it starts.",
            ),
        ),
        migrations.AddConstraint(
            model_name="authorship",
            constraint=models.UniqueConstraint(
                fields=("paper", "position"), name="one_author_a_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="authorship",
            constraint=models.UniqueConstraint(
                fields=("author", "paper"), name="one_position_an_author"
            ),
        ),
        migrations.AddConstraint(
            model_name="sourcerecord",
            constraint=models.UniqueConstraint(fields=("key", "source"), name="source_record_once"),
        ),
        migrations.AddConstraint(
            model_name="venue",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["public", "hidden", "deleted", "merged"])),
                name="venue_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="venue",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("merged_into__isnull", False), ("status", "merged")),
                    models.Q(
                        models.Q(("status", "merged"), _negated=True), ("merged_into__isnull", True)
                    ),
                    _connector="OR",
                ),
                name="venue_merged_has_target",
            ),
        ),
        migrations.AddConstraint(
            model_name="venue",
            constraint=models.CheckConstraint(
                condition=models.Q(("merged_into", models.F("id")), _negated=True),
                name="venue_not_merged_into_itself",
            ),
        ),
        migrations.AddConstraint(
            model_name="venue",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("name", ""), _negated=True), models.Q(("slug", ""), _negated=True)
                ),
                name="venue_has_name",
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(fields=["venue", "year", "status"], name="paper_edition"),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("abstract", "")),
                fields=["status", "id"],
                name="paper_no_abstract",
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("year", None)), fields=["status", "id"], name="paper_no_year"
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("byline", [])), fields=["status", "id"], name="paper_no_authors"
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("venue", None)), fields=["status", "id"], name="paper_no_venue"
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("status", "public"), _negated=True),
                fields=["status", "id"],
                name="paper_not_public",
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("retracted", True)),
                fields=["status", "id"],
                name="paper_retracted",
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(("text_hidden", True)),
                fields=["status", "id"],
                name="paper_text_hidden",
            ),
        ),
        migrations.AddIndex(
            model_name="paper",
            index=models.Index(
                condition=models.Q(models.Q(("pdf", ""), _negated=True), ("pdf_public", False)),
                fields=["status", "id"],
                name="paper_pdf_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["public", "hidden", "deleted", "merged"])),
                name="paper_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("merged_into__isnull", False), ("status", "merged")),
                    models.Q(
                        models.Q(("status", "merged"), _negated=True), ("merged_into__isnull", True)
                    ),
                    _connector="OR",
                ),
                name="paper_merged_has_target",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(("merged_into", models.F("id")), _negated=True),
                name="paper_not_merged_into_itself",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.UniqueConstraint(fields=("cite_key",), name="paper_cite_key_once"),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(("title", ""), _negated=True), name="paper_has_title"
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "kind__in",
                        [
                            "",
                            "article",
                            "conference",
                            "preprint",
                            "book",
                            "chapter",
                            "thesis",
                            "report",
                            "other",
                        ],
                    )
                ),
                name="paper_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(("year", None), ("year__range", (1, 9999)), _connector="OR"),
                name="paper_year",
                violation_error_message="The year must be from 1 to 9999.",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("month", None),
                    models.Q(("month__range", (1, 12)), ("year__isnull", False)),
                    _connector="OR",
                ),
                name="paper_month",
                violation_error_message="The month must be from 1 to 12, and needs a year.",
            ),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("day", None),
                    models.Q(("day__range", (1, 31)), ("month__isnull", False)),
                    _connector="OR",
                ),
                name="paper_day",
                violation_error_message="The day must be from 1 to 31, and needs a month.",
            ),
        ),
        migrations.AddConstraint(
            model_name="versionlink",
            constraint=models.UniqueConstraint(fields=("paper", "other"), name="version_link_once"),
        ),
        migrations.AddConstraint(
            model_name="versionlink",
            constraint=models.CheckConstraint(
                condition=models.Q(("paper", models.F("other")), _negated=True),
                name="version_is_other",
            ),
        ),
    ]
