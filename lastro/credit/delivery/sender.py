"""Sends updates: clients concurrently, and each client's in posting order."""

import threading
import uuid
from collections import deque
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from data_contracts.credit_sources import Destino
from lastro.core import progress
from lastro.core.errors import RefusedError, SourceError, UnavailableError
from lastro.core.http import HttpClient
from lastro.core.retry import LONGEST_WAIT_SECONDS, RetryPolicy
from lastro.core.times import now
from lastro.credit.delivery import replies
from lastro.credit.delivery.replies import Action, Verdict
from lastro.credit.store.queue import DELIVERED, EXPIRED, QUEUED, REFUSED, Update

# This many requests in a row that ran out of attempts mean that the receiver is down, not that a client is.
_FAILURES_OF_AN_OUTAGE = 16
_STATES = {Action.DONE: DELIVERED, Action.REFUSE: REFUSED}

Lane = deque[Update]


class Sender:
    """Writes each outcome on its `Update`. `stopped` says why nothing more is sent in this run."""

    def __init__(self, client: HttpClient, destination: Destino, retries: RetryPolicy) -> None:
        self._client, self._destination, self._retries = client, destination, retries
        self._stop = threading.Event()
        self._failures_in_a_row = 0
        self.stopped: str | None = None

    def send(self, lanes: Iterable[Lane]) -> None:
        """A request holds one update per client at most, so no update can overtake one that fails."""
        ready = deque(lane for lane in lanes if lane[0].state == QUEUED)
        size, width = self._destination.lote or 1, self._destination.concorrencia
        flying: dict[Future[None], list[Lane]] = {}
        with ThreadPoolExecutor(width) as pool:
            try:
                while flying or (ready and not self.stopped):
                    while ready and len(flying) < width and not self.stopped:
                        taken = [ready.popleft() for _ in range(min(size, len(ready)))]
                        flying[pool.submit(self._deliver, [lane[0] for lane in taken])] = taken
                    for future in wait(flying, return_when=FIRST_COMPLETED).done:
                        future.result()
                        ready.extendleft(reversed(self._moved_on(flying.pop(future))))
            except BaseException:
                self._halt("a execução foi interrompida")
                raise

    def _moved_on(self, lanes: list[Lane]) -> list[Lane]:
        """The lanes whose update was delivered and that have another to send."""
        if all(lane[0].state == QUEUED for lane in lanes):
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _FAILURES_OF_AN_OUTAGE:
                self._halt(f"o sistema de crédito está fora do ar ({lanes[0][0].reply_message})")
            return []
        self._failures_in_a_row = 0
        delivered = [lane for lane in lanes if lane[0].state == DELIVERED]
        progress.report("Send", len(delivered))
        for lane in delivered:
            lane.popleft()
        return [lane for lane in delivered if lane and lane[0].state == QUEUED]

    def _halt(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self._stop.set()

    def _deliver(self, updates: list[Update]) -> None:
        attempt = edition = 0
        while (updates := [update for update in updates if self._may_send(update)]) and not self.stopped:
            attempt += 1
            # A batch's own key changes once it has been answered, or that answer would be replayed.
            if any(update.reply_code for update in updates):
                edition = sum(update.attempts for update in updates)
            verdicts, refused_whole = self._attempt(updates, edition)
            if refused_whole and len(updates) > 1:  # halve it until the refused update stands alone
                self._deliver(updates[: len(updates) // 2])
                self._deliver(updates[len(updates) // 2 :])
                return
            for update, verdict in zip(updates, verdicts, strict=True):
                self._record(update, verdict)
            if not (again := [verdict for verdict in verdicts if verdict.action is Action.RETRY]):
                return
            asked = max(verdict.retry_after or 0 for verdict in again)
            if asked > LONGEST_WAIT_SECONDS:
                self._halt(f"o sistema de crédito pediu {asked:g} s de espera")
                return
            self._client.pause(asked)
            if (pause := self._retries.wait_after(attempt, asked)) is None:
                return
            self._stop.wait(pause)

    def _may_send(self, update: Update) -> bool:
        """A receiver that has forgotten a key would apply its update a second time."""
        since = update.unknown_since
        if update.state == QUEUED and since and now() - since > self._destination.validade_chave:
            update.state = EXPIRED
        return update.state == QUEUED

    def _attempt(self, updates: list[Update], edition: int) -> tuple[list[Verdict], bool]:
        """An outcome is unknown from before the request until a reply says otherwise."""
        before = [update.unknown_since for update in updates]
        for update in updates:
            update.unknown_since = update.unknown_since or now()
        verdicts, refused_whole = self._post(updates, edition)
        for update, verdict, since in zip(updates, verdicts, before, strict=True):
            if not verdict.unknown:
                update.unknown_since = since
        return verdicts, refused_whole

    def _post(self, updates: list[Update], edition: int) -> tuple[list[Verdict], bool]:
        keys = [update.key for update in updates]
        key, body = keys[0], updates[0].body
        if self._destination.lote:
            key = str(uuid.uuid5(uuid.NAMESPACE_OID, repr((keys, edition))))
            body = '{"lista_payloads_atualizacao":[' + ",".join(update.body for update in updates) + "]}"
        headers = {"Idempotency-Key": key, "Content-Type": "application/json"}
        try:
            reply = self._client.request(
                "POST", self._destination.url or "", content=body.encode(), headers=headers
            )
        except SourceError as error:
            return [_of_error(error)] * len(updates), False
        verdicts = replies.of_batch(reply, keys) if self._destination.lote else [replies.of_single(reply)]
        return verdicts, reply.status >= 400 and verdicts[0].action is Action.REFUSE

    def _record(self, update: Update, verdict: Verdict) -> None:
        update.state = _STATES.get(verdict.action, QUEUED)
        update.attempts += 1
        update.reply_code, update.reply_message, update.reply_record = (
            verdict.code,
            verdict.message,
            verdict.record,
        )
        if verdict.action is Action.STOP:
            self._halt(f"o sistema de crédito não aceitou a requisição ({verdict.message})")


def _of_error(error: SourceError) -> Verdict:
    if isinstance(error, RefusedError):
        return Verdict(Action.STOP, str(error))
    if isinstance(error, UnavailableError):
        return Verdict(Action.RETRY, str(error), unknown=error.reached, retry_after=error.retry_after)
    return Verdict(Action.RETRY, str(error), unknown=True)
