"""Batches kept on disk between stages, so that memory holds one at a time."""

import uuid
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa


class Spool:
    """An ordered list of tables. Its folder's owner deletes them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: list[Path] = []
        self.rows = 0
        self.column_names: set[str] = set()

    def append(self, batch: pa.Table | pd.DataFrame) -> None:
        table = (
            pa.Table.from_pandas(batch, preserve_index=False) if isinstance(batch, pd.DataFrame) else batch
        )
        if len(table):
            path = self._folder / f"{uuid.uuid4().hex}.arrow"
            with pa.ipc.new_file(str(path), table.schema) as writer:
                writer.write_table(table)
            self._paths.append(path)
            self.rows += len(table)
            self.column_names.update(table.column_names)

    def tables(self) -> Iterator[pa.Table]:
        for path in self._paths:
            with pa.OSFile(str(path)) as file:
                table = pa.ipc.open_file(file).read_all()
            yield table

    def frames(self) -> Iterator[pd.DataFrame]:
        return (table.to_pandas() for table in self.tables())

    def clear(self) -> None:
        for path in self._paths:
            path.unlink()
        self._paths, self.rows, self.column_names = [], 0, set()
