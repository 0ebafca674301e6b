"""Stage 5: a key for every update, and the exact bytes of those that will be sent."""

from collections.abc import Collection
from functools import partial

import pandas as pd

from data_contracts.base import dumps
from data_contracts.credit import PayloadsAtualizacao
from lastro.core import progress
from lastro.core.schema import kept_secret
from lastro.credit import handoffs
from lastro.credit.handoffs import Handoff
from lastro.credit.rules import keys
from lastro.credit.run import Run
from lastro.credit.stages import ageing
from lastro.credit.store import queue, sources


def build_payloads(run: Run, classified: Handoff) -> Handoff:
    """The updates of the events, and as their sequel those of the changes of stage."""
    output = Handoff(PayloadsAtualizacao, handoffs.payloads_view, run.folder, extends=classified)
    output.sequel = Handoff(PayloadsAtualizacao, handoffs.stage_changes_view, run.folder)
    progress.report("Build payloads", total=classified.batches.rows)
    builder = _Builder(run)

    def keyed(batch: pd.DataFrame) -> pd.DataFrame:
        progress.report("Build payloads", len(batch))
        return builder.with_keys(batch)

    output.fill(partial(builder.with_bodies, output), map(keyed, classified.batches.frames()), ahead=1)
    for changes in ageing.stage_changes(run, classified.batches):
        output.sequel.add(builder.with_bodies(output.sequel, builder.with_keys(changes)))
    return output


class _Builder:
    def __init__(self, run: Run) -> None:
        with run.store.writing() as connection:
            self._secret = kept_secret(connection, "credit idempotency")
            others = sources.addresses(connection)  # a stage may change in another source's run
        urls = others | {source.id: source.url for source in run.sources}
        self._urls = {source: url for source, url in urls.items() if url}
        self._composite = [s.id for s in run.sources if s.destination and s.destination.chave == "composta"]
        self._composite_keys = keys.CompositeKeys(partial(_key_uses, run))

    def with_keys(self, batch: pd.DataFrame) -> pd.DataFrame:
        batch["idempotency_key"] = keys.uuid_keys(batch, self._secret)
        if self._composite and (chosen := batch["trigger"] & batch["source"].isin(self._composite)).any():
            batch.loc[chosen, "idempotency_key"] = self._composite_keys.take(batch[chosen])
        return batch

    def with_bodies(self, output: Handoff, batch: pd.DataFrame) -> pd.DataFrame:
        batch = batch.assign(destination="", body="")
        if self._urls and (sent := batch["trigger"] & batch["source"].isin(self._urls)).any():
            bodies = [dumps(payload).decode() for payload in output.rows_of(batch[sent])]
            batch.loc[sent, "body"] = pd.array(bodies, dtype="str")
            batch.loc[sent, "destination"] = batch.loc[sent, "source"].map(self._urls)
        return batch


def _key_uses(run: Run, bases: Collection[str]) -> dict[str, int]:
    with run.store.reading() as connection:
        return queue.key_uses(connection, bases)
