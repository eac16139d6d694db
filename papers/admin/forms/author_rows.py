"""A paper's authors: a formset of rows, wrapped in one field so that edits merge row by row."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from django import forms
from django.utils.functional import cached_property

from papers.admin.autocomplete import parse_id
from papers.admin.forms.fields import ListField
from papers.admin.forms.three_way_merge import Item, ListMerger
from papers.bibliography.match_keys import are_names_compatible, make_name_key
from papers.bibliography.names import parse_name


class AuthorRow(NamedTuple):
    name: str = ""
    person: str = ""  # The author's id, as entered.
    affiliation: str = ""


class AuthorRowForm(forms.Form):
    position = forms.FloatField(required=False)
    name = forms.CharField(required=False)
    person = forms.CharField(required=False)
    affiliation = forms.CharField(required=False)

    def get_position(self) -> float:
        """Return the sort key of the row. A missing or invalid position sorts last."""
        self.is_valid()
        position = self.cleaned_data.get("position")
        return math.inf if position is None else position

    def to_row(self) -> AuthorRow:
        """Return the raw input, which must be displayed again even if it is invalid."""
        return AuthorRow(*((self[name].data or "").strip() for name in AuthorRow._fields))


class BaseAuthorFormSet(forms.BaseFormSet):
    """Numbers its rows from 1. It has no management form: each submitted name is a row."""

    @cached_property
    def row_numbers(self) -> Sequence[int | str]:
        if not self.is_bound:
            return range(1, len(self.initial or ()) + 1)
        matches = (re.fullmatch(rf"{self.prefix}-(\d+)-name", key) for key in self.data)
        return [match[1] for match in matches if match and self.data[match[0]].strip()]

    def total_form_count(self) -> int:
        return len(self.row_numbers)

    initial_form_count = total_form_count

    def add_prefix(self, index: Any) -> str:
        return f"{self.prefix}-{self.row_numbers[index]}"


AuthorFormSet = forms.formset_factory(AuthorRowForm, BaseAuthorFormSet)


class AuthorRowsWidget(forms.Widget):
    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        formset = AuthorFormSet(data, prefix=name)
        return [form.to_row() for form in sorted(formset, key=AuthorRowForm.get_position)]


def are_names_similar(first: str, second: str) -> bool:
    return make_name_key(first) == make_name_key(second) or are_names_compatible(first, second)


class AuthorMerger(ListMerger):
    """Identifies a row by its author id, or by its name if it has no id."""

    def get_key(self, item: Item) -> Hashable:
        row = AuthorRow(*item)
        return parse_id(row.person) or row.name

    def is_correction(self, old: Item, new: Item) -> bool:
        return are_names_similar(str(parse_name(old[0])), str(parse_name(new[0])))

    def is_same_addition(self, stored: Item, submitted: Item) -> bool:
        return not AuthorRow(*submitted).person and self.is_correction(stored, submitted)

    def normalize_addition(self, stored: Item, submitted: Item) -> Item:
        """Treat “Ada Moss” and “Moss, Ada” as the same name, and not as a conflict."""
        is_same_name = str(parse_name(stored[0])) == str(parse_name(submitted[0]))
        return (stored[0], *submitted[1:]) if is_same_name else submitted

    def format_item(self, item: Item) -> str:
        row = AuthorRow(*item)
        cells = (row.name, row.affiliation, row.person and f"#{row.person}")
        return " · ".join(filter(None, cells))


class AuthorsField(ListField):
    widget = AuthorRowsWidget
    merger = AuthorMerger(is_ordered=True)
    cell_count = len(AuthorRow._fields)

    def to_items(self, value: list[AuthorRow] | None) -> list[Item]:
        return [tuple(cell.strip() for cell in row) for row in value or ()]

    def from_items(self, items: list[Item]) -> list[AuthorRow]:
        return [AuthorRow(*item) for item in items]
