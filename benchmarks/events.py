"""Seeded credit events: a reference, a time of day and a valid CPF on each, and ten events a client."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SIGNS = {"compra": 1, "pagamento": -1, "juros": 1, "tarifa": 1, "estorno": -1}
SHARES = [0.6, 0.25, 0.05, 0.05, 0.05]
FIELDS = ("referencia_externa", "identificador_cliente", "data_evento", "tipo_evento", "valor_evento")
_HEADERS = {".csv": ",".join(FIELDS) + "\n", ".jsonl": ""}
_LINES = {
    ".csv": "%,%,%,%,%\n",
    ".jsonl": "{" + "".join(f'"{name}":"%",' for name in FIELDS[:-1]) + f'"{FIELDS[-1]}":%}}\n',
}
_BATCH = 50_000


@dataclass(frozen=True)
class Events:
    """`first` is the number of the first reference. Any two sets draw on the same list of clients."""

    count: int
    clients: int
    first: int = 0
    start: datetime = datetime(2025, 1, 1, tzinfo=UTC)
    span: timedelta = timedelta(seconds=25_000_000)

    def write(self, path):
        """Writes CSV or JSON Lines, in date order. Returns what the balances must add up to, in cents."""
        rng, total = np.random.default_rng([self.count, self.first]), 0
        between = _LINES[path.suffix].split("%")
        with path.open("wb") as file:
            file.write(_HEADERS[path.suffix].encode())
            for done in range(0, self.count, _BATCH):
                numbers = np.arange(done, min(done + _BATCH, self.count))
                kinds = rng.choice(len(SIGNS), len(numbers), p=SHARES)
                cents = rng.integers(100, 500_000, len(numbers))
                seconds = int(self.start.timestamp()) + numbers * int(self.span.total_seconds()) // self.count
                times = pa.array(seconds, pa.timestamp("s")).cast(pa.string())
                cells = (
                    _joined("E", _digits(self.first + numbers, 9)),
                    _cpfs(rng.integers(self.clients, size=len(numbers))),
                    _joined(pc.replace_substring(times, " ", "T"), "Z"),
                    pa.array(list(SIGNS)).take(kinds),
                    _joined(_digits(cents // 100, 1), ".", _digits(cents % 100, 2)),
                )
                lines = _joined(*(x for pair in zip(between, (*cells, ""), strict=True) for x in pair))
                file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
                total += int(np.array(list(SIGNS.values()))[kinds] @ cents)
        return total


def _cpfs(clients):
    """A distinct CPF for each number, in no order. None has all its digits equal."""
    cpfs = 10**6 + clients * 67_867_979 % 110_000_000
    for size in (9, 10):
        remainder = sum(cpfs // 10**place % 10 * (place + 2) for place in range(size)) % 11
        cpfs = cpfs * 10 + np.where(remainder < 2, 0, 11 - remainder)
    return _digits(cpfs, 11)


def _digits(numbers, width):
    return pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def _joined(*parts):
    return pc.binary_join_element_wise(*parts, "")
