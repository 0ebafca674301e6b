"""What the ledger's modules pass to each other."""

from collections.abc import Mapping
from typing import NamedTuple

from data_contracts.ledger import Tipo


class Category(NamedTuple):
    tipo: Tipo
    categoria: str
    subcategoria: str | None = None


Learned = Mapping[str, Category]
"""A user's own rules, by merchant."""
