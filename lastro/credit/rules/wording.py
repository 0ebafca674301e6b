"""The rule by which a version moved its record, in words for the analyst."""

from typing import Any

from data_contracts.base import money
from data_contracts.credit_explanation import Situacao
from lastro.core.text import brazilian_number
from lastro.credit.model import CANCELLED, CONFIRMED, DUE, PENDING, WITHDRAWN

_EFFECTS = {
    "pagamento": "reduz o saldo e soma ao total pago",
    "estorno_pagamento": "aumenta o saldo e reduz o total pago",
    **dict.fromkeys(("compra", "emprestimo", "juros", "multa", "tarifa"), "aumenta o saldo"),
    **dict.fromkeys(("estorno", "desconto"), "reduz o saldo"),
    "alteracao_limite": "define o limite; vale a de data mais recente",
    "vencimento": "é uma parcela devida: conta para os dias de atraso e não move o saldo",
    **dict.fromkeys(("atraso", "renegociacao"), "marca o registro e não move o saldo"),
}


def situation(version: Any, *, last: bool = True) -> Situacao:
    """`last` tells whether no other version follows: one that then no longer waits was discarded."""
    if last and (version.deferred or version.status == PENDING) and not version.waiting:
        return "descartado"
    return "adiado" if version.deferred else version.status


def rule(version: Any, previous: Any, *, last: bool, by_undo: bool) -> str:
    """`previous` is the version that was in force before this one, if any."""
    was_live = previous is not None and previous.status == CONFIRMED
    if situation(version, last=last) == "descartado" and (version.deferred or not was_live):
        return "descartado enquanto aguardava: não tem efeito"
    if version.deferred and version.status == CANCELLED:
        return "cancelado antes da sua data"
    if version.deferred and version.type == DUE and version.status == CONFIRMED:
        return "parcela adiada: conta para os dias de atraso a partir da sua data, e não move o saldo"
    if version.deferred:
        return "adiado: é lançado pela primeira execução da sua fonte que alcançar a sua data"
    if by_undo:
        back = "o evento deixa de valer" if version.status == WITHDRAWN else "volta a valer a versão anterior"
        return f"a execução que o lançou foi desfeita: {back}"
    if version.status == PENDING and was_live:
        return "voltou a pendente: desfaz o que fora aplicado, até ser confirmado"
    if version.status == PENDING:
        return "pendente: não tem efeito até ser confirmado"
    if version.status == CANCELLED:
        return "cancelado: desfaz o que fora aplicado" if was_live else "cancelado antes de ter efeito"
    if version.status == WITHDRAWN:
        return "retirado: uma leitura posterior já não o traz assim"
    effect = f"{version.type} {_EFFECTS[version.type]}"
    if version.amount < 0:
        effect += "; o valor negativo inverte o efeito"
    if not was_live:
        return effect
    if (previous.type, previous.amount) == (version.type, version.amount):
        return "nova versão com o mesmo valor: nada a lançar"
    difference = ": lança só a diferença" if version.balance_change else ""
    return f"corrige {previous.type} de {brazilian_number(money(previous.amount), 2)}{difference}; {effect}"
