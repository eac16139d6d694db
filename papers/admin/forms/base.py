"""Base forms: fields built from the model, fieldsets, and the merge of concurrent edits."""

import hashlib
from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib.admin.utils import flatten_fieldsets
from django.forms.models import ModelFormMetaclass
from django.http import QueryDict
from django.utils.functional import cached_property

from papers.admin.forms.fields import ListField, make_form_field
from papers.admin.forms.three_way_merge import Conflict, MergeResult
from papers.changelog.diff import get_entity_changes
from papers.models.base import LIVE

Values = dict[str, Any]
Fieldsets = list[tuple[str | None, dict[str, Any]]]

GRID_COLUMNS = 12


class ServiceForm(forms.Form, metaclass=ModelFormMetaclass):
    """Takes a model form's `Meta`, but has no instance: a service validates and saves the values.

    `fieldsets` has the format of `ModelAdmin.fieldsets`, and its last item also receives the
    unlisted fields. The fields of a row have equal widths, unless `column_spans` names them.
    """

    fieldsets: Fieldsets = [(None, {"fields": []})]
    column_spans: dict[str, int] = {}

    class Meta:
        formfield_callback = make_form_field

    def iter_fieldsets(self) -> Iterator[Values]:
        """Yield each fieldset's options, with its `legend` and its (bound field, span) `cells`."""
        listed = flatten_fieldsets(self.fieldsets)  # type: ignore[arg-type]
        unlisted = [field.name for field in self.visible_fields() if field.name not in listed]
        for number, (legend, options) in enumerate(self.fieldsets, start=1):
            rows = options["fields"] + (unlisted if number == len(self.fieldsets) else [])
            cells = [
                (self[name], self.column_spans.get(name, GRID_COLUMNS // len(row)))
                for row in ((row,) if isinstance(row, str) else row for row in rows)
                for name in row
            ]
            yield {"legend": legend, "cells": cells, "classes": [], **options}

    def get_changes(self) -> Values:
        return {name: self.cleaned_data[name] for name in self.changed_data}


def _to_text(value: Any) -> str:
    """Return the same text for a displayed value and for its unchanged submission."""
    if isinstance(value, bool):
        return "on" if value else ""
    return "" if value is None else "\n".join(str(value).strip().splitlines())


def _take_snapshot(field: forms.Field, value: Any) -> Any:
    """Return the merge base of a displayed `value`: the items of a list, or else a hash."""
    if isinstance(field, ListField):
        return [list(item) for item in field.to_items(value)]
    return hashlib.sha256(_to_text(value).encode()).hexdigest()[:12]


class _EditBoundField(forms.BoundField):
    form: "EditForm"

    @cached_property
    def submitted_data(self) -> Any:
        return super().data

    @property
    def data(self) -> Any:
        return self.form.merged_data.get(self.name, self.submitted_data)

    @property
    def conflicts(self) -> list[Conflict]:
        return self.form.conflicts.get(self.name, [])

    @property
    def resolution(self) -> str:
        return self.form.data.get(f"resolve-{self.name}", "")

    @property
    def provenance(self) -> Any:
        return self.form.provenance.get(self.name)


class EditForm(ServiceForm):
    """Edits `values`, the stored values in the services' format, and reports the changed ones.

    `entity` is the paper, author or venue whose revision guards the form, or None for a new one.
    `shown` carries the merge base: a snapshot of each value when the form was opened. A field
    with a conflict keeps its old snapshot, so the conflict recurs until the curator resolves it.
    """

    bound_field_class = _EditBoundField

    revision = forms.IntegerField(widget=forms.HiddenInput)
    shown = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: QueryDict | None, values: Values, entity: Any) -> None:
        super().__init__(data, initial=self.to_initial(values))
        self.values, self.entity = values, entity
        self.snapshots = {
            name: _take_snapshot(field, field.prepare_value(self.initial.get(name)))
            for name, field in self.fields.items()
            if name not in EditForm.base_fields
        }
        self.initial.update(revision=entity.revision if entity else 0, shown=self.snapshots)
        self.merged_data: Values = {}
        self.conflicts: dict[str, list[Conflict]] = {}
        self.provenance: Values = {}
        self.fields_to_reset: list[str] = data.getlist("hand_back") if data else []

    def to_initial(self, values: Values) -> Values:
        return dict(values)

    def _clean_hidden_field(self, name: str) -> Any:
        """Return the submitted value of `name`, or None if it is invalid, without `full_clean`."""
        try:
            return self.fields[name].clean(self[name].data)
        except forms.ValidationError:
            return None

    def is_stale(self) -> bool:
        """Return False for a deleted or merged entity, which the service reports."""
        if self.entity is None or self.entity.status not in LIVE:
            return False
        return self._clean_hidden_field("revision") not in (None, self.entity.revision)

    def get_concurrent_changes(self) -> Any:
        changes = get_entity_changes(self.entity._meta.model_name, self.entity.pk)
        return changes.filter(seq__gt=self._clean_hidden_field("revision") or 0)

    @cached_property
    def outdated_snapshots(self) -> Values:
        """The merge base of each field whose stored value has changed since it was displayed."""
        base = self._clean_hidden_field("shown")
        if not (self.values and isinstance(base, dict)):
            return {}
        return {
            name: base[name]
            for name, snapshot in self.snapshots.items()
            if base.get(name, snapshot) != snapshot
        }

    @cached_property
    def changed_data(self) -> list[str]:
        return [
            name
            for name, snapshot in self.snapshots.items()
            if _take_snapshot(self.fields[name], self[name].data) != snapshot
        ]

    def full_clean(self) -> None:
        """Apply the curator's resolutions before validation, and reject unresolved conflicts."""
        unresolved = []
        for name in self.outdated_snapshots:
            value, conflicts = self._merge_field(name, prefer_stored=True)
            resolution = self.data.get(f"resolve-{name}")
            if conflicts:
                self.conflicts[name] = conflicts
            if conflicts and resolution not in ("submitted", "stored"):
                unresolved.append(name)
            elif resolution != "submitted":
                self.merged_data[name] = value
        super().full_clean()
        for name in unresolved:
            self.add_error(name, "Choose between your version and the saved version.")

    def get_service_options(self) -> Values:
        """Return the keyword arguments that this form supplies to the edit service."""
        return {"revision": self.cleaned_data["revision"]}

    def merge_with_stored(self) -> "EditForm":
        """Return an unbound form that displays this form's input, merged with the stored values."""
        form = type(self)(None, self.values, self.entity)
        form.initial.update({name: self[name].data for name in self.changed_data})
        form.initial["shown"] = dict(self.snapshots)
        outdated = self.outdated_snapshots
        form.fields_to_reset = [name for name in self.fields_to_reset if name not in outdated]
        for name, base in outdated.items():
            form.initial[name], conflicts = self._merge_field(name, prefer_stored=False)
            if conflicts:
                form.conflicts[name], form.initial["shown"][name] = conflicts, base
        return form

    def _merge_field(self, name: str, *, prefer_stored: bool) -> MergeResult:
        field, base, submitted = self.fields[name], self.outdated_snapshots[name], self[name].data
        stored = field.prepare_value(self.initial.get(name))
        if _take_snapshot(field, submitted) in (base, self.snapshots[name]):
            return MergeResult(stored, [])
        if isinstance(field, ListField):
            items, conflicts = field.merger.merge(
                field.parse_snapshot(base),
                field.to_items(submitted),
                field.to_items(stored),
                prefer_stored=prefer_stored,
            )
            return MergeResult(field.from_items(items), conflicts)
        conflict = Conflict(_to_text(submitted), _to_text(stored))
        return MergeResult(stored if prefer_stored else submitted, [conflict])
