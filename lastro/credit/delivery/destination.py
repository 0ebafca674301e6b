"""Delivers one destination's queue, beside any other process that is doing so."""

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass

import sqlalchemy as sa

from lastro.core.database import Store
from lastro.core.errors import BusyError, SourceError
from lastro.core.locks import waiting
from lastro.core.retry import RetryPolicy
from lastro.core.settings import Settings
from lastro.core.times import now
from lastro.credit import confinement
from lastro.credit.connections import SavedSecret, connect
from lastro.credit.delivery.drain import drain
from lastro.credit.delivery.sender import Sender
from lastro.credit.source import Source
from lastro.credit.store import locks, queue, sources


@dataclass(frozen=True)
class Delivery:
    """`on_stored` gets the updates that this process tried, once their outcomes are stored."""

    store: Store
    settings: Settings
    secrets: Mapping[str, SavedSecret]
    on_stored: Callable[[list[queue.Update]], None]

    def send(
        self,
        source: Source,
        *,
        own: Collection[str] = (),
        release: Callable[[sa.Connection], None] = lambda connection: None,
    ) -> str | None:
        """Sends all that is queued for `source`'s destination. Returns why it stopped early, if it did.

        The backlog of the `own` sources goes there too, wherever it was addressed. `release` may queue stuck
        updates again, and is called once the destination is known to be usable.
        """
        url, destination, store = source.url, source.destination, self.store
        assert url is not None
        assert destination is not None
        try:
            confinement.check_connection(source, url, destination, self.secrets, self.settings)
            with (
                connect(url, destination, source.folder, self.secrets) as client,
                locks.pacing_lock(store, url) if destination.requisicoes_por_segundo else nullcontext(),
            ):
                with store.reading() as connection:
                    last = queue.last_id(connection)
                self._gather(url, own)
                self._outwait_the_dead(url)
                with locks.claiming_lock(store, url), store.writing() as connection:
                    release(connection)
                    queue.expire(connection, url, now() - destination.validade_chave)
                sender = Sender(client, destination, RetryPolicy.of(self.settings))
                drain(store, url, last, sender, self.on_stored)
                return sender.stopped
        except (SourceError, BusyError) as error:
            return str(error)

    def _gather(self, url: str, own: Collection[str]) -> None:
        """Moves here the backlog of every source that now delivers here, or its new updates would overtake.

        It waits for a moment when no worker is sending to either address.
        """

        def senders(connection: sa.Connection) -> set[str]:
            return {*own, *(name for name, to in sources.addresses(connection).items() if to == url)}

        with self.store.reading() as connection:
            moving = senders(connection)
            others = set(queue.destinations(connection, moving)) - {url}
        if others:
            with ExitStack() as held:
                for address in sorted({url, *others}):
                    held.enter_context(locks.delivery_lock(self.store, address))
                with self.store.writing() as connection:
                    queue.redirect(connection, moving & senders(connection), url, others)

    def _outwait_the_dead(self, url: str) -> None:
        """So that what they had taken up can expire, and one replay frees it all."""
        watch, turns = locks.WorkerWatch(self.store, url), waiting(locks.TURN_SECONDS)
        while watch.look() and watch.dead:
            next(turns)
