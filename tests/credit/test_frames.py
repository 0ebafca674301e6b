"""Grouping and counting on whole columns, against plain Python."""

from collections import Counter

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.base import money
from lastro.credit.model import Outcome
from lastro.credit.rules.frames import codes
from lastro.credit.tally import Tally

TYPES = {"source": "str", "currency": "str", "outcome": "str", "amount": "int64"}
ROWS = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from(["BRL", "USD"]),
        st.sampled_from(["", Outcome.HELD.value, Outcome.SKIPPED.value]),
        st.sampled_from([0, -1, 2**31, 10**17 - 1, 1 - 10**17]),
    ),
    max_size=12,
)


def frame(rows):
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)


@settings(max_examples=30)
@given(ROWS, ROWS, st.sampled_from([1, 1001]))
def test_equal_rows_share_a_code_and_codes_follow_first_appearance(left, right, times):
    left = left * times + left[:1]
    distinct = list(dict.fromkeys(left + right))
    found = codes(list(TYPES), frame(left), frame(right))
    assert [list(each) for each in found] == [list(map(distinct.index, rows)) for rows in (left, right)]


@settings(max_examples=30)
@given(ROWS, st.sampled_from([1, 100]))
def test_a_tally_counts_each_row_with_an_outcome_and_does_not_overflow(rows, times):
    tally, lines, cents = Tally(), Counter(), Counter()
    tally.count(frame(rows * times))
    for *place, amount in (row for row in rows * times if row[2]):
        lines[tuple(place)] += 1
        cents[tuple(place)] += amount
    assert {
        (source, currency, part): (total.linhas, total.valor)
        for source, currencies in tally.reconciliation().items()
        for currency, parts in currencies.items()
        for part, total in parts
        if total.linhas and part != "lidos"
    } == {place: (lines[place], money(cents[place])) for place in lines}
