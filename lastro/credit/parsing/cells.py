"""What the column parsers share: a result with a reason per bad cell, and work per distinct value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lastro.credit.raw import LITERAL

# Arrow and Python both count LITERAL as white space, so what to trim is spelled out.
PADDING = " \t\n\r\v\f\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202a\u202c\u202d\u202f\u2060\u3000\ufeff"
_NO_VALUE_WORDS = "- -- \u2013 \u2014 null (null) none NaN NaT \\N n/a n/d #n/a #n/d <na> s/n"
_NO_VALUE = pa.array(
    [case(word) for word in _NO_VALUE_WORDS.split() for case in (str, str.lower, str.upper, str.title)]
)


class BadCellError(ValueError):
    """Why a cell cannot be read, in words for the person who will fix it."""


@dataclass(frozen=True)
class Parsed:
    """Each cell has a value or a problem; the other is null."""

    values: pa.Array
    problems: pa.Array

    @classmethod
    def of(cls, values: pa.Array) -> "Parsed":
        return cls(values, pa.nulls(len(values), pa.string()))

    def take(self, indices: Any) -> "Parsed":
        return Parsed(self.values.take(indices), self.problems.take(indices))

    def where(self, chosen: pa.Array, others: "Parsed") -> "Parsed":
        return Parsed(
            pc.if_else(chosen, self.values, others.values), pc.if_else(chosen, self.problems, others.problems)
        )

    def refusing(self, wrong: pa.Array, problem: str | pa.Array) -> "Parsed":
        if not pc.any(wrong).as_py():
            return self
        wrong = wrong.fill_null(False)
        return Parsed(pc.if_else(wrong, None, self.values), pc.if_else(wrong, problem, self.problems))


def each_distinct(column: pa.Array, parse: Callable[[str], object], kind: pa.DataType) -> Parsed:
    """Parses a column by calling `parse` once for each distinct text."""
    encoded = column.dictionary_encode()
    values: list[object] = []
    problems: list[str | None] = []
    for text in encoded.dictionary.to_pylist():
        try:
            values.append(parse(text))
            problems.append(None)
        except BadCellError as problem:
            values.append(None)
            problems.append(str(problem))
    return Parsed(pa.array(values, kind), pa.array(problems, pa.string())).take(encoded.indices)


def merged(chosen: pa.Array, these: Parsed, others: Parsed) -> Parsed:
    """One column from the parse of its `chosen` cells and the parse of all the others."""
    first = flags(chosen)
    position = np.where(first, first.cumsum() - 1, first.sum() + (~first).cumsum() - 1)
    values = pa.concat_arrays([these.values, others.values])
    return Parsed(values, pa.concat_arrays([these.problems, others.problems])).take(position)


def flags(mask: Any) -> NDArray[np.bool_]:
    return np.asarray(mask.fill_null(False), dtype=bool)


def matches(column: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(column, pattern)


def plain(column: pa.Array) -> pa.Array:
    """Text alike for JSON strings and JSON numbers."""
    return pc.ascii_ltrim(column, LITERAL)


def trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim(column, PADDING)


def composed(column: pa.Array) -> pa.Array:
    """Each accented letter as one character, where macOS may write two."""
    apart = pc.any(matches(column, r"[\x{300}-\x{36f}]")).as_py()
    return pc.utf8_normalize(column, "NFC") if apart else column


def optional(column: pa.Array) -> pa.Array:
    """Empty where an export wrote `NULL`, `-` or the like for no value."""
    return pc.if_else(pc.is_in(column, _NO_VALUE), "", column)


def unguarded(column: pa.Array) -> pa.Array:
    """An id without what spreadsheets put around one: `="012"`, `'012`, or the `.0` of a float."""
    column = plain(column)
    if not pc.any(matches(column, r"^[=']|[.,]00?$")).as_py():
        return column
    guarded = r"^(?:=\"(.*)\"|'([0-9].*)|([0-9]+)(?:\.0|,00?)|([0-9]{10,})\.00)$"
    return pc.replace_substring_regex(column, guarded, r"\1\2\3\4")
