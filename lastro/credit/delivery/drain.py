"""One worker's part in a destination's queue: it claims a few clients at a time, and keeps sending."""

import secrets
import time
from collections import deque
from collections.abc import Callable

from lastro.core import progress
from lastro.core.database import Store
from lastro.core.errors import BusyError, StoreError
from lastro.credit.delivery.sender import Lane, Sender
from lastro.credit.store import claims, locks, queue
from lastro.credit.store.queue import Update

_DEPTH = 64  # the most updates of one client in a claim
_UPDATES_PER_REQUEST_SLOT = 32  # what a claim has for each, if the queue has as many
_LARGEST_CLAIM = 20_000
_TICK_SECONDS = 0.2
_WATCH_SECONDS = 1.0
_RECALL_SECONDS = 10.0  # so that a slow receiver keeps no claim for long


def drain(
    store: Store, url: str, last: int, sender: Sender, on_stored: Callable[[list[Update]], None]
) -> None:
    """Returns when each update up to `last` is closed, by any worker, or stuck; or when `sender` stops.

    `on_stored` gets the updates that this worker tried, once their outcomes are stored.
    """
    with store.reading() as connection:
        waiting = queue.waiting_clients(connection, url, last)
    progress.report("Send", total=sum(count for _, count in waiting))
    if waiting:
        _Worker(store, url, sender, last, deque(waiting), on_stored).run()


class _Worker:
    def __init__(
        self,
        store: Store,
        url: str,
        sender: Sender,
        last: int,
        waiting: deque[tuple[str, int]],
        on_stored: Callable[[list[Update]], None],
    ) -> None:
        self._store, self._url, self._sender, self._last = store, url, sender, last
        self._on_stored = on_stored
        self._name = secrets.token_hex(8)
        self._lock, self._turn = locks.worker_lock(store, self._name), locks.claiming_turn(store, url)
        self._watch = locks.WorkerWatch(store, url, self._name)
        # Clients, each with the most updates that it may have left.
        self._waiting = waiting
        self._held: dict[str, int] = {}
        self._with_others: list[tuple[str, int]] = []
        self._unstored: list[Lane] = []
        slots = min(sender.destination.concorrencia * (sender.destination.lote or 1), _LARGEST_CLAIM)
        self._lanes, self._updates = 2 * slots, min(slots * _UPDATES_PER_REQUEST_SLOT, _LARGEST_CLAIM)
        self._depth = max(1, min(_DEPTH, _LARGEST_CLAIM // slots))
        self._confirmed = 0.0
        self._watched = self._recalled = self._moved = time.monotonic()

    def run(self) -> None:
        self._lock.take()
        try:
            with self._sender:
                while (self._waiting or self._held or self._with_others) and not self._sender.stopped:
                    self._step()
        finally:  # only a killed process leaves its updates stored as sent
            try:
                self._settle()
            finally:
                self._lock.release(for_good=True)

    def _step(self) -> None:
        """Waits until the sender runs low, or for a tick, and then does what is due in the store."""
        self._confirm()
        if not self._waiting:
            if self._held:
                self._sender.has_less_than(len(self._held), wait=_TICK_SECONDS)
                self._sender.has_less_than(1, wait=_TICK_SECONDS / 20)  # others may be about to end
            else:
                time.sleep(_TICK_SECONDS)
        elif self._sender.has_less_than(self._lanes, self._updates // 2, wait=_TICK_SECONDS):
            self._claim()
        self._settle()
        moment = time.monotonic()
        if moment - self._watched > (_WATCH_SECONDS if self._waiting else _TICK_SECONDS):
            self._watched = moment
            self._watch.look()
            self._waiting.extendleft(reversed(self._with_others))
            self._with_others.clear()
        if moment - self._recalled > _RECALL_SECONDS:
            self._recalled = moment
            self._sender.recall()
        if moment - self._moved > locks.TURN_SECONDS and not self._held:
            raise BusyError(f"outra execução não entregou a sua parte em {locks.TURN_SECONDS} s")

    def _confirm(self) -> None:
        """Renews the sender's lease, which runs out by itself if the store stops answering."""
        if (asked := time.monotonic()) - self._confirmed < _TICK_SECONDS / 2:
            return
        if not self._lock.is_held():
            raise StoreError("the connection to the store was lost during the delivery")
        self._confirmed = asked
        self._sender.allow_until(asked + locks.LEASE_SECONDS)

    def _claim(self) -> None:
        """It does not wait for its turn: whoever has it may be waiting for this worker's claims to end."""
        if self._sender.stopped or not self._turn.take():
            time.sleep(_TICK_SECONDS / 10)
            return
        try:
            wanted = self._next_clients()
            with self._store.writing() as connection:
                taken = claims.taken(connection, self._url, list(wanted))
                free = [client for client in wanted if client not in taken]
                lanes = queue.next_updates(connection, self._url, free, self._depth, self._last)
                awaited = taken and queue.next_updates(connection, self._url, list(taken), 1, self._last)
                if lanes:
                    queue.claim(connection, self._url, self._name, lanes)
        finally:
            self._turn.release()
        self._held |= {client: wanted[client] for client in lanes}
        self._sender.add(Lane(*lane) for lane in lanes.items())
        self._with_others += [(client, count) for client, count in wanted.items() if client in awaited]
        if len(awaited) < len(wanted):
            self._moved = time.monotonic()

    def _next_clients(self) -> dict[str, int]:
        wanted, updates = dict[str, int](), 0
        while self._waiting and (len(wanted) < self._lanes // 2 or updates < self._updates):
            client, wanted[client] = self._waiting.popleft()
            updates += min(wanted[client], self._depth)
        return wanted

    def _settle(self) -> None:
        self._unstored += self._sender.ended()
        if not (lanes := self._unstored):
            return
        with self._store.writing() as connection:
            queue.settle(connection, self._url, self._name, {lane.client: lane.updates for lane in lanes})
        self._unstored = []
        for lane in reversed(lanes):
            if (left := self._held.pop(lane.client) - lane.delivered) and not lane.stuck:
                self._waiting.appendleft((lane.client, left))
        self._on_stored([update for lane in lanes for update in lane.tried])
        progress.report("Send", sum(lane.delivered for lane in lanes))
