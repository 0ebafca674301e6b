"""Stage 7: every row read, accounted for."""

from itertools import chain

from data_contracts.credit import FonteFalhada, ResultadoExecucao, ResumoExecucao
from lastro.credit.model import Outcome
from lastro.credit.run import Run
from lastro.credit.source import Source
from lastro.credit.store import holds, runs

_FAILED = (Outcome.REJECTED, Outcome.HELD, Outcome.UNDELIVERED)
_IGNORED = (Outcome.DUPLICATE, Outcome.PENDING, Outcome.DEFERRED, Outcome.SKIPPED)


def reconcile(run: Run) -> ResultadoExecucao:
    sources, tally = run.request.sources, run.tally
    for source in () if run.request.dry_run else run.sources:
        _account_for_earlier_holds(run, source)
    checkpoints = {source.id: source.checkpoint for source in sources if source.checkpoint}
    result = ResultadoExecucao(
        resumo_execucao=ResumoExecucao(
            total_eventos=tally.rows(),
            atualizados=tally.rows([Outcome.APPLIED]),
            ignorados=tally.rows(_IGNORED),
            falhas=tally.rows(_FAILED),
            para_reprocessamento=run.to_reprocess,
        ),
        next_checkpoint_timestamp=min(checkpoints.values()) if 0 < len(checkpoints) == len(sources) else None,
        id_execucao=run.name,
        simulacao=run.request.dry_run,
        checkpoints=checkpoints,
        fontes_falhadas=[FonteFalhada(id_fonte=s.id, motivo=s.failure) for s in sources if s.failure],
        conciliacao=tally.reconciliation(),
        avisos=run.warnings,
        mudancas_estagio=run.stage_changes,
        desfaz=run.undo.name if run.undo else None,
    )
    if not run.request.dry_run:
        with run.store.writing() as connection:
            runs.finish(connection, run.number, result)
    return result


def _account_for_earlier_holds(run: Run, source: Source) -> None:
    """A hold that this run did not read again is a warning, or a failure if a replay asked for it."""
    with run.store.reading() as connection:
        for hold in holds.standing(connection, source.id):
            if any(read.id == hold.id for read in source.reads):
                continue
            if run.request.kind == "replay" and run.request.covers(hold.hold_id):
                read = holds.load(connection, hold, run.folder)
                for table in chain(read.events.tables(), read.rejected.tables()):
                    run.tally.count_parsed(source.id, table, Outcome.HELD)
                run.needs_attention(
                    hold.hold_id, f"{hold.name}: {hold.hold_reason}", holds.advice(hold.hold_id)
                )
            else:
                rows = f"{hold.row_count} linha(s) de uma leitura anterior"
                run.warn(source.id, f"{hold.name}: {rows} seguem retidas ({hold.hold_id})")
