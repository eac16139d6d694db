import re
from functools import cache

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models

# The messages of releases before problems had codes. "{}" is a part of the problem's value, and
# "{_}" is any other text. Never update these to match a reworded message.
RELEASED_MESSAGES = """\
ambiguous_date: “{}” may put the day or the month first, so only its year was kept; {_}
date_without_year: the date “{}” has no four-digit year
invalid_date: the date “{}” is not in the calendar
invalid_year: left out the year {}: it is not between 1 and 9999
invalid_date_part: left out the {_} {}: the date is not in the calendar
value_too_long: left out the {_} “{}…”: it is over {_} characters long
invalid_orcid: left out the ORCID “{}” of {}: it is not valid
malformed_identifier: left out the {} identifier “{}”: it is malformed
missing_title: it has no title
field_too_large: it has {} {_}; the limit is {_}
invalid_chunk_span: chunk {} has a negative position or ends before it starts
chunk_end_too_large: chunk {} ends past character {_}
nesting_too_deep: it is nested more than {_} levels deep
missing_field: the field {} is missing
malformed_field: a field does not have the form that this format prescribes ({})
expansion_too_large: expands to more than {_} times its size, which is the limit
file_too_large: is larger than the limit of {_} MB for its format
record_too_large: {_}is larger than the limit of {_} MB for one record
unknown_encoding: {} is not a known text encoding; {_}
no_records: holds no {_}
not_text: found {_} where text belongs: {}
unclosed_delimiter: a closing {_} is missing
extra_closing_brace: it has one closing brace too many
missing_opening_brace: its opening brace is missing
expected_field: expected a field at “{}”; {_}
macros_too_large: its macros expand past the limit of {_} characters
nesting_too_deep: its braces nest deeper than the limit of {_} levels
undefined_macro: left out its {}: no @string defines the macro “{}”
missing_crossref: its crossref “{}” is not in the file
wrong_cell_count: has {} cells where the table has {} columns
truncated_file: the last row is cut off
invalid_json_cell: the {} cell is not valid JSON
truncated_file: the JSON is cut off after item {_}
invalid_json: is not valid JSON ({})
nesting_too_deep: is nested deeper than the limit of {_} levels
number_too_long: holds a number with too many digits
not_an_object: is not a JSON object: {}
compressed_parquet: is Parquet inside gzip; unpack it first
damaged_parquet: is a Parquet file that is damaged or cut off ({})
truncated_file: is cut off{_}
no_xml_entries: holds no entries of this XML format
invalid_xml: is not well-formed XML at line {}: {}
chunk_without_paper: the chunk has neither a source_url nor a title
invalid_chunk_number: {} must be a whole number from 0, not {}
missing_chunk_index: the chunk has no chunk_idx
empty_chunk: the chunk is empty
reversed_chunk_span: chunk_end_char is less than chunk_start_char
conflicting_chunk: an earlier row has another text for chunk {}
missing_title: the row {_}has no title
missing_title: the {_} has no title
damaged_pdf: is a PDF that is damaged, or needs more than 2 GB of memory to read
damaged_pdf: is not a PDF that can be read: it is damaged or cut off
encrypted_pdf: is a PDF that needs a password; save a copy without one
too_many_pages: has more than the limit of {_} pages
text_too_large: holds more than the limit of {_} MB of text
pdf_timeout: takes more than the limit of {_} s to read
no_text: has no text{_}
sort_failed: cannot be sorted in the temporary folder: {}
malformed_field: a field has the wrong form: {}
invalid_acl_venue: is not a venue of the ACL Anthology: it needs an acronym and a name
invalid_yaml: is not valid YAML: {}
invalid_arxiv_id: {} is not an arXiv id
arxiv_error: arXiv answered with an error: {}
person_entries: passed over entries that describe people, not papers: {}
private_replies: left out replies to {} that are not public: {}
private_submission: the submission {_}is not public
private_submission: the row is not public
unknown_fields: holds objects of no known format (with the fields {})
utf16_text: is UTF-16 text, not UTF-8; {_}
unknown_format: is in no known format; {_}
invalid_format_option: --format must be one of {_}
empty_file: is empty
not_a_container: is not JSON, JSON Lines or Parquet, as {_} must be
unsupported_format: is {_}, which is not supported; {_}
not_a_regular_file: is not a regular file
wrong_encoding: is not {} text; name its encoding with {_}
damaged_gzip: is a gzip file that is damaged or cut off
unnamed_venue: the venue has no name
invalid_column_option: --column {}= names no field; {_}
unclosed_delimiter: a quotation mark is not closed; {_}
unclosed_quotes: has too many unclosed quotation marks; {_}
missing_title_column: has no title column among {}; name it with --column title=HEADER
summary_row: “{}” is a total or a remark, not a paper
missing_column: has no column {}, which --column {}= asks for
unused_columns: columns not used: {}
wrong_cell_count: it has {} cells for {} columns; {_}
cell_became_date: left out its {}: the spreadsheet has turned it into a date
invalid_citation_count: left out the citation count “{}”: it is not a whole number
workbook_too_large: unpacks to more than the limit of {_} MB; save it as CSV
damaged_workbook: is a workbook that is damaged, or protected by a password
sheet_too_large: has a sheet that spans more than the limit of {_} cells; save it as CSV
person_id_conflict: {} {} is given to {} but belongs to {}
conflicting_identifier: gives {}, but the paper keeps {}
shared_identifier: {} already belongs to {_}; both papers are kept
text_from_other_source: the paper keeps its text from {}; only that source can replace it {_}
deleted_paper: a curator deleted “{}”, so it stays out
curated_value: a curator's {} stays; the source says “{}”
unknown_identifier: no paper in the catalogue has {}, {_}; import it first, or pass --paper
unknown_identifier: no paper in the catalogue has {}; import it first, or pass --paper
unidentified_text: names no DOI or arXiv id; say whose text it is with --paper
not_full_text: holds records, and --paper is for a paper's text
"""
# Text that was put around another message, whose code and value the problem has.
WRAPPER = re.compile(
    r"^(passed over: (it )?)?((item|line|row) \d+,? )*|; nothing after (it|that) was read$"
)


@cache
def compile_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Return (code, pattern) pairs, longest and so most specific first."""
    lines = [line.split(": ", 1) for line in RELEASED_MESSAGES.splitlines()]
    return [
        (code, re.compile(re.escape(text).replace(r"\{\}", "(.*?)").replace(r"\{_\}", ".*?"), re.S))
        for code, text in sorted(lines, key=lambda line: -len(line[1]))
    ]


def parse_message(message: str) -> tuple[str, str]:
    """Return the code and value that `CodedMessage` gives the problem with this `message`."""
    message = WRAPPER.sub("", message)
    for code, pattern in compile_patterns():
        if match := pattern.fullmatch(message):
            return code, " | ".join(match.groups())
    return "other", message


def add_problem_codes(apps: Apps, schema_editor: object) -> None:
    problems = apps.get_model("papers", "ImportProblem").objects.order_by("id").only("message")
    last_id = 0
    while batch := list(problems.filter(id__gt=last_id)[:500]):
        for problem in batch:
            problem.code, problem.value = parse_message(problem.message)
        problems.bulk_update(batch, ["code", "value"])
        last_id = batch[-1].id


class Migration(migrations.Migration):
    dependencies = [
        ("papers", "0002_repeated_and_dismissed_problems"),
    ]

    operations = [
        migrations.CreateModel(
            name="FormSubmission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("actor", models.TextField()),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("redirect_url", models.TextField(blank=True)),
                ("messages", models.TextField(blank=True)),
                ("batch_ids", models.JSONField(default=list)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="importproblem",
            name="code",
            field=models.CharField(default="other", max_length=40),
        ),
        migrations.AddField(
            model_name="importproblem",
            name="value",
            field=models.TextField(
                blank=True, help_text="Distinguishes it from other problems with the same code."
            ),
        ),
        # The AlterField operations change only `help_text`.
        migrations.AlterField(
            model_name="author",
            name="curated",
            field=models.JSONField(
                blank=True,
                default=list,
                editable=False,
                help_text="Fields that imports do not overwrite.",
            ),
        ),
        migrations.AlterField(
            model_name="author",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                editable=False,
                help_text="The entity that this one was merged into.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="absorbed",
                to="papers.author",
            ),
        ),
        migrations.AlterField(
            model_name="author",
            name="revision",
            field=models.BigIntegerField(
                default=0, editable=False, help_text="The seq of its latest change."
            ),
        ),
        migrations.AlterField(
            model_name="author",
            name="split_guessed",
            field=models.BooleanField(
                default=False,
                editable=False,
                help_text="The split into given and family name is inferred.",
            ),
        ),
        migrations.AlterField(
            model_name="authorship",
            name="matched_by_name",
            field=models.BooleanField(
                default=True,
                help_text="The author was matched by name, not by an ORCID or other id.",
            ),
        ),
        migrations.AlterField(
            model_name="batch",
            name="finished_at",
            field=models.DateTimeField(
                blank=True,
                help_text="Empty for an import that is running or was interrupted.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="change",
            name="after",
            field=models.JSONField(
                blank=True, help_text="The changed fields' new values.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="change",
            name="announced",
            field=models.CharField(
                blank=True,
                choices=[
                    ("created", "Created"),
                    ("updated", "Updated"),
                    ("deleted", "Deleted"),
                    ("merged", "Merged"),
                ],
                help_text="The change feed's event, if any. Hiding is published as a deletion.",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="change",
            name="before",
            field=models.JSONField(
                blank=True, help_text="The changed fields' old values.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="citation",
            name="title_key",
            field=models.TextField(
                blank=True,
                editable=False,
                help_text="Empty if the title is too short to be unique.",
            ),
        ),
        migrations.AlterField(
            model_name="paper",
            name="curated",
            field=models.JSONField(
                blank=True,
                default=list,
                editable=False,
                help_text="Fields that imports do not overwrite.",
            ),
        ),
        migrations.AlterField(
            model_name="paper",
            name="derived",
            field=models.JSONField(
                blank=True, default=list, editable=False, help_text="Fields with inferred values."
            ),
        ),
        migrations.AlterField(
            model_name="paper",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                editable=False,
                help_text="The entity that this one was merged into.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="absorbed",
                to="papers.paper",
            ),
        ),
        migrations.AlterField(
            model_name="paper",
            name="revision",
            field=models.BigIntegerField(
                default=0, editable=False, help_text="The seq of its latest change."
            ),
        ),
        migrations.AlterField(
            model_name="sourcerecord",
            name="digest",
            field=models.BigIntegerField(help_text="A hash of the record as last imported."),
        ),
        migrations.AlterField(
            model_name="suggestion",
            name="score",
            field=models.FloatField(default=0, help_text="A rank from 0 to 1, not a probability."),
        ),
        migrations.AlterField(
            model_name="venue",
            name="curated",
            field=models.JSONField(
                blank=True,
                default=list,
                editable=False,
                help_text="Fields that imports do not overwrite.",
            ),
        ),
        migrations.AlterField(
            model_name="venue",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                editable=False,
                help_text="The entity that this one was merged into.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="absorbed",
                to="papers.venue",
            ),
        ),
        migrations.AlterField(
            model_name="venue",
            name="revision",
            field=models.BigIntegerField(
                default=0, editable=False, help_text="The seq of its latest change."
            ),
        ),
        migrations.RunPython(add_problem_codes, migrations.RunPython.noop),
    ]
