"""The short cuts for a clean column change no result: seeded rows give the same with them shut."""

import random

import numpy as np
import pyarrow as pa
import pytest

from lastro.credit import raw
from lastro.credit.parsing import amounts, cells, clients, dates, filler, rows
from tests.credit.parsing.support import load_rows
from tests.support.office import ANA

CLEAN = {
    "identificador_cliente": [ANA, "00000000191", "11144477735"],
    "data_evento": [f"2025-03-{day:02}T10:00:0{day % 7}Z" for day in range(1, 29)],
    "tipo_evento": ["compra", "pagamento"],
    "valor_evento": ["19.99", "0.1", "-7", raw.LITERAL + "1.50"],
    "referencia_externa": ["E1", "007"],
    "descricao": [""],
    "moeda": [""],
    "updated_at": [""],
}
ODD = {
    "identificador_cliente": [
        *("11111111111", "11144477736", "191", "111.444.777-35", "11222333000181", "1114447773é"),
        *("11144477735.0", "'11144477735", raw.LITERAL + "11144477735", "\u200b11144477735"),
    ],
    "data_evento": ["2025-02-30T10:00:00Z", "2025-03-01 00:00:00", "2025-03-01T10:00:00-03:00", "01/03/2025"],
    "tipo_evento": ["atraso", "?"],
    "valor_evento": ["1,50", "1.5000", "1.500", "R$ 1.234,56", "€5", "£5", "USD 5", "1.001", "9" * 16],
    "referencia_externa": ["1E+5", "a\x7fb", "a\0b", '="01"', "1,00", "c\u0327", "a\u036f", "NULL"],
    "descricao": ["a\0b", "e\u0301", "\xa0x\u3000"],
    "moeda": ["usd", "-"],
    "updated_at": ["2025-03-01", "ontem"],
}


def shut(monkeypatch):
    for module in (amounts, cells, filler, rows):
        monkeypatch.setattr(module, "may_have", lambda *_: True)
    for module in (cells, rows):
        monkeypatch.setattr(module, "is_blank", lambda _: False)
    monkeypatch.setattr(clients, "_bare_cpfs", lambda column: np.zeros(len(column), bool))
    monkeypatch.setattr(dates, "_SAMPLE", 0)


@pytest.mark.parametrize("field", ODD)
def test_an_odd_cell_among_clean_ones_is_read_as_by_the_long_way(field, monkeypatch):
    rng, batches = random.Random(field), []
    for cell in (*ODD[field], "", None, f" {CLEAN[field][0]}\t"):
        batch = [{name: rng.choice(usual) for name, usual in CLEAN.items()} for _ in range(6)]
        rng.choice(batch)[field] = cell
        batches += batch
    options = {"batch_rows": 6, "tipo_identificador": "cpf_cnpj_estrito"}
    quick = load_rows(*batches, **options)
    shut(monkeypatch)
    assert quick == load_rows(*batches, **options)
    assert len(quick.events) >= len(batches) * 5 / 6


def test_only_the_cells_of_a_slice_are_looked_at():
    column = pa.array(["a b", "cd", None, "", "é "])
    assert cells.text_bytes(column[1:4]).tobytes() == b"cd"
    assert [cells.may_have(column[start:end], " ") for start, end in ((0, 2), (1, 4), (4, 5))] == [1, 0, 1]
    assert cells.is_blank(column[2:4])
