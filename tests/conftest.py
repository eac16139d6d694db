import gc
import uuid

import pytest
from django.db import connection, transaction
from django.test import TransactionTestCase
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from papers.permissions import sync_curators_group
from papers.search.index import manager
from tests.support.processes import Installation
from tests.support.servers import OpenSearch, PostgreSQL, find_postgresql_directory
from tests.support.skip import find_program, get_shared_path, skip_unless

# The quick tests that check the index itself, which must therefore sync after each commit.
EAGER_INDEX_PATHS = (
    "tests/search/",
    "tests/ops/",
    "tests/cases/test_index_updates.py",
    "tests/cases/test_opensearch_failures.py",
)

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold a time, and parallel workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that depend on DATABASE_URL, and give each costly fixture one worker."""
    for item in items:
        fixtures = set(item.fixturenames)
        if item.nodeid.startswith(EAGER_INDEX_PATHS):
            item.add_marker("eager_index")
        is_on_opensearch = "backend" in fixtures and item.callspec.params["backend"] == "opensearch"
        uses_opensearch = is_on_opensearch or "opensearch_server" in fixtures
        # Browser tests check scripts and layout. Only OpenSearch's sync depends on the database.
        is_independent = fixtures & {"corpus", "chromium"} or (
            uses_opensearch and "test_recovery" not in item.nodeid
        )
        if fixtures & {"db", "transactional_db", "installation"} and not is_independent:
            item.add_marker("database")
        if "corpus" in fixtures:
            item.add_marker(pytest.mark.xdist_group("corpus"))
        elif uses_opensearch:
            item.add_marker(pytest.mark.xdist_group("opensearch"))
        elif item.get_closest_marker("slow") and fixtures & {"chromium", "library", "environment"}:
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


def pytest_collection_finish():
    """The garbage collector would otherwise keep traversing the imported modules and test items."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def quick_flush():
    """Replace the flush after each test, which spends most of its time recreating permissions."""

    def delete_rows(test_case):
        tables = set(connection.introspection.django_table_names())
        with transaction.atomic(), connection.cursor() as cursor:
            for table in tables - {"auth_permission", "django_content_type"}:
                cursor.execute(f'DELETE FROM "{table}"')
            sync_curators_group()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", delete_rows)
        yield


@pytest.fixture
def catalogue(transactional_db, settings, tmp_path, request, monkeypatch):
    """An empty catalogue with its own data directory. Its writes really commit."""
    if not any(map(request.node.get_closest_marker, ("slow", "eager_index"))):
        # An index commit costs more than most tests. A search brings the index up to date itself.
        monkeypatch.setattr(manager.IndexManager, "on_commit", lambda self, bulk: None)
        monkeypatch.setattr(manager, "_LOCK_HANDOVER_SECONDS", 0)
    settings.CATALOGUE_HOME = tmp_path / "home"
    settings.CATALOGUE_HOME.mkdir()
    settings.MEDIA_ROOT = settings.CATALOGUE_HOME / "files"
    return settings.CATALOGUE_HOME


@pytest.fixture(params=["tantivy", pytest.param("opensearch", marks=pytest.mark.slow)])
def backend(request, catalogue):
    """An empty catalogue on each backend in turn."""
    if request.param == "opensearch":
        request.getfixturevalue("opensearch")
    return catalogue


@pytest.fixture(scope="session")
def opensearch_server():
    find_program("opensearch")
    with OpenSearch() as server:
        yield server


@pytest.fixture
def opensearch(opensearch_server, catalogue, settings):
    import opensearchpy

    name = f"test-{uuid.uuid4().hex}"
    settings.SEARCH_URL = f"{opensearch_server.url}/{name}"
    yield catalogue
    opensearchpy.OpenSearch(opensearch_server.url).indices.delete(index=f"{name}.*")


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path / "installed") as instance:
        yield instance


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The ACL Anthology on SQLite. Tests share it, so they must not change it."""
    data = get_shared_path("data/corpus/acl-anthology")
    with Installation(tmp_path_factory.mktemp("corpus"), server_url="") as instance:
        instance.import_memory = instance.measure_peak_memory(
            "import_papers", data / "xml", data / "yaml/venues"
        )
        yield instance


@pytest.fixture(scope="session")
def postgresql_corpus(corpus, tmp_path_factory):
    """A backup of `corpus`, restored to PostgreSQL. Tests must not change it either."""
    skip_unless(find_postgresql_directory(), "PostgreSQL's initdb")
    directory = tmp_path_factory.mktemp("postgresql-corpus")
    corpus.run("backup", directory / "backup.zip")
    with PostgreSQL() as cluster, Installation(directory / "home", cluster.url) as instance:
        assert "103,514 papers" in instance.run("restore", directory / "backup.zip").stdout
        yield instance


@pytest.fixture(params=["corpus", "postgresql_corpus"])
def each_corpus(request, corpus):
    """The corpus on each database. Requesting `corpus` puts the test in its xdist group."""
    return request.getfixturevalue(request.param)
