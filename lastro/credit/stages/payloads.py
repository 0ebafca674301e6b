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
from lastro.credit.store import queue


def build_payloads(run: Run, classified: Handoff) -> Handoff:
    output = Handoff(PayloadsAtualizacao, handoffs.payloads_view, run.folder)
    progress.report("Build payloads", total=classified.batches.rows)
    with run.store.writing() as connection:
        secret = kept_secret(connection, "credit idempotency")
    urls = {source.id: source.url for source in run.sources if source.url}
    composite = [s.id for s in run.sources if s.destination and s.destination.chave == "composta"]
    composite_keys = keys.CompositeKeys(partial(_key_uses, run))
    for batch in classified.batches.frames():
        batch = batch.drop(columns=["urgency", "motive", "outcome", "previous_type"])
        batch["idempotency_key"] = keys.uuid_keys(batch, secret)
        if composite and (chosen := batch["trigger"] & batch["source"].isin(composite)).any():
            batch.loc[chosen, "idempotency_key"] = composite_keys.take(batch[chosen])
        batch = batch.assign(destination="", body="")
        if urls and (sent := batch["trigger"] & batch["source"].isin(urls)).any():
            payloads = handoffs.json_rows(handoffs.payloads_view(batch[sent]))
            batch.loc[sent, "body"] = pd.array([dumps(payload).decode() for payload in payloads], dtype="str")
            batch.loc[sent, "destination"] = batch.loc[sent, "source"].map(urls)
        output.add(batch)
        progress.report("Build payloads", len(batch))
    classified.batches.clear()
    return output


def _key_uses(run: Run, bases: Collection[str]) -> dict[str, int]:
    with run.store.reading() as connection:
        return queue.key_uses(connection, bases)
