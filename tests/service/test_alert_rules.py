from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.research_reports import Cota
from data_contracts.service_health import Desfechos
from lastro.research.rules import health
from lastro.service import alert_rules as rules

MONDAY, HOUR = datetime(2025, 12, 1, tzinfo=UTC), timedelta(hours=1)


@pytest.mark.parametrize(
    ("failed", "fine", "fires"), [(0, 0, 0), (1, 9, 0), (3, 27, 0), (1, 8, 1), (1, 0, 1)]
)
def test_failures_must_be_more_than_a_tenth(failed, fine, fires):
    assert bool(rules.failures("x", "X", Desfechos(sucessos=fine, falhas=failed))) == fires


@pytest.mark.parametrize(("used", "limit", "fires"), [(799, 1000, 0), (800, 1000, 1), (0, 0, 0)])
def test_a_quota_alerts_from_four_fifths(used, limit, fires):
    quota = Cota(usada=used, limite=limit, origem="contagem", alerta=False)
    assert bool(rules.quota("tavily", "Tavily", quota)) == fires


WEEKDAYS = [24 * day for day in range(12) if day % 7 < 5]


@pytest.mark.parametrize(
    ("arrivals", "quiet", "limit", "fires"),
    [
        (range(48), 5, None, False),
        (range(48), 7, None, True),
        (WEEKDAYS, 96, None, False),
        (WEEKDAYS, 145, None, True),
        ([0, 30, 60], 1000, None, False),
        (range(5), 1000, None, False),
        ([], 3, 2, True),
        (range(48), 7, 8, False),
    ],
)
def test_silence_is_judged_by_the_setting_or_else_by_enough_history(arrivals, quiet, limit, fires):
    times = [MONDAY + hour * HOUR for hour in arrivals]
    moment = max(times, default=MONDAY) + quiet * HOUR
    assert bool(rules.silence("api", times, MONDAY, moment, limit and limit * HOUR)) == fires


@settings(max_examples=50)
@given(st.lists(st.sampled_from([True, True, True, False]), max_size=40))
def test_past_trips_are_what_watching_the_breaker_all_along_would_have_seen(outages):
    verdicts = [(outage, MONDAY + n * HOUR) for n, outage in enumerate(outages)]
    changes, was_open = [], False
    for n, (_, at) in enumerate(verdicts):
        if was_open != (health.breaker(verdicts[n::-1], at).estado != "fechado"):
            changes, was_open = [*changes, at], not was_open
    assert list(health.past_trips(verdicts)) == list(zip(changes[::2], changes[1::2], strict=False))
