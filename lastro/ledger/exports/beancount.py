"""A double-entry journal for Beancount."""

import re
from collections.abc import Sequence
from datetime import date

from data_contracts.ledger import Lancamento
from lastro.core.masking import printable
from lastro.core.text import unaccented

_BANK, _CARD, _CASH, _SAVINGS = (
    "Assets:Conta",
    "Liabilities:Cartao",
    "Assets:Dinheiro",
    "Assets:Investimentos",
)
_PAID_FROM = {"credito": _CARD, "dinheiro": _CASH, "vale": "Assets:Vale"}
_TRANSFERS = {  # to, from
    "Fatura do cartão": (_CARD, _BANK),
    "Saque": (_CASH, _BANK),
    "Aplicação": (_SAVINGS, _BANK),
    "Resgate": (_BANK, _SAVINGS),
}


def journal(entries: Sequence[Lancamento]) -> str:
    """An expense is booked whole on its day, also when it is paid in parts."""
    opened: dict[str, date] = {}
    transactions = []
    for entry in sorted(entries, key=lambda entry: entry.data):
        to, source = _accounts(entry)
        for account in (to, source):
            opened.setdefault(account, entry.data)
        notes = {
            "id": entry.id,
            "forma_pagamento": entry.forma_pagamento,
            "parcelas": entry.parcelas if entry.parcelas > 1 else None,
            "competencia": entry.competencia,
        }
        transactions += [
            f"\n{entry.data} * {_string(entry.descricao)}",
            *(f"  {key}: {_string(str(value))}" for key, value in notes.items() if value),
            f"  {to:<48} {entry.valor:>14} BRL",
            f"  {source:<48} {-entry.valor:>14} BRL",
        ]
    openings = [f"{day} open {account} BRL" for account, day in opened.items()]
    return "\n".join(['option "operating_currency" "BRL"', "", *openings, *transactions, ""])


def _accounts(entry: Lancamento) -> tuple[str, str]:
    """Where the money went, and where it came from."""
    if entry.tipo == "transferencia":
        return _TRANSFERS.get(entry.subcategoria or "", ("Assets:OutrasContas", _BANK))
    name = ":".join(map(_component, filter(None, (entry.categoria, entry.subcategoria))))
    holder = _PAID_FROM.get(entry.forma_pagamento or "", _BANK)
    if entry.tipo == "receita":
        is_to_come = entry.parcelas > 1 or (holder == _CARD and entry.categoria != "Reembolso")
        return "Assets:AReceber" if is_to_come else holder, f"Income:{name}"
    return f"Expenses:{name}", "Liabilities:Parcelas" if entry.parcelas > 1 and holder != _CARD else holder


def _component(name: str) -> str:
    return "".join(word.capitalize() for word in re.findall(r"[a-z0-9]+", unaccented(name)))


def _string(text: str) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'
