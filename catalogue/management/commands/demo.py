import os
import secrets
import sys
from argparse import ArgumentParser
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command

from catalogue.management.commands import serve
from catalogue.server import granian
from papers.permissions import sync_curators_group

_RESTARTED_VARIABLE = "CATALOGUE_IN_DEMO_HOME"
_UNSET_VARIABLES = ("DATABASE_URL", "SEARCH_URL", "CATALOGUE_STORAGE", "CATALOGUE_SECRET_KEY")


class Command(serve.Command):
    help = "Serve the sample, or the given files, from a separate data directory."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
        super().add_arguments(parser)

    def execute(self, *args: Any, **options: Any) -> Any:
        if _RESTARTED_VARIABLE not in os.environ:
            # Files published by a run on loopback must not be served to the network later.
            suffix = "" if _is_loopback(options["host"]) else "-network"
            _restart_in(settings.CATALOGUE_HOME / (_get_directory_name(options["paths"]) + suffix))
        return super().execute(*args, **options)

    def prepare_catalogue(self, options: dict[str, Any]) -> None:
        paths = options["paths"] or [settings.BASE_DIR / "fixtures"]
        is_loopback = _is_loopback(options["host"])
        call_command("import_papers", *paths, publish="files" if is_loopback else "")
        password = secrets.token_urlsafe(12)
        curator, _ = User.objects.get_or_create(username="curator", defaults={"is_staff": True})
        curator.set_password(password)
        curator.save()
        curator.groups.add(sync_curators_group())
        self.write_line(f"Log in at /admin/ as curator, with the password {password}")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(granian.reserve_address(host, 0)[0]).is_loopback
    except (OSError, UnicodeError):
        return False  # `serve` reports the error.


def _get_directory_name(paths: list[Path]) -> str:
    """Each set of `paths` has its own data directory, which keeps edits between runs."""
    joined_paths = b"\0".join(sorted(bytes(path.resolve()) for path in paths))
    return f"demo-{sha256(joined_paths).hexdigest()[:8]}" if paths else "demo"


def _restart_in(data_directory: Path) -> None:
    """Re-execute the command with another CATALOGUE_HOME, since settings are read only once."""
    variables = {name: value for name, value in os.environ.items() if name not in _UNSET_VARIABLES}
    variables |= {"CATALOGUE_HOME": str(data_directory), _RESTARTED_VARIABLE: "1"}
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], variables)
