"""Which flow a chat message is for. It reads the store, and runs nothing."""

import re
from dataclasses import dataclass

from data_contracts.ledger import MAX_MESSAGE_CHARACTERS, MensagemLancamento
from data_contracts.ledger_reading import Leitura
from data_contracts.research_plan import PlanoPesquisa
from data_contracts.service import Fluxo
from lastro.browser.planner import recognising
from lastro.browser.planner.grammar import NotUnderstoodError, plan_instruction
from lastro.browser.planner.phrases import Phrase
from lastro.core.masking import has_cpf
from lastro.core.settings import Settings
from lastro.core.text import unaccented
from lastro.ledger import turn
from lastro.research import planning
from lastro.research.language.clauses import QUALITATIVE, Clause
from lastro.research.language.mentions import read

_DROPPING = re.compile(r"^[^,.;!\n]*[,.;!\n]+\s*")
_FIRST_PERSON = re.compile(
    r"\b(eu|mim|meus?|minhas?|(?:gast|pagu|compr|ganh|lanc)ei|recebi|vendi|devo|tenho|sobrou|"
    r"me (pag|dev|cobr|mand|transf)\w+)\b"
)
_OF_AN_ACCOUNT = re.compile(r"\b(saldos?|extratos?|cliente|senha|boleto|[dn]?a (conta|fatura))\b")
_OF_THE_BOOKS = re.compile(r"\b(lancamentos?|gastos?|despesas?|orcamento|categorias?)\b")
_OF_THE_CHAT = re.compile(r"\b((voces?|vcs?|tu)(?! (sabe|pode\w* me (dizer|explicar)))|ajud\w+|aqui|isso)\b")
_OF_THE_MARKET = re.compile(
    r"\b(acoes|fiis?|etfs?|bdrs?|ipos?|cdbs?|lc[ia]s?|cripto\w*|debentures?|copom|tesouro|"
    r"renda (fixa|variavel)|fundos? (imobiliario|de invest)\w*|bolsa de valores)\b"
)
_MONEY = re.compile(r"r\$|\d ?(reais|real|contos?|pilas?)\b|\d,\d\d\b")
_SUBJECTS = ("word", "noun", "metric", "sector", "news", "context", "office", "detail")  # of research's terms
# In the notation of the browser's grammar.
_COURTESY = "[$GREETING [, | !]] [$PLEASE [,]] [$REQUEST]"
_VERB = (
    "$OPEN | $ENTER | $TYPE | $SELECT | $CHECK | $PRESS | $SCROLL | $READ | $CAPTURE | $DOWNLOAD | $UPLOAD | "
    "$SUBMIT | $BACK | $SWITCH | $CLOSE | $CLEAR | $COPY | $PASTE | $WAIT | $VERIFY | "
    "recarregue | atualize | desca | suba"
)
_PART_OF_A_PAGE = (
    "$PAGE | website | site | portal | navegador | browser | aba | campo | botao | link | formulario | "
    "a caixa | checkbox | menu | field | button | tab"
)
_THIS_PAGE = "(da | na | desta | nesta | dessa | nessa) (pagina | tela | aba) [atual | aberta] [?]"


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
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return "browser" if recognising.is_about_a_page(text) else "ledger"
    plan = planning.plan(text)
    if _is_for_a_page(text, plan, reading):
        return "browser"
    if _is_about_an_asset(text, plan, reading, is_asking=is_asking):
        return "research"
    if reading.intencao != "recusar":
        return "ledger"
    if recognising.is_a_command(text) and plan.tipo_informacao == ["factual"] and not plan.keywords_criticas:
        return "browser"
    return "research" if _is_a_public_question(text, plan, reading) else "ledger"


def _is_for_a_page(text: str, plan: PlanoPesquisa, reading: Leitura) -> bool:
    """Entries and questions start with the browser's verbs too: "open bar 150", "abra a cotação da Vale"."""
    phrase = Phrase.of(text).without(_COURTESY)
    names_a_page, is_sure = phrase.has(_PART_OF_A_PAGE), recognising.is_about_a_page(phrase.typed)
    if phrase.opening("$SEARCH") and not is_sure:
        return _opens_a_site(text)
    if recognising.is_a_command(text):
        return is_sure or names_a_page or bool(phrase.opening("$DOWNLOAD | $UPLOAD")) or _opens_a_site(text)
    if _has_an_amount(reading) or _MONEY.search(text.lower()):
        return is_sure and names_a_page
    if is_sure:
        return names_a_page or not (plan.entidades and plan.keywords_criticas)
    if phrase.opening(_VERB):
        return names_a_page
    ends_on_the_page = any(phrase[start:].fits(_THIS_PAGE) for start in (-2, -3, -4))
    return reading.recusa == "pergunta" and ends_on_the_page and not plan.entidades


def _opens_a_site(text: str) -> bool:
    try:
        return any(step.action == "BROWSER_NAVIGATE" for step in plan_instruction(text).actions)
    except NotUnderstoodError:
        return False


def _has_an_amount(reading: Leitura) -> bool:
    return any(each.valor for each in ([reading.ajuste] if reading.ajuste else reading.rascunhos))


def _is_about_an_asset(text: str, plan: PlanoPesquisa, reading: Leitura, *, is_asking: bool) -> bool:
    """A company is a merchant too: what the ledger could take needs a ticker or a market word."""
    if not plan.entidades:
        return False
    is_personal = bool(_FIRST_PERSON.search(unaccented(text)))
    has_a_ticker = any(code in text.upper() for code in plan.entidades if code[-1].isdigit())
    is_of_the_market = has_a_ticker or bool(plan.keywords_criticas)
    if reading.intencao == "recusar":
        if _is_private(text) and not has_a_ticker:
            return False
        return is_of_the_market or not (is_personal or (is_asking and reading.recusa != "pergunta"))
    if is_personal:
        return False
    asks_for_data = has_a_ticker and bool(plan.keywords_criticas)
    if not _has_an_amount(reading):
        return asks_for_data if reading.intencao == "responder" else is_of_the_market
    # "O dólar passou de 5,50" and "histórico da VALE3 2024" have a figure, and tell of no payment.
    return bool(reading.rascunhos) and all(
        not each.categoria and (asks_for_data or any(doubt.campo == "fato" for doubt in each.duvidas))
        for each in reading.rascunhos
    )


def _is_private(text: str) -> bool:
    return has_cpf(text) or bool(_OF_AN_ACCOUNT.search(unaccented(text)))


def _is_a_public_question(text: str, plan: PlanoPesquisa, reading: Leitura) -> bool:
    """What is about the user, a client or this chat is nothing that a search service should be told."""
    plain, whole = unaccented(text), Clause(terms=read(text))
    has_a_subject = whole.has(*_SUBJECTS) or whole.says("mercado") or any(t.aliases for t in whole.terms)
    if _is_private(text) or _OF_THE_BOOKS.search(plain) or not has_a_subject:
        return False
    if reading.recusa == "pergunta":
        is_of_the_two = _FIRST_PERSON.search(plain) or _OF_THE_CHAT.search(plain)
        return bool(_OF_THE_MARKET.search(plain) or not is_of_the_two)
    if reading.recusa not in ("conversa", "ininteligivel") or _FIRST_PERSON.search(plain):
        return False
    # Small talk has moves and judgements too ("a luz subiu", "dia ruim"), but asks for no news or analysis.
    asks = plan.tipo_informacao == ["factual"] or whole.has(*QUALITATIVE, "sector")
    return bool(_OF_THE_MARKET.search(plain) or (asks and plan.keywords_criticas))
