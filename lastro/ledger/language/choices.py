"""Answers that pick one of a question's options without repeating it: "o segundo", "cada"."""

import re
from collections.abc import Sequence
from decimal import Decimal

from data_contracts.ledger_reading import Duvida

_LEAD = r"(?:(?:foi|e|era|[oa]|opcao|no|ao|de|por|valor|da|mesmo) )*"
_PICK = re.compile(
    rf"{_LEAD}(?:(?P<first>primeir[oa]|1[oa])|(?P<second>segund[oa]|2[oa])|(?P<last>ultim[oa])"
    r"|(?P<total>total|tudo|todo|as duas|os dois)|(?P<each>cada(?: uma?)?|unidade|parcela|cada parcela))"
    rf" {_LEAD}"
)
_POSITIONS = {"first": 0, "second": 1, "last": -1}
_AMOUNT = re.compile(r"(?:(?P<parts>[0-9]+)x de )?R\$ (?P<reais>[0-9.]+),(?P<cents>[0-9]{2})")


def picked(said: str, expecting: Sequence[Duvida]) -> str | None:
    """The option's own text. `said` is the message's words, each followed by a space."""
    doubt = next((doubt for doubt in expecting if doubt.opcoes), None)
    if not doubt or not (found := _PICK.fullmatch(said)):
        return None
    if found.lastgroup in _POSITIONS:
        is_monday = doubt.campo == "data" and said == "segunda "
        return None if is_monday else doubt.opcoes[_POSITIONS[found.lastgroup] % len(doubt.opcoes)]
    totals = {total: option for option in doubt.opcoes if (total := _total(option))}
    if len(totals) != 2 or max(totals) % min(totals):
        return None
    return totals[max(totals) if found["each"] else min(totals)]


def _total(option: str) -> Decimal | None:
    if not (found := _AMOUNT.match(option)):
        return None
    return Decimal(f"{found['reais'].replace('.', '')}.{found['cents']}") * int(found["parts"] or 1)
