"""Dates become instants in UTC, or a reason."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.base import iso
from lastro.core.times import from_micros
from tests.credit.parsing.support import column, load_rows
from tests.support.office import row

DAY, HALF_PAST_TEN = "2025-12-01T03:00:00Z", "2025-12-01T13:30:00Z"


def shown(found):
    return [iso(from_micros(each)) if isinstance(each, int) else each for each in found]


def dates(*cells, **options):
    return shown(column("data", "date", cells, **options))


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (DAY, ["2025-12-01", "2025/12/1", "20251201", "01/12/2025", "1/12/25", "01.12.2025", "01-12-2025"]),
        (DAY, ["01122025", "1122025", "45992", 45992, "01/dez/25", "01DEC2025", "Dec 1, 2025"]),
        (DAY, ["1º de Dezembro de 2025", "1 de dez. de 2025", "segunda-feira, 1 de dezembro de 2025"]),
        (HALF_PAST_TEN, ["2025-12-01 10:30:00", "2025-12-01T10:30", "01/12/2025 às 10h30", "45992,4375"]),
        (HALF_PAST_TEN, ["01/12/2025 - 10h30min", "1/12/2025, 10:30 AM", "01/12/2025\xa010:30:00,000"]),
        (HALF_PAST_TEN, [HALF_PAST_TEN, "2025-12-01T14:30:00+01:00", "2025-12-01 10:30:00-03"]),
        (HALF_PAST_TEN, ["Mon, 01 Dec 2025 13:30:00 GMT", 1764595800, "1764595800000"]),
        ("2025-12-01T13:00:00Z", ["01/12/2025 10h", "2025-12-01T13:00:00.000000000Z"]),
    ],
)
def test_a_date_is_the_same_however_it_is_written(expected, spellings):
    assert dates(*spellings) == [expected] * len(spellings)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "vazio"),
        ("31/11/2025", "não existe"),
        ("2025-02-29T10:00:00Z", "não existe"),
        ("0000-00-00 00:00:00", "não existe"),
        ("01/12/2025 25:00", "não é uma hora"),
        ("01/12/2025 13:00 PM", "não é uma hora"),
        ("1764595800 10:30", "duas horas"),
        ("0001-01-01T00:00:00Z", "entre 1900 e 2199"),
        ("31/12/9999", "entre 1900 e 2199"),
        ("dez/25", "formato_data"),
        ("########", "formato_data"),
    ],
)
def test_what_is_no_date_rejects_only_its_row(cell, cause):
    bad, *good = dates(cell, HALF_PAST_TEN, "2025-12-01 10:30:00")
    assert cause in bad
    assert good == [HALF_PAST_TEN] * 2


def test_a_day_without_a_midnight_starts_at_one():
    assert dates("2018-11-04", "04/11/2018 00:30") == ["2018-11-04T03:00:00Z", "2018-11-04T03:30:00Z"]


def test_an_hour_that_came_twice_is_the_first_unless_its_offset_says_otherwise():
    found = dates("2019-02-16 23:30:00", "2019-02-16T23:30:00-03:00")
    assert found == ["2019-02-17T01:30:00Z", "2019-02-17T02:30:00Z"]


@pytest.mark.parametrize(
    ("zone", "local"),
    [
        ("Europe/Prague", "2025-03-30 02:30"),
        ("Europe/Prague", "2025-10-26 02:30"),
        ("Europe/Dublin", "2025-10-26 01:30"),
        ("America/New_York", "2050-03-13 02:30"),
        ("America/Manaus", "1993-10-17 00:00"),
        ("UTC", "2018-11-04 00:00"),
    ],
)
def test_clock_changes_are_read_alike_in_any_zone(zone, local):
    assert dates(local, timezone=zone) == [iso(datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone)))]


def test_one_month_first_date_puts_a_column_in_doubt_when_none_is_day_first():
    found = dates(*["12/01/2025"] * 30, "12/13/2025", batch_rows=16)
    assert all("mês antes do dia" in each for each in found)


def test_a_month_first_slip_in_a_day_first_column_rejects_only_its_row():
    first, _, slip = dates("01/12/2025", "13/12/2025", "12/14/2025")
    assert first == DAY
    assert "o dia vem primeiro" in slip


def test_a_day_first_slip_does_not_turn_a_month_first_column_round():
    assert "mês antes do dia" in dates("12/01/2025", "12/13/2025", "12/14/2025", "15/12/2025")[0]


def test_a_six_digit_date_that_lost_its_zero_is_no_serial_number():
    assert "formato_data" in dates("21225", "151225")[0]
    assert dates("11225", formato_data="%d%m%y") == [DAY]


@pytest.mark.parametrize("pattern", ["%m/%d/%Y", "%m/%d/%Y %H:%M:%S"])
def test_a_stated_format_reads_its_days_with_or_without_a_time_and_iso_too(pattern):
    found = dates("12/01/2025", "12/01/2025 10:30", HALF_PAST_TEN, "13/01/2025", formato_data=pattern)
    assert found[:3] == [DAY, HALF_PAST_TEN, HALF_PAST_TEN]
    assert "não segue o formato_data" in found[3]


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("%Y%m%d%H%M%S", "20251201103000"),
        ("%H:%M %d/%m/%Y", "10:30 01/12/2025"),
        ("%d/%m/%Y %H:%M %z", "01/12/2025 14:30 +0100"),
        ("%Y-%d-%m %H:%M:%S", "2025-01-12 10:30:00"),
    ],
)
def test_a_stated_format_may_be_any_that_strptime_reads(pattern, cell):
    assert dates(cell, formato_data=pattern) == [HALF_PAST_TEN]


@pytest.mark.parametrize(("other", "timed"), [("02/12/2025 00:00", False), ("02/12/2025 10:30", True)])
def test_midnight_is_a_time_only_in_a_column_that_has_others(other, timed):
    assert column("data", "timed", ["2025-12-01 00:00:00", other], batch_rows=1)[0] is timed


@pytest.mark.parametrize("day", ["01/12/2025", "2025-12-01 00:00:00", "45992"])
def test_an_hour_in_its_own_column_completes_the_date(day):
    loaded = load_rows(row(data=day, Hora="10:30"), row(data=day, Hora=""))
    assert shown(loaded["date"]) == [HALF_PAST_TEN, DAY]
    assert loaded["timed"][0]


@pytest.mark.parametrize("moment", [HALF_PAST_TEN, "1764595800", "45992,4375"])
def test_a_date_with_its_own_time_ignores_the_hour_column(moment):
    assert shown(load_rows(row(data=moment, hora="07:00"))["date"]) == [HALF_PAST_TEN]


def test_a_mapped_date_takes_only_the_hour_that_is_named_after_it():
    fields = row(data_pagamento="01/12/2025", hora="07:00")
    loaded = load_rows(fields, fields | {"hora_pagamento": "10:30"}, campos={"data_evento": "data_pagamento"})
    assert shown(loaded["date"]) == [DAY, HALF_PAST_TEN]


@settings(max_examples=40)
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=1),  # noqa: DTZ001
    st.sampled_from(["%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %H:%M:%S,%f", "%d %b %Y %I:%M:%S.%f %p"]),
    st.sampled_from(["America/Sao_Paulo", "America/Rio_Branco", "Europe/Prague"]),
)
def test_any_local_time_is_the_instant_that_zoneinfo_gives(moments, pattern, zone):
    expected = [iso(moment.replace(tzinfo=ZoneInfo(zone), fold=0).astimezone(UTC)) for moment in moments]
    assert dates(*(moment.strftime(pattern) for moment in moments), timezone=zone) == expected
