from tests.formats.conftest import empty_catalogue  # noqa: F401
