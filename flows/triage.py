"""Which flow a chat message is for. It reads the store, and runs nothing."""

import re
from dataclasses import dataclass

from data_contracts.ledger import MAX_MESSAGE_CHARACTERS, MensagemLancamento
from data_contracts.ledger_reading import Leitura
from data_contracts.research_plan import PlanoPesquisa
from data_contracts.service import Fluxo
from lastro.browser.planner import recognising
from lastro.core.settings import Settings
from lastro.core.text import unaccented
from lastro.ledger import turn
from lastro.research import planning

_DROPPING = re.compile(r"^[^,.;!\n]*[,.;!\n]+\s*")
_OWN_AFFAIRS = re.compile(
    r"\b(eu|meus?|minhas?|(?:gast|pagu|compr|ganh|lanc)ei|recebi|vendi|devo|tenho|sobrou)\b"
)


@dataclass(frozen=True)
class Route:
    """`ends_dialogue`: the ledger hears the message first, and drops its draft."""

    flow: Fluxo
    text: str
    ends_dialogue: bool = False
    is_asking: bool = False


def triage(settings: Settings, message: MensagemLancamento) -> Route:
    """An open dialogue comes first, then the ledger, research or the browser.

    What fits none goes to the ledger, whose refusal says what to type. So nothing is sent outside by default.
    """
    heard, text = turn.hear(settings, message), message.query_original
    if heard.reading.cancela:  # "esquece isso, qual a cotação da Vale?"
        text = _DROPPING.sub("", text) or text
    is_asking = bool(heard.context.dialogue) and not heard.context.has_expired
    ends_dialogue = heard.is_repeated or (is_asking and heard.reading.intencao == "recusar")
    return Route(_flow(text, heard.reading, is_asking=is_asking), text, ends_dialogue, is_asking)


def _flow(text: str, reading: Leitura, *, is_asking: bool) -> Fluxo:
    if reading.intencao in ("desfazer", "cancelar", "sim", "nao") or not any(map(str.isalnum, text)):
        return "ledger"
    if recognising.is_about_a_page(text):
        return "browser"
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return "ledger"
    plan = planning.plan(text)
    if _is_about_an_asset(text, plan, reading, is_asking=is_asking):
        return "research"
    if reading.intencao != "recusar":
        return "ledger"
    if recognising.is_a_command(text) and plan.tipo_informacao == ["factual"] and not plan.keywords_criticas:
        return "browser"
    is_a_query = reading.recusa == "pergunta" or (reading.recusa == "conversa" and plan.keywords_criticas)
    return "research" if is_a_query and not _OWN_AFFAIRS.search(unaccented(text)) else "ledger"


def _is_about_an_asset(text: str, plan: PlanoPesquisa, reading: Leitura, *, is_asking: bool) -> bool:
    """A company is a merchant too: what the ledger could take needs a ticker or a market word."""
    if not plan.entidades:
        return False
    is_personal = bool(_OWN_AFFAIRS.search(unaccented(text)))
    has_a_ticker = any(code in text.upper() for code in plan.entidades if code[-1].isdigit())
    is_of_the_market = has_a_ticker or bool(plan.keywords_criticas)
    if reading.intencao == "recusar":
        return is_of_the_market or not (is_personal or (is_asking and reading.recusa != "pergunta"))
    states = [reading.ajuste] if reading.ajuste else reading.rascunhos
    return is_of_the_market and not (is_personal or any(each.valor for each in states))
