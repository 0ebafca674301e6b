"""The sources file: where credit events come from, and where updates go."""

import hashlib
import re
from collections import Counter
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from data_contracts.base import Contract, Text
from data_contracts.credit import FIRST_YEAR, LAST_YEAR, TipoFonte
from data_contracts.credit_mapping import Mapeamento, Name
from data_contracts.credit_source_kinds import (
    GivenNavegador,
    GivenOpenFinance,
    GivenSql,
    Navegador,
    Seconds,
    Sql,
    Variable,
    resource_id,
)

MAX_PAGES = 100_000
WINDOWED = ("api", "sql")  # the kinds that are read by a window of time; the others are judged by content

_SECRET_NAME = re.compile(
    r"(x-)?((api|access|auth)[-_]?(key|token)|token|(client[-_]?)?secret|password|senha|authorization|cookie)",
    re.IGNORECASE,
)
_LIBPQ_VARIABLES = ("PGHOST", "PGPORT", "PGDATABASE", "PGUSER", "PGPASSWORD", "PGPASSFILE", "PGSERVICE")
_NAME_THE_SECRET = "secrets are not written in this file: name a variable or a block under 'autenticacao'"


def _without_secrets(pairs: dict[str, Any]) -> dict[str, Any]:
    if any(_SECRET_NAME.fullmatch(name) for name in pairs):
        raise ValueError(_NAME_THE_SECRET)
    return pairs


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\x00-\x20\x7f]", url):
        raise ValueError("must be an http or https URL, without spaces")
    if parts.username or parts.password:
        raise ValueError(_NAME_THE_SECRET)
    _without_secrets(dict(parse_qsl(parts.query)))
    return url


def _short_form(value: object) -> object:
    return {"tipo": value} if isinstance(value, str) else value


Url = Annotated[str, AfterValidator(_checked_url)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[!-~]([ -~]*[!-~])?$")]
Duration = Annotated[timedelta, Field(ge=timedelta(0), le=timedelta(days=36_500))]


class Autenticacao(Contract):
    """How to prove who we are. The secret itself is in a variable or a block."""

    tipo: Literal["bearer", "chave", "basic", "oauth2", "certificado"]
    variavel: Variable | None = None
    bloco: Name | None = None
    cabecalho: HeaderName = "X-API-Key"
    parametro: Text | None = None
    usuario: Text | None = None
    url_token: Url | None = None
    id_cliente: Text | None = None
    escopo: Text | None = None
    certificado: Text | None = None
    chave_privada: Text | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.variavel and self.bloco:
            raise ValueError("give 'variavel' or 'bloco', not both")
        if not (self.variavel or self.bloco or self.tipo == "certificado"):
            raise ValueError("'variavel' or 'bloco' must name the secret")
        needs = {"basic": ["usuario"], "oauth2": ["url_token", "id_cliente"], "certificado": ["certificado"]}
        for key in needs.get(self.tipo, []):
            if getattr(self, key) is None:
                raise ValueError(f"'{key}' is required with tipo '{self.tipo}'")
        return self


class Conexao(Contract):
    """What a source's API and the credit system have in common."""

    autenticacao: Autenticacao | None = None
    cabecalhos: Annotated[dict[HeaderName, HeaderValue], AfterValidator(_without_secrets)] = {}
    certificado_ca: Text | None = None
    requisicoes_por_segundo: Annotated[float, Field(ge=0.001)] | None = None
    timeout_segundos: Seconds = 60


class Paginacao(Contract):
    tipo: Literal["link", "pagina", "offset", "cursor"] = "link"
    parametro: Text | None = None
    parametro_tamanho: Text = "limit"
    tamanho: Annotated[int, Field(ge=1)] | None = None
    primeira: Annotated[int, Field(ge=0)] | None = None
    caminho_proximo: Text | None = None
    conferir_total: bool = True
    max_paginas: Annotated[int, Field(ge=1, le=MAX_PAGES)] = MAX_PAGES


class Api(Conexao):
    caminho_registros: Text | None = None
    parametro_inicio: Text | None = "from"
    parametro_fim: Text | None = "to"
    parametros: Annotated[dict[str, str | int], AfterValidator(_without_secrets)] = {}
    paginacao: Annotated[Paginacao, BeforeValidator(_short_form, json_schema_input_type=Paginacao | str)] = (
        Paginacao()
    )
    open_finance: GivenOpenFinance = None


class Fonte(Mapeamento):
    id_fonte: Name
    tipo_fonte: TipoFonte
    endpoint_ou_url: Annotated[str, Field(max_length=16_000)] = ""
    registros: list[Any] | None = None
    inicio: datetime | None = None
    janela_retroativa: Duration = timedelta(hours=24)
    api: Api | None = None
    sql: GivenSql = None
    navegador: GivenNavegador = None

    @model_validator(mode="before")
    @classmethod
    def _has_its_keys_in_place(cls, given: Any) -> Any:
        if isinstance(given, dict):
            kind = given.get("tipo_fonte")
            if "open_finance" in (kind, *given):
                raise ValueError("Open Finance is tipo_fonte 'api', with 'open_finance' inside 'api'")
            own = Sql if kind == "sql" else Navegador if kind == "navegador" else None
            if own and (misplaced := sorted(given.keys() & own.model_fields.keys())):
                raise ValueError(f"'{misplaced[0]}' goes inside '{kind}'")
        return given

    @field_validator("inicio")
    @classmethod
    def _is_in_range(cls, start: datetime | None) -> datetime | None:
        if start and not FIRST_YEAR <= start.year <= LAST_YEAR:
            raise ValueError(f"the year must be from {FIRST_YEAR} to {LAST_YEAR}")
        return start

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        kind, address = self.tipo_fonte, self.endpoint_ou_url
        if kind in ("arquivo", "api") and not address.strip():
            raise ValueError(f"'endpoint_ou_url' is required with tipo_fonte '{kind}'")
        if (kind == "inline") != (self.registros is not None):
            raise ValueError("'registros' goes with tipo_fonte 'inline', and only with it")
        if kind != "api" and self.api is not None:
            raise ValueError("'api' goes only with tipo_fonte 'api'")
        for key, holds in (("sql", "a table or a query"), ("navegador", "an instruction or a plan")):
            if kind == key and getattr(self, key) is None:
                raise ValueError(f"'{key}' is required with tipo_fonte '{key}': give it {holds}")
            if kind != key and getattr(self, key) is not None:
                raise ValueError(f"'{key}' goes only with tipo_fonte '{key}'")
        if kind in WINDOWED and self.arquivos == "incrementais":
            raise ValueError(f"'arquivos' does not go with tipo_fonte '{kind}'")
        if kind == "api" or (self.navegador and address):
            try:
                _checked_url(address)
            except ValueError as error:
                raise ValueError(f"'endpoint_ou_url': {error}") from None
        if self.sql:
            self.sql.check_address(address.strip())
        if self.api and self.api.open_finance:
            self.api.open_finance.resource_at(address)
            if "identificador_cliente" not in self.constantes | self.campos:
                raise ValueError(
                    "Open Finance does not name the client: set 'constantes.identificador_cliente'"
                )
        return self

    @property
    def variables(self) -> list[str]:
        """The environment variables that reading it depends on, beyond Lastro's own."""
        named = self.sql or (self.api and self.api.autenticacao)
        own = [named.variavel] if named and named.variavel else []
        return [*own, *_LIBPQ_VARIABLES] if self.sql else own

    @property
    def mapeamento(self) -> Mapeamento:
        keys = {name: getattr(self, name) for name in Mapeamento.model_fields}
        if self.api and (preset := self.api.open_finance):
            keys["tipos"] = {"ignorar": "ignorar"} | self.tipos
            # An account's history and its recent days may be two sources, and they overlap.
            if not self.grupo_referencia and (resource := resource_id(self.endpoint_ou_url)):
                group = f"open-finance/{preset.resource_at(self.endpoint_ou_url)}/{resource}"
                digest = hashlib.sha256(group.encode()).hexdigest()[
                    :16
                ]  # long ids may differ only at the end
                keys["grupo_referencia"] = group if len(group) <= 100 else group[:84] + digest
        return Mapeamento(**keys)


class Destino(Conexao):
    tipo: Literal["local", "api"]
    url: Url | None = None
    bloco: Name | None = None
    lote: Annotated[int, Field(ge=1, le=10_000)] | None = None
    concorrencia: Annotated[int, Field(ge=1, le=64)] = 8
    chave: Literal["uuid", "composta"] = "uuid"
    validade_chave: Duration = timedelta(hours=24)

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if (self.tipo == "api") != bool(self.url or self.bloco):
            raise ValueError("'url' or 'bloco' goes with tipo 'api', and only with it")
        return self


class Fontes(Contract):
    """A sources file."""

    fontes: Annotated[list[Fonte], Field(min_length=1)]
    destino: Destino | None = None

    @field_validator("fontes")
    @classmethod
    def _have_distinct_ids(cls, sources: list[Fonte]) -> list[Fonte]:
        ids = Counter(source.id_fonte for source in sources)
        if repeated := [name for name, count in ids.items() if count > 1]:
            raise ValueError(f"id_fonte '{repeated[0]}' appears twice")
        return sources
