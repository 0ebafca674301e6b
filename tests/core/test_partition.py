from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.core.partition import partition
from lastro.core.spool import Spool

SIZE = 8


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("aaaaabcdefgh"), st.integers(0, 30)), max_size=120))
def test_batches_are_bounded_keep_each_key_whole_and_lose_no_row(tmp_path, pairs):
    rows = [{"client": client, "key": f"{client}{n}", "at": at} for at, (client, n) in enumerate(pairs)]
    spool = Spool(tmp_path)
    for start in range(0, len(rows), 7):
        spool.append(pa.Table.from_pylist(rows[start : start + 7]))
    batches = [batch.to_pylist() for batch in partition([spool], ["client", "key"], SIZE, tmp_path)]

    assert sorted(row["at"] for batch in batches for row in batch) == list(range(len(rows)))
    sizes = Counter(client for client, _ in pairs)
    for number, batch in enumerate(batches):
        assert batch == sorted(batch, key=lambda row: row["at"])
        assert len(batch) <= SIZE * 1.25 or len({row["key"] for row in batch}) == 1
        later = [row for other in batches[number + 1 :] for row in other]
        assert all(max(row["client"] for row in batch) <= row["client"] for row in later)
        assert not {row["key"] for row in batch} & {row["key"] for row in later}
        assert all(
            sizes[client] > SIZE for client in {r["client"] for r in batch} & {r["client"] for r in later}
        )
