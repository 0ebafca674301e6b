"""Regroups any number of rows into batches of bounded size that keep equal keys together."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lastro.core.spool import Spool

_MOST_PARTS = 256
_SAMPLES_A_PART = 400
_SLACK = 1.25
_PARTS_A_BATCH, _MOST_BATCHES = 32, 4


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


def partition(spools: Sequence[Spool], by: Sequence[str], size: int, folder: Path) -> Iterator[pa.Table]:
    """Batches of about `size` rows, in their original order within each batch.

    Each batch has a range of the first text column of `by`, and the ranges rise, so an index on it is read
    and written from end to end. If one value alone has too many rows, they are split by the next column.
    """
    rows = sum(spool.rows for spool in spools)
    if rows <= size * _SLACK or not by:
        yield from (table.combine_chunks() for table in rebatch(_tables(spools), rows + 1))
        return
    count = min(math.ceil(rows / size), _MOST_PARTS)
    starts = _starts(spools, by[0], count, count * _SAMPLES_A_PART / rows)
    parts = [Spool(folder) for _ in range(len(starts) + 1)]
    # Each part gets a piece of each table, and many small pieces are slow to write and to read.
    for table in rebatch(_tables(spools), size * min(math.ceil(count / _PARTS_A_BATCH), _MOST_BATCHES)):
        places = pc.search_sorted(starts, table[by[0]].cast(starts.type), side="right")
        chosen = np.asarray(places).astype(np.uint16)
        ordered, start = table.take(np.argsort(chosen, kind="stable")), 0
        for part, taken in zip(parts, np.bincount(chosen, minlength=len(parts)), strict=True):
            part.append(ordered.slice(start, taken))
            start += taken
    del table, ordered
    for part in parts:
        yield from partition([part], by if part.rows < rows else by[1:], size, folder)
        part.clear()


def _tables(spools: Sequence[Spool]) -> Iterator[pa.Table]:
    return (table for spool in spools for table in spool.tables())


def _starts(spools: Sequence[Spool], column: str, parts: int, share: float) -> pa.Array:
    """Where each range but the first starts, going by a sample. A value that fills a range has its own."""
    chance = np.random.default_rng(0)
    sample = sorted(
        value
        for table in _tables(spools)
        for value in table[column].filter(chance.random(len(table)) < share).to_pylist()
    )
    marks = [sample[len(sample) * part // parts] for part in range(parts)]
    after_crowded = {f"{mark}\0" for mark, following in pairwise(marks) if mark == following}
    return pa.array(sorted({*marks[1:], *after_crowded}), pa.string())
