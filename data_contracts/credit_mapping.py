"""The part of a source's definition that says what its rows mean."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from data_contracts.base import Contract, Text
from data_contracts.credit import StatusEvento, TipoEvento

DEFAULT_ZONE = "America/Sao_Paulo"

Campo = Literal[
    "identificador_cliente",
    "data_evento",
    "tipo_evento",
    "valor_evento",
    "referencia_externa",
    "status_evento",
    "moeda",
    "descricao",
    "contrato",
    "updated_at",
    "saldo_corrente",
    "valor_credito",
    "valor_debito",
    "debito_credito",
]
Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$")]


class Mapeamento(Contract):
    """The keys of a source that decide what its rows mean. A change here can change applied events."""

    campos: dict[Campo, Text] = {}
    constantes: dict[Campo, Any] = {}
    tipos: dict[str, Literal[TipoEvento, "ignorar"]] = {}
    status: dict[str, Literal[StatusEvento, "ignorar"]] = {}
    timezone: str = DEFAULT_ZONE
    formato_data: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    separador_decimal: Literal[",", "."] | None = None
    tipo_identificador: Literal["cpf_cnpj", "cpf_cnpj_estrito", "livre"] = "cpf_cnpj"
    campo_referencia: Text | None = None
    linhas_iguais: Literal["duplicadas", "distintas"] | None = None
    arquivos: Literal["sobrepostos", "incrementais"] = "sobrepostos"
    grupo_referencia: Name | None = None
    clientes: Text | None = None

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"unknown time zone; use an IANA name such as {DEFAULT_ZONE}") from None
        return name

    @field_validator("formato_data")
    @classmethod
    def _reads_a_whole_date(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        sample = datetime(2024, 11, 23, 15, 4, 5, tzinfo=UTC)
        try:
            whole = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()  # noqa: DTZ007
        except (ValueError, re.error):
            whole = False
        if not whole:
            raise ValueError("must be a strptime pattern with day, month and year, such as %d/%m/%Y")
        return pattern

    @field_validator("constantes")
    @classmethod
    def _are_plain(cls, constants: dict[Campo, Any]) -> dict[Campo, Any]:
        for field, value in constants.items():
            if value is None or isinstance(value, dict | list | bool):
                raise ValueError(f"'{field}' must be text or a number")
        return constants

    @model_validator(mode="after")
    def _has_one_origin_per_field(self) -> Self:
        if both := sorted(self.campos.keys() & self.constantes.keys()):
            raise ValueError(f"'{both[0]}' is in both 'campos' and 'constantes'")
        if self.clientes and "identificador_cliente" in self.campos | self.constantes:
            raise ValueError("'clientes' gives the client, so 'campos' and 'constantes' must not")
        return self
