"""A source's credentials and the credit API, as blocks that a sources file names."""

from collections.abc import Sequence

import httpx
from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from blocks.saved import load_if_saved
from data_contracts.credit_sources import Autenticacao, Destino, Url
from lastro.core.errors import UsageError
from lastro.credit.connections import SavedSecret
from lastro.credit.source import Source


class SourceCredentials(Block):
    """The secret that `"bloco": NAME` names, under `autenticacao` or `sql` in a sources file."""

    _block_type_name = "Lastro Source Credentials"

    secret: SecretStr = Field(
        description="The token, key, password, client secret, key passphrase or database URL."
    )
    host: str | None = Field(default=None, description="The only HOST or HOST:PORT that it may be used with.")


class CreditApi(Block):
    """The credit system that `"destino": {"tipo": "api", "bloco": NAME}` names in a sources file."""

    _block_type_name = "Lastro Credit API"

    url: Url = Field(description="Where updates are posted.")
    token: SecretStr | None = Field(default=None, description="A bearer token, sent to this URL's host only.")
    lote: int | None = Field(default=None, ge=1, le=10_000, description="Updates per request; empty for one.")


def apply_blocks(sources: Sequence[Source]) -> dict[str, SavedSecret]:
    """Completes each destination from its block, and returns the secrets that the sources name."""
    secrets: dict[str, SavedSecret] = {}
    completed: dict[int, Destino] = {}
    for source in sources:
        if (given := source.given_destination) and given.bloco:
            if id(given) not in completed:
                completed[id(given)] = _completed(given, given.bloco, secrets)
            source.destination = completed[id(given)]
    connections = [part for source in sources for part in (source.config.api, source.destination) if part]
    names = {part.autenticacao.bloco for part in connections if part.autenticacao and part.autenticacao.bloco}
    names |= {sql.bloco for source in sources if (sql := source.config.sql) and sql.bloco}
    for name in names - secrets.keys():
        if block := load_if_saved(SourceCredentials, name):
            secrets[name] = SavedSecret(block.secret.get_secret_value(), block.host)
    return secrets


def _completed(given: Destino, name: str, secrets: dict[str, SavedSecret]) -> Destino:
    """The sources file's own keys win over the block's."""
    block = load_if_saved(CreditApi, name)
    if block is None:
        raise UsageError(f'destino.bloco: no Lastro Credit API block is named "{name}"')
    proof = None
    if block.token:
        proof = Autenticacao(tipo="bearer", bloco=f"lastro-credit-api/{name}"[:100])
        secrets[proof.bloco or ""] = SavedSecret(
            block.token.get_secret_value(), httpx.URL(block.url).netloc.decode()
        )
    saved = {"url": block.url, "lote": block.lote, "autenticacao": proof}
    return given.model_copy(
        update={key: value for key, value in saved.items() if getattr(given, key) is None}
    )
