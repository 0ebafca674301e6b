"""Small operations on events frames that several rules share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lastro.credit.model import STATUS_ORDER

Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]


def codes(columns: Sequence[str], *frames: pd.DataFrame) -> list[Numbers]:
    """For each frame, one number per row, equal wherever rows are equal in `columns`.

    Numbers rise from 0 in order of first appearance.
    """
    numbers = np.zeros(sum(map(len, frames)), np.int64)
    for name in columns:
        joined = pd.concat([frame[name] for frame in frames], ignore_index=True)
        positions, distinct = joined.array.factorize(use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(distinct) + positions)[0].astype(np.int64, copy=False)
    return np.split(numbers, np.cumsum([len(frame) for frame in frames])[:-1])


def position_in(other: pd.DataFrame, frame: pd.DataFrame, columns: Sequence[str]) -> Numbers:
    """For each row of `frame`, the position of the last row of `other` that equals it in `columns`, or -1."""
    if other.empty or frame.empty:
        return np.full(len(frame), -1)
    mine, theirs = codes(columns, frame, other)
    positions = np.full(len(frame) + len(other), -1)
    np.maximum.at(positions, theirs, np.arange(len(other)))
    return positions[mine]


def found_in(other: pd.DataFrame, frame: pd.DataFrame, columns: Sequence[str]) -> Mask:
    return position_in(other, frame, columns) >= 0


def equal(left: pd.DataFrame, right: pd.DataFrame, columns: Sequence[str]) -> Mask:
    """Row by row, for two frames of one length."""
    same = np.ones(len(left), dtype=bool)
    for column in columns:
        same &= np.asarray(left[column].array == right[column].array, dtype=bool)
    return same


def lookup(column: "pd.Series[Any]", table: Mapping[Any, float], default: int = 0) -> np.ndarray:
    """Maps a column of few distinct labels to numbers."""
    positions, labels = pd.factorize(column)
    return np.array([default, *(table.get(label, default) for label in labels)])[positions + 1]


def status_order(frame: pd.DataFrame) -> Numbers:
    return lookup(frame["status"], STATUS_ORDER)
