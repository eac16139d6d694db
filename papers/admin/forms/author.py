"""The forms of authors: the editor, the private rename and the split."""

from typing import Any

from django import forms

from papers.admin.autocomplete import make_autocomplete_widget, parse_entity_id
from papers.admin.forms.base import EditForm, ServiceForm
from papers.admin.forms.fields import AuthorIdentifiersField, LinesField
from papers.bibliography.record import NAME_PARTS
from papers.models import Author

_CORRECTION_HINT = (
    "A correction also applies to the papers that print this name, and the old spelling stays "
    "public. If it must not, rename privately."
)


class NameForm(ServiceForm):
    fieldsets = [(None, {"fields": [("given", "family", "suffix"), "literal"]})]
    column_spans = {"given": 5, "family": 5, "suffix": 2}

    class Meta(ServiceForm.Meta):
        model = Author
        fields = NAME_PARTS
        labels = {
            "given": "Given names",
            "family": "Family name",
            "literal": "Or an organisation's name",
        }
        help_texts = {"literal": "It is never split or inverted."}


class AuthorForm(NameForm, EditForm):
    aliases = LinesField(label="Other spellings", help_text="One a line. Imports match them.")
    identifiers = AuthorIdentifiersField(help_text="One a line: an ORCID, or scheme:value.")

    fieldsets = [
        *NameForm.fieldsets,
        (None, {"fields": [("aliases", "identifiers")], "description": _CORRECTION_HINT}),
    ]


class SplitForm(forms.Form):
    papers = forms.TypedMultipleChoiceField(coerce=int, required=False)
    name = forms.CharField(
        label="A new author called", required=False, help_text="By default, the printed name."
    )
    into = forms.CharField(
        label="Or an existing author", required=False, widget=make_autocomplete_widget("author")
    )
    identifiers = forms.MultipleChoiceField(
        label="Identifiers to move with them", required=False, widget=forms.CheckboxSelectMultiple
    )

    def set_choices(self, name: str, values: list[Any]) -> None:
        field: Any = self.fields[name]
        field.choices = [(value, value) for value in values]

    def clean_into(self) -> int | None:
        author_id = parse_entity_id(Author, self.cleaned_data["into"])
        if self.cleaned_data["into"] and not author_id:
            raise forms.ValidationError("Choose a suggestion, or type the author's number.")
        return author_id
