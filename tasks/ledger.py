"""The ledger's steps. None is cached or retried: a message's id, not Prefect, makes a repeat harmless."""

from dataclasses import replace

from prefect import get_run_logger

from data_contracts.ledger import MensagemLancamento, RespostaLancamento
from lastro.core.errors import SourceError
from lastro.core.llm import Model
from lastro.core.settings import Settings
from lastro.ledger import proposing, turn
from lastro.ledger.turn import Heard
from tasks.base import plain_task


@plain_task("read message")
def read(settings: Settings, message: MensagemLancamento) -> Heard:
    return turn.hear(settings, message)


@plain_task("propose category")
def propose(heard: Heard, model: Model) -> Heard:
    try:
        return replace(heard, reading=proposing.propose(heard.reading, model))
    except SourceError as error:
        get_run_logger().warning(f"No category is proposed: {error}")
        return heard


@plain_task("record")
def record(settings: Settings, message: MensagemLancamento, heard: Heard) -> RespostaLancamento:
    return turn.record(settings, message, heard)
