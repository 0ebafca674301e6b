"""Stage 1: what to read from each source, given its checkpoint."""

from typing import Any

import sqlalchemy as sa

from data_contracts.credit import FiltroIncremental, ParametroBusca, Periodo, PlanoBusca
from data_contracts.credit_sources import WINDOWED
from lastro.core.errors import UsageError
from lastro.credit import confinement, fixing, ownership, releasing
from lastro.credit.parsing.vocabulary import REQUIRED
from lastro.credit.rules import checkpoints
from lastro.credit.run import Run
from lastro.credit.source import Source
from lastro.credit.store import events, fixes, holds, reads, rejections, runs, sources


def plan(run: Run) -> PlanoBusca:
    request = run.request
    with run.store.reading() as connection:
        known = sources.stored(connection)
        for source in request.sources:
            if source.id in known:
                if source.confined and request.kind != "replay":
                    ownership.settle(known[source.id], source, plain=request.lone_file)
                _continue_from(known[source.id], run, source)
            confinement.check_kind(source)
            _recall(connection, run, source)
    if not request.dry_run:
        with run.store.writing() as connection:
            sources.register(connection, run.sources, request.until if request.kind == "update" else None)
            locked = [source.id for source in run.sources]
            run.number = runs.start(connection, run.name, locked, run.relevance.model_dump_json())
    return PlanoBusca(
        parametros_busca=[_parameters(run, source) for source in request.sources],
        checkpoint_planejado_fim=request.until,
    )


def _continue_from(stored: Any, run: Run, source: Source) -> None:
    """A checkpoint says nothing of what another kind of source holds, so a new API or table starts over."""
    if source.config.tipo_fonte not in WINDOWED or stored.kind == source.config.tipo_fonte:
        source.checkpoint = stored.checkpoint
    if stored.delivers and not source.url:
        if run.request.lone_file:
            raise UsageError(f"--source: {source.id} has a destino; add the file through its sources file")
        run.warn(source.id, "a fonte tinha um destino; o que for lançado sem ele não será enviado")


def _recall(connection: sa.Connection, run: Run, source: Source) -> None:
    """Loads all that stage 2 needs from the store, since it reads the sources in threads."""
    config, request = source.config, run.request
    checkpoint = source.checkpoint or source.first_checkpoint
    source.start = request.start or checkpoints.read_start(
        checkpoint, config.janela_retroativa, events.oldest_pending(connection, source.id), request.until
    )
    source.files = reads.known_files(connection, source.id)
    source.contents = reads.known_contents(connection, source.id)
    source.withheld = holds.withheld(connection, source.id)
    source.fixes = fixes.of_source(connection, source.id)
    if request.fix:
        run.correction = fixing.check(connection, source, *request.fix)
    elif request.kind == "replay" and not request.undo:
        held = holds.standing(connection, source.id)
        source.troubled = rejections.names(connection, source.id) | {hold.name for hold in held}
        source.approved = releasing.approved(connection, request, source, held)


def _parameters(run: Run, source: Source) -> ParametroBusca:
    config = source.config
    cursor = config.campo_referencia or config.campos.get("updated_at") or "updated_at"
    return ParametroBusca(
        id_fonte=source.id,
        tipo_fonte=config.tipo_fonte,
        endpoint_ou_url=config.endpoint_ou_url,
        periodo=Periodo(inicio=source.start, fim=run.request.until),
        filtro_incremental=FiltroIncremental(campo_referencia=cursor, operador=">=", valor=source.start),
        campos_solicitados=list(dict.fromkeys((*REQUIRED, *config.campos))),
        timezone=config.timezone,
        id_execucao=run.name,
    )
