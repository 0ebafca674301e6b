"""Stage 3, after parsing: Great Expectations checks the events, and is imported only if some are new."""

import gc
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from lastro.core.errors import ContractError
from lastro.core.imports import load_suites
from lastro.core.partition import rebatch
from lastro.core.threads import import_meanwhile
from lastro.credit.run import Run
from lastro.credit.source import Source
from lastro.credit.store import events

_GATED = {
    "client": "identificador_cliente",
    "date": "data_evento",
    "type": "tipo_evento_normalizado",
    "amount": "valor_evento",
    "currency": "moeda",
    "status": "status_evento_normalizado",
}
_BATCHES_A_CHECK = 5  # a check costs much the same however many rows it has, and takes few columns
_GLANCE = 100
_WORTH_COLLECTING = 20_000


def prepare(run: Run, rows: int) -> None:
    """With more than a batch of rows to parse, the import goes on beside the parsing."""
    if rows > run.settings.batch_rows:
        import_meanwhile(load_suites)


def to_gate(run: Run, source: Source) -> Iterator[pa.Table]:
    """The source's events, unless the log has them all: an API's look-back brings such rows every time."""
    tables = (table.select(["key", *_GATED]) for read in source.reads for table in read.events.tables())
    size = run.settings.batch_rows
    if sum(read.events.rows for read in source.reads) <= size:
        tables = (table for table in rebatch(tables, size + 1) if not _are_logged(run, table))
    return rebatch((table.drop_columns("key") for table in tables), size * _BATCHES_A_CHECK)


def gate(rows: pa.Table) -> None:
    load_suites()
    from data_contracts.suites import failed_expectations

    # A copy, since the suite holds on to its batch, and with it every mapped piece that the batch is from.
    batch = rows.select(list(_GATED)).rename_columns(_GATED).combine_chunks().to_pandas()
    batch["data_evento"] = pd.to_datetime(batch["data_evento"], unit="us", utc=True)
    failed = failed_expectations(batch)
    if len(rows) >= _WORTH_COLLECTING:  # the suite leaves its copies in cycles, and a command seldom collects
        gc.collect()
    if failed:
        raise ContractError(f"um lote normalizado não passou em {', '.join(failed)}")


def _are_logged(run: Run, table: pa.Table) -> bool:
    """New rows are mostly at one end, so the ends come first."""
    ends = (table[:_GLANCE], table[-_GLANCE:]) if len(table) > _GLANCE else ()
    with run.store.reading() as connection:
        return all(events.are_logged(connection, part).all() for part in (*ends, table))
