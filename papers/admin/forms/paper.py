"""The forms of papers: the editor, the PDF upload and the bulk actions."""

from django import forms

from papers.admin.autocomplete import parse_id
from papers.admin.forms import fields
from papers.admin.forms.author_rows import AuthorFormSet, AuthorRow, AuthorsField, are_names_similar
from papers.admin.forms.base import EditForm, ServiceForm, Values
from papers.bibliography.fields import get_field_names
from papers.bibliography.names import parse_name
from papers.bibliography.record import Name, get_name, to_name_columns
from papers.changelog.operations import OperationResult
from papers.models import Author, Paper, Venue
from papers.services.papers import delete_papers, edit_papers

EXTRA_AUTHOR_ROWS = 3
_PLAIN_FIELDS = get_field_names(plain=True, editable=True)


def _validate_author_name(text: str, printed_name: Name | None, author_id: int) -> None:
    """Reject `text` unless it resembles a name of the author, who would be credited with it."""
    author = Author.objects.filter(pk=author_id).first()
    if author is None:
        return  # The service reports an unknown, merged or deleted author.
    known_names = filter(None, (printed_name, author, *author.aliases.all()))
    if not any(are_names_similar(str(parse_name(text)), str(name)) for name in known_names):
        raise forms.ValidationError(
            f"“{text}” is unlike the name of person {author_id}, {author}. "
            "If it is someone else, empty the number beside it. "
            "If not, first add it to that author's other spellings."
        )


class PaperForm(EditForm):
    authors = AuthorsField(required=False, template_name="admin/curation/includes/author_rows.html")
    venue = fields.VenueField(help_text="A name that is not known makes a new venue.")
    identifiers = fields.IdentifiersField(
        help_text="One a line: a DOI, an arXiv id or scheme:value. "
        "Add “(other version)” after a preprint's id."
    )
    links = fields.LinksField(help_text="One a line: page, pdf, code, data or video, then the URL.")
    keywords = fields.LinesField(help_text="One a line.")
    editors = fields.NamesField(help_text="One a line, as “Family, Given”.")
    hidden = forms.BooleanField(required=False, label="Hide the paper")
    text_hidden = forms.BooleanField(required=False, label="Hide its full text and PDF")

    fieldsets = [
        (None, {"fields": ["title", "authors", "abstract"]}),
        ("Publication", {"fields": [
            ("venue", "kind"),
            ("year", "month", "day"),
            "container",
            ("volume", "issue", "pages"),
            ("publisher", "language"),
        ]}),
        ("Finding it", {"fields": [("identifiers", "keywords"), "links"]}),
        ("Visibility", {
            "fields": ["hidden", "text_hidden", "retracted", "retraction_notice"],
            "classes": ["sidebar"],
        }),
        ("More", {"fields": ["editors", ("isbn", "issn"), ("decision", "citation_count")]}),
    ]  # fmt: skip
    column_spans = {"venue": 8, "kind": 4, "publisher": 8, "language": 4}

    class Meta(ServiceForm.Meta):
        model = Paper
        fields = [name for name in _PLAIN_FIELDS if name != "normalized_citation_count"]
        labels = {"container": "Journal or volume title"}
        help_texts = {"container": "", "citation_count": ""}
        widgets = dict.fromkeys(get_field_names(multiline=True), forms.Textarea({"rows": 2})) | {
            "title": forms.Textarea({"rows": 1}),
            "abstract": forms.Textarea({"rows": 6}),
        }

    def to_initial(self, values: Values) -> Values:
        authors = [
            AuthorRow(
                fields.format_editable_name(get_name(row)), str(row["id"]), row["affiliation"]
            )
            for row in values.get("authors", ())
        ]
        venue = Venue.all_objects.filter(pk=values.get("venue") or 0).first()
        return values | {"authors": authors, "venue": venue.name if venue else ""}

    def clean_authors(self) -> list[Values]:
        names_by_id = {row["id"]: get_name(row) for row in self.values.get("authors", ())}
        # Parsing a line can split a name differently, so an unchanged name keeps its stored parts.
        names_by_text = {fields.format_editable_name(name): name for name in names_by_id.values()}
        authors = []
        for row in self.cleaned_data["authors"]:
            name = names_by_text.get(row.name)
            author: Values = to_name_columns(name) if name is not None else {"name": row.name}
            if row.person:
                author["id"] = parse_id(row.person)
                if not author["id"]:
                    raise forms.ValidationError(f"The person of “{row.name}” must be a number.")
                printed_name = names_by_id.get(author["id"])
                if not printed_name or fields.format_editable_name(printed_name) != row.name:
                    _validate_author_name(row.name, printed_name, author["id"])
            authors.append(author | {"affiliation": row.affiliation})
        return authors

    def clean_retraction_notice(self) -> str:
        """Accept an unchanged notice, because clearing `retracted` removes it."""
        notice = self.cleaned_data["retraction_notice"]
        is_changed = "retraction_notice" in self.changed_data
        if notice and is_changed and not self.cleaned_data["retracted"]:
            raise forms.ValidationError("Tick Retracted, or empty the retraction notice.")
        return notice

    def get_service_options(self) -> Values:
        return super().get_service_options() | {"hand_back": self.fields_to_reset}

    def get_author_rows(self) -> list[tuple[forms.Form, Author | None]]:
        """Return a form for each displayed row, with the author whose id the row contains."""
        rows = [*self["authors"].value(), *[AuthorRow()] * EXTRA_AUTHOR_ROWS]
        formset = AuthorFormSet(initial=[row._asdict() for row in rows], prefix="authors")
        ids = [parse_id(row.person) for row in rows]
        authors = Author.all_objects.in_bulk(filter(None, ids))
        return list(zip(formset, map(authors.get, ids), strict=True))


class PdfForm(ServiceForm):
    pdf = forms.FileField(label="PDF file", widget=forms.FileInput({"accept": ".pdf"}))
    public = forms.ChoiceField(
        label="Visitors get",
        widget=forms.RadioSelect,
        choices=[
            ("nothing", "Nothing: the file and its text stay private"),
            ("text", "Its text, to read and search, but not the file"),
            ("both", "Its text, and the file to download"),
        ],
    )


class BulkEditForm(ServiceForm):
    heading, success_message = "Edit {}", "Edited {}."
    note = "A field that you leave empty stays as it is on each paper."
    field_order = ["venue", "year"]

    venue = fields.VenueField()
    add_keywords = fields.LinesField(help_text="One a line.")
    remove_keywords = fields.LinesField(help_text="One a line.")

    class Meta(ServiceForm.Meta):
        model = Paper
        fields = get_field_names(bulk_editable=True)

    def save(self, ids: list[int], actor: str) -> OperationResult:
        return edit_papers(ids, self.get_changes(), actor=actor)


class BulkRetractForm(ServiceForm):
    heading, success_message = "Retract {}", "Retracted {}."
    note = "They stay public, and are marked everywhere."

    class Meta(ServiceForm.Meta):
        model = Paper
        fields = ["retraction_notice"]
        help_texts = {"retraction_notice": "Shown on each paper's page."}
        widgets = {"retraction_notice": forms.Textarea({"rows": 3})}

    def save(self, ids: list[int], actor: str) -> OperationResult:
        return edit_papers(ids, self.get_changes() | {"retracted": True}, actor=actor)


class BulkDeleteForm(ServiceForm):
    heading, success_message = "Delete {}", "Deleted {}."
    note = "Imports will not restore them. You can undo this."

    def save(self, ids: list[int], actor: str) -> OperationResult:
        return delete_papers(ids, actor=actor)
