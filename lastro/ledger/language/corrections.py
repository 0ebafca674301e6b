"""Messages that correct an entry: "era 54", "muda o uber pra lazer"."""

import re
from datetime import date

from data_contracts.ledger_reading import Ajuste, Duvida, Leitura
from lastro.core.text import unaccented
from lastro.ledger.language.amendments import (
    ABOUT_THE_ENTRY,
    CATEGORY_NAMES,
    TYPES,
    adjustment,
    asking_for,
    by_type,
    fields_named,
    is_a_category_name,
    without_talk_of_the_entry,
)
from lastro.ledger.language.amounts import exact_amount
from lastro.ledger.language.commands import POSITIONS, position_named
from lastro.ledger.language.cues import TRANSACTING, WORDS
from lastro.ledger.language.dates import day_named
from lastro.ledger.language.tokens import Token, at
from lastro.ledger.language.wording import tidy
from lastro.ledger.model import Learned

_SURE = (
    r"na verdade|na real|corrigindo|correcao|errei|quer dizer|digo|me enganei|(?:ta|esta|digitei"
    r"|lancei) errad[oa]"
)
_HESITANT = r"nao|ops|opa|ah|alias|desculpa|perdao|foi mal|pera|perai|eita|ih|por favor|[,.!:*-]"
_CHANGE = (
    r"(?:pode |quero |favor )?(?:mud(?:a|e|ar)|tro(?:ca|que|car)|corri(?:ge|ja|gir|gi)|alter(?:a|e|ar)"
    r"|ajust(?:a|e|ar)"
    r"|arrum(?:a|e|ar)|edit(?:a|e|ar)|atualiz(?:a|e|ar)|consert(?:a|e)|reclassifica|renomeia"
    r"|(?:coloca|coloque|bota|poe|passa|joga|move|marca|classifica|lanca|anota|registra)"
    r"(?= (?:isso |esse |ele )?(?:como|em|pra(?! mim)|para(?! mim)|n[oa]) [^0-9]*$)"
    r"|(?:passa|joga|move)(?= (?:isso |esse |ele )?(?:pra|para) )"
    r"|(?:coloca|bota|poe)(?= em [0-9]+ (?:x|vezes) $))"
)
_OPENING = re.compile(rf"(?:(?:(?P<sure>{_SURE})|(?P<hesitant>{_HESITANT})) )*(?:(?P<order>{_CHANGE}) )?")
_NEW_DESCRIPTION = re.compile(
    r"\b(?:descri[cç][aã]o|nome)(?: d[oa] (?P<target>[^\W\d]{1,30}))?(?:\s+(?:para|pra|[eé]|era"
    r"|como)\b\s*:?|\s*:)\s*(?P<text>\S.*)",
    re.IGNORECASE | re.DOTALL,
)


def opening(tokens: list[Token]) -> tuple[int, re.Match[str]]:
    """Where the text goes on after words such as "na verdade" or "muda", and those words."""
    found = _OPENING.match("".join(f"{token.word} " for token in tokens[:12]))
    assert found is not None
    length = found[0].count(" ")
    if length and found[0].endswith("nao ") and at(tokens, length).word not in ("", ","):
        length -= 1
    return (tokens[length - 1].end if length else 0), found


def new_description(text: str, opened: re.Match[str]) -> Leitura | None:
    found = _NEW_DESCRIPTION.search(text)
    if not found or not (opened["order"] or (found.start() <= 2 and found[0][0] in "dD")):
        return None
    description = found["text"].strip()
    if len(description) > 2 and description[0] + description[-1] in ('""', "''", "“”"):
        description = description[1:-1]
    target = [unaccented(found["target"])] if found["target"] else []
    target = [word for word in target if word not in ABOUT_THE_ENTRY]
    return Leitura(
        intencao="corrigir", ajuste=Ajuste(descricao=tidy(description), renomeia=True), alvo=target
    )


def correction(
    text: str, opened: re.Match[str], tokens: list[Token], today: date, learned: Learned
) -> Leitura | None:
    """The correction that `tokens` make, which are those after the opening. None if they are not one."""
    words = {token.word for token in tokens}
    if _is_an_afterthought(text, tokens):
        ajuste = adjustment(text, tokens, today, learned, ["valor"])
        return Leitura(intencao="corrigir", ajuste=ajuste, alvo_todos=_is_of_all(tokens, ajuste))
    is_sure = bool(opened["order"] or opened["sure"]) or _is_about_a_mistake(tokens)
    if not (opened[0] or is_sure) and words.isdisjoint(("era", "eram", "foi", "foram", "e", "nao")):
        return None
    pivot = _pivot(tokens, is_an_order=bool(opened["order"]))
    subject, change = (tokens[:pivot], tokens[pivot:]) if pivot is not None else ([], tokens)
    is_of_another_time = any(token.when and token.when.doubt for token in subject)
    if ("?" in words or is_of_another_time) and not opened["order"]:
        return None
    if at(subject, 0).word in ("os", "as") and len(subject) == 2 and subject[1].value in (2, 3):
        subject[1].role = "dropped"
        subject[1].tag("all")
        subject = []
    if not _corrects(opened, subject, change, is_sure=is_sure):
        return None
    target = [] if opened["order"] and at(subject, 0).word == "de" else _target(subject)
    has_a_figure = any(token.role in ("amount", "date") for token in change)
    changes_two_things = is_a_category_name(change) or any(token.word in (",", "e") for token in change[1:])
    if has_a_figure and not target and not changes_two_things:
        target, change = _target(change), [token for token in change if not token.is_content]
    former = [t for t in subject if t.role == "amount"] + [
        t for t in change if t.role == "dropped" and t.value
    ]
    ajuste = adjustment(text, change, today, learned, fields_named(tokens))
    if ajuste == Ajuste() and is_sure:
        ajuste = asking_for(fields_named(tokens))
    if ajuste.descricao and not ajuste.categoria:
        if not is_sure and ajuste == Ajuste(descricao=ajuste.descricao) and at(change, 0).word != "era":
            return None
        is_all = ajuste == Ajuste(descricao=ajuste.descricao)
        doubts = [Duvida(campo="categoria", motivo="ausente")] if is_all else ajuste.duvidas
        ajuste = ajuste.model_copy(update={"duvidas": doubts})
    if not is_sure and (ajuste == Ajuste() or (ajuste.categoria and _is_a_remark(change))):
        return None
    if opened["order"] or "categoria" in words or not ajuste.categoria:
        ajuste = ajuste.model_copy(update={"descricao": ""})
    return Leitura(
        intencao="corrigir",
        ajuste=ajuste,
        por_tipo={tipo: _settled(one) for tipo, one in by_type(ajuste, change, learned).items()},
        alvo=[word for word in target if word not in POSITIONS],
        alvo_data=day_named(subject),
        alvo_posicao=position_named(target),
        alvo_todos=_is_of_all(tokens, ajuste),
        alvo_valor=exact_amount(former[0]) if former else None,
    )


def possible(text: str, tokens: list[Token], today: date, learned: Learned) -> Leitura | None:
    """A new entry's other sense, as said of an earlier one: "o uber foi ontem", "paguei no pix"."""
    if tokens[0].word in WORDS["definite"]:
        pivot = next((index for index, token in enumerate(tokens) if token.word in ("foi", "foram")), 0)
        if not (target := _target(tokens[:pivot])) or any(token.role for token in tokens[:pivot]):
            return None
    elif tokens[0].word in WORDS["before_an_afterthought"] and all(t.role != "amount" for t in tokens):
        pivot, target = 0, []
    else:
        return None
    if any(token.is_content for token in tokens[pivot:]):
        return None
    said = adjustment(text, tokens[pivot:], today, learned, []).model_copy(update={"tipo": None})
    return (
        None if said == Ajuste() or said.duvidas else Leitura(intencao="corrigir", ajuste=said, alvo=target)
    )


def _is_an_afterthought(text: str, tokens: list[Token]) -> bool:
    """Whether it is only a way of paying, or a figure with the chat's sign of a correction: "*25"."""
    said = {token.role for token in tokens if not _is_glue(token)} - {"dropped"}
    if said == {"amount"}:
        return text.count("*") == 1
    return bool(said) and said <= {"payment", "instalments"}


def _is_of_all(tokens: list[Token], said: Ajuste) -> bool:
    """The "tudo" of "foi tudo no pix", unlike that of "foi 80 tudo"."""
    return not said.valor and any(token.has("all") for token in tokens)


def _is_glue(token: Token) -> bool:
    if token.role or token.has(*TRANSACTING):
        return False
    return token.has("link", "in_parts", "all") or token.word in "*.!"


def _is_about_a_mistake(tokens: list[Token]) -> bool:
    """As in "… na verdade", "o valor tá errado" and "categoria: lazer"."""
    words = [token.word for token in tokens if not token.role]
    is_wrong = bool(fields_named(tokens)) and ("errado" in words or "errada" in words)
    is_filed = words[:1] == ["categoria"] and all(token.role != "amount" for token in tokens)
    return "na verdade" in words or is_wrong or is_filed


def _is_a_remark(change: list[Token]) -> bool:
    """Whether unknown words come before the thing, as in "foi um belo almoço"."""
    said = [token for token in without_talk_of_the_entry(change) if token.is_content]
    return bool(said) and not said[0].has("thing") and said[0].word not in {*TYPES, *CATEGORY_NAMES}


def _settled(said: Ajuste) -> Ajuste:
    doubts = [doubt for doubt in said.duvidas if not (said.categoria and doubt.campo == "categoria")]
    return said.model_copy(update={"duvidas": doubts})


def _pivot(tokens: list[Token], *, is_an_order: bool) -> int | None:
    """Where the subject ends and the change starts: at "pra" in an order, else at "era" or "foi"."""
    words = WORDS["after_an_order" if is_an_order else "after_a_subject"]
    for index, token in enumerate(tokens):
        if token.word in words and not token.role and (token.word != "e" or _names_nothing(tokens[:index])):
            return index - (at(tokens, index - 1).word == "nao")
    return None


def _names_nothing(tokens: list[Token]) -> bool:
    return all(token.word in ABOUT_THE_ENTRY or token.has("link", "filler") for token in tokens)


def _target(tokens: list[Token]) -> list[str]:
    named_ones = (
        token for token in tokens if token.is_content or (token.role == "label" and token.has("name"))
    )
    words = (word for token in named_ones if not token.has("link") for word in token.word.split())
    return [word for word in words if word not in ABOUT_THE_ENTRY and word not in TYPES]


def _corrects(opened: re.Match[str], subject: list[Token], change: list[Token], *, is_sure: bool) -> bool:
    tokens = subject + change
    if opened["order"]:
        is_a_noun = at(tokens, 0).word in ("de", "do", "da", "na", "no") or at(tokens, 0).has("thing")
        return (bool(subject) and at(change, 0).word != "por") or not is_a_noun
    if any(
        token.has("to_do", "plan", "supposes", "others", "asks") and not token.has("thing")
        for token in tokens
    ):
        return False
    has_a_deed = any(token.has(*TRANSACTING) for token in tokens)
    has_an_amount = any(token.role == "amount" for token in change)
    is_whole = has_an_amount and bool(_target(tokens))
    commas = [token for token in tokens if token.word == ","]
    if is_whole and commas and _target([token for token in change if token.start > commas[0].start]):
        amount = next(token for token in change if token.role == "amount")
        if amount.start > commas[0].start:
            return False
    if is_sure:
        return not (has_a_deed and is_whole)
    verb = next((token.word for token in change[:2] if token.word != "nao"), "")
    is_bare = not _target(subject) and not any(token.role in ("amount", "date") for token in subject)
    if verb in ("era", "eram"):
        return (
            not has_a_deed
            and not any(token.role == "amount" for token in subject)
            and len(_target(subject)) <= 3
        )
    if verb in ("foi", "foram", "e") and is_bare:
        names_a_field = any(token.word in ABOUT_THE_ENTRY or token.word == "isso" for token in subject)
        is_denial = change[0].word == "nao" or opened["hesitant"] is not None
        return (
            not has_a_deed
            and not is_whole
            and (verb != "e" or names_a_field or is_denial or is_a_category_name(change))
        )
    is_denied = any(token.has("denial") or (token.role == "dropped" and token.value) for token in change)
    return (
        (is_denied or (opened["hesitant"] not in (None, "-", "*", ".")))
        and not is_whole
        and not has_a_deed
        and not _target(tokens)
    )
