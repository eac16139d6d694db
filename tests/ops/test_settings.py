import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from catalogue import environment
from tests.support.processes import Installation

INVALID_VALUES = [
    ("CATALOGUE_URL", "papers.example.org", environment.get_public_url),
    ("CATALOGUE_URL", "https://example.org/papers", environment.get_public_url),
    ("CATALOGUE_URL", "https://ada:hunter2@example.org", environment.get_public_url),
    ("CATALOGUE_URL", "https://example.org:port", environment.get_public_url),
    ("CATALOGUE_URL", "https://*", environment.get_public_url),
    ("CATALOGUE_URL", "https://a..org", environment.get_public_url),
    ("CATALOGUE_URL", "http://[::1", environment.get_public_url),
    ("CATALOGUE_API_RATE", "fast", environment.get_api_rate),
    ("CATALOGUE_EMAIL", "ada at example.org", environment.get_email),
    ("CATALOGUE_DOI_RESOLVER", "doi.org", environment.get_doi_resolver),
    ("CATALOGUE_PROXIES", "proxy.example.org", lambda: environment.get_proxies("none")),
    ("CATALOGUE_SECRET_KEY", "hunter2", lambda: environment.get_secret_key(None)),
    ("CATALOGUE_HOME", __file__, lambda: environment.get_data_directory(None)),
    ("CATALOGUE_STORAGE", f"{__file__}.absent", environment.get_storage_settings),
    (
        "CATALOGUE_STORAGE",
        '{"BACKEND": "absent.backends.Storage"}',
        environment.get_storage_settings,
    ),
    ("CATALOGUE_STORAGE", '{"OPTIONS": {"secret": "hunter2"', environment.get_storage_settings),
    ("DATABASE_URL", "mysql://ada:hunter2@127.0.0.1/papers", environment.get_postgresql_settings),
    ("DATABASE_URL", "postgres://ada:hunter2@127.0.0.1", environment.get_postgresql_settings),
    (
        "DATABASE_URL",
        "postgres://ada:hunter2@127.0.0.1:port/papers",
        environment.get_postgresql_settings,
    ),
    ("SEARCH_URL", "127.0.0.1:9200", environment.get_search_url),
]


@pytest.mark.parametrize(("name", "value", "get_setting"), INVALID_VALUES)
def test_invalid_setting_is_named_in_one_line_without_its_password(
    monkeypatch, name, value, get_setting
):
    monkeypatch.setenv(name, value)
    with pytest.raises(environment.InvalidSetting, match=rf"\A{name}[^\n]*\Z") as error:
        get_setting()
    assert "hunter2" not in str(error.value)


def test_invalid_setting_stops_startup(tmp_path):
    result = Installation(tmp_path, "", CATALOGUE_API_RATE="fast").run("serve", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("CATALOGUE_API_RATE")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("value", "origin"),
    [
        (" HTTPS://Papers.Example.org/ ", "https://papers.example.org"),
        ("https://papers.example.org:443", "https://papers.example.org"),
        ("http://papers.example.org:8080", "http://papers.example.org:8080"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
        ("http://[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_public_url_is_normalized_to_a_browser_origin(monkeypatch, value, origin):
    monkeypatch.setenv("CATALOGUE_URL", value)
    assert environment.get_public_url() == origin


@pytest.mark.parametrize(
    ("value", "rate"), [("", (1200, 60)), ("30 / Hour", (30, 3600)), ("OFF", None)]
)
def test_api_rate_is_parsed_to_requests_and_seconds(monkeypatch, value, rate):
    monkeypatch.setenv("CATALOGUE_API_RATE", value)
    assert environment.get_api_rate() == rate


def test_database_password_is_percent_decoded(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://ada:$p%40ss%2F@127.0.0.1:5433/papers")
    database = environment.get_postgresql_settings()
    assert (database["PASSWORD"], database["PORT"], database["NAME"]) == ("$p@ss/", 5433, "papers")


def test_concurrent_first_starts_share_one_secret_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(environment.get_secret_key, [tmp_path] * 8))
    assert keys == {(tmp_path / "secret-key").read_text()}


@pytest.mark.slow
def test_https_site_passes_deployment_checks_and_has_private_files(tmp_path):
    tmp_path.chmod(0o755)
    site = Installation(tmp_path, "", CATALOGUE_URL="https://papers.example.org")
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    for name in ("secret-key", "catalogue.sqlite3"):
        assert (tmp_path / name).stat().st_mode & 0o077 == 0


def test_commands_start_without_the_heavy_libraries():
    program = (
        "import sys, django; django.setup();"
        "import papers.management.commands.import_papers; print(*sys.modules)"
    )
    variables = os.environ | {"DJANGO_SETTINGS_MODULE": "catalogue.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
    heavy = {"pyarrow", "pypdfium2", "citeproc", "opensearchpy", "granian", "rest_framework.views"}
    assert heavy & set(loaded.split()) == set()
