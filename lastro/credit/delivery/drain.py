"""Works through a destination's queue, a bounded number of updates at a time."""

from collections import deque
from collections.abc import Iterator

from lastro.core import progress
from lastro.core.database import Store
from lastro.credit.delivery.sender import Lane, Sender
from lastro.credit.store import queue
from lastro.credit.store.queue import Update

_UPDATES_AT_ONCE = 5000


def drain(store: Store, url: str, sender: Sender, lote: int | None) -> Iterator[list[Update]]:
    """Yields the updates that were tried, once their outcomes are stored."""
    with store.reading() as connection:
        waiting = queue.waiting_clients(connection, url)
    progress.report("Send", total=sum(count for _, count in waiting))
    for clients in _groups(waiting, fewest=2 * (lote or 16)):
        while clients and not sender.stopped:
            with store.writing() as connection:
                claimed = queue.claim(connection, url, clients, max(_UPDATES_AT_ONCE, len(clients)))
            if not claimed:
                break
            lanes: dict[str, Lane] = {client: deque() for client in clients}
            for update in claimed:
                lanes[update.client].append(update)
            attempts = [update.attempts for update in claimed]
            try:
                sender.send(lane for lane in lanes.values() if lane)
            finally:  # only a killed process leaves them all stored as sent
                with store.writing() as connection:
                    queue.settle(connection, claimed)
            yield [
                update for update, before in zip(claimed, attempts, strict=True) if update.attempts > before
            ]
            clients = [client for client, lane in lanes.items() if not lane]


def _groups(waiting: list[tuple[str, int]], fewest: int) -> Iterator[list[str]]:
    group: list[str] = []
    updates = 0
    for client, count in waiting:
        group.append(client)
        updates += count
        if updates >= _UPDATES_AT_ONCE and len(group) >= fewest:
            yield group
            group, updates = [], 0
    yield group
