"""Stage 6: the updates are stored, and then delivered to each HTTP credit system."""

import pandas as pd
import sqlalchemy as sa

from data_contracts.credit import RespostasApi
from data_contracts.credit_sources import Destino
from lastro.core.errors import BusyError, SourceError
from lastro.core.times import now
from lastro.credit import confinement, handoffs
from lastro.credit.connections import connect
from lastro.credit.delivery.drain import drain
from lastro.credit.delivery.sender import Sender
from lastro.credit.handoffs import Handoff
from lastro.credit.model import Outcome
from lastro.credit.run import MOST_ITEMS, Run
from lastro.credit.source import Source
from lastro.credit.stages import undo
from lastro.credit.stages.commit import commit
from lastro.credit.store import pending, queue
from lastro.credit.store.locks import delivery_lock


def send(run: Run, payloads: Handoff) -> Handoff:
    """Updates that earlier runs left undelivered are taken up again, and count in this run."""
    replies = Handoff(RespostasApi, handoffs.replies_view, run.folder)
    if run.request.dry_run:
        return replies
    names = [source.id for source in run.sources]
    with run.store.reading() as connection:
        for source, currency, rows, cents in queue.open_totals(connection, names):
            run.tally.add(source, currency, Outcome.APPLIED, rows, cents)
    commit(run, payloads, replies)
    run.posting.close()

    stops = {source.id: "a fonte não tem mais um destino" for source in run.sources if not source.url}
    for url in dict.fromkeys(source.url for source in run.sources if source.url):
        sources = [source for source in run.sources if source.url == url]
        if reason := _deliver(run, url, sources, replies):
            stops |= dict.fromkeys((source.id for source in sources), reason)
    with run.store.reading() as connection:
        _account_for_undelivered(connection, run, names, stops)
        undo.remind(connection, run)
    return replies


def _deliver(run: Run, url: str, sources: list[Source], replies: Handoff) -> str | None:
    """Returns why delivery stopped early, if it did."""
    destination, names = sources[0].destination, [source.id for source in sources]
    assert isinstance(destination, Destino)
    try:
        confinement.check_connection(sources[0], url, destination, run.secrets, run.settings)
        with (
            delivery_lock(run.store, url),
            connect(url, destination, sources[0].folder, run.secrets) as client,
        ):
            with run.store.writing() as connection:
                queue.redirect(connection, names, url)
                if run.request.kind == "replay":
                    items = run.request.items
                    chosen = [pending.number(item) for item in items or () if item.startswith("u-")]
                    queue.release(connection, names, None if items is None else chosen)
                queue.expire(connection, url, now() - destination.validade_chave)
            sender = Sender(client, destination, run.retries)
            for tried in drain(run.store, url, sender, destination.lote):
                replies.add(_replies(tried))
            return sender.stopped
    except (SourceError, BusyError) as error:
        return str(error)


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


def _account_for_undelivered(
    connection: sa.Connection, run: Run, names: list[str], stops: dict[str, str]
) -> None:
    of_events = queue.open_totals(connection, names)
    for source, currency, rows, cents in of_events:
        run.tally.add(source, currency, Outcome.APPLIED, -rows, -cents)
    for source, currency, rows, cents in of_events + queue.open_totals(connection, names, of_stage=True):
        run.tally.add(source, currency, Outcome.UNDELIVERED, rows, cents)
        if reason := stops.pop(source, None):
            run.warn(source, f"a entrega parou e as atualizações seguem na fila: {reason}")
    undelivered = queue.still_open(connection, names, MOST_ITEMS)
    held_up = {update.client for update in undelivered if update.state != queue.QUEUED}
    for update in undelivered:
        if update.state != queue.QUEUED:
            advice = "Conferir no sistema de crédito e usar replay ou discard"
        elif update.client in held_up:
            advice = "Resolver antes a atualização anterior deste cliente, com replay ou discard"
        elif 300 <= (update.reply_code or 0) < 400:
            advice = "Corrigir a url do destino e executar de novo"
        elif update.reply_code in (401, 403):
            advice = "Corrigir as credenciais do destino e executar de novo"
        else:
            advice = "Tentar novamente mais tarde"
        reason = "rate_limit" if update.reply_code == 429 else pending.why_undelivered(update)
        run.needs_attention(update.key, reason, advice)
