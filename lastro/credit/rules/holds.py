"""Which stored events a new reading would leave behind, to be counted twice."""

import numpy as np
import pandas as pd

from lastro.credit.model import CONFIRMED, EVENT, VALUES
from lastro.credit.rules import identity, versions
from lastro.credit.rules.frames import Mask, codes, found_in


def carried_over(rows: pd.DataFrame, before: pd.DataFrame) -> Mask:
    """The rows that the earlier reading also had."""
    return found_in(before, rows, ["key", "stamp", *VALUES])


def suspects(rows: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """The earlier reading's rows that the new one has fewer of. Only their keys need a look in the store."""
    new, old = codes(["key", "merges", *VALUES], rows, before)
    size = len(rows) + len(before)
    fewer = np.bincount(new, minlength=size) < np.bincount(old, minlength=size)
    return before[fewer[old] | ~found_in(rows, before, ["key", "balance"])]


def outdated(before: pd.DataFrame, history: pd.DataFrame) -> Mask:
    """The rows of an earlier reading that are not their event's latest version."""
    return ~found_in(versions.current(history), before, ["key", *VALUES])


def left_behind(
    rows: pd.DataFrame, before: pd.DataFrame, history: pd.DataFrame, source: str, *, remapped: bool
) -> pd.DataFrame:
    """The source's applied, waiting or undone events that only `before` has, with `live` for the applied.

    When both are one text under two mappings, an event whose values changed is left behind as well.
    """
    old, new = (identity.number(side[found_in(history, side, ["key"])], history) for side in (before, rows))
    old, new = old[~old["repeat"]], new[~new["repeat"]]
    stored, applied = versions.current(history), versions.posted(history)
    applied = applied[applied["status"] == CONFIRMED]
    gone = found_in(old, stored, EVENT) & ~found_in(new, stored, EVENT)
    if remapped:
        gone |= found_in(old, stored, EVENT + VALUES) & ~found_in(new, stored, EVENT + VALUES)
    stored = stored.assign(live=found_in(applied, stored, EVENT))
    undone = found_in(history[history["undone"]], stored, EVENT)  # or a replay would bring it back
    lost = stored[gone & (stored["source"] == source) & (stored["live"] | stored["waiting"] | undone)]
    return lost[[*EVENT, "read_id", "client", "date", "reference", "line", "live"]]


def moved(lost: pd.DataFrame, rows: pd.DataFrame) -> Mask:
    """The lost events whose reference is on a new row, which can only be another client's."""
    return found_in(rows[rows["fresh"] & (rows["reference"] != "")], lost, ["reference"])
