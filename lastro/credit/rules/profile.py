"""What a source's amounts have looked like, in a table whose size does not grow with its rows.

A cell is a type, a sign and half an order of magnitude. A profile has the `rows` in each cell, and the sum of
their amounts' `logs`, for each recent slice: a day of events, or else (`whole`) all that one read brought.
"""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from data_contracts.base import MAX_AMOUNT_DIGITS
from data_contracts.credit import TipoEvento
from lastro.core.times import DAY
from lastro.credit.model import CONFIRMED

KEPT_SLICES = 400  # of each kind
FEWEST_ROWS = 30  # that say anything about a slice
TYPES: tuple[str, ...] = get_args(TipoEvento)
STEPS = 2  # in an order of magnitude
SHAPE = len(TYPES), 2, STEPS * (MAX_AMOUNT_DIGITS + 2) + 1
SCHEMA = pa.schema(
    {"whole": pa.bool_(), "type": pa.string(), "negative": pa.bool_(), "logs": pa.float64()}
    | dict.fromkeys(("slice", "step", "rows", "first", "last", "run"), pa.int64())
)
_CELL = ["whole", "slice", "type", "negative", "step"]
_SUMS = {"rows": "sum", "logs": "sum", "first": "min", "last": "max", "run": "max"}

Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Slices:
    """Slices as arrays, each slice of `SHAPE`."""

    rows: Figures
    logs: Figures


def changes(versions: pa.Table) -> pa.Table:
    """What versions put in the records, with `weight` 1, and what they took out, with -1.

    What is taken out goes by the version's own type and date, which a correction seldom changes.
    """
    live = pc.and_not(pc.equal(versions["status"], CONFIRMED), versions["deferred"])
    place = ["source", "currency", "read_id", "date"]
    put = versions.select([*place, "type", "amount"]).filter(live)
    taken = versions.select([*place, "type", "previous_amount"]).filter(versions["previous_live"])
    sides = ((put, 1), (taken.rename_columns(put.column_names).cast(put.schema), -1))
    return pa.concat_tables(side.append_column("weight", pa.repeat(sign, len(side))) for side, sign in sides)


def with_rows(profile: pa.Table, events: pa.Table, run: int) -> pa.Table:
    return with_cells(profile, cells(events, run), run)


def cells(events: pa.Table, run: int) -> pa.Table:
    """`events` have `read_id`, `date`, `type`, `amount` and, unless it is 1, `weight`."""
    events = events.filter(pc.not_equal(events["amount"], 0))
    amounts, days = np.asarray(events["amount"]), np.asarray(events["date"]) // DAY
    weights = np.asarray(events["weight"]) if "weight" in events.column_names else np.ones_like(days)
    logs = np.log10(np.abs(amounts))
    places = {"type": events["type"], "negative": amounts < 0, "step": (logs * STEPS).astype(np.int64)}
    sums = {"rows": weights, "logs": logs * weights, "first": days, "last": days, "run": days * 0 + run}
    added = (
        pa.table(places | sums | {"whole": np.full(len(days), whole), "slice": names}, SCHEMA)
        for whole, names in ((False, days), (True, events["read_id"]))
    )
    return _grouped(pa.concat_tables(added), _CELL, _SUMS).select(SCHEMA.names)


def with_cells(profile: pa.Table, added: pa.Table, run: int) -> pa.Table:
    summed = _grouped(pa.concat_tables([profile, added]), _CELL, _SUMS)
    return _recent(summed.filter(pc.greater(summed["rows"], 0)).select(SCHEMA.names), run)


def _grouped(table: pa.Table, keys: list[str], sums: dict[str, str]) -> pa.Table:
    grouped = table.group_by(keys, use_threads=False).aggregate(list(sums.items()))
    return grouped.rename_columns({f"{name}_{how}": name for name, how in sums.items()})


def _slices(profile: pa.Table) -> pa.Table:
    return _grouped(profile, ["whole", "slice"], _SUMS)


def _recent(profile: pa.Table, run: int) -> pa.Table:
    """Small reads go once their run has ended, or an API's many would crowd out the large ones."""
    slices = _slices(profile).sort_by([("run", "descending"), ("last", "descending")])
    whole, telling = pc.field("whole"), (pc.field("rows") >= FEWEST_ROWS) | (pc.field("run") == run)
    days, reads = (slices.filter(kind)["slice"][:KEPT_SLICES] for kind in (~whole, whole & telling))
    kept = (pc.is_in(profile["slice"], names.combine_chunks()) for names in (reads, days))
    return profile.filter(pc.if_else(profile["whole"], *kept))


def span(days: NDArray[np.int64], rows: NDArray[np.int64] | None = None) -> int:
    """The days over which the rows are spread, leaving out a few stragglers at each end."""
    first, last = np.quantile(days, [0.02, 0.98], weights=rows, method="inverted_cdf")
    return int(last - first) + 1


def extent(profile: pa.Table) -> tuple[int, int, int]:
    """The rows that a profile has, the days over which they are spread, and its large reads."""
    slices = _slices(profile)
    days = slices.filter(~pc.field("whole"))
    if not days:
        return 0, 0, 0
    reads = slices.filter(pc.field("whole") & (pc.field("rows") >= FEWEST_ROWS))
    rows = np.asarray(days["rows"])
    return int(rows.sum()), span(np.asarray(days["slice"]), rows), len(reads)


def cells_of(types: pa.ChunkedArray, amounts: NDArray[np.int64]) -> NDArray[np.intp]:
    """The place of each row in a flat slice."""
    steps = (np.log10(np.abs(amounts)) * STEPS).astype(np.int64)
    return np.asarray(np.ravel_multi_index((_places(types), (amounts < 0).astype(int), steps), SHAPE))


def _places(types: pa.ChunkedArray) -> NDArray[np.int64]:
    return np.asarray(pc.index_in(types, pa.array(TYPES)))


def precedents(profile: pa.Table, days: int) -> Slices:
    """What rows spread over `days` may look like: all the history, any period as long, or a like read.

    So a month's last day is compared with the other last days, and a whole month is not.
    """
    dates, daily = _arrays(profile.filter(~pc.field("whole")))
    lasted = pc.field("last") - pc.field("first") + 1
    alike = _slices(profile).filter(pc.field("whole") & (lasted * 3 >= days))["slice"].combine_chunks()
    _, reads = _arrays(profile.filter(pc.and_(profile["whole"], pc.is_in(profile["slice"], alike))))
    ends = np.flatnonzero(dates - days + 1 >= dates[0])
    starts = np.searchsorted(dates, dates[ends] - days + 1)

    def joined(by_day: Figures, by_read: Figures) -> Figures:
        totals = np.concatenate([np.zeros((1, *SHAPE)), by_day.cumsum(axis=0)])
        return np.concatenate([totals[-1:], totals[ends + 1] - totals[starts], by_read])

    return Slices(joined(daily.rows, reads.rows), joined(daily.logs, reads.logs))


def _arrays(profile: pa.Table) -> tuple[NDArray[np.int64], Slices]:
    names, places = np.unique(np.asarray(profile["slice"]), return_inverse=True)
    steps, counts = np.asarray(profile["step"]), np.asarray(profile["rows"])
    at = places, _places(profile["type"]), np.asarray(profile["negative"]).astype(int), steps
    rows, logs = np.zeros((2, len(names), *SHAPE))
    rows[at] = counts
    # A corrected event is taken out on its new date, where it may never have been put.
    logs[at] = np.clip(np.asarray(profile["logs"]), counts * steps / STEPS, counts * (steps + 1) / STEPS)
    return names, Slices(rows, logs)
