"""The rows of a sheet that are no events: empty ones, totals, and the header where joined files repeat it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lastro.credit import raw
from lastro.credit.parsing.cells import PADDING, flags, matches, may_have, trimmed

TOTAL = r"(?i)^(sub-? ?)?(total|totais|soma)( geral| d[aeo]s? [^:]{1,40})? *(:.*)?$"
EVENT_FIELDS = ("identificador_cliente", "data_evento", "tipo_evento")


def without_filler(rows: pa.Table, titles: Mapping[str, str]) -> pa.Table:
    """Less the empty rows and the repeated header. `titles` is the header by column name."""
    present = {name: title for name, title in titles.items() if name in rows.column_names}
    whole = np.ones(len(rows), bool)
    if raw.PROBLEM in rows.column_names:
        whole = flags(rows[raw.PROBLEM].is_null())
    empty, repeated = whole.copy(), whole.copy()
    for name, title in present.items():
        if empty.any() or repeated.any():
            text = pc.utf8_trim(rows[name].fill_null(""), PADDING + '"')
            empty &= flags(pc.equal(text, ""))
            repeated &= flags(pc.equal(text, title))
    filler = empty | repeated
    return rows.filter(~filler) if filler.any() else rows


def totals(rows: pa.Table, deciding: Sequence[str]) -> NDArray[np.bool_]:
    """A total says so in some cell, and has nothing else in `deciding`, the columns of `EVENT_FIELDS`."""
    names = [name for name in rows.column_names if not name.startswith(raw.LITERAL)]
    found = np.full(len(rows), bool(deciding) and set(deciding) <= set(names))
    for name in deciding:
        if found.any():
            cells = trimmed(rows[name])
            may_say_so = may_have(cells, "tTsS\u017f")  # the last is an "s" to a pattern that ignores case
            found &= flags(matches(cells, f"^$|{TOTAL}") if may_say_so else pc.equal(cells, ""))
    if found.any():
        found &= np.logical_or.reduce([flags(matches(trimmed(rows[name]), TOTAL)) for name in names])
    return found
