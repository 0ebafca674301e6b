"""Removes the questions that were never answered. Entries, the audit log and message ids stay."""

from datetime import datetime, timedelta

from lastro.core.settings import Settings, load
from lastro.core.sweeping import sweep
from lastro.ledger.request import LedgerSettings
from lastro.ledger.store.tables import dialogues


def remove_drafts(settings: Settings, expired_before: datetime) -> int:
    lifetime = timedelta(minutes=load(LedgerSettings).draft_minutes)
    return sweep(settings, dialogues, dialogues.c.asked_at < expired_before - lifetime)
