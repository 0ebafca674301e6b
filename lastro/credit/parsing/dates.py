"""Columns of dates, as microseconds in UTC."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property, partial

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
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d:\d\d)?$"
_CLOCK = r"\d{1,2}(?::\d|[hH]\d|[hH]$)"
_DAY_AND_CLOCK = rf"(?s)^(?P<day>.*?)(?:(?:[Tt]|,?[\s\xa0]+(?:[àa]s\s+|-\s+)?)(?P<clock>{_CLOCK}.*))?$"
_MIDNIGHT = r"(?i)([T\s]0?0[:h]00(:00([.,]0+)?)?|\s12:00(:00)?\s*AM)$"
_SAMPLE = 1000
_SLASHED = r"^\d{1,2}[-/.]\d{1,2}[-/.]\d"
_ABOVE_12 = r"(1[3-9]|2\d|3[01])"
_FIRST, _END = (to_micros(datetime(year, 1, 1, tzinfo=UTC)) for year in (FIRST_YEAR, LAST_YEAR + 1))


def with_hours(days: pa.Array, hours: pa.Array) -> pa.Array:
    """Dates that have no time of day, joined to the times in a column of their own."""
    bare = pc.replace_substring_regex(days, _MIDNIGHT, "")
    has_time = matches(bare, rf"^$|{_CLOCK}|\d{{10}}|^\x1e?\d{{5}}[.,]")
    joins = pc.and_not(matches(hours, f"^{_CLOCK}"), has_time)
    return pc.if_else(joins, pc.binary_join_element_wise(bare, hours, " "), days)


class DateColumn:
    """Parses one column batch by batch, and decides its form from all of its batches."""

    def __init__(self, whole: Callable[[], Iterable[pa.Array]], zone: str, pattern: str | None) -> None:
        self._whole, self._zone, self._pattern = whole, zone, pattern

    def parse(self, column: pa.Array) -> tuple[Parsed, pa.Array]:
        """The instants, and which of them have a time of day. A bare date is the start of its local day."""
        cells = plain(column)
        sample = cells[:_SAMPLE]
        if 2 * matches(sample.unique(), _ISO).true_count > len(sample) and not cells.null_count:
            return self._instants(cells)  # reading these costs less than finding the few that repeat
        encoded = cells.dictionary_encode()
        instants, timed = self._instants(encoded.dictionary)
        return instants.take(encoded.indices), timed.take(encoded.indices)

    def _instants(self, cells: pa.Array) -> tuple[Parsed, pa.Array]:
        parsed = self._moments(cells)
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
        utc = (
            micros if zoned.all() else np.where(zoned, micros, self._from_local(np.where(outside, 0, micros)))
        )
        return Parsed(pa.array(utc, mask=flags(problems.is_valid())), problems), pa.array(timed)

    def _moments(self, cells: pa.Array) -> Parsed:
        if self._pattern and self._pattern.startswith("%Y-%d"):  # it would pass for ISO
            return self._stated(cells, self._pattern)
        usual = matches(cells, _ISO)
        iso = cells.filter(usual)
        if (zoned := pc.ends_with(iso, "Z")).false_count:
            zoned = matches(iso, r"(Z|[-+]\d\d:\d\d)$")
            iso = pc.if_else(zoned, iso, pc.binary_join_element_wise(iso, "Z", ""))
        try:
            micros = iso.cast(pa.timestamp("us", "UTC")).cast(pa.int64())
        except pa.ArrowInvalid:  # one impossible date sends the batch the slower way
            return self._spelled(cells)
        moments = pa.StructArray.from_arrays([micros, pa.repeat(True, len(iso)), zoned], fields=list(_MOMENT))
        return merged(usual, Parsed.of(moments), self._spelled(cells.filter(pc.invert(usual))))

    def _spelled(self, cells: pa.Array) -> Parsed:
        if self._pattern:
            stated = self._stated(cells, self._pattern)
            iso = pc.and_(stated.problems.is_valid(), matches(cells, r"^\d{4}-\d\d-\d\d"))
            others = stated.take(np.flatnonzero(~flags(iso)))
            return merged(iso, _day_and_clock(cells.filter(iso), date_forms.parse_day), others)
        parsed = _day_and_clock(cells, date_forms.parse_day)
        slashed = matches(cells, _SLASHED)
        if pc.any(slashed).as_py() and (example := self._month_first_example):
            problem = f"a coluna parece ter o mês antes do dia, como em {quote(example)}"
            parsed = parsed.refusing(slashed, f"{problem}; informe formato_data")
        serial = matches(cells, f"^{date_forms.EXCEL_SERIAL.pattern}$")
        if pc.any(serial).as_py() and self._has_six_digit_dates:
            parsed = parsed.refusing(
                serial, "a coluna parece ter datas de seis dígitos; informe formato_data"
            )
        return parsed

    @staticmethod
    def _stated(cells: pa.Array, pattern: str) -> Parsed:
        """Only a time of day in an unusual form needs `strptime` on each whole cell."""
        day = partial(date_forms.parse_with_format, pattern=date_forms.day_format(pattern))
        parsed = _day_and_clock(cells, day)
        read = parsed.problems.is_null()
        whole = partial(date_forms.parse_with_format, pattern=pattern)
        rest = each_distinct(cells.filter(pc.invert(read)), whole, _MOMENT)
        return merged(read, parsed.take(np.flatnonzero(flags(read))), rest)

    def _from_local(self, micros: np.ndarray) -> np.ndarray:
        """A time that the clocks skipped is moved an hour on, and one that came twice is the first."""
        local = pd.DatetimeIndex(micros.astype("datetime64[us]")).tz_localize(
            self._zone, ambiguous=np.ones(len(micros), dtype=bool), nonexistent=pd.Timedelta(hours=1)
        )
        return local.tz_convert(None).to_numpy().astype("datetime64[us]").astype(np.int64)

    @cached_property
    def _has_times(self) -> bool:
        clock, midnight = rf"{_CLOCK}|^\d{{5}}[.,]\d|^\d{{12}}", rf"{_MIDNIGHT}|^\d{{5}}[.,]0+$|^\d{{8}}0+$"
        return any(
            pc.any(pc.and_not(matches(cells, clock), matches(cells, midnight))).as_py()
            for cells in map(plain, self._whole())
        )

    @cached_property
    def _has_six_digit_dates(self) -> bool:
        """Among those, `21225` is 02/12/25 without its zero, and no spreadsheet's serial number."""
        return any(pc.any(matches(cells, r"^\x1e?\d{6}$")).as_py() for cells in self._whole())

    @cached_property
    def _month_first_example(self) -> str | None:
        """A cell that can only be month first, if there are more such cells than day-first ones."""
        lead, example = 0, None
        for cells in self._whole():
            found = cells.filter(matches(cells, rf"^(0?[1-9]|1[0-2])[-/.]{_ABOVE_12}[-/.]"))
            lead += len(found) - int(flags(matches(cells, rf"^{_ABOVE_12}[-/.](0?[1-9]|1[0-2])[-/.]")).sum())
            example = example or (found[0].as_py() if len(found) else None)
        return example if lead > 0 else None


def _day_and_clock(cells: pa.Array, parse_day: Callable[[str], date_forms.Moment]) -> Parsed:
    """Days and times of day are parsed apart, since each has few distinct values."""
    day_text, clock_text = pc.extract_regex(cells, _DAY_AND_CLOCK).flatten()
    day = each_distinct(day_text, parse_day, _MOMENT)
    clock = each_distinct(clock_text, date_forms.parse_clock, _MOMENT)
    days, clocks = day.values.flatten(), clock.values.flatten()
    parts = zip((pc.add, pc.or_, pc.or_), days, clocks, strict=True)
    moments = pa.StructArray.from_arrays([join(a, b) for join, a, b in parts], fields=list(_MOMENT))
    parsed = Parsed(moments, pc.coalesce(day.problems, clock.problems))
    return parsed.refusing(pc.and_(days[1], clocks[1]), "tem duas horas")
