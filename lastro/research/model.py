"""The words of research: a call, its failure, a cache entry, a need, and what was found for it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from data_contracts.base import dumps
from data_contracts.research_plan import Ativo, Fonte, TipoInformacao
from data_contracts.research_readings import Leitura
from lastro.core.errors import SourceError

NAMES: dict[Fonte, str] = {"brapi": "Brapi", "tavily": "Tavily", "serper": "Serper", "bcb": "Banco Central"}


class Group(StrEnum):
    """The kinds of data, each with its own time to live."""

    PRICE = "precos"
    INDICATOR = "indicadores"
    EXCHANGE = "cambio"
    CRYPTO = "cripto"
    DIVIDEND = "dividendos"
    FUNDAMENTAL = "fundamentos"
    NEWS = "noticias"
    HISTORY = "historicos"
    ANNUAL = "historicos_anuais"
    FACT = "fatos"


class Fault(StrEnum):
    DOWN = "indisponivel"
    TIMEOUT = "timeout"
    UNREADABLE = "resposta_ilegivel"
    TOO_FAST = "limite_de_taxa"
    BREAKER = "circuit_breaker"
    NO_TURN = "sem_tempo"
    NO_KEY = "sem_chave"
    BAD_KEY = "chave_invalida"
    QUOTA = "cota_esgotada"
    PLAN = "fora_do_plano"
    BAD_REQUEST = "pedido_recusado"
    NOT_FOUND = "nao_encontrado"
    NO_DATA = "sem_dados"


OUTAGES = {Fault.DOWN, Fault.TIMEOUT, Fault.UNREADABLE}
UNREACHABLE = OUTAGES | {Fault.TOO_FAST, Fault.BREAKER, Fault.NO_TURN}
FAILURES = UNREACHABLE | {Fault.BAD_KEY, Fault.QUOTA, Fault.BAD_REQUEST}  # the rest is data that it lacks
ABSENCES = {Fault.NOT_FOUND, Fault.NO_DATA}


class CallError(SourceError):
    def __init__(self, fault: Fault, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault, self.retry_after = fault, retry_after


@dataclass(frozen=True, kw_only=True)
class Call:
    """One request to one source. Calls with equal keys are made once, and share a cache entry.

    `subject` is public, such as a ticker or a digest. A plan refusal is remembered for every call with
    the same `scope`. `read` turns the reply's JSON into a reading, or raises.
    """

    source: Fonte
    route: str
    subject: str
    group: Group
    path: str
    read: Callable[[Any], Leitura]
    query: Mapping[str, str | int] = field(default_factory=dict)
    body: Mapping[str, object] | None = None
    entity: str | None = None
    scope: str = ""
    cost: int = 1
    anonymous: bool = False
    paid: bool = False  # a free key would not do
    also_answers: "Call | None" = None  # another call, whose reading is in this one's reply

    @property
    def key(self) -> str:
        return f"{self.source}:{self.route}:{self.subject}"


def digest(value: object) -> str:
    return hashlib.sha256(dumps(value)).hexdigest()[:20]


@dataclass(frozen=True)
class Entry:
    key: str
    source: Fonte
    data_group: str
    entity: str | None
    fetched_at: datetime
    expires_at: datetime
    invalidated: str | None
    content: bytes

    @cached_property
    def reading(self) -> Leitura:
        return Leitura.model_validate_json(self.content)


class Topic(StrEnum):
    """As a warning names it."""

    QUOTE = "cotação"
    HISTORY = "histórico"
    STATISTICS = "múltiplos"
    FINANCIALS = "dados financeiros"
    STATEMENTS = "demonstrações"
    DIVIDENDS = "proventos"
    SERIES = "série"
    TWELVE_MONTHS = "acumulado em 12 meses"
    DAILY_YIELD = "taxa diária"
    CONTEXT = "contexto qualitativo"
    FACT = "fatos"
    LOOKUP = "descoberta"


@dataclass(frozen=True)
class Need:
    """One thing to find out. Each of `routes` gives the thing itself, and `searches` give text instead.

    An expired entry that was fetched before `since` cannot hold it.
    """

    kind: TipoInformacao
    topic: Topic
    routes: tuple[Call, ...]
    searches: tuple[Call, ...] = ()
    asset: Ativo | None = None
    optional: bool = False
    since: datetime | None = None

    @property
    def is_lookup(self) -> bool:
        """It finds a ticker or a sector for other needs, and is no part of the answer."""
        return self.topic == Topic.LOOKUP


class Level(StrEnum):
    PRIMARY = "primaria"
    RECENT_CACHE = "cache_recente"
    ALTERNATIVE = "fonte_alternativa"
    OLD_CACHE = "cache_antigo"
    MISSING = "ausente"


@dataclass
class Finding:
    """`entry` answers the need, at `level`. `text` is a search that stood in for numbers."""

    need: Need
    level: Level = Level.MISSING
    entry: Entry | None = None
    text: Entry | None = None
    failures: list[tuple[Call, CallError]] = field(default_factory=list)

    @property
    def faults(self) -> set[Fault]:
        """Those of the need's own routes."""
        return {error.fault for call, error in self.failures if call in self.need.routes}

    @property
    def is_absent(self) -> bool:
        """The source answered that there is no such asset or data, so no fallback would be right."""
        return not self.entry and bool(self.faults & ABSENCES) and not self.faults & UNREACHABLE
