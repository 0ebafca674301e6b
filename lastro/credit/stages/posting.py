"""Stage 6, inside the commit: the versions reach the log, the records and the queue."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from lastro.core import progress
from lastro.core.threads import in_order
from lastro.core.times import from_micros
from lastro.credit.handoffs import Handoff
from lastro.credit.model import NEVER, RECORD
from lastro.credit.rules import versions
from lastro.credit.rules.frames import found_in, position_in
from lastro.credit.run import Run
from lastro.credit.store import events, profiles, queue, records, runs, standings, undos

_DECIDING = [*RECORD, "key", "occurrence", "status", "deferred"]
_Kept = tuple[pd.DataFrame, pd.DataFrame]  # updates that stay in our own tables, and their records' ids


class _Batch(NamedTuple):
    logged: pa.Table
    posting: records.Posting
    lessons: profiles.Lessons
    sent: pd.DataFrame
    kept: pd.DataFrame


def post(connection: sa.Connection, run: Run, payloads: Handoff, replies: Handoff) -> None:
    """Adds to `replies` the updates for which our own tables are the credit system."""
    progress.report("Store", total=payloads.batches.rows)
    next_id = max(events.last_id(connection), standings.last_change(connection)) + 1

    def numbered(handoff: Handoff | None) -> Iterator[pd.DataFrame]:
        nonlocal next_id
        for batch in handoff.batches.frames() if handoff else ():
            yield batch.assign(id=np.arange(len(batch)) + next_id, run_id=run.number)
            next_id += len(batch)

    # While the database takes one batch, other threads prepare the next and answer for the last.
    prepared = in_order(partial(_prepared, run), numbered(payloads), ahead=1)
    replies.fill(_own_replies, (_stored(connection, run, batch) for batch in prepared), ahead=1)
    for named in run.named.frames():
        records.ensure(connection, named)
    for standing in run.standings.frames():
        if len(owing := standing[standing["unpaid_since"] != NEVER]):  # its instalments may all be deferred
            records.ensure(connection, owing)
        standings.save(connection, standing)
    for changes in numbered(payloads.sequel):
        standings.log(connection, changes)
        queue.enqueue(connection, changes[changes["destination"] != ""].assign(of_stage=True))
        replies.add(_own_replies(_kept(connection, changes[changes["destination"] == ""])))
    _save_undoing(connection, run, payloads)
    runs.committed(
        connection, run.number, "undo" if run.request.undo else run.request.kind, from_micros(run.as_of)
    )


def _prepared(run: Run, batch: pd.DataFrame) -> _Batch:
    is_sent = batch["destination"] != ""
    return _Batch(
        events.as_stored(batch),
        records.posting(batch[batch["trigger"] | versions.opens_record(batch)]),
        profiles.lessons(batch, run.number),
        batch[is_sent],
        batch.loc[batch["trigger"] & ~is_sent, [*RECORD, "idempotency_key"]],
    )


def _stored(connection: sa.Connection, run: Run, batch: _Batch) -> _Kept:
    events.append(connection, batch.logged)
    records.post(connection, batch.posting)
    profiles.learn(connection, batch.lessons, run.number)
    _enqueue(connection, run, batch.sent)
    progress.report("Store", len(batch.logged))
    return _kept(connection, batch.kept)


def _enqueue(connection: sa.Connection, run: Run, sent: pd.DataFrame) -> None:
    if not run.request.undo or sent.empty:
        queue.enqueue(connection, sent)
    elif left_out := queue.enqueue_compensations(connection, sent):
        what = "deixam de fora atualizações descartadas; desfaça à mão as que tiver lançado à mão"
        run.warn(sent["source"].iloc[0], f"{left_out} estorno(s) ao sistema de crédito {what}")


def _kept(connection: sa.Connection, updates: pd.DataFrame) -> _Kept:
    return updates, records.ids(connection, updates["client"].unique().tolist())


def _own_replies(kept: _Kept) -> pd.DataFrame:
    posted, known = kept
    names = "cred" + known["id"].astype("str")
    return pd.DataFrame(
        {
            "idempotency_key": posted["idempotency_key"].array,
            "status_execucao": "sucesso",
            "codigo_resposta": 200,
            "mensagem_resposta": "Atualização realizada com sucesso",
            "id_registro_credito_resultante": names.array.take(position_in(known, posted, RECORD)),
        }
    )


def _save_undoing(connection: sa.Connection, run: Run, payloads: Handoff) -> None:
    for marks in run.marked.frames():
        undos.mark(connection, marks["id"].tolist(), undone=bool(marks["undone"].all()))
    if run.redoing:
        undos.close(connection, [undo.id for undo in run.redoing])
        runs.mark(connection, [undo.run_id for undo in run.redoing], undone=False)
    if run.undo:
        undos.save(connection, run.undo.number)
        runs.mark(connection, [run.undo.number], undone=True)
        for batch in chain(payloads.batches.frames(), run.standings.frames()):
            _remove_emptied(connection, batch[RECORD].drop_duplicates(), run.settings.batch_rows)


def _remove_emptied(connection: sa.Connection, touched: pd.DataFrame, size: int) -> None:
    """Removes the records that only the undone run had opened."""
    for clients in standings.in_batches(connection, touched["client"].unique().tolist(), size):
        posted = versions.posted(events.of_clients(connection, clients, _DECIDING))
        standing = standings.of_clients(connection, clients)
        kept = [posted[versions.opens_record(posted)], standing[standing["unpaid_since"] != NEVER]]
        theirs = touched[touched["client"].isin(clients)]
        records.remove(connection, theirs[~found_in(pd.concat(kept, join="inner"), theirs, RECORD)])
