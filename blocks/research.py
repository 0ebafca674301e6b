"""The market services, as blocks. The one named `default` of each kind is used."""

from typing import ClassVar

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from blocks.saved import Defaults
from data_contracts.research_plan import Fonte
from lastro.research.services import Services, load_services

_URL = "Scheme and host, with no path. The service's own, if empty."
_RATE = "The most calls in a minute."
_QUOTA = "The plan's allowance, for the warning at 80% of it."


class Brapi(Block):
    """Quotes, fundamentals and dividends. BRAPI_API_KEY and the other variables win over it."""

    _block_type_name = "Lastro Brapi"
    source: ClassVar[Fonte] = "brapi"

    api_key: SecretStr | None = Field(default=None, description="Empty for the open tickers and the listing.")
    base_url: str | None = Field(default=None, description=_URL)
    per_minute: int | None = Field(default=None, ge=1, description=_RATE)
    quota: int | None = Field(default=None, ge=1, description=_QUOTA)


class Tavily(Block):
    """News and analysis. TAVILY_API_KEY and the other variables win over it."""

    _block_type_name = "Lastro Tavily"
    source: ClassVar[Fonte] = "tavily"

    api_key: SecretStr | None = Field(default=None, description="Empty for the keyless mode.")
    base_url: str | None = Field(default=None, description=_URL)
    per_minute: int | None = Field(default=None, ge=1, description=_RATE)
    quota: int | None = Field(default=None, ge=1, description=_QUOTA)


class Serper(Block):
    """Facts from a web search. SERPER_API_KEY and the other variables win over it."""

    _block_type_name = "Lastro Serper"
    source: ClassVar[Fonte] = "serper"

    api_key: SecretStr = Field(description="Serper has no keyless mode.")
    base_url: str | None = Field(default=None, description=_URL)
    per_minute: int | None = Field(default=None, ge=1, description=_RATE)
    quota: int | None = Field(default=None, ge=1, description=_QUOTA)


class BancoCentral(Block):
    """Interest, inflation and exchange rates, with no key. BCB_BASE_URL wins over it."""

    _block_type_name = "Lastro Banco Central"
    source: ClassVar[Fonte] = "bcb"

    base_url: str | None = Field(default=None, description=_URL)
    per_minute: int | None = Field(default=None, ge=1, description=_RATE)


def services_with_blocks(defaults: Defaults) -> Services:
    kinds = (Brapi, Tavily, Serper, BancoCentral)
    return load_services({kind.source: defaults.get(kind.get_block_type_slug(), {}) for kind in kinds})
