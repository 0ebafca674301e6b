from datetime import timedelta

import pytest

from lastro.core.database import open_store
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.service import alert_rules as rules
from lastro.service import episodes
from lastro.service.alert_rules import Condition
from tests.support.telemetry import ago

OPEN = Condition("disjuntor", "brapi", "aberto")


@pytest.fixture
def store(new_store):
    new_store()
    with open_store(load(Settings)) as opened:
        yield opened


def see(store, *found, at=None, unknown=()):
    with store.writing() as connection:
        episodes.update(connection, found, at or now(), unknown)
        return episodes.listed(connection)


def test_an_alert_fires_again_only_after_it_was_seen_to_clear(store):
    sent, counts = [], []
    for found, unknown in [
        ([OPEN], []),
        ([OPEN], []),
        ([], [("disjuntor", "brapi")]),
        ([OPEN], []),
        ([], []),
    ]:
        see(store, *found, unknown=unknown)
        episodes.announce(store, sent.append)
        counts.append(len(sent))
    listed = see(store, OPEN)
    episodes.announce(store, sent.append)
    assert (counts, sent[1:], len(listed.recentes)) == ([1] * 5, listed.abertos, 1)


def test_only_the_block_that_failed_is_tried_again_even_once_the_episode_has_ended(store):
    slack, mail = [], []
    see(store, Condition("lote_retido", "529.982.247-25.csv", "lote 52998224725.csv"))
    assert list(episodes.notify(store, lambda: {"slack": slack.append, "mail": lambda _: 1 / 0})) == ["mail"]
    assert see(store).recentes[0].notificado_em is None
    for _ in range(2):
        assert episodes.notify(store, lambda: {"slack": slack.append, "mail": mail.append}) == {}
    assert (len(slack), len(mail), bool(see(store).recentes[0].notificado_em)) == (1, 1, True)
    assert "529" not in mail[0].assunto + mail[0].mensagem


def test_a_breaker_that_opened_and_closed_between_checks_is_one_more_episode(store):
    start, minute = ago(minutes=30), timedelta(minutes=1)
    seen, missed = (
        rules.past_breaker("brapi", "Brapi", start + n * minute, start + (n + 2) * minute) for n in (0, 5)
    )
    see(store, OPEN, at=start + minute)
    for _ in range(2):
        listed = see(store, seen, missed, OPEN)
    assert [alert.fim for alert in listed.recentes] == [start + 7 * minute, start + 2 * minute]
    assert len(listed.abertos) == 1
