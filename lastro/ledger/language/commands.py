"""Messages that act on the conversation: yes, no, cancel and undo."""

import re
from collections.abc import Sequence

from data_contracts.ledger_reading import Duvida, Leitura
from lastro.ledger.language.amounts import exact_amount
from lastro.ledger.language.cues import WORDS
from lastro.ledger.language.dates import day_named
from lastro.ledger.language.numbers import SPELT
from lastro.ledger.language.tokens import Token

_POLITE = (
    r"por favor|por gentileza|pfv|pfvr|pf|obrigado|valeu|vlw|ai|entao|mesmo|pra mim|ta|ne|ah|ops|opa|k{2,}"
)
_YES = (
    r"si+m+|s+|ok+|okay|okey|oki|isso|pode|pode ser|confirm[oa]|confirmar|confirmado|claro|certo|certinho"
    r"|correto"
    r"|exato|exatamente|positivo|beleza|perfeito|aham|uhum|yes|yep|com certeza|fechado|fechou|show|joia"
    r"|manda|bora"
    r"|(?:ta|esta|tudo) (?:certo|bom|ok|correto)|e isso|foi isso|e sim|foi sim|e esse|isso ai|manda ver"
    r"|(?:pode )?(?:registrar?|anotar?|lancar?|salvar?)|[👍✅👌✔☑🆗]"
)
_NO = (
    r"na+o+|n|no|nop|nope|negativo|nem|nada disso|ainda nao|claro que nao|de jeito nenhum|nao (?:e"
    r"|foi)(?: isso)?|[👎❌🚫✖]"
)
_PAID = (
    r"(?:(?:fui )?eu (?:que |quem )?)?(?:ja )?"
    r"(?:paguei|recebi|comprei|gastei|foi|fui eu|ta pago|aconteceu|e meu|e minha)"
)
_WAIT = (
    r"pera|perai|espera|calma|ja (?:te )?(?:falo|digo|volto|vejo)"
    r"|(?:so )?um (?:momento|minuto|minutinho|instante|segundo)"
    r"|(?:vou|deixa eu|deixa|preciso) (?:ver|olhar|conferir|checar|procurar)(?: aqui| n?[oa] \w+)?"
)
_CANCEL = (
    r"(?:pode )?(?:esquece|esqueca|esquecer|ignora|ignore|ignorar|descarta|descartar)(?: isso| esse| essa"
    r"| tudo)?"
    r"|(?:pode )?deixar? (?:isso )?(?:pra|para|p) la|deixa quieto|nao precisa(?: mais)?(?: anotar"
    r"| registrar| lancar)?"
    r"|nao (?:anota|registra|lanca|anote|registre|lance)(?: isso| nada| nao)?|desisto|nao quero mais"
)
_CANCEL_ALONE = r"(?:pode )?cancel(?:a|ar|e)|deixa|pode deixar|para|parar|sair|chega|nao quero"
_UNDO = r"desfaz|desfaca|desfazer|desfas|undo|apag(?:a|ue|ar)|exclu(?:i|a|ir)|remov(?:e|a|er)|delet(?:a|e|ar)"
_UNDO_IF_NAMED = (
    r"cancel(?:a|e|ar)|tir(?:a|e|ar)(?! (?:- )?gosto)|anul(?:a|e|ar)|revert(?:e|a|er)|desconsider(?:a|e|ar)"
)
_REGRET = (
    r"errei|foi (?:sem querer|engano|errado|mal)|(?:lancei|mandei|anotei|digitei|ta|esta) errado|duplicou"
)


def _only(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?:{_POLITE}) )*(?:{words}) (?:(?:{words}|{_POLITE}) )*")


_IS_YES, _IS_NO, _IS_WAIT = _only(_YES), _only(_NO), _only(_WAIT)
_IS_PAID, _IS_UNPAID = _only(f"{_YES}|{_PAID}"), _only(f"{_NO}|(?:ainda )?nao {_PAID}(?: ainda)?")
_IS_CANCEL = re.compile(rf"(?:(?:{_POLITE}|nao|ok) )*(?:(?:{_CANCEL}|{_CANCEL_ALONE}) (?:(?:{_POLITE}) )*)+")
_OPENS_WITH_CANCEL = re.compile(rf"(?:(?:{_POLITE}) )*(?:{_CANCEL}|cancela(?: isso)?(?= ,)) ")
_OPENS_WITH_UNDO = re.compile(
    rf"(?:(?:{_POLITE}|(?P<regret>{_REGRET})|nao|ok|,|\.|!) )*(?<!nao )"
    r"(?P<please>pode |poderia |quero |favor |tem como |da pra )?"
    rf"(?:(?P<sure>{_UNDO})|{_UNDO_IF_NAMED}) "
)
_MOST_WORDS = 10
_ABOUT_AN_ENTRY = WORDS["an_entry"] | WORDS["about_an_undo"]
_FEW = r"dois|duas|tres|quatro|cinco|[2-9]"
_ENTRIES = r"(?: lancamentos| gastos| despesas| registros)?"
_SEVERAL = re.compile(rf"(?:os|as|esses|essas) (?:{_FEW}){_ENTRIES}|amb[oa]s")
_LAST_FEW = re.compile(rf"[oa]s (?:(?P<before>{_FEW}) ultim[oa]s|ultim[oa]s (?P<after>{_FEW})){_ENTRIES}")
_IS_ANOTHER = re.compile(
    r"(?:nao )?(?:(?:e|foi|era) )?(?:uma? )?(?:outr[oa]|nov[oa])(?: gasto| lancamento| despesa)? "
)
POSITIONS = {"primeiro": 1, "primeira": 1, "segundo": 2, "terceiro": 3, "terceira": 3}
_EMOJI = frozenset("👍✅👌✔☑🆗👎❌🚫✖")


def spoken(tokens: list[Token], marks: str = "") -> str:
    """The words, each followed by a space, with no mark but `marks`."""
    kept = (token for token in tokens if token.kind != "mark" or token.word in _EMOJI or token.word in marks)
    return "".join(f"{token.word} " for token in kept)


def short_command(tokens: list[Token], expecting: Sequence[Duvida]) -> Leitura | None:
    """A message that is nothing but a yes, a no or a cancellation."""
    said = spoken(tokens, "?")
    wants_a_fact = any(doubt.campo == "fato" for doubt in expecting)
    wants_a_thing = any(doubt.campo == "categoria" and doubt.motivo != "proposto" for doubt in expecting)
    if not said or said.count(" ") > _MOST_WORDS or (wants_a_thing and said in ("show ", "joia ")):
        return None
    if (_IS_PAID if wants_a_fact else _IS_YES).fullmatch(said) or said == "ta ":
        return Leitura(intencao="sim")
    if (_IS_UNPAID if wants_a_fact else _IS_NO).fullmatch(said):
        return Leitura(intencao="nao")
    if any((d.campo, d.motivo) == ("correcao", "proposto") for d in expecting) and _IS_ANOTHER.fullmatch(
        said
    ):
        return Leitura(intencao="nao")
    if expecting and _IS_WAIT.fullmatch(said):
        return Leitura(intencao="esperar")
    drops_the_draft = bool(expecting) and said in (
        "cancela isso ",
        "cancela esse ",
        "cancela tudo ",
        "cancelar isso ",
    )
    if (
        _IS_CANCEL.fullmatch(said) and not re.search("nao (cancel|esque|deix)", spoken(tokens, ","))
    ) or drops_the_draft:
        return Leitura(intencao="cancelar")
    return None


def after_cancelling(tokens: list[Token]) -> int | None:
    """Where the rest of the text starts, in "esquece, uber 20"."""
    found = _OPENS_WITH_CANCEL.match("".join(f"{token.word} " for token in tokens[:_MOST_WORDS]))
    if not found or (length := found[0].count(" ")) >= len(tokens):
        return None
    is_set_apart = (
        tokens[length].kind == "mark" or tokens[length].word == "e" or found[0].endswith(("la ", "isso "))
    )
    return tokens[length].start if is_set_apart else None


def undo_opening(tokens: list[Token]) -> tuple[int, re.Match[str]] | None:
    """Where the object of an order to delete starts, and that order."""
    found = _OPENS_WITH_UNDO.match("".join(f"{token.word} " for token in tokens[:_MOST_WORDS]))
    return (tokens[found[0].count(" ") - 1].end, found) if found else None


def position_named(words: Sequence[str]) -> int | None:
    return next((POSITIONS[word] for word in words if word in POSITIONS), None)


def undo(order: re.Match[str], said: str, rest: list[Token]) -> Leitura:
    """Deletes only what is plainly one entry, or the last message's. `said` and `rest` follow the verb."""
    refused = Leitura(intencao="recusar", recusa="conversa")
    if "?" in said and not order["please"]:
        return Leitura(intencao="recusar", recusa="pergunta")
    said = re.sub(rf"\b(?:{_POLITE}) |\? ", "", said).strip()
    if said in ("um", "uma", "um deles", "o repetido", "o duplicado") or (order["regret"] and not said):
        return Leitura(intencao="desfazer")
    if last := _LAST_FEW.fullmatch(said):
        count = last["before"] or last["after"]
        return Leitura(intencao="desfazer", alvo_ultimos=SPELT.get(count) or int(count))
    if _SEVERAL.fullmatch(said):
        return Leitura(intencao="desfazer", alvo_todos=True)
    words = set(said.split())
    amounts = [token for token in rest if token.role == "amount"]
    day = day_named(rest)
    naming = ("label", "quantity") if day else ("date", "label", "quantity")
    named = [token for token in rest if token.is_content or token.role in naming]
    target = [word for token in named for word in token.word.split() if word not in _ABOUT_AN_ENTRY]
    target = [word for word in target if word not in ("de", "do", "da", "o", "a")]
    if (
        words & (WORDS["too_much_to_undo"] | {"nao", "nada", "se", "e"})
        or len(amounts) > 1
        or len(target) > 4
    ):
        return refused
    if not (
        order["sure"] or words & WORDS["an_entry"] or (amounts and not order[0].endswith(("tira ", "tirar ")))
    ):
        return refused
    value = exact_amount(amounts[0]) if amounts else None
    if amounts and not value:
        return refused
    if day and not (target or value or words & (WORDS["an_entry"] | {"o", "a"})):
        return refused
    return Leitura(
        intencao="desfazer",
        alvo=[word for word in target if word not in POSITIONS],
        alvo_valor=value,
        alvo_data=day,
        alvo_posicao=position_named(target),
    )
