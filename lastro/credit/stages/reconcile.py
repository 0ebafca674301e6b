"""Stage 7: every row read, accounted for."""

from data_contracts.credit import FonteFalhada, ResultadoExecucao, ResumoExecucao
from lastro.credit.model import Outcome
from lastro.credit.run import Run
from lastro.credit.store import runs

_FAILED = (Outcome.REJECTED, Outcome.HELD, Outcome.UNDELIVERED)
_IGNORED = (Outcome.DUPLICATE, Outcome.PENDING, Outcome.DEFERRED, Outcome.SKIPPED)


def reconcile(run: Run) -> ResultadoExecucao:
    sources, tally = run.request.sources, run.tally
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
    )
    if not run.request.dry_run:
        with run.store.writing() as connection:
            runs.finish(connection, run.number, result)
    return result
