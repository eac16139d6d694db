import pytest

from tests.support.servers import PostgreSQL, find_postgresql_directory
from tests.support.skip import skip_unless


@pytest.fixture
def postgresql():
    """A cluster for one test, which may stop it."""
    skip_unless(find_postgresql_directory(), "PostgreSQL's initdb")
    with PostgreSQL() as cluster:
        yield cluster
