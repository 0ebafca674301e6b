"""What scenarios share, one at a time: a database, two disks and a way to start runs."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.faults.disks import small_disk
from tests.faults.plan import scenario
from tests.faults.play import measure
from tests.faults.stores import store_of


@dataclass
class Bench:
    folder: Path
    start: object
    store: object
    staging: object  # the disk of LASTRO_HOME
    lengths: dict = field(default_factory=dict)  # calls in each stage, and writes in the commit


@contextmanager
def bench_for(start, store, *, mount=True):
    with tempfile.TemporaryDirectory(prefix="lastro-faults-") as name:
        folder = Path(name)
        folder.chmod(0o711)  # PostgreSQL may run as another user
        with (
            store_of(store, folder / "store", mount=mount) as database,
            small_disk(folder / "staging", 16, 500, mount=mount) as staging,
        ):
            bench = Bench(folder, start, database, staging)
            bench.lengths = measure(bench, scenario(1, ["", ""], prefect=False))
            yield bench
