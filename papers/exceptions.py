"""Exceptions that services and selectors raise, and entry points translate."""

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError


def make_validation_error(message: str, field: str = NON_FIELD_ERRORS) -> ValidationError:
    return ValidationError({field: message})


class EntityMerged(Exception):
    """A read names a merged entity. `key` and `survivor_key` are both ids or both slugs."""

    def __init__(self, entity_type: str, key: int | str, survivor_key: int | str) -> None:
        self.entity_type, self.key, self.survivor_key = entity_type, key, survivor_key


class EntityGone(Exception):
    """A read names a deleted entity. The exception's text is the entity type, such as "paper"."""


class EntityUnavailable(ValidationError):
    """A write names an entity or batch that does not exist, or was deleted or merged."""

    def __init__(self, message: str) -> None:
        super().__init__({NON_FIELD_ERRORS: message})


class StaleRevisionError(ValidationError):
    """The entity has changed since the caller read it. `revision` is its current revision."""

    def __init__(self, entity_type: str, label: str, revision: int) -> None:
        message = (
            f"Someone changed the {entity_type} {label} after you opened it, "
            "so nothing was saved. Look at their change, then save again."
        )
        super().__init__({NON_FIELD_ERRORS: message})
        self.revision = revision
