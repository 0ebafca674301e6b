"""Batches kept on disk between stages, so that memory holds one at a time."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

_WORTH_MAPPING = 2**20  # a process may map only so many pieces


class Spool:
    """An ordered list of tables, in one file that its folder's owner deletes. Any thread may append.

    With a `base`, each table goes `beside` the base's table of that position, whose columns it shares.
    """

    def __init__(self, folder: Path, base: "Spool | None" = None) -> None:
        self._path, self._base = folder / f"{uuid.uuid4().hex}.arrows", base
        self._pieces: list[tuple[int, int]] = []
        self._appending = threading.Lock()
        self.rows = 0
        self.column_names: set[str] = set()

    def append(self, batch: pa.Table | pd.DataFrame) -> None:
        if not len(batch):
            return
        if isinstance(batch, pd.DataFrame):
            shared = self._base.column_names if self._base else ()
            batch = as_table(batch, [name for name in batch.columns if name not in shared])
        with self._appending, pa.OSFile(str(self._path), "ab") as file:
            start = self._path.stat().st_size
            with (
                pa.BufferedOutputStream(file, 2**16) as buffered,
                pa.ipc.new_stream(buffered, batch.schema) as writer,
            ):
                writer.write_table(batch)
            self._pieces.append((start, self._path.stat().st_size - start))
            self.rows += len(batch)
            self.column_names.update(batch.column_names, self._base.column_names if self._base else ())

    def tables(self) -> Iterator[pa.Table]:
        return map(self._table, range(len(self._pieces)))

    def frames(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        for table in self.tables():
            yield (table.select(columns) if columns else table).to_pandas(use_threads=False)

    def _table(self, position: int) -> pa.Table:
        """A large one is mapped, so the columns that nobody reads cost nothing."""
        start, size = self._pieces[position]
        with (pa.memory_map if size >= _WORTH_MAPPING else pa.OSFile)(str(self._path)) as file:
            file.seek(start)
            table = pa.ipc.open_stream(file.read_buffer(size)).read_all()
        if not self._base:
            return table
        shared = self._base._table(position)
        return pa.table([*shared.columns, *table.columns], [*shared.column_names, *table.column_names])

    def clear(self) -> None:
        """Frees its file and its base's. Tables that were read stay valid."""
        if self._pieces:
            with suppress(PermissionError):  # Windows keeps a mapped file
                self._path.unlink()
        self._path = self._path.with_stem(uuid.uuid4().hex)
        self._pieces, self.rows, self.column_names = [], 0, set()
        if self._base:
            self._base.clear()


def as_table(frame: pd.DataFrame, columns: Sequence[str] | None = None) -> pa.Table:
    """Without the index, and without the threads and the metadata that `Table.from_pandas` pays for."""
    return pa.table({name: pa.array(frame[name]) for name in (frame.columns if columns is None else columns)})
