"""One message: read it with no lock, then decide and store in one transaction."""

import hashlib
import uuid
from dataclasses import dataclass, replace
from datetime import date, timedelta

import sqlalchemy as sa

from data_contracts.ledger import MAX_MESSAGE_CHARACTERS, MensagemLancamento, RespostaLancamento
from data_contracts.ledger_reading import Leitura
from lastro.core import database
from lastro.core.settings import Settings, load
from lastro.ledger import language, request
from lastro.ledger.model import Context, Decision
from lastro.ledger.rules import dialogue, targets
from lastro.ledger.store import books, memory

_NOTHING = Leitura(intencao="recusar", recusa="ininteligivel")
_PARSED = {
    "desfazer": "Apagaria o último lançamento.",
    "corrigir": "Corrigiria o último lançamento.",
}


@dataclass(frozen=True)
class Heard:
    """A reading, and the state of the conversation that it rests on."""

    reading: Leitura
    context: Context
    is_repeated: bool


def hear(settings: Settings, message: MensagemLancamento) -> Heard:
    with database.reading(settings) as connection:
        context, is_repeated = _context(connection, message), bool(memory.first_reply(connection, message))
    return Heard(_read(message.query_original, context), context, is_repeated)


def record(settings: Settings, message: MensagemLancamento, heard: Heard) -> RespostaLancamento:
    """A user's messages take turns. If another came in since `heard`, this one is read again."""
    with database.writing(settings) as connection:
        database.take_turn(connection, int.from_bytes(hashlib.sha256(message.userId.encode()).digest()[:7]))
        if reply := memory.first_reply(connection, message):
            return reply
        context = _context(connection, message)
        reading = heard.reading if context == heard.context else _read(message.query_original, context)
        may_change_an_entry = reading.intencao in ("corrigir", "desfazer") or reading.ou_corrige
        if may_change_an_entry or (context.dialogue and context.dialogue.corrige):
            context = replace(context, recent=books.latest(connection, message.userId, targets.REACH))
        decision = _decide(message.query_original, reading, context, lambda: str(uuid.uuid4()))
        books.apply(connection, message, decision.reply.resultado, decision.changes)
        memory.learn(connection, message.userId, decision.learned)
        if decision.dialogue is not context.dialogue:
            user, session = message.userId, message.sessionId
            memory.keep_dialogue(connection, user, session, decision.dialogue, request.moment(message))
        memory.keep_reply(connection, message, decision.reply)
    return decision.reply


def parse(text: str, today: date) -> RespostaLancamento:
    """What a first message would get, with no store."""
    text, context = request.storable(text), Context(today)
    reading = _read(text, context)
    if reading.intencao in ("desfazer", "corrigir"):
        return RespostaLancamento(resultado=reading.intencao, mensagem=_PARSED[reading.intencao])
    return _decide(text, reading, context, lambda: None).reply


def _context(connection: sa.Connection, message: MensagemLancamento) -> Context:
    context = Context(request.today(message), learned=memory.learned(connection, message.userId))
    if not (found := memory.dialogue(connection, message.userId, message.sessionId)):
        return context
    lifetime = timedelta(minutes=load(request.LedgerSettings).draft_minutes)
    return replace(context, dialogue=found[0], has_expired=abs(request.moment(message) - found[1]) > lifetime)


def _read(text: str, context: Context) -> Leitura:
    if _refusal(text):
        return _NOTHING
    expecting = dialogue.expected(context.dialogue) if context.dialogue else []
    return language.read(text, context.today, learned=context.learned, expecting=expecting)


def _decide(text: str, reading: Leitura, context: Context, new_id: dialogue.NewId) -> Decision:
    refusal = _refusal(text)
    return dialogue.refused(refusal, context) if refusal else dialogue.decide(reading, context, new_id)


def _refusal(text: str) -> str | None:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return (
            f"A mensagem é longa demais, e não registrei nada. Use até {MAX_MESSAGE_CHARACTERS} caracteres."
        )
    return None if text.strip() else "A mensagem veio vazia. Diga o que você pagou ou recebeu."
