import pytest

from lastro.browser.store import evidence
from lastro.core import sweeping
from lastro.core.errors import UsageError
from lastro.core.schema import staged_inputs
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.ledger import upkeep as ledger
from lastro.ledger.store.tables import dialogues
from lastro.research import reports
from lastro.research import upkeep as research
from lastro.research.model import Group
from lastro.research.store.tables import cache, calls, questions
from lastro.service import upkeep
from lastro.service.tables import alerts, jobs
from tests.support.telemetry import ago, call, column, insert, question


@pytest.fixture
def settings(new_store, monkeypatch):
    new_store()
    monkeypatch.setattr(sweeping, "ROWS_PER_TRANSACTION", 2)
    return load(Settings)


def test_research_keeps_what_a_fallback_or_a_quota_still_needs(settings):
    for group, days in [(Group.PRICE, 6), (Group.PRICE, 8), (Group.NEWS, 8), (Group.FACT, 900)]:
        times = {"fetched_at": ago(days=days), "expires_at": ago(days=5)}
        insert(
            cache, {"key": f"{group.name}{days}", "source": "b", "data_group": group, "content": b""} | times
        )
    for source in ("serper", "tavily"):
        for at in (ago(days=40), ago(days=41), ago(days=42), now()):
            call(at, source, quota_limit=10, started_at=at)
    question(ago(days=40))
    quotas = [source.cota for source in reports.stats().fontes]
    assert (research.remove_old_cache(settings, now()), column(cache.c.key)) == (2, ["FACT900", "PRICE6"])
    assert (research.remove_old_telemetry(settings, now()), column(questions.c.id)) == (4, [])
    assert column(calls.c.source) == ["serper"] * 4 + ["tavily"]
    assert [source.cota for source in reports.stats().fontes] == quotas


def test_only_what_ended_long_ago_goes(settings, monkeypatch):
    old, before = ago(days=50), ago(days=40)
    job = dict.fromkeys(("kind", "owner", "state", "digest"), "") | {"priority": 0, "attempts": 0}
    for name, ended in {"old": old, "recent": ago(days=39), "open": None}.items():
        insert(jobs, job | {"id": name, "created_at": old, "ended_at": ended})
        alert = {"kind": "cota", "subject": name, "message": "m", "reached": []}
        insert(alerts, alert | {"started_at": old, "ended_at": ended})
        insert(staged_inputs, {"id": name, "created_at": ended or now(), "content": b""})
        insert(dialogues, {"user_id": "u", "session_id": name, "asked_at": ended or now(), "content": ""})
        (settings.folder("browser", "evidence", f"{ended or now():%Y-%m-%d}", "run") / "01.png").touch()
    with monkeypatch.context() as patched:
        patched.setenv("LASTRO_LEDGER_DRAFT_MINUTES", str(60 * 24 * 11))
        assert ledger.remove_drafts(settings, before) == 0
    removals = (upkeep.remove_jobs, upkeep.remove_alerts, upkeep.remove_staged_inputs, ledger.remove_drafts)
    assert [remove(settings, before) for remove in (*removals, evidence.remove_old)] == [1] * 5
    for names in (jobs.c.id, alerts.c.subject, staged_inputs.c.id, dialogues.c.session_id):
        assert column(names) == ["open", "recent"]
    assert len(list(settings.home.rglob("*.png"))) == 2


def test_a_parameter_wins_over_its_setting_but_a_key_is_kept_for_30_days(monkeypatch):
    monkeypatch.setenv("LASTRO_KEEP_JOBS_DAYS", "60")
    assert [upkeep.retention({"jobs_days": days}).jobs_days for days in (None, 30)] == [60, 30]
    with pytest.raises(UsageError, match=r"jobs_days: .* 30"):
        upkeep.retention({"jobs_days": 29})
