"""What the ledger's modules pass to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from data_contracts.ledger import Lancamento, RespostaLancamento, Tipo
from data_contracts.ledger_state import Dialogo


class Category(NamedTuple):
    tipo: Tipo
    categoria: str
    subcategoria: str | None = None


Learned = Mapping[str, Category]
"""A user's own rules, by merchant."""


class Kept(NamedTuple):
    """An entry, with what a later correction needs. The entries of one message share their `turn`."""

    entry: Lancamento
    turn: str
    merchant: str | None
    said_per_part: bool


@dataclass(frozen=True)
class Context:
    """All that a turn knows besides its message. `recent` has the user's latest entry first."""

    today: date
    dialogue: Dialogo | None = None
    has_expired: bool = False
    recent: Sequence[Kept] = ()
    learned: Learned = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    """A reply, and what must be stored for it to be true. Each change is an entry before and after."""

    reply: RespostaLancamento
    changes: Sequence[tuple[Kept | None, Kept | None]] = ()
    dialogue: Dialogo | None = None
    learned: Learned = field(default_factory=dict)
