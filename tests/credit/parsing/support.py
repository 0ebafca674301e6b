"""Rows and files read and parsed without a run. A rejected row shows as its reason."""

from dataclasses import dataclass, field
from pathlib import Path

from data_contracts.credit_mapping import Mapeamento
from lastro.credit import raw
from lastro.credit.parsing import checks
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.notes import Notes
from lastro.credit.parsing.rows import RowParser
from lastro.credit.reading.files import read_file
from tests.support.office import ANA, row


@dataclass
class Loaded:
    events: list
    rejected: dict
    skipped: list
    warnings: list = field(default_factory=list)

    def __getitem__(self, field):
        return [event[field] for event in self.events]

    @property
    def moves(self):
        """Cents: a payment is positive, and a purchase negative."""
        return [event["amount"] * {"pagamento": 1, "compra": -1}[event["type"]] for event in self.events]

    @property
    def values(self):
        return [{name: value for name, value in event.items() if name != "line"} for event in self.events]


def parse(tables, mapping):
    parser, loaded = RowParser(mapping, lambda: tables), Loaded([], {}, [])
    for parts in map(parser.parse, tables):
        loaded.events += parts.events.to_pylist()
        loaded.rejected |= {each["line"]: each["reason"] for each in parts.rejected.to_pylist()}
        loaded.skipped += parts.skipped["line"].to_pylist()
    return loaded


def load_rows(*rows, batch_rows=1000, **mapping):
    batches = [rows[start : start + batch_rows] for start in range(0, len(rows), batch_rows)]
    tables = [
        raw.table(batch, range(n * batch_rows + 1, n * batch_rows + 1 + len(batch)))
        for n, batch in enumerate(batches)
    ]
    return parse(tables, Mapeamento(**mapping))


def column(name, field, cells, **options):
    """What each cell of one column becomes: the event's field, or the row's reason."""
    loaded = load_rows(*(row() | {name: cell} for cell in cells), **options)
    outcomes = {event["line"]: event[field] for event in loaded.events} | loaded.rejected
    return [outcomes.get(line) for line in range(1, len(cells) + 1)]


def load(content, batch_rows=1000, **mapping):
    path = Path("eventos.dat")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    mapping = Mapeamento(**mapping)
    tables, notes = list(read_file(path, Layout(mapping), batch_rows)), Notes()
    for table in tables:
        notes.gather(table)
    tables = [table for table in tables if len(table)]
    loaded = parse(tables, mapping)
    loaded.warnings = notes.warnings + checks.mismatches(lambda: tables, notes.stated, Layout(mapping))
    return loaded


def load_statement(content, **options):
    return load(content, constantes={"identificador_cliente": ANA}, **options)
