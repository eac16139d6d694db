import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("papers", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="importproblem",
            name="dismissed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="importproblem",
            name="repeats",
            field=models.ForeignKey(
                blank=True,
                help_text="The same problem in an earlier import, which stands for this one.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="papers.importproblem",
            ),
        ),
        migrations.AddIndex(
            model_name="importproblem",
            index=models.Index(
                condition=models.Q(("repeats", None)), fields=["paper_id"], name="problem_first"
            ),
        ),
    ]
