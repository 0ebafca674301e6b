"""Whose each bank slip or account is, as the file under `clientes` lists them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from data_contracts.credit_mapping import Mapeamento
from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing.cells import Parsed, optional, trimmed, unguarded
from lastro.credit.parsing.layout import CLIENT, Layout

KEYS = ("nosso_numero", "seu_numero", "conta")  # best first
_TELLING_DIGITS = 6


class ListLayout(Layout):
    """The list needs a client and one of `KEYS`."""

    def __init__(self) -> None:
        super().__init__(Mapeamento(constantes={"tipo_evento": "pagamento"}))

    def locate(self, names: Iterable[str]) -> dict[str, list[str]]:
        names = list(names)
        found = {
            field: found for field, found in super().locate(names).items() if field in (CLIENT, "contrato")
        }
        return found | {key: [name] for key, name in _key_columns(names).items()}

    def missing(self, names: Iterable[str]) -> list[str]:
        found = self.locate(names)
        return [*([] if CLIENT in found else [CLIENT]), *([] if found.keys() & KEYS else [" ou ".join(KEYS)])]

    def fits(self, names: Sequence[str]) -> bool:
        return not self.missing(names)


class Titles:
    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self._owners: dict[tuple[str, str], dict[str, tuple[str, str]]] = defaultdict(dict)
        self._widths: set[str] = set()
        layout = ListLayout()
        for table in tables:
            clients, contracts = (layout.column(table, field).to_pylist() for field in (CLIENT, "contrato"))
            for key, numbers in _numbers(table).items():
                for number, client, contract in zip(numbers, clients, contracts, strict=True):
                    if client and (short := _bare(number).lstrip("0")):
                        self._owners[key, short].setdefault(_bare(client).lstrip("0"), (client, contract))
                        self._widths.add(_bare(number))

    def owners(self, rows: pa.Table) -> list[tuple[str, str]]:
        """Each row's client and contract. They are empty if the list has none, or has two clients."""
        columns = {**_numbers(rows), raw.SPELLINGS: raw.marks(rows, raw.SPELLINGS).fill_null("").to_pylist()}
        return [
            self._owner(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
        ]

    def _owner(self, row: Mapping[str, str]) -> tuple[str, str]:
        # Without its check digit, a short number may be another slip's, unless its zeros agree too.
        others = [
            (KEYS[0], number)
            for number in row[raw.SPELLINGS].split()
            if number in self._widths or len(number.lstrip("0")) >= _TELLING_DIGITS
        ]
        own = [(key, row.get(key, "")) for key in KEYS]
        for key, number in (own[0], *others, *own[1:]):
            if len(found := self._owners.get((key, _bare(number).lstrip("0")), {})) == 1:
                return next(iter(found.values()))
        return "", ""


def with_owners(rows: pa.Table, owners: Sequence[tuple[str, str]]) -> pa.Table:
    rows = raw.with_column(rows, CLIENT, pa.array([client for client, _ in owners], pa.string()))
    if any(contract for _, contract in owners):
        listed = pa.array([contract or None for _, contract in owners], pa.string())
        rows = raw.with_column(rows, "contrato", pc.coalesce(listed, raw.marks(rows, "contrato")))
    return rows


def explained(clients: Parsed, rows: pa.Table, unlisted: pa.Array) -> Parsed:
    """Names the numbers of each row that the list gave no client."""
    if not pc.any(unlisted).as_py():
        return clients
    columns = _numbers(rows)
    named = (
        ", ".join(f"{key} {quote(cells[at])}" for key, cells in columns.items() if cells[at])
        for at in range(len(rows))
    )
    reasons = [
        f"clientes não tem {numbers}, ou o dá a dois clientes"
        if numbers
        else f"a linha não tem {' nem '.join(KEYS)}"
        for numbers in named
    ]
    return clients.refusing(unlisted, pa.array(reasons, pa.string()))


def _key_columns(names: Sequence[str]) -> dict[str, str]:
    folded = {fold(name): name for name in reversed(names) if not name.startswith(raw.LITERAL)}
    return {key: folded[fold(key)] for key in KEYS if fold(key) in folded}


def _numbers(rows: pa.Table) -> dict[str, list[str]]:
    return {
        key: unguarded(optional(trimmed(raw.marks(rows, name).fill_null("")))).to_pylist()
        for key, name in _key_columns(rows.column_names).items()
    }


def _bare(number: str) -> str:
    return re.sub(r"[\W_]", "", number).upper()
