"""Stage 3 for undone events: an undo's compensating versions, and the marks that other runs meet."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

from lastro.core import progress
from lastro.core.partition import partition
from lastro.core.spool import Spool
from lastro.credit.handoffs import Handoff
from lastro.credit.model import EVENT, WITHDRAWN, Outcome
from lastro.credit.rules import keys, undoing, versions
from lastro.credit.rules.frames import found_in
from lastro.credit.run import Run
from lastro.credit.store import events, undos


def compensate(run: Run, output: Handoff) -> None:
    if not (undo := run.undo):
        return
    size, named = run.settings.batch_rows, Spool(run.folder)
    with run.store.reading() as connection:
        for frame in undos.events_of(connection, undo.number, None, size):
            named.append(frame)
    progress.report("Undo", total=named.rows)
    overtaken: Counter[str] = Counter()
    for batch in partition([named], ["client", "key"], size, run.folder):
        with run.store.reading() as connection:
            found = undoing.undo(events.history(connection, batch["key"].to_pandas()), undo.number)
        overtaken.update(found.overtaken["source"].tolist())
        idle = (found.versions["status"] == WITHDRAWN) & ~found.versions["previous_live"]
        idle &= ~found.versions.duplicated(EVENT, keep=False)  # pending or deferred, and now taken out
        run.tally.count(found.versions[idle].assign(outcome=Outcome.SKIPPED.value))
        run.marked.append(found.undone.assign(undone=True))
        output.add(found.versions.assign(label=keys.labels(found.versions)))
        progress.report("Undo", len(batch))
    for source, count in overtaken.items():
        advice = "desfaça antes a execução que os alterou"
        run.warn(source, f"{count} evento(s) mudaram depois dessa execução e ficam como estão; {advice}")


def take_up(connection: sa.Connection, run: Run) -> Iterator[pd.DataFrame]:
    """Sets `run.redoing`, and yields the client and key of each version that it brings back."""
    if run.request.kind == "replay":
        listed = undos.standing(connection, [source.id for source in run.sources])
        run.redoing = [undo for undo in listed if run.request.covers(undo.id)]
    for undo in run.redoing:
        run.warn(undo.source, f"os eventos da execução {undo.run_name}, que fora desfeita, foram relançados")
        yield from undos.events_of(connection, undo.run_id, undo.source, run.settings.batch_rows)


def remind(connection: sa.Connection, run: Run) -> None:
    """Or a run after an undo would report nothing new, or post half of a corrected file, and not say why."""
    for undo in () if run.request.undo else undos.standing(connection, [source.id for source in run.sources]):
        state = f"{undo.row_count} lançamento(s) da execução {undo.run_name} seguem desfeitos"
        run.warn(undo.source, f"{state}; relance-os com replay {undo.id}, ou use discard")


def resolve_around(
    run: Run, rows: pd.DataFrame, withdrawn: pd.DataFrame, history: pd.DataFrame, context: versions.Context
) -> versions.Resolution:
    """`versions.resolve`, less the rows that were undone, and with the versions that a replay brings back."""
    undone = history[history["undone"]]
    if undone.empty:
        return versions.resolve(rows, withdrawn, history, context)
    dropped = found_in(withdrawn, undone, EVENT)  # its file no longer has it
    redone = undoing.redone(undone[~dropped], {(undo.run_id, undo.source) for undo in run.redoing})
    ended = undoing.lifted(undone, redone, withdrawn)
    out = undoing.kept_out(rows, undone[~ended])
    ended |= found_in(undoing.outranking(rows, out, undone[~ended]), undone, EVENT)
    run.tally.count(rows[out].assign(outcome=Outcome.SKIPPED.value))

    stored = versions.current(history)
    again = stored[found_in(redone[redone["status"] == WITHDRAWN], stored, EVENT)]
    found = versions.resolve(
        pd.concat([undoing.as_rows(redone), rows[~out]], ignore_index=True),
        pd.concat([withdrawn, again], join="inner"),
        history,
        context,
    )
    news = found.versions[found.versions["changed"] & ~found_in(redone, found.versions, EVENT)]
    replaced = news[~found_in(stored, news, [*EVENT, "read_id"])]  # not a deferred one whose date came
    run.marked.append(undone.loc[ended | found_in(replaced, undone, EVENT), ["id"]].assign(undone=False))
    return found
