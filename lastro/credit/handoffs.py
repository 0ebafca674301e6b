"""What passes between stages: batches on disk, each checked by column against its contract."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_contracts import credit
from data_contracts.base import Contract, dumps
from data_contracts.columns import violations
from lastro.core.errors import ContractError
from lastro.core.spool import Spool, as_table
from lastro.core.threads import in_order
from lastro.credit import raw
from lastro.credit.model import CANCELLED, WITHDRAWN
from lastro.credit.rules.keys import decimals, texts
from lastro.credit.source import Source

Item = TypeVar("Item")

FILE_NAMES = (
    "1-plan.json",
    "2-collect.json",
    "3-normalise.json",
    "4-classify.json",
    "5-payloads.json",
    "6-send.json",
    "7-reconcile.json",
)


def require(model: type[Contract], table: pa.Table) -> None:
    if broken := violations(model, table):
        fields = ", ".join(f"{name} ({mask.sum()} linhas)" for name, mask in broken.items())
        raise ContractError(f"um lote viola o contrato {model.__name__} em {fields}")


class Handoff:
    """A stage's output. `view` gives the contract's columns for a batch of the stage's working frame.

    A stage that `extends` another adds columns to each of its batches, and only those are written.
    A `sequel` has more rows of the same contract, from frames of another kind.
    """

    def __init__(
        self,
        contract: type[Contract],
        view: Callable[[pd.DataFrame], pa.Table],
        folder: Path,
        extends: "Handoff | None" = None,
    ) -> None:
        ((self._key, listing),) = contract.model_fields.items()
        (self._model,) = get_args(listing.annotation)
        self._view = view
        self.batches: Spool = Spool(folder, extends.batches if extends else None)
        self.sequel: Handoff | None = None

    def add(self, frame: pd.DataFrame) -> None:
        self.batches.append(self._checked(frame))

    def fill(self, make: Callable[[Item], pd.DataFrame], items: Iterable[Item], ahead: int = 2) -> None:
        """Adds a batch for each item, in order. Other threads make and check them, `ahead` at a time."""
        for frame in in_order(lambda item: self._checked(make(item)), items, ahead):
            self.batches.append(frame)

    def _checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        require(self._model, self._view(frame))
        return frame

    def write(self, file: BinaryIO) -> None:
        file.write(b'{"%s": ' % self._key.encode())
        _write_list(file, map(dumps, self._rows()))
        file.write(b"}\n")

    def _rows(self) -> Iterator[dict[str, Any]]:
        for frame in self.batches.frames():
            yield from self.rows_of(frame)
        yield from self.sequel._rows() if self.sequel else ()

    def rows_of(self, frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
        return json_rows(self._view(frame))


class Collected:
    """Stage 2's output: each source with its reads, whose rows are tables of text."""

    def __init__(self, sources: list[Source], run: str) -> None:
        self.sources, self._run = sources, run

    def write(self, file: BinaryIO) -> None:
        file.write(b'{"dados_brutos_por_fonte": [')
        for position, source in enumerate(self.sources):
            head = dumps({"id_fonte": source.id, "id_execucao": self._run})[:-1]
            file.write(b'%s\n%s,"lote_coleta": [' % (b"," if position else b"", head))
            for number, table in enumerate((t for read in source.reads for t in read.raw.tables()), 1):
                file.write(
                    b'%s{"pagina_ou_fatia": %d, "registros_brutos": ' % (b"," if number > 1 else b"", number)
                )
                _write_list(file, (dumps(raw.restore(row)) for row in raw.cells(table)))
                file.write(b"}")
            file.write(b"]}")
        file.write(b"]}\n")


def _write_list(file: BinaryIO, items: Iterable[bytes]) -> None:
    file.write(b"[")
    for position, item in enumerate(items):
        file.write(b",\n  " if position else b"\n  ")
        file.write(item)
    file.write(b"\n]")


def write(folder: Path, stage: int, output: Handoff | Collected | Contract) -> None:
    """Writes a stage's JSON, readable by the user alone since it holds CPFs."""
    for name in FILE_NAMES[stage - 1 :]:  # an earlier run's would pass for this one's, if it fails
        (folder / name).unlink(missing_ok=True)
    path = folder / FILE_NAMES[stage - 1]
    path.touch(mode=0o600)
    with path.open("wb") as file:
        if isinstance(output, Contract):
            file.write(dumps(output, indent=True) + b"\n")
        else:
            output.write(file)


def json_rows(view: pa.Table) -> Iterator[dict[str, Any]]:
    for batch in view.to_batches(5000):
        for row in batch.to_pylist():
            if fields := row.get("campos_atualizados"):
                changed = {name: value for name, value in fields.items() if value is not None}
                if changed.get("limite", 0) < 0:
                    changed["limite"] = None
                row["campos_atualizados"] = changed
            yield row


def events_view(frame: pd.DataFrame, run: str) -> pa.Table:
    """Deferred versions, and those that change no value, are logged without being news."""
    frame = _news(frame)
    source, status = texts(frame["source"]), texts(frame["status"])
    return pa.table(
        {
            "id_fonte": source,
            "id_execucao": pa.repeat(run, len(frame)),
            "id_evento_composto": texts(frame["label"]),
            "identificador_cliente": texts(frame["client"]),
            "data_evento": pa.array(frame["date"].to_numpy()).cast(pa.timestamp("us", "UTC")),
            "tipo_evento_normalizado": texts(frame["type"]),
            "valor_evento": decimals(frame["amount"].to_numpy()),
            "moeda": texts(frame["currency"]),
            "status_evento_normalizado": pc.if_else(pc.equal(status, WITHDRAWN), CANCELLED, status),
            "origem": source,
            "descricao": _or_null(frame["description"]),
            "referencia_externa": _or_null(frame["reference"]),
            "contrato": _or_null(frame["contract"]),
        }
    )


def relevance_view(frame: pd.DataFrame) -> pa.Table:
    frame = _news(frame)
    return pa.table(
        {
            "id_evento_composto": texts(frame["label"]),
            "identificador_cliente": texts(frame["client"]),
            "categoria_impacto": texts(frame["type"]),
            "prioridade": texts(frame["urgency"]),
            "score_relevancia": frame["score"].to_numpy(),
            "motivo_relevancia": texts(frame["motive"]),
            "gatilho_atualizacao": frame["trigger"].to_numpy(),
        }
    )


def payloads_view(frame: pd.DataFrame) -> pa.Table:
    """A field that an update leaves alone is null here. A removed limit is negative, and null in JSON."""
    frame = _only(frame, frame["trigger"])
    changes = {name: frame[f"{name}_change"].to_numpy() for name in ("paid", "balance")}
    marks = {"atrasos": "late_marks", "vencimentos": "due_marks", "renegociacoes": "renegotiations"}
    counts = {ours: frame[f"{name}_change"].to_numpy() for ours, name in marks.items()}
    fields = {
        "pagamento": decimals(changes["paid"], changes["paid"] != 0),
        "saldo": decimals(changes["balance"], changes["balance"] != 0),
        "limite": decimals(frame["limit"].to_numpy(), frame["limit_changed"].to_numpy()),
    } | {name: pa.array(count, mask=count == 0) for name, count in counts.items()}
    return _payloads(frame, fields)


def stage_changes_view(frame: pd.DataFrame) -> pa.Table:
    return _payloads(
        frame, {"dias_atraso": pa.array(frame["days_late"]), "estagio": pa.array(frame["stage"])}
    )


def _payloads(frame: pd.DataFrame, fields: dict[str, pa.Array]) -> pa.Table:
    metadata = {
        "origem_evento": texts(frame["source"]),
        "id_evento_composto": texts(frame["label"]),
        "categoria_impacto": texts(frame["type"]),
        "score_relevancia": pa.array(frame["score"].to_numpy()),
    }
    return pa.table(
        {
            "idempotency_key": texts(frame["idempotency_key"]),
            "acao": pa.repeat("upsert", len(frame)),
            "identificador_cliente": texts(frame["client"]),
            "moeda": texts(frame["currency"]),
            "campos_atualizados": pa.StructArray.from_arrays(list(fields.values()), list(fields)),
            "metadados": pa.StructArray.from_arrays(list(metadata.values()), list(metadata)),
        }
    )


def replies_view(frame: pd.DataFrame) -> pa.Table:
    """The frame has the contract's own columns. Codes with nulls among them come from disk as floats."""
    return as_table(frame.astype({"codigo_resposta": "Int64"}), list(credit.RespostaApi.model_fields))


def _news(frame: pd.DataFrame) -> pd.DataFrame:
    return _only(frame, (frame["changed"] & ~frame["deferred"]) | frame.get("trigger", False))


def _only(frame: pd.DataFrame, wanted: "pd.Series[bool]") -> pd.DataFrame:
    return frame if wanted.all() else frame[wanted]


def _or_null(column: "pd.Series[str]") -> pa.Array:
    cells = texts(column)
    return pc.if_else(pc.equal(cells, ""), None, cells)
