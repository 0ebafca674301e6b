"""Which stored sources a request over HTTP may define anew."""

import glob
from pathlib import Path
from typing import Any

from data_contracts.base import loads
from data_contracts.credit_mapping import Mapeamento
from data_contracts.credit_source_kinds import POSTGRES
from data_contracts.credit_sources import Fonte, Fontes
from lastro.core.errors import ConflictError
from lastro.credit.source import CONFINED, Source
from lastro.credit.sources_file import LONE_SOURCE


def settle(stored: Any, source: Source, *, plain: bool) -> None:
    """Marks `source` as borrowed if it only repeats the operator's own definition. Refuses to change that.

    `plain` is for events files that came with no document.
    """
    document = loads(stored.document)
    from_http = document.pop(CONFINED, False)
    known = Fontes.model_validate(document)
    (config,) = known.fontes
    has_defaults = config.tipo_fonte == "arquivo" and config.mapeamento == Mapeamento() and not known.destino
    is_bare = has_defaults or (not known.destino and _are_statements(config, source.config))
    is_lone_file = is_bare and not stored.path and not glob.has_magic(config.endpoint_ou_url)
    if is_lone_file or (from_http and (has_defaults or not plain)):
        return
    if from_http:
        raise ConflictError(f'"{source.id}" has a mapping, an API or a destino; send its document in fontes')
    same_files = not _names_a_file(config) or Path(stored.folder).resolve() == source.folder
    if not (same_files and (config, known.destino) == (source.config, source.given_destination)):
        raise ConflictError(f'"{source.id}" is defined on the server, and cannot be changed over HTTP')
    source.borrowed, source.group_rank = True, stored.group_rank
    source.path = Path(stored.path) if stored.path and Path(stored.path).is_file() else None
    if config.sql:  # a variable may name a file too
        source.folder = Path(stored.folder)


def _are_statements(stored: Fonte, given: Fonte) -> bool:
    """Whether both only name a client. Two clients may share a source's id only if it was made for them."""
    clients = [one.constantes.get("identificador_cliente") for one in (stored, given)]
    return (clients[0] == clients[1] or stored.id_fonte.startswith(f"{LONE_SOURCE}-")) and all(
        client
        and one.tipo_fonte == "arquivo"
        and one.mapeamento == Mapeamento(constantes={"identificador_cliente": client})
        for one, client in zip((stored, given), clients, strict=True)
    )


def _names_a_file(config: Fonte) -> bool:
    if config.sql:
        return bool(config.endpoint_ou_url) and not POSTGRES.match(config.endpoint_ou_url.strip())
    return isinstance(config.navegador.plano, str) if config.navegador else config.tipo_fonte == "arquivo"
