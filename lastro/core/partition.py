"""Regroups any number of rows into batches of bounded size that keep equal keys together."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from lastro.core.spool import Spool

_MOST_PARTS = 128
_SLACK = 1.25


def rebatch(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """Joins consecutive small tables until they have `size` rows."""
    waiting: list[pa.Table] = []
    rows = 0
    for table in tables:
        waiting.append(table)
        rows += len(table)
        if rows >= size:
            yield pa.concat_tables(waiting, promote_options="permissive")
            waiting, rows = [], 0
    if rows:
        yield pa.concat_tables(waiting, promote_options="permissive")


def partition(
    tables: Iterable[pa.Table], rows: int, by: Sequence[str], size: int, folder: Path, depth: int = 0
) -> Iterator[pa.Table]:
    """Batches of about `size` of the `rows` rows, in their original order within each batch.

    Rows that are equal in the first column of `by` share a batch. If one value alone has too many, its
    rows are split by the next column, into consecutive batches.
    """
    if rows <= size * _SLACK or not by:
        yield from rebatch(tables, rows + 1)
        return
    parts = [Spool(folder) for _ in range(min(math.ceil(rows / size), _MOST_PARTS))]
    values: set[str] = set()
    for table in rebatch(tables, size // 2):
        encoded = table[by[0]].combine_chunks().dictionary_encode()
        values.update(encoded.dictionary[:2].to_pylist() if len(values) < 2 else ())
        hashes = pd.util.hash_array(np.asarray(encoded.dictionary), hash_key=f"{depth:016}", categorize=False)
        chosen = (hashes % len(parts)).astype(np.uint8)[np.asarray(encoded.indices)]
        ordered, start = table.take(np.argsort(chosen, kind="stable")), 0
        for part, count in zip(parts, np.bincount(chosen, minlength=len(parts)), strict=True):
            part.append(ordered.slice(start, count))
            start += count
    for part in parts:
        yield from partition(
            part.tables(), part.rows, by if len(values) > 1 else by[1:], size, folder, depth + 1
        )
        part.clear()
