"""The Curators group, which has every curation permission, and none on users or tokens."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import DEFAULT_DB_ALIAS

GROUP_NAME = "Curators"

_EDITABLE_MODELS = ("paper", "author", "venue", "chunk", "review", "citation")
_ACTIONS = dict.fromkeys(_EDITABLE_MODELS, ("view", "add", "change", "delete")) | {
    "batch": ("view", "change"),  # `change_batch` permits undo.
    "suggestion": ("view", "change"),
    "importproblem": ("view", "delete"),
}


def sync_curators_group(using: str = DEFAULT_DB_ALIAS) -> Group:
    """Create the group if needed, and add its permissions. Additional permissions are kept."""
    # Django's `post_migrate` handler that creates the permissions runs after this one.
    create_permissions(apps.get_app_config("papers"), verbosity=0, using=using)
    codenames = [f"{action}_{model}" for model, actions in _ACTIONS.items() for action in actions]
    group, _ = Group.objects.using(using).get_or_create(name=GROUP_NAME)
    permissions = Permission.objects.using(using).filter(content_type__app_label="papers")
    group.permissions.add(*permissions.filter(codename__in=codenames))
    return group


def sync_group_after_migrate(using: str, **kwargs: Any) -> None:
    """Handle `post_migrate`, unless the migration state does not have the `Group` model."""
    try:
        kwargs.get("apps", apps).get_model("auth", "Group")
    except LookupError:
        return
    sync_curators_group(using)
