"""Several senders on one queue: starting them, and watching what they send."""

import threading
from collections import defaultdict

from lastro.core.settings import Settings, load
from lastro.credit.delivery import backlog
from tests.support.servers import CreditSystem


def deliver():
    """`lastro credit deliver`, without Prefect."""
    return backlog.deliver("a delivery", load(Settings), lambda sources: {})


class WatchedSystem(CreditSystem):
    """Notes each client that had two requests open at once. `hold(payload)` runs while one is open."""

    def __init__(self, hold=lambda payload: None):
        super().__init__()
        self.hold, self.overlapped, self.most_at_once = hold, set(), 0
        self._open, self._counting = defaultdict(int), threading.Lock()

    def apply(self, payload):
        client = payload["identificador_cliente"]
        with self._counting:
            self._open[client] += 1
            self.most_at_once = max(self.most_at_once, sum(self._open.values()))
            if self._open[client] > 1:
                self.overlapped.add(client)
        try:
            self.hold(payload)
            return super().apply(payload)
        finally:
            with self._counting:
                self._open[client] -= 1
