"""Credit runs that come over HTTP."""

import threading
from collections import Counter
from typing import Any

from data_contracts.credit import ResultadoExecucao
from flows.credit import fix_credit, replay_credit, undo_credit, update_credit
from lastro.core import progress, staging
from lastro.core.settings import Settings, load
from lastro.credit import request
from lastro.web import credit_intake

KIND = "credit-run"


def check_document(document: dict[str, Any]) -> None:
    credit_intake.from_document(load(Settings), document)


def run_document(document: dict[str, Any]) -> ResultadoExecucao:
    return update_credit(staging.stage(credit_intake.from_document(load(Settings), document)))


def check_replay(settings: Settings, asked: dict[str, Any]) -> None:
    request.replay(settings, asked["targets"], replace=asked["replace"], append=asked["append"], files=False)


def run_job(_: str, asked: dict[str, Any]) -> ResultadoExecucao:
    """Each kind of work may be repeated, since what a first attempt committed is found in the log."""
    with progress.watching(_Rows().count):
        if "sources" in asked:
            return update_credit(staging.stage(asked["sources"]), asked["until"], asked["dry_run"])
        if "undo" in asked:
            return undo_credit(asked["undo"], asked["dry_run"])
        if "correction" in asked:
            return fix_credit(asked["item"], staging.stage(asked["correction"]))
        check_replay(load(Settings), asked)
        return replay_credit(asked["targets"], asked["replace"], asked["append"])


class _Rows:
    """Announces `rows`: the current step, the rows that it has done, and its total if that is known."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._done: Counter[str] = Counter()
        self._totals: dict[str, int] = {}

    def count(self, step: str, done: int, total: int | None) -> None:
        with self._guard:
            self._done[step] += done
            if total is not None:
                self._totals[step] = self._totals.get(step, 0) + total
            progress.announce("rows", (step, self._done[step], self._totals.get(step)))
