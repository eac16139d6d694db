"""The entry point of `manage.py` and `paper-catalogue`."""

import os
import sys
from importlib import import_module

from catalogue.environment import InvalidSetting
from papers.management.django_commands import CatalogueUtility


def main() -> None:
    try:
        import_module(os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalogue.settings"))
    except InvalidSetting as error:
        sys.exit(str(error))
    try:
        CatalogueUtility().execute()
    except KeyboardInterrupt:
        sys.exit(130)
