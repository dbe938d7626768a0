import pytest

from tests.operator.service import Service


@pytest.fixture
def service(start_operator):
    with Service(start_operator) as service:
        yield service
