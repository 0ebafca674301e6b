"""An analyst's correction of a rejected row, which stands in for that row whenever it is read again."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from data_contracts.credit_mapping import Mapeamento
from lastro.core.times import DAY
from lastro.credit import raw
from lastro.credit.parsing.rows import RowParser, Sorted
from lastro.credit.rules.frames import Mask

_SLACK = 7 * DAY


@dataclass(frozen=True)
class Fix:
    """`key` is its event's. `clues` has the fields that could be read of the original row."""

    digest: str
    cells: dict[str, str]
    key: str
    lineage: str
    clues: dict[str, str | int]
    first_date: int
    last_date: int

    def reaches(self, lineage: str) -> bool:
        """With no date or reference, the same cells in another file may be another month's event."""
        return lineage == self.lineage or "date" in self.clues or "reference" in self.clues

    def resembled_by(self, rows: pd.DataFrame) -> Mask:
        """The rows that may be the source's own correction of the original."""
        by_reference = "reference" in self.clues
        names = [name for name in self.clues if not by_reference or name in ("reference", "client")]
        alike = np.logical_and.reduce([rows[name] == self.clues[name] for name in names])
        near = rows["date"].between(self.first_date - _SLACK, self.last_date + _SLACK)
        return np.asarray(alike if by_reference else alike & near)


def as_text(cells: dict[str, str]) -> str:
    return json.dumps(raw.as_given(cells), sort_keys=True)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def parse_alone(cells: dict[str, str], line: int, mapping: Mapeamento) -> Sorted:
    """Apart from its file, so that the way it is written cannot change how the other rows are read."""
    table = raw.table([cells], [line])
    return RowParser(mapping, lambda: [table]).parse(table)


def substitute(parts: Sorted, unused: dict[str, Fix], mapping: Mapeamento) -> Sorted:
    """Turns fixed rows into events. A fix serves one row of a read, and is then taken out of `unused`."""
    if not (unused and len(parts.rejected)):
        return parts
    events, stays = [parts.events], []
    for cells, line in zip(raw.cells(parts.rejected_raw), parts.rejected["line"].to_pylist(), strict=True):
        fix = unused.pop(digest(as_text(cells)), None)
        corrected = parse_alone(fix.cells, line, mapping).events if fix else []
        stays.append(not len(corrected))
        if len(corrected):
            events.append(corrected)
    if all(stays):
        return parts
    accepted = pa.concat_tables(events, promote_options="permissive").sort_by("line").combine_chunks()
    rejected, cells_kept = parts.rejected.filter(stays), parts.rejected_raw.filter(stays)
    return Sorted(accepted, rejected, parts.skipped, cells_kept, parts.doubtful_lines)
