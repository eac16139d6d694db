"""The entity declarations and row types agree with the models."""

from typing import get_args, get_type_hints

import pytest

from papers.changelog.registry import ENTITY_SPECS
from papers.changelog.tracking import TrackedEntity
from papers.models import Entity, EntityType

PYTHON_TYPES = {
    "BigIntegerField": int,
    "BooleanField": bool,
    "CharField": str,
    "FloatField": float,
    "ForeignKey": int,
    "JSONField": dict,
    "PositiveIntegerField": int,
    "PositiveSmallIntegerField": int,
    "TextField": str,
}
SPECS = ENTITY_SPECS.values()


@pytest.mark.parametrize("name", sorted({name for spec in SPECS for name in spec.children}))
def test_row_type_has_the_columns_and_types_of_its_models(name):
    [row_type] = get_args(vars(TrackedEntity)[name].__orig_class__)
    hints = get_type_hints(row_type)
    children = [spec.children[name] for spec in SPECS if name in spec.children]
    columns = [set(child.defaults) for child in children]
    assert set(hints) == set.union(*columns)
    assert row_type.__required_keys__ == set.intersection(*columns)
    for child in children:
        for column in child.defaults:
            field = child.model._meta.get_field(column)
            expected = PYTHON_TYPES[field.get_internal_type()]
            actual = getattr(hints[column], "__origin__", hints[column])
            assert actual == (expected | None if field.null else expected), column


def test_every_entity_type_has_a_spec_with_its_model():
    models = {name: spec.model for name, spec in ENTITY_SPECS.items()}
    assert models == {entity_type.value: entity_type.model for entity_type in EntityType}


@pytest.mark.parametrize("spec", SPECS, ids=ENTITY_SPECS)
def test_spec_declares_every_foreign_key_to_an_entity(spec):
    tables = [(spec.model, None), *((child.model, child.owner) for child in spec.children.values())]
    expected = {
        (field.attname, field.related_model._meta.model_name)
        for model, owner in tables
        for field in model._meta.concrete_fields
        if field.is_relation and field.attname != owner and issubclass(field.related_model, Entity)
    }
    assert {(key.column, key.target_type) for key in spec.foreign_keys} == expected


@pytest.mark.parametrize("spec", SPECS, ids=ENTITY_SPECS)
def test_merge_and_find_duplicates_are_registered_at_startup(spec):
    assert callable(spec.merge)
    assert callable(spec.find_duplicates)
