"""What is retried, how often, and after how long."""

import time

import pytest

from lastro.core.errors import RefusedError, UnavailableError, UnreadableError
from lastro.core.retry import RetryPolicy

THRICE = RetryPolicy(attempts=3, first_wait=0)


def failing(*errors):
    left = list(errors)

    def action():
        if left:
            raise left.pop(0)
        return "done"

    return action


def test_an_unavailable_system_is_tried_again():
    assert THRICE.call(failing(UnavailableError("1"), UnavailableError("2"))) == "done"


def test_the_last_error_is_raised_when_the_attempts_run_out():
    with pytest.raises(UnavailableError, match="3"):
        THRICE.call(failing(*map(UnavailableError, "1234")))


@pytest.mark.parametrize("kind", [RefusedError, UnreadableError, KeyError])
def test_no_other_error_is_retried(kind):
    with pytest.raises(kind):
        THRICE.call(failing(kind("no")))


@pytest.mark.parametrize(("attempt", "seconds"), [(1, 2), (2, 4), (3, 8)])
def test_the_wait_doubles_give_or_take_a_quarter(attempt, seconds):
    assert RetryPolicy(attempts=9, first_wait=2).wait_after(attempt) == pytest.approx(seconds, rel=0.25)


@pytest.mark.parametrize("attempt", [10, 2000])
def test_no_wait_is_longer_than_a_minute(attempt):
    assert RetryPolicy(attempts=9999, first_wait=2).wait_after(attempt) == 60


def test_retry_after_is_the_least_wait():
    began = time.monotonic()
    THRICE.call(failing(UnavailableError("busy", retry_after=0.05)))
    assert time.monotonic() - began >= 0.05


def test_a_server_that_asks_for_more_than_a_minute_is_left_for_a_later_run():
    assert [THRICE.wait_after(1, asked) for asked in (60, 61)] == [60, None]
