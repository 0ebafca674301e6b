"""Delivery alone: it reads no source and takes no source's lock, so any number may run at once."""

from collections.abc import Callable, Mapping, Sequence

from data_contracts.credit import Aviso, ItemReprocessamento
from data_contracts.credit_reports import ResultadoEntrega
from lastro.core.database import Store, open_store
from lastro.core.errors import UsageError
from lastro.core.masking import mask, printable
from lastro.core.settings import Settings
from lastro.credit import request
from lastro.credit.connections import SavedSecret
from lastro.credit.delivery import advice
from lastro.credit.delivery.destination import Delivery
from lastro.credit.run import MOST_ITEMS
from lastro.credit.source import Source
from lastro.credit.store import queue, sources

ApplyBlocks = Callable[[Sequence[Source]], Mapping[str, SavedSecret]]


def owing(settings: Settings) -> list[Source]:
    """The sources that have undelivered updates."""
    with open_store(settings) as store:
        return _Backlog(store).sources


def deliver(name: str, settings: Settings, apply_blocks: ApplyBlocks) -> ResultadoEntrega:
    """Returns when all that was queued at the start has been delivered or tried, here or elsewhere."""
    with open_store(settings) as store:
        backlog = _Backlog(store)
        backlog.send(settings, apply_blocks)
        return backlog.result(name)


class _Backlog:
    def __init__(self, store: Store) -> None:
        self._store, self._delivered = store, 0
        self._stops: dict[str, str] = {}
        with store.reading() as connection:
            self._last = queue.last_id(connection)
            self._queued = queue.open_counts(connection, self._last)
            self._known = known = sources.stored(connection)
        # The first with each URL gives the credentials: the latest run, and the operator's before any other.
        rows = sorted(
            map(known.__getitem__, self._queued), key=lambda row: row.planned_end or row.known_since
        )
        self.sources = sorted(map(request.as_stored, reversed(rows)), key=lambda source: source.confined)

    def send(self, settings: Settings, apply_blocks: ApplyBlocks) -> None:
        secrets: dict[str, SavedSecret] = {}
        by_url: dict[str, list[Source]] = {}
        for source in self.sources:
            try:
                secrets |= apply_blocks([source])
            except UsageError as error:  # a missing block holds back no other destination
                self._stops[source.id] = str(error)
                continue
            if source.url:
                by_url.setdefault(source.url, []).append(source)
                if source.url != (seen := self._known[source.id]).address:  # its block was edited
                    with self._store.writing() as connection:
                        sources.readdress(connection, seen, source.url)
            else:
                self._stops[source.id] = advice.NO_DESTINATION
        delivery = Delivery(self._store, settings, secrets, self._count)
        for sharing in by_url.values():
            if reason := delivery.send(sharing[0]):
                self._stops |= dict.fromkeys((source.id for source in sharing), reason)

    def _count(self, tried: list[queue.Update]) -> None:
        self._delivered += sum(update.state == queue.DELIVERED for update in tried)

    def result(self, name: str) -> ResultadoEntrega:
        with self._store.reading() as connection:
            left = queue.open_counts(connection, self._last)
            items = list(advice.undelivered(connection, left.keys(), self._last, MOST_ITEMS))
        warnings = [
            Aviso(id_fonte=source, mensagem=printable(mask(advice.stopped(reason))))
            for source, reason in self._stops.items()
            if source in left
        ]
        return ResultadoEntrega(
            id_execucao=name,
            na_fila=sum(self._queued.values()),
            entregues=self._delivered,
            nao_entregues=sum(left.values()),
            para_reprocessamento=[
                ItemReprocessamento(
                    idempotency_key=key, motivo_falha=printable(mask(reason)), recomendacao_acao=what_to_do
                )
                for key, reason, what_to_do in items
            ],
            avisos=warnings[:MOST_ITEMS],
        )
