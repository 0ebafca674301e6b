"""Stage 2: one source's new rows, as raw tables on disk. Touches no store, so sources can run in threads."""

import hashlib
from collections.abc import Iterable

import pyarrow as pa

from data_contracts.base import dumps
from data_contracts.credit import DadosBrutosFonte
from data_contracts.credit_sources import Api
from lastro.core import progress
from lastro.core.errors import SourceError
from lastro.core.times import now
from lastro.credit import confinement, raw
from lastro.credit.connections import connect
from lastro.credit.reading.api import ApiReader
from lastro.credit.run import Run
from lastro.credit.source import Read, Source
from lastro.credit.stages.collect_files import collect_files, take

API, INLINE = "api", "registros"


def collect(run: Run, source: Source) -> DadosBrutosFonte:
    """Fills `source.reads`, and returns the envelope for their rows. A failure stays with the source."""
    source.read_began = now()
    progress.report("Collect")
    try:
        {"arquivo": collect_files, "inline": _inline, "api": _api}[source.config.tipo_fonte](run, source)
    except SourceError as error:
        source.failures.append(str(error))
    return DadosBrutosFonte(id_fonte=source.id, id_execucao=run.name, lote_coleta=[])


def _api(run: Run, source: Source) -> None:
    if run.request.kind == "replay":
        return
    address, api = source.config.endpoint_ou_url, source.config.api or Api()
    read = Read(source.id, API, source.mapping, run.folder)
    confinement.check_connection(source, address, api, run.secrets, run.settings)
    with connect(address, api, source.folder, run.secrets) as client:
        reader = ApiReader(client, api, run.retries, run.settings.batch_rows)
        reader.read(address, source.start, run.request.until, read.raw)
    if read.raw.rows:
        source.reads.append(read)


def _inline(run: Run, source: Source) -> None:
    if run.request.kind == "replay" and INLINE not in source.troubled:
        return
    text = dumps(source.config.registros)
    rows, size = source.config.registros or [], run.settings.batch_rows

    def tables() -> Iterable[pa.Table]:
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            yield raw.table(batch, range(start + 1, start + 1 + len(batch)))

    take(run, source, INLINE, hashlib.sha256(text).hexdigest(), tables)
