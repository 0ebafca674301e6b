"""Which kept rejections a later read has brought in."""

from itertools import combinations

import numpy as np
import pandas as pd

from lastro.credit.rules.frames import Mask, found_in

_FIELDS = ("client", "date", "type", "amount")
UNKNOWN_NUMBER = -(2**62)


def superseded(rejections: pd.DataFrame, first: int, last: int, *, same_text: bool, edited: bool) -> Mask:
    """The rejections of a file that its new version, covering `first` to `last`, speaks for.

    A rolling export that has moved past a bad row has not corrected it.
    """
    date = rejections["date"].to_numpy()
    undated = date == UNKNOWN_NUMBER
    return np.asarray(same_text | (edited & undated) | ((date >= first) & (edited | (date <= last))))


def brought_in(rejections: pd.DataFrame, rows: pd.DataFrame) -> Mask:
    """The rejections that an accepted row, from any file or read of their source, stands for.

    With a reference, that and the client decide. Without one, all that was readable must agree, three
    fields at least, on a row at the same line or with the same time of day. A monthly fee alone is no match.
    """
    known = {
        name: (rejections[name] != (UNKNOWN_NUMBER if name in ("date", "amount") else "")).to_numpy()
        for name in (*_FIELDS, "reference")
    }
    found = known["reference"] & found_in(rows, rejections, ["reference", "client"])
    for fields in (_FIELDS, *combinations(_FIELDS, 3)):
        readable = np.logical_and.reduce([known[name] == (name in fields) for name in _FIELDS])
        for clue, candidates, applies in (
            (["reference"], rows, known["reference"]),
            (["line"], rows, ~known["reference"] & known["date"]),
            ([], rows[rows["merges"]], ~known["reference"] & known["date"] & known["client"]),
        ):
            if (chosen := readable & applies).any():
                found[chosen] |= found_in(candidates, rejections[chosen], [*fields, *clue])
    undated = rejections[~known["date"] & ~known["reference"]]
    pairs = undated.reset_index().merge(rows, on=["client", "type", "amount", "line"], suffixes=("", "_new"))
    within = pairs["date_new"].between(pairs["first_date"], pairs["last_date"])
    return np.asarray(found | rejections.index.isin(pairs.loc[within, "index"]))
