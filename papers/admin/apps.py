from django.apps import apps
from django.contrib.admin.apps import AdminConfig
from django.db.models.signals import post_migrate


class CurationAdminConfig(AdminConfig):
    """Django's admin, with `CurationSite` as its site."""

    default_site = "papers.admin.site.CurationSite"

    def ready(self) -> None:
        super().ready()
        # Not in `__init__` for autodiscovery: the site is in this package, and must import first.
        from papers.admin import (  # noqa: F401
            author,
            batch,
            import_problem,
            paper,
            paper_children,
            suggestion,
            token,
            venue,
        )
        from papers.permissions import sync_group_after_migrate

        post_migrate.connect(sync_group_after_migrate, sender=apps.get_app_config("papers"))
