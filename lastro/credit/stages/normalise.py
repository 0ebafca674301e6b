"""Stage 3: raw rows become the new versions of events, without duplicates."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_contracts.credit import EventosNormalizados
from lastro.core import progress
from lastro.core.partition import partition
from lastro.core.spool import Spool
from lastro.core.times import to_micros
from lastro.credit import handoffs
from lastro.credit.handoffs import Collected, Handoff
from lastro.credit.model import EVENT, NO_LINE, Outcome
from lastro.credit.rules import identity, keys, versions
from lastro.credit.rules.frames import found_in
from lastro.credit.run import MOST_ITEMS, Run
from lastro.credit.source import Read
from lastro.credit.stages import gating, undo
from lastro.credit.stages.compare import compare_source
from lastro.credit.stages.parse import parse_source
from lastro.credit.store import events, holds, reads, sources

# Beside the rows that were read, a batch has marks that name stored events.
_WITHDRAW, _LEAVE_ALONE, _DUE = "withdraw", "leave alone", "due"
_MARKS = pa.schema(
    dict.fromkeys(("client", "key", "mark"), pa.string())
    | dict.fromkeys(("occurrence", "read_id"), pa.int64())
)


class _Batch(NamedTuple):
    rows: pa.Table
    history: pd.DataFrame  # of the rows' keys
    times: dict[int, int]  # of the reads in the history


def normalise(run: Run, collected: Collected) -> Handoff:
    output = Handoff(EventosNormalizados, partial(handoffs.events_view, run=run.name), run.folder)
    if run.request.undo:
        run.begin_posting()
        undo.compensate(run, output)
        return output
    total = sum(read.raw.rows for source in collected.sources for read in source.reads)
    progress.report("Normalise", total=total)
    gating.prepare(run, total)
    for source in collected.sources:
        parse_source(run, source)
    run.begin_posting()
    for source in collected.sources:
        compare_source(run, source)
    every = [read for source in collected.sources for read in source.reads]
    for read in every:
        read.raw.clear()
        _account_for(run, read)
    _deduplicate(run, [read for read in every if not read.hold], output)
    return output


def _account_for(run: Run, read: Read) -> None:
    """Counts the rows that go no further than this stage."""
    if read.hold:
        run.tally.merge(read.tally, Outcome.HELD)
        for rows in read.events.frames():
            run.tally.count(rows.assign(outcome=Outcome.HELD.value))
        run.needs_attention(name := holds.hold_id(read), f"{read.name}: {read.hold}", holds.advice(name))
        return
    run.tally.merge(read.tally)
    for rejected in read.rejected.tables():
        for row in rejected[: MOST_ITEMS - len(run.to_reprocess)].to_pylist():
            reason = f"{read.name}, linha {row['line']}: {row['reason']}"
            run.needs_attention(row["id"], reason, "Corrigir a linha ou o mapeamento, ou usar discard")


def _deduplicate(run: Run, accepted: list[Read], output: Handoff) -> None:
    releasing = [source.id for source in run.sources] if run.request.kind == "update" else []
    ends = {source.id: to_micros(source.planned_end or run.request.until) for source in run.sources}
    marks = _marks(run, accepted, releasing)
    with run.store.reading() as connection:
        context = versions.Context(ends, sources.priorities(connection, run.sources), releasing)
    # In reading order, which decides between versions that nothing else orders.
    inputs = [*(spool for read in accepted for spool in (read.siblings, read.events)), marks]
    progress.report("Deduplicate", total=sum(spool.rows for spool in inputs))
    shared: list[Counter[str]] = []
    files = [read.id for read in accepted if read.digest]
    late = {read.id: to_micros(read.read_at) for read in accepted if read.late}

    def with_history(batch: pa.Table) -> _Batch:
        progress.report("Deduplicate", len(batch))
        with run.store.reading() as connection:
            history = events.history(connection, batch["key"].to_pandas())
            times = reads.times(connection, history["read_id"].unique().tolist()) if late else {}
        return _Batch(batch, history, times)

    def new_versions(batch: _Batch) -> pd.DataFrame:
        (rows, marked), history = _split(batch.rows), batch.history
        rows = identity.number(rows, history)
        if late:
            rows["fresh"] &= ~versions.overtaken(rows, history, late, batch.times)
            rows = rows[rows["line"] != NO_LINE]
        shared.append(Counter(rows.loc[rows["shared"], "source"].tolist()))
        untouched = found_in(marked[marked["mark"] == _LEAVE_ALONE], rows, EVENT)
        if run.window:  # a backfill numbers all of a file's rows, and takes only its window
            untouched |= (rows["read_id"].isin(files) & ~rows["date"].between(*run.window)).to_numpy()
        if untouched.any():
            run.tally.count(rows[untouched].assign(outcome=Outcome.SKIPPED.value))
            rows = rows[~untouched]
        found = undo.resolve_around(run, rows, marked[marked["mark"] == _WITHDRAW], history, context)
        run.tally.count(found.settled)
        run.named.append(found.named)
        return found.versions.assign(label=keys.labels(found.versions))

    batches = partition(inputs, ["client", "key"], run.settings.batch_rows, run.folder)
    output.fill(new_versions, map(with_history, batches))
    for source, count in sorted(sum(shared, Counter[str]()).items()):
        run.warn(
            source,
            f"{count} linhas repetem uma referência sem nada que as ordene; valem como eventos separados",
        )


def _marks(run: Run, accepted: list[Read], releasing: list[str]) -> Spool:
    marks = Spool(run.folder)
    applied = _LEAVE_ALONE if run.request.holds == "append" else _WITHDRAW
    for read in accepted:
        for lost in read.lost.tables():
            mark = pc.if_else(lost["live"], applied, _WITHDRAW)
            marks.append(lost.select(["client", "read_id", *EVENT]).append_column("mark", mark))
    with run.store.reading() as connection:
        for due in events.due(connection, releasing, run.until, run.settings.batch_rows):
            marks.append(due.assign(occurrence=0, read_id=0, mark=_DUE))
        for redone in undo.take_up(connection, run):
            marks.append(redone.assign(occurrence=0, read_id=0, mark=_DUE))
    return marks


def _split(batch: pa.Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    batch = pa.concat_tables(
        [batch, identity.SCHEMA.empty_table(), _MARKS.empty_table()], promote_options="permissive"
    )
    is_row = batch["mark"].is_null()
    rows = batch if batch["mark"].null_count == len(batch) else batch.filter(is_row)
    return rows.select(identity.SCHEMA.names).to_pandas(), batch.filter(pc.invert(is_row)).select(
        _MARKS.names
    ).to_pandas()
