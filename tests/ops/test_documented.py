"""Every setting, command and option is documented."""

import re

import pytest
from django.core.management import BaseCommand, get_commands, load_command_class

from tests.support.skip import ROOT

COMMANDS = {name: app for name, app in get_commands().items() if app in ("papers", "catalogue")}


def test_documented_settings_equal_environment_variables_read():
    source = "".join(file.read_text() for file in (ROOT / "catalogue").glob("*.py"))
    variables = set(re.findall(r'\w\(\s*"([A-Z]+_[A-Z_]+)"', source))
    variables -= {"DJANGO_SETTINGS_MODULE", "QUERY_STRING"}
    page = (ROOT / "docs/settings.md").read_text()
    assert "CATALOGUE_HOME" in variables
    assert set(re.findall(r"^\| `([A-Z_]+)` \|", page, re.MULTILINE)) == variables


def get_options(command):
    return set(re.findall(r"(?<=\s)--[a-z-]+", command.create_parser("", "").format_help()))


@pytest.mark.parametrize("name", sorted(COMMANDS))
def test_a_command_is_documented_with_every_option(name):
    assert f"| `{name}" in (ROOT / "docs/settings.md").read_text()
    pages = [file.read_text() for file in (ROOT / "docs").glob("*.md")]
    documented = set(re.findall(r"--[a-z-]+", " ".join(page for page in pages if name in page)))
    assert (
        get_options(load_command_class(COMMANDS[name], name)) - get_options(BaseCommand())
        <= documented
    )
