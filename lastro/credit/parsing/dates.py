"""Columns of dates, as microseconds in UTC."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_contracts.credit import FIRST_YEAR, LAST_YEAR
from lastro.core.masking import quote
from lastro.core.times import DAY, to_micros
from lastro.credit.parsing import date_forms
from lastro.credit.parsing.cells import Parsed, each_distinct, flags, matches, merged, plain

_MOMENT = pa.struct([("micros", pa.int64()), ("timed", pa.bool_()), ("zoned", pa.bool_())])
_ISO_WITH_OFFSET = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d:\d\d)$"
_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:(?:[Tt]|,?\s+(?:[àa]s\s+|-\s+)?)(?P<clock>\d{1,2}[:h]\d.*))?$"
_SLASHED = r"^\d{1,2}[-/.]\d{1,2}[-/.]\d"
_ABOVE_12 = r"(1[3-9]|2\d|3[01])"
_FIRST, _END = (to_micros(datetime(year, 1, 1, tzinfo=UTC)) for year in (FIRST_YEAR, LAST_YEAR + 1))


class DateColumn:
    """Parses one column batch by batch, and decides its form from all of its batches."""

    def __init__(self, whole: Callable[[], Iterable[pa.Array]], zone: str, pattern: str | None) -> None:
        self._whole, self._zone, self._pattern = whole, zone, pattern

    def parse(self, column: pa.Array) -> tuple[Parsed, pa.Array]:
        """The instants, and which of them have a time of day. A bare date is the start of its local day."""
        encoded = plain(column).dictionary_encode()
        parsed = self._moments(encoded.dictionary)
        wall, has_time, has_zone = parsed.values.flatten()
        micros, timed, zoned = np.asarray(wall.fill_null(0)), flags(has_time), flags(has_zone)
        outside = (micros < _FIRST) | (micros >= _END)
        problems = pc.coalesce(
            parsed.problems,
            pc.if_else(pa.array(outside), f"o ano não está entre {FIRST_YEAR} e {LAST_YEAR}", None),
        )
        midnight = timed & ~zoned & (micros % DAY == 0)
        if midnight.any() and not self._has_times:
            timed = timed & ~midnight  # a spreadsheet wrote its dates as 00:00:00
        utc = np.where(zoned, micros, self._from_local(np.where(outside, 0, micros)))
        instants = Parsed(pa.array(utc, mask=flags(problems.is_valid())), problems)
        return instants.take(encoded.indices), pa.array(timed).take(encoded.indices)

    def _moments(self, cells: pa.Array) -> Parsed:
        usual = matches(cells, _ISO_WITH_OFFSET)
        try:
            micros = cells.filter(usual).cast(pa.timestamp("us", "UTC")).cast(pa.int64())
        except pa.ArrowInvalid:  # one impossible date sends the batch the slower way
            return self._spelled(cells)
        yes = pa.repeat(True, len(micros))
        moments = pa.StructArray.from_arrays([micros, yes, yes], fields=list(_MOMENT))
        return merged(usual, Parsed.of(moments), self._spelled(cells.filter(pc.invert(usual))))

    def _spelled(self, cells: pa.Array) -> Parsed:
        if pattern := self._pattern:
            stated = each_distinct(cells, lambda text: date_forms.parse_with_format(text, pattern), _MOMENT)
            iso = pc.and_(stated.problems.is_valid(), matches(cells, r"^\d{4}-\d\d-\d\d"))
            return merged(iso, _any_form(cells.filter(iso)), stated.take(np.flatnonzero(~flags(iso))))
        parsed = _any_form(cells)
        slashed = matches(cells, _SLASHED)
        if pc.any(slashed).as_py() and (example := self._month_first_example):
            problem = (
                f"a coluna parece ter o mês antes do dia, como em {quote(example)}; informe formato_data"
            )
            return Parsed(parsed.values, pc.if_else(slashed, problem, parsed.problems))
        return parsed

    def _from_local(self, micros: np.ndarray) -> np.ndarray:
        """A time that the clocks skipped is moved an hour on, and one that came twice is the first."""
        local = pd.DatetimeIndex(micros.astype("datetime64[us]")).tz_localize(
            self._zone, ambiguous=np.ones(len(micros), dtype=bool), nonexistent=pd.Timedelta(hours=1)
        )
        return local.tz_convert(None).to_numpy().astype("datetime64[us]").astype(np.int64)

    @cached_property
    def _has_times(self) -> bool:
        clock = r"\d[:h]\d\d|^\d{5}[.,]\d"
        midnight = r"(?i)([T\s]0?0[:h]00(:00([.,]0+)?)?|\s12:00(:00)?\s*AM|^\d{5}[.,]0+)$"
        return any(
            pc.any(pc.and_not(matches(cells, clock), matches(cells, midnight))).as_py()
            for cells in map(plain, self._whole())
        )

    @cached_property
    def _month_first_example(self) -> str | None:
        """A cell that can only be month first, if a tenth of the column is so and none is the other way."""
        slashed, month_first, example = 0, 0, None
        for cells in self._whole():
            if pc.any(matches(cells, rf"^{_ABOVE_12}[-/.](0?[1-9]|1[0-2])[-/.]")).as_py():
                return None
            found = cells.filter(matches(cells, rf"^(0?[1-9]|1[0-2])[-/.]{_ABOVE_12}[-/.]"))
            slashed += int(flags(matches(cells, _SLASHED)).sum())
            month_first += len(found)
            example = example or (found[0].as_py() if len(found) else None)
        return example if month_first * 10 >= slashed else None


def _any_form(cells: pa.Array) -> Parsed:
    """Days and times of day are parsed apart, since each has few distinct values."""
    day_text, clock_text = pc.extract_regex(cells, _DAY_AND_CLOCK).flatten()
    day = each_distinct(day_text, date_forms.parse_day, _MOMENT)
    clock = each_distinct(clock_text, date_forms.parse_clock, _MOMENT)
    parts = zip((pc.add, pc.or_, pc.or_), day.values.flatten(), clock.values.flatten(), strict=True)
    moments = pa.StructArray.from_arrays([join(a, b) for join, a, b in parts], fields=list(_MOMENT))
    return Parsed(moments, pc.coalesce(day.problems, clock.problems))
