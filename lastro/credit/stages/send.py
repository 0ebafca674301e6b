"""Stage 6: the updates are stored, and then delivered to each HTTP credit system."""

import pandas as pd
import sqlalchemy as sa

from data_contracts.credit import RespostasApi
from lastro.credit import handoffs
from lastro.credit.delivery import advice
from lastro.credit.delivery.destination import Delivery
from lastro.credit.handoffs import Handoff
from lastro.credit.model import Outcome
from lastro.credit.run import MOST_ITEMS, Run
from lastro.credit.source import Source
from lastro.credit.stages import undo
from lastro.credit.stages.commit import commit
from lastro.credit.store import pending, queue

_REPLIES_AT_ONCE = 10_000


def send(run: Run, payloads: Handoff) -> Handoff:
    """Updates that earlier runs left undelivered are taken up again, and count in this run."""
    replies = Handoff(RespostasApi, handoffs.replies_view, run.folder)
    if run.request.dry_run:
        return replies
    names = [source.id for source in run.sources]
    with run.store.reading() as connection:
        for source, currency, rows, cents in queue.open_totals(connection, names, queue.last_id(connection)):
            run.tally.add(source, currency, Outcome.APPLIED, rows, cents)
    commit(run, payloads, replies)
    with run.store.reading() as connection:  # what later runs queue is theirs to deliver and to count
        last = queue.last_id(connection)
    run.posting.close()

    stops = {source.id: advice.NO_DESTINATION for source in run.sources if not source.url}
    for url in dict.fromkeys(source.url for source in run.sources if source.url):
        sources = [source for source in run.sources if source.url == url]
        if reason := _deliver(run, url, sources, replies):
            stops |= dict.fromkeys((source.id for source in sources), reason)
    with run.store.reading() as connection:
        _account_for_undelivered(connection, run, last, stops)
        undo.remind(connection, run)
    return replies


def _deliver(run: Run, url: str, sources: list[Source], replies: Handoff) -> str | None:
    """Returns why delivery stopped early, if it did."""
    names, tried = [source.id for source in sources], list[queue.Update]()

    def release(connection: sa.Connection) -> None:
        if run.request.kind == "replay":
            items = run.request.items
            chosen = [pending.number(item) for item in items or () if item.startswith("u-")]
            queue.release(connection, names, None if items is None else chosen)

    def on_stored(updates: list[queue.Update]) -> None:
        tried.extend(updates)
        if len(tried) >= _REPLIES_AT_ONCE:
            replies.add(_replies(tried))
            tried.clear()

    delivery = Delivery(run.store, run.settings, run.secrets, on_stored)
    stopped = delivery.send(sources[0], own=names, release=release)
    if tried:
        replies.add(_replies(tried))
    return stopped


def _replies(tried: list[queue.Update]) -> pd.DataFrame:
    states = ["sucesso" if update.state == queue.DELIVERED else "falha" for update in tried]
    return pd.DataFrame(
        {
            "idempotency_key": pd.array([update.key for update in tried], dtype="str"),
            "status_execucao": pd.array(states, dtype="str"),
            "codigo_resposta": pd.array([update.reply_code for update in tried], dtype="Int64"),
            "mensagem_resposta": pd.array([update.reply_message for update in tried], dtype="str"),
            "id_registro_credito_resultante": pd.array(
                [update.reply_record for update in tried], dtype="str"
            ),
        }
    )


def _account_for_undelivered(connection: sa.Connection, run: Run, last: int, stops: dict[str, str]) -> None:
    names = [source.id for source in run.sources]
    of_events = queue.open_totals(connection, names, last)
    for source, currency, rows, cents in of_events:
        run.tally.add(source, currency, Outcome.APPLIED, -rows, -cents)
    for source, currency, rows, cents in of_events + queue.open_totals(
        connection, names, last, of_stage=True
    ):
        run.tally.add(source, currency, Outcome.UNDELIVERED, rows, cents)
        if reason := stops.pop(source, None):
            run.warn(source, advice.stopped(reason))
    for item in advice.undelivered(connection, names, last, MOST_ITEMS):
        run.needs_attention(*item)
