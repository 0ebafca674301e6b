import pytest

from tests.support.api import api_on_loopback


@pytest.fixture
def api():
    with api_on_loopback() as served:
        yield served
