from tests.cli.conftest import podberth  # noqa: F401
