from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastro.core.errors import ConflictError, UsageError
from lastro.core.settings import Settings, load
from lastro.ledger import reports, request, turn
from lastro.ledger.rules.entries import monthly_parts
from lastro.ledger.store import memory
from tests.support.ledger import NOW, Chat


@given(st.integers(1, 60), st.integers(0, 10**12), st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_parts_are_monthly_and_add_up_to_the_cent(count, extra, first):
    total = Decimal(count + extra) / 100
    parts = monthly_parts(total, count, first)
    amounts, months = [part.valor for part in parts], [12 * p.data.year + p.data.month for p in parts]
    assert (sum(amounts), len(parts), parts[0].data) == (total, count, first)
    assert max(amounts) - min(amounts) <= Decimal("0.01")
    assert all(later - earlier == 1 for earlier, later in pairwise(months))


def test_a_day_that_a_month_lacks_comes_back():
    assert [part.data.day for part in monthly_parts(Decimal(4), 4, date(2024, 1, 31))] == [31, 29, 31, 30]


def test_a_repeated_id_gets_the_first_reply_whatever_came_after(anywhere):
    first = [anywhere.say("gastei 50", "1"), anywhere.say("bar", "2"), anywhere.say("uber 9,90", "3")]
    undone = anywhere.say("desfaz", "4")
    again = [anywhere.say("gastei 50", "1"), anywhere.say("bar", "2"), anywhere.say("uber 9,90", "3")]
    assert [r.model_dump_json() for r in again] == [r.model_dump_json() for r in first]
    assert (anywhere.say("desfaz", "4"), anywhere.booked()) == (undone, ["50.00 Lazer"])
    assert Chat("bia").say("uber 7", "1").resultado == "registrar"
    with pytest.raises(ConflictError, match="another text"):
        anywhere.say("uber 21", "3")


def test_a_turn_that_fails_leaves_nothing(anywhere, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(memory, "keep_reply", lambda *_: 1 / 0)  # the turn's last write
        with pytest.raises(ZeroDivisionError):
            anywhere.say("uber 20, tênis 300 em 3x", "1")
    assert (anywhere.entries(), reports.audit("ana")) == ([], [])
    assert len(anywhere.say("uber 20, tênis 300 em 3x", "1").lancamentos) == 2


def test_two_answers_at_once_complete_one_draft(anywhere):
    anywhere.say("gastei 50")
    settings, message = load(Settings), request.message("bar", "ana", "phone", at=NOW)
    heard = turn.hear(settings, message)
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: turn.record(settings, message, heard), range(2)))
    assert sorted(reply.resultado for reply in replies) == ["perguntar", "registrar"]
    assert anywhere.booked() == ["50.00 Lazer"]


def test_any_text_is_stored_as_typed(anywhere):
    anywhere.say('almoço 30 no D\'Angelo "%s" <b>\0🍝')
    assert 'D\'Angelo "%s" <b>' in anywhere.entries()[0].descricao


def test_the_replies_and_the_audit_log_both_rebuild_the_ledger(anywhere):
    texts = [
        "uber 20",
        "tênis 100 em 3x, bar 9",
        "gastei 50",
        "paguei a luz",
        "padaria 45.000",
        "lazer",
        "33",
    ]
    texts += [
        "sim",
        "não",
        "desfaz",
        "era 54",
        "era em 7x",
        "muda pra pets",
        "foi ontem",
        "esquece",
        "oi",
        "",
    ]
    rng, told = Random(5), {}
    for _ in range(150):
        reply = Chat(session=rng.choice("ab")).say(rng.choice(texts))
        told |= {entry.id: None if reply.resultado == "desfazer" else entry for entry in reply.lancamentos}
    stored = {entry.id: entry for entry in anywhere.entries()}
    logged = {row.id: row.depois for row in reports.audit("ana")}
    assert len(stored) > 10
    assert stored == {key: entry for key, entry in told.items() if entry}
    assert stored == {key: entry for key, entry in logged.items() if entry}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"user": ""}, "userId"),
        ({"at": "ontem"}, "at"),
        ({"zone": "../x"}, "fuso"),
        ({"session": "\0"}, "sessionId"),
    ],
)
def test_a_wrong_option_is_named(options, named):
    with pytest.raises(UsageError, match=f"^{named}: "):
        request.message("uber 20", **options)
