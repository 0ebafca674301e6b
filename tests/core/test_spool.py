from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa

from lastro.core.spool import Spool


def test_tables_of_any_size_and_columns_come_back_in_order_and_outlive_the_file(tmp_path):
    tables = [pa.table({"n": np.arange(300_000)}), pa.table({"text": ["a", None]}), pa.table({"n": [7]})]
    spool = Spool(tmp_path)
    for table in (*tables, tables[0][:0]):
        spool.append(table)
    assert (spool.rows, spool.column_names) == (300_003, {"n", "text"})
    read = list(spool.tables())
    spool.clear()
    assert not list(tmp_path.glob("*.arrows"))
    spool.append(tables[1])
    assert (read, list(spool.tables())) == (tables, tables[1:2])


def test_a_spool_with_a_base_writes_only_its_own_columns(tmp_path):
    base = Spool(tmp_path)
    wider = Spool(tmp_path, base)
    for size in (50_000, 2):
        base.append(pd.DataFrame({"n": np.arange(size)}))
    written = sum(path.stat().st_size for path in tmp_path.glob("*.arrows"))
    for frame in base.frames():
        wider.append(frame.assign(even=frame["n"] % 2 == 0))
    assert sum(path.stat().st_size for path in tmp_path.glob("*.arrows")) < written * 1.1
    assert list(wider.tables())[1].to_pydict() == {"n": [0, 1], "even": [True, False]}


def test_threads_that_append_at_once_lose_nothing(tmp_path):
    spool = Spool(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(spool.append, (pa.table({"n": [n] * (n + 1)}) for n in range(200))))
    assert sorted((table["n"][0].as_py(), len(table)) for table in spool.tables()) == [
        (n, n + 1) for n in range(200)
    ]
