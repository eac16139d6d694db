"""Form fields. Each takes plain text, so that it works without JavaScript."""

from typing import Any

from django import forms
from django.db import models

from papers.admin.autocomplete import make_autocomplete_widget, parse_entity_id, parse_id
from papers.admin.forms.three_way_merge import Item, ListMerger
from papers.bibliography.identifiers import parse_identifier
from papers.bibliography.match_keys import make_name_key
from papers.bibliography.names import format_inverted_name
from papers.bibliography.record import Name
from papers.db.bulk import Row
from papers.models import Venue, VenueAlias

_ROLE_SUFFIXES = {"named": " (other version)", "disputed": " (disputed)"}


def make_form_field(model_field: models.Field, **options: Any) -> forms.Field | None:
    """Build an optional form field without limits: the services check those for all callers."""
    options |= {"required": False, "initial": None}
    if model_field.choices:
        return model_field.formfield(choices=[("", ""), *model_field.choices], **options)
    if isinstance(model_field, models.CharField | models.TextField):
        return models.Field.formfield(model_field, **options)  # A text input without validators.
    # Numbers use text inputs: a browser submits a mistyped type="number" as "", erasing the value.
    if isinstance(model_field, models.IntegerField):
        options |= {"widget": forms.TextInput({"inputmode": "numeric"}), "min_value": None}
    elif isinstance(model_field, models.FloatField):
        options["widget"] = forms.TextInput
    return model_field.formfield(**options)


def format_editable_name(name: Name) -> str:
    """Return `name` as one line that marks the family name, and that `parse_name` can read."""
    return f"{{{name.literal}}}" if name.literal else format_inverted_name(name)


class ListField(forms.Field):
    """A field whose concurrent edits are merged item by item."""

    merger = ListMerger()
    cell_count = 1

    def to_items(self, value: Any) -> list[Item]:
        """Split `value`, as the widget displays and submits it."""
        raise NotImplementedError

    def from_items(self, items: list[Item]) -> Any:
        raise NotImplementedError

    def parse_snapshot(self, snapshot: Any) -> list[Item]:
        """Skip malformed items: `snapshot` comes from the request."""
        rows = snapshot if isinstance(snapshot, list) else []
        return [
            tuple(map(str, row))
            for row in rows
            if isinstance(row, list) and len(row) == self.cell_count
        ]


class LinesField(ListField, forms.CharField):
    """A list that is entered as one item per line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(self.to_line, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        return [self.from_line(line) for (line,) in self.to_items(super().clean(value))]

    def to_items(self, value: str | None) -> list[Item]:
        return [(line,) for line in map(str.strip, (value or "").splitlines()) if line]

    def from_items(self, items: list[Item]) -> str:
        return "\n".join(line for (line,) in items)

    def to_line(self, item: Any) -> str:
        return str(item)

    def from_line(self, line: str) -> Any:
        return line


class IdentifiersField(LinesField):
    def to_line(self, item: Row) -> str:
        return f"{item['scheme']}:{item['value']}{_ROLE_SUFFIXES.get(item.get('role', ''), '')}"

    def from_line(self, line: str) -> Row:
        role = next(
            (role for role, suffix in _ROLE_SUFFIXES.items() if line.endswith(suffix)), "own"
        )
        line = line.removesuffix(_ROLE_SUFFIXES.get(role, "")).strip()
        if identifier := parse_identifier(line):
            return {"scheme": identifier.scheme, "value": identifier.value, "role": role}
        scheme, colon, value = line.partition(":")
        if not colon or value.startswith("//"):
            raise forms.ValidationError(
                f"“{line}” is not a DOI or an arXiv id. Write any other as scheme:value."
            )
        return {"scheme": scheme, "value": value, "role": role}


class AuthorIdentifiersField(IdentifiersField):
    def from_line(self, line: str) -> Row:
        scheme, colon, value = line.partition(":")
        if not colon or value.startswith("//"):
            scheme, value = "orcid", line
        return {"scheme": scheme, "value": value}


class LinksField(LinesField):
    def to_line(self, item: Row) -> str:
        return f"{item['kind']} {item['url']}"

    def from_line(self, line: str) -> Row:
        kind, _, url = line.partition(" ")
        if not url or "://" in kind:
            kind, url = "pdf" if line.lower().endswith(".pdf") else "page", line
        return {"kind": kind.removesuffix(":"), "url": url.strip()}


class NamesField(LinesField):
    merger = ListMerger(is_ordered=True)

    def to_line(self, item: Row) -> str:
        return format_editable_name(Name(**item))


class VenueField(forms.CharField):
    """Cleans to a venue's id, to a name that the service finds or creates, or to None."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=make_autocomplete_widget("venue"), **options)

    def clean(self, value: Any) -> int | str | None:
        text = super().clean(value)
        if not parse_id(text.rpartition("#")[2]):
            return text or None
        if "#" in text and (venue_id := parse_entity_id(Venue, text)):
            return venue_id
        if VenueAlias.objects.filter(key=make_name_key(text)).exists():
            return text
        raise forms.ValidationError(
            f"There is no venue “{text}”. Choose a suggestion, or remove the number. "
            "If this is its name, add it under Venues first."
        )
