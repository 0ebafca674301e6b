import pytest

from tests.support.browser import Surfer, site_on_loopback


@pytest.fixture
def site(chromium):
    with site_on_loopback() as served:
        yield served


@pytest.fixture
def other_site():
    with site_on_loopback() as served:
        yield served


@pytest.fixture(scope="module")
def surfers(tmp_path_factory):
    """One warm session at a time: asking for another executor's closes it."""
    kept = {}

    def of(executor):
        for other in kept.keys() - {executor}:
            kept.pop(other).close()
        return kept.get(executor) or kept.setdefault(
            executor, Surfer(tmp_path_factory.mktemp(executor), executor)
        )

    yield of
    for surfer in kept.values():
        surfer.close()


@pytest.fixture(scope="module", params=["playwright", "extension", "selenium"])
def executor(request):
    return request.param


@pytest.fixture
def any_surfer(surfers, executor, site):
    """A warm session on each executor in turn, pointed at `site`."""
    surfers(executor).site = site
    return surfers(executor)


@pytest.fixture
def surfer(surfers, site):
    """A warm session on Playwright, pointed at `site`."""
    surfers("playwright").site = site
    return surfers("playwright")
