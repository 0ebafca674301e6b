"""Inside a run's process: the points at which it stops and waits for the harness.

They are the seven stage functions, SQLAlchemy's statements and commits, and any call of Lastro's own code.
"""

import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

import lastro
from lastro.credit.stages import classify, collect, normalise, payloads, plan, reconcile, send

_PRODUCT = str(Path(lastro.__file__).parent)
_STAGES = {
    "plan": (plan, "plan"),
    "collect": (collect, "collect"),
    "normalise": (normalise, "normalise"),
    "classify": (classify, "classify"),
    "payloads": (payloads, "build_payloads"),
    "send": (send, "send"),
    "reconcile": (reconcile, "reconcile"),
}


class Seams:
    """`stops` has, for some stages, the number of the call to stop at. A shorter stage stops at its end."""

    def __init__(self, harness, stops):
        self._harness, self._stops = harness, dict(stops)
        self._turn = threading.RLock()
        self._stage = "start"
        self._local = threading.local()
        self.calls = Counter()

    @contextmanager
    def installed(self, patch):
        for stage, (module, name) in _STAGES.items():
            patch.setattr(module, name, self._watched(stage, getattr(module, name)))
        patch.setattr(DefaultDialect, "do_commit", self._around_commit(DefaultDialect.do_commit))
        patch.setattr(time, "sleep", self._announcing(time.sleep))
        sa.event.listen(sa.Engine, "before_cursor_execute", self._before_statement)
        self._trace()
        try:
            yield
        finally:
            sys.settrace(None)
            sa.event.remove(sa.Engine, "before_cursor_execute", self._before_statement)

    def _report(self, point):
        with self._turn:
            self._harness.send(("point", self._stage, point))
            self._harness.recv()

    def _stop(self):
        with self._turn:
            if self._stops.pop(self._stage, None) is not None:
                self._report("inside")

    def _trace(self):
        sys.settrace(self._on_call if self._stage in self._stops else None)

    def _on_call(self, frame, event, argument):
        if frame.f_code.co_filename.startswith(_PRODUCT):
            self.calls[self._stage] += 1
            if self.calls[self._stage] > self._stops.get(self._stage, 0):
                sys.settrace(None)
                self._stop()

    def _watched(self, stage, function):
        def watched(*arguments, **options):
            with self._turn:
                if stage != self._stage:
                    self._stop()
                    self._stage = stage
            self._trace()
            try:
                output = function(*arguments, **options)
            finally:
                sys.settrace(None)
            if stage == "reconcile":
                self._stop()
            return output

        return watched

    def _before_statement(self, connection, cursor, statement, parameters, context, many):
        if statement.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            self._local.wrote = True
            self._report("write")

    def _around_commit(self, commit):
        def do_commit(dialect, connection):
            wrote, self._local.wrote = getattr(self._local, "wrote", False), False
            if wrote:
                self._report("committing")
            commit(dialect, connection)
            if wrote:
                self._report("committed")

        return do_commit

    def _announcing(self, sleep):
        """Retries do not wait here, so Lastro sleeps only for a lock."""

        def announced(seconds):
            if seconds and sys._getframe(1).f_code.co_filename.startswith(_PRODUCT):
                self._report("waiting")
            sleep(seconds)

        return announced
