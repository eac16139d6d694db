from django.apps import AppConfig


class PapersConfig(AppConfig):
    name = "papers"
    verbose_name = "Catalogue"

    def ready(self) -> None:
        # Importing these registers `EntitySpec.find_duplicates` and `EntitySpec.merge`.
        import papers.duplicates
        import papers.services.merge  # noqa: F401
        from papers.changelog import signal_handlers
        from papers.signals import changes_committed

        signal_handlers.connect()
        changes_committed.connect(_update_index)


def _update_index(*, bulk: bool, **_: object) -> None:
    from papers.search import schedule_index_sync

    schedule_index_sync(bulk=bulk)
