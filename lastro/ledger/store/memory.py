"""What a user's next message may need: the open dialogue, the taught rules and the replies given."""

import hashlib
from datetime import datetime

import sqlalchemy as sa

from data_contracts.ledger import MensagemLancamento, RespostaLancamento
from data_contracts.ledger_state import Dialogo
from lastro.core.database import upsert
from lastro.core.errors import ConflictError
from lastro.core.masking import quote
from lastro.core.times import now
from lastro.ledger.model import Category, Learned
from lastro.ledger.store.tables import dialogues, messages, rules


def dialogue(connection: sa.Connection, user: str, session: str) -> tuple[Dialogo, datetime] | None:
    row = connection.execute(dialogues.select().filter_by(user_id=user, session_id=session)).first()
    return (Dialogo.model_validate_json(row.content), row.asked_at) if row else None


def keep_dialogue(
    connection: sa.Connection, user: str, session: str, kept: Dialogo | None, asked_at: datetime
) -> None:
    key = {"user_id": user, "session_id": session}
    connection.execute(dialogues.delete().filter_by(**key))
    if kept:
        connection.execute(
            dialogues.insert(), key | {"asked_at": asked_at, "content": kept.model_dump_json()}
        )


def learned(connection: sa.Connection, user: str) -> Learned:
    rows = connection.execute(rules.select().filter_by(user_id=user))
    return {row.merchant: Category(row.kind, row.category, row.subcategory) for row in rows}


def learn(connection: sa.Connection, user: str, taught: Learned) -> None:
    for merchant, category in taught.items():
        chosen = dict(zip(("kind", "category", "subcategory"), category, strict=True))
        insert = upsert(connection, rules).values(user_id=user, merchant=merchant, **chosen)
        connection.execute(insert.on_conflict_do_update(index_elements=["user_id", "merchant"], set_=chosen))


def first_reply(connection: sa.Connection, message: MensagemLancamento) -> RespostaLancamento | None:
    """The reply that this message got, if it was delivered before."""
    if not message.message_id:
        return None
    query = messages.select().filter_by(user_id=message.userId, message_id=message.message_id)
    if not (row := connection.execute(query).first()):
        return None
    if row.digest != _digest(message):
        raise ConflictError(f"message_id: {quote(message.message_id)} was used for another text")
    return RespostaLancamento.model_validate_json(row.reply)


def keep_reply(connection: sa.Connection, message: MensagemLancamento, reply: RespostaLancamento) -> None:
    if message.message_id:
        row = {"user_id": message.userId, "message_id": message.message_id, "digest": _digest(message)}
        connection.execute(messages.insert(), row | {"reply": reply.model_dump_json(), "created_at": now()})


def _digest(message: MensagemLancamento) -> str:
    return hashlib.sha256(message.query_original.encode()).hexdigest()
