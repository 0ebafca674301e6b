"""The result of `lastro doctor`."""

from typing import Literal

from data_contracts.base import Contract, Text


class Verificacao(Contract):
    nome: Text
    estado: Literal["ok", "aviso", "falha"]
    detalhe: Text


class Diagnostico(Contract):
    """What was checked in this installation, and what was found."""

    verificacoes: list[Verificacao]
