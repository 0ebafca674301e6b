"""What to tell people about the updates that a delivery left behind."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from lastro.credit.store import pending, queue

NO_DESTINATION = "a fonte não tem mais um destino"


def stopped(reason: str) -> str:
    return f"a entrega parou e as atualizações seguem na fila: {reason}"


def undelivered(
    connection: sa.Connection, sources: Collection[str], last: int, limit: int
) -> Iterator[tuple[str, str, str]]:
    """The key, the reason and the advice for the first undelivered updates up to `last`."""
    left = queue.still_open(connection, sources, last, limit)
    held_up = {(update.destination, update.client) for update in left if update.state != queue.QUEUED}
    for update in left:
        if update.state != queue.QUEUED:
            advice = "Conferir no sistema de crédito e usar replay ou discard"
        elif (update.destination, update.client) in held_up:
            advice = "Resolver antes a atualização anterior deste cliente, com replay ou discard"
        elif 300 <= (update.reply_code or 0) < 400:
            advice = "Corrigir a url do destino e executar de novo"
        elif update.reply_code in (401, 403):
            advice = "Corrigir as credenciais do destino e executar de novo"
        else:
            advice = "Tentar novamente mais tarde"
        yield (
            update.key,
            "rate_limit" if update.reply_code == 429 else pending.why_undelivered(update),
            advice,
        )
