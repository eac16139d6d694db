"""The forms that upload, paste or look up records to import."""

from typing import Any

from django import forms

from papers.admin.forms.base import ServiceForm
from papers.bibliography.identifiers import parse_identifier
from papers.bibliography.record import Identifier
from papers.formats.base import MEGABYTE
from papers.formats.registry import FORMATS

MAX_UPLOAD_BYTES = 20 * MEGABYTE
MAX_PASTE_BYTES = MEGABYTE
MAX_LOOKUPS = 20

_FORMAT_CHOICES = sorted((name, spec.label) for name, spec in FORMATS.items())
_ENCODINGS = [("", "UTF-8"), ("cp1252", "Windows-1252 or Latin-1"), ("utf-16", "UTF-16")]
_PUBLISH_CHOICES = [
    ("metadata", "Nothing: their text stays private"),
    ("text", "Their text, to read and search"),
    ("files", "Their text, and the PDFs to download"),
]
UPLOAD_TOO_LARGE = (
    f"The upload exceeds the limit of {MAX_UPLOAD_BYTES // MEGABYTE} MB. "
    "On the server, run: paper-catalogue import_papers FILE"
)
_PASTE_TOO_LARGE = (
    f"The text exceeds the limit of {MAX_PASTE_BYTES // MEGABYTE} MB. Upload it as a file."
)


class _MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(ServiceForm):
    fieldsets = [(None, {"fields": ["files", "text", ("source", "format", "encoding")]})]

    files: Any = forms.Field(
        required=False,
        widget=_MultipleFileInput({"data-limit": MAX_UPLOAD_BYTES, "data-error": UPLOAD_TOO_LARGE}),
        help_text=f"BibTeX, RIS, CSL-JSON, a spreadsheet or any other import format, up to "
        f"{MAX_UPLOAD_BYTES // MEGABYTE} MB in all. For more, use the command import_papers. "
        "A PDF gives its text to the paper whose title it starts with.",
    )
    text = forms.CharField(
        label="Or paste BibTeX, RIS or CSL-JSON",
        required=False,
        widget=forms.Textarea(
            {"rows": 9, "data-limit": MAX_PASTE_BYTES, "data-error": _PASTE_TOO_LARGE}
        ),
    )
    source = forms.CharField(
        required=False,
        max_length=100,
        help_text="A source can later correct its own values. By default, the file.",
    )
    format = forms.ChoiceField(required=False, choices=[("", "Detect it"), *_FORMAT_CHOICES])
    encoding = forms.ChoiceField(required=False, choices=_ENCODINGS)
    publish = forms.ChoiceField(
        label="Of PDFs and text files, visitors get", required=False, choices=_PUBLISH_CHOICES
    )

    def clean_files(self) -> list[Any]:
        if sum(file.size for file in self.cleaned_data["files"]) > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(UPLOAD_TOO_LARGE)
        return self.cleaned_data["files"]

    def clean_text(self) -> str:
        if len(self.cleaned_data["text"].encode()) > MAX_PASTE_BYTES:
            raise forms.ValidationError(_PASTE_TOO_LARGE)
        return self.cleaned_data["text"]

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["files"]) == bool(self.cleaned_data["text"]):
            raise forms.ValidationError("Either choose files or paste records.")


class LookupForm(ServiceForm):
    identifiers = forms.CharField(
        label="DOIs or arXiv ids",
        widget=forms.Textarea({"rows": 5, "autofocus": True}),
        help_text=f"One a line, up to {MAX_LOOKUPS}. URLs at doi.org and arxiv.org work too.",
    )

    def clean_identifiers(self) -> list[Identifier]:
        lines = [line for line in self.cleaned_data["identifiers"].splitlines() if line.strip()]
        if len(lines) > MAX_LOOKUPS:
            raise forms.ValidationError(f"Look up at most {MAX_LOOKUPS} at a time.")
        identifiers = []
        for line in lines:
            identifier = parse_identifier(line)
            if identifier is None or identifier.scheme not in ("doi", "arxiv"):
                raise forms.ValidationError(f"“{line.strip()}” is not a DOI or an arXiv id.")
            identifiers.append(identifier)
        return list(dict.fromkeys(identifiers))
