"""Stage 4: what each version does to its record, and how urgent that is."""

import pandas as pd

from data_contracts.credit import EventosRelevantes
from lastro.core import progress
from lastro.credit import handoffs
from lastro.credit.handoffs import Handoff
from lastro.credit.model import DUE
from lastro.credit.rules import effects, relevance, versions
from lastro.credit.run import Run
from lastro.credit.store import events


def classify(run: Run, normalised: Handoff) -> Handoff:
    output = Handoff(EventosRelevantes, handoffs.relevance_view, run.folder, extends=normalised)
    progress.report("Classify", total=normalised.batches.rows)
    limits = effects.Limits()

    def with_effects(batch: pd.DataFrame) -> pd.DataFrame:
        if limits.clients:  # a client with many events spans consecutive batches
            limits.keep(batch["client"].unique().tolist())
        if clients := list(set(batch.loc[effects.touches_limit(batch), "client"].tolist()) - limits.clients):
            with run.store.reading() as connection:
                limits.load(versions.posted(events.limit_history(connection, clients)), clients)
        run.has_instalments |= bool((batch["type"] == DUE).any())
        progress.report("Classify", len(batch))
        return effects.with_effects(batch, limits)

    def with_relevance(batch: pd.DataFrame) -> pd.DataFrame:
        run.tally.count(batch)
        return relevance.with_relevance(batch, run.relevance, run.until)

    output.fill(with_relevance, map(with_effects, normalised.batches.frames()), ahead=1)
    return output
