import pytest

from tests.support.ledger import Chat


@pytest.fixture
def ana():
    """On the default store."""
    return Chat()


@pytest.fixture
def anywhere(new_store):
    """On each database in turn."""
    new_store()
    return Chat()
