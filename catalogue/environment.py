"""Reads and validates the settings that come from environment variables."""

import ipaddress
import json
import os
import re
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured

KEY_FILE = "secret-key"
_MIN_KEY_LENGTH = 50  # Required by `check --deploy`.
_PERIOD_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_PERIOD_SECONDS |= {"h": 3600, "hour": 3600, "d": 86400, "day": 86400}


class InvalidSetting(ImproperlyConfigured):
    """The message is one line that names the setting. It omits URLs, which can hold passwords."""


def get_string(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def get_data_directory(checkout: Path | None) -> Path:
    if value := get_string("CATALOGUE_HOME"):
        directory = Path(value).expanduser()
    elif checkout:
        directory = checkout / "data"
    else:
        from platformdirs import user_data_path

        directory = user_data_path("paper-catalogue", appauthor=False)
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidSetting(
            f"CATALOGUE_HOME: cannot use {directory} as a directory: {error.strerror}."
        ) from None
    return directory.resolve()


def get_secret_key(directory: Path) -> str:
    if value := get_string("CATALOGUE_SECRET_KEY"):
        if len(value) < _MIN_KEY_LENGTH:
            raise InvalidSetting(
                f"CATALOGUE_SECRET_KEY must have {_MIN_KEY_LENGTH} characters or more."
            )
        return value
    file = directory / KEY_FILE
    try:
        if not file.exists():
            from filelock import FileLock

            with FileLock(directory / f"{KEY_FILE}.lock"):
                if not file.exists():
                    store_secret_key(directory, secrets.token_urlsafe(50))
        key = file.read_text(errors="replace").strip()
    except OSError as error:
        raise InvalidSetting(f"CATALOGUE_HOME: cannot use {file}: {error.strerror}.") from None
    if len(key) < _MIN_KEY_LENGTH:
        raise InvalidSetting(f"CATALOGUE_HOME: {file} is damaged. Delete it to get a new key.")
    return key


def store_secret_key(directory: Path, key: str) -> None:
    """Write the key file atomically, with mode 0600."""
    descriptor, temporary_path = tempfile.mkstemp(dir=directory)
    with open(descriptor, "w") as file:
        file.write(key)
        file.flush()
        os.fsync(descriptor)
    os.replace(temporary_path, directory / KEY_FILE)


def _get_http_url(name: str, example: str) -> SplitResult | None:
    if not (value := get_string(name)):
        return None
    with suppress(ValueError):
        url = urlsplit(value.rstrip("/"))
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    raise InvalidSetting(f"{name} must be a URL like {example}")


def get_public_url() -> str:
    """Return `CATALOGUE_URL` as a browser's origin: lower case, ASCII, and no default port."""
    example = "https://papers.example.org"
    if not (url := _get_http_url("CATALOGUE_URL", example)):
        return ""
    host = ""
    with suppress(UnicodeError):
        host = url.netloc.lower().encode("idna").decode()
    if url.path or url.query or not re.fullmatch(r"([a-z0-9.-]+|\[[a-f0-9:.]+\])(:\d+)?", host):
        raise InvalidSetting(f"CATALOGUE_URL must name a host and no path or user, like {example}")
    return f"{url.scheme}://{host.removesuffix(':443' if url.scheme == 'https' else ':80')}"


def get_search_url() -> str:
    if not (url := _get_http_url("SEARCH_URL", "http://127.0.0.1:9200")):
        return ""
    if not find_spec("opensearchpy"):
        raise InvalidSetting("SEARCH_URL needs the OpenSearch client: pip install opensearch-py")
    return url.geturl()


def get_doi_resolver() -> str:
    if get_string("CATALOGUE_DOI_RESOLVER").lower() == "off":
        return "off"
    url = _get_http_url("CATALOGUE_DOI_RESOLVER", "https://doi.org, or off.")
    return url.geturl() if url else "https://doi.org"


def get_email() -> str:
    address = get_string("CATALOGUE_EMAIL")
    if address and not re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", address):
        raise InvalidSetting(f"CATALOGUE_EMAIL must be like papers@example.org; not {address!r}.")
    return address


def get_api_rate() -> tuple[int, int] | None:
    """Return (requests, seconds) for a rate such as `1200/min`, or None for `off`."""
    value = get_string("CATALOGUE_API_RATE", "1200/min")
    if value.lower() == "off":
        return None
    match = re.fullmatch(r"0*([1-9][0-9]*) */ *([a-z]+)", value.lower())
    if not match or match[2] not in _PERIOD_SECONDS:
        raise InvalidSetting(
            f"CATALOGUE_API_RATE is {value!r}."
            " Give requests per s, min, hour or day, such as 1200/min, or off."
        )
    return int(match[1]), _PERIOD_SECONDS[match[2]]


def get_proxies(default: str) -> list[str]:
    value = get_string("CATALOGUE_PROXIES", default)
    networks = [] if value == "none" else value.replace(",", " ").split()
    try:
        return [str(ipaddress.ip_network(network, strict=False)) for network in networks]
    except ValueError:
        raise InvalidSetting(
            f"CATALOGUE_PROXIES must list IP addresses, like 10.0.0.7,10.1.0.0/16; not {value!r}."
        ) from None


def get_postgresql_settings() -> dict[str, Any] | None:
    if not (url := get_string("DATABASE_URL")):
        return None
    from environ import Env

    with suppress(ValueError):
        if urlsplit(url).scheme in ("postgres", "postgresql"):
            database: dict[str, Any] = Env.db_url_config(url)
            if database.get("NAME"):
                return database
    raise InvalidSetting(
        "DATABASE_URL must be like postgres://user:password@host:5432/name,"
        " with any / ? # @ in the password percent-encoded."
    )


def create_sqlite_file(directory: Path) -> Path:
    """Create the file with mode 0600. SQLite's own mode would expose the password hashes."""
    file = directory / "catalogue.sqlite3"
    try:
        if not file.exists():
            file.touch(mode=0o600)
    except OSError as error:
        raise InvalidSetting(f"CATALOGUE_HOME: cannot use {file}: {error.strerror}.") from None
    return file


def get_storage_settings() -> dict[str, Any]:
    """Return `STORAGES["default"]`, which stores the PDFs."""
    value = get_string("CATALOGUE_STORAGE")
    file_system = {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if not value:
        return {**file_system, "OPTIONS": {"directory_permissions_mode": 0o700}}
    if not value.startswith("{"):
        directory = Path(value).expanduser().resolve()
        # Do not create it: an unmounted share would silently become a local directory.
        if not directory.is_dir():
            raise InvalidSetting(f"CATALOGUE_STORAGE: there is no directory {directory}.")
        return {**file_system, "OPTIONS": {"location": str(directory)}}
    with suppress(ValueError, KeyError, AttributeError, ImportError):
        storage: dict[str, Any] = json.loads(value)
        if find_spec(storage["BACKEND"].rpartition(".")[0]):
            return storage
    raise InvalidSetting(
        "CATALOGUE_STORAGE must be a directory, or a JSON object with an installed storage class"
        " as its BACKEND."
    )
