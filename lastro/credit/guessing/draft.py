"""A mapping in the making, with the reason for each part and what is still open."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from data_contracts.credit_init import Duvida, OrigemPalpite, Palpite
from data_contracts.credit_mapping import Mapeamento
from lastro.core.masking import mask, printable
from lastro.credit.guessing.columns import Column


@dataclass
class Draft:
    columns: list[Column]
    keys: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Column] = field(default_factory=dict)
    guesses: dict[str, Palpite] = field(default_factory=dict)
    doubts: dict[str, Duvida] = field(default_factory=dict)
    by_sign: bool = False

    @property
    def has_client(self) -> bool:
        return "identificador_cliente" in self.fields or "constantes" in self.keys

    @property
    def mapping(self) -> Mapeamento:
        return Mapeamento.model_validate(self.keys)

    @property
    def free(self) -> list[Column]:
        return [column for column in self.columns if column not in self.fields.values() and column.filled]

    def copy(self) -> "Draft":
        parts = {name: dict(getattr(self, name)) for name in ("fields", "guesses", "doubts")}
        return Draft(self.columns, deepcopy(self.keys), by_sign=self.by_sign, **parts)

    def state(self, key: str, value: str, origin: OrigemPalpite, reason: str) -> None:
        """`key` is one of the source's, or one and a name inside it, as in `tipos.PIX`."""
        group, _, name = key.partition(".")
        self.keys[group] = self.keys.get(group, {}) | {name: value} if name else value
        self.explain(key, value, origin, reason)

    def explain(self, key: str, value: str, origin: OrigemPalpite, reason: str) -> None:
        self.guesses[key] = Palpite(chave=_shown(key), valor=_shown(value), origem=origin, motivo=reason)
        self.doubts.pop(key, None)

    def assign(self, name: str, column: Column, origin: OrigemPalpite, reason: str) -> None:
        self.fields[name] = column
        self.state(f"campos.{name}", column.name, origin, reason)

    def doubt(self, key: str, reason: str, options: Iterable[str] = ()) -> None:
        self.doubts[key] = Duvida(chave=_shown(key), motivo=reason, opcoes=list(map(_shown, options)))


def _shown(text: str) -> str:
    return printable(mask(text))
