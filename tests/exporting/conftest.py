from tests.formats.conftest import empty_catalogue, write_file  # noqa: F401
