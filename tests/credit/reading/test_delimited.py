"""CSV and TSV as people save them."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.credit_mapping import Mapeamento
from lastro.core.errors import UnreadableError
from lastro.credit import raw
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.notes import Notes
from lastro.credit.reading import delimited
from lastro.credit.reading.sheets import event_rows
from tests.credit.parsing.support import load
from tests.support.office import ANA

LAYOUT = Layout(Mapeamento())
HEADER = "cpf,data,tipo,valor,descricao\n"
START = f"{ANA},2025-12-01,compra,"
ROW = f"{START}1,x\n"
CLEAN = HEADER + ROW + ROW


def cells(text, chunk_size=10_000):
    tables = event_rows(delimited.read_delimited(io.StringIO(text), LAYOUT, chunk_size), LAYOUT, Notes())
    return [
        (line, {name: cell.strip(" ") for name, cell in found.items()})
        for table in tables
        for line, found in zip(table[raw.LINE].to_pylist(), raw.cells(table), strict=True)
    ]


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " ,\xa0 "),
    "spaces before quotes": CLEAN.replace(",1,", ',  "1",').replace(ANA, f' "{ANA}"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": 'Extrato, "novembro\n\nConta;1\n' + CLEAN,
    "wrapped titles": CLEAN.replace("valor", '"Valor\n(R$)"').replace("descricao", '"descricao\n"'),
    "empty first column": "".join(f",{line}" for line in CLEAN.splitlines(keepends=True)),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": CLEAN.replace("x\n", "x,,\n"),
    "blank rows": HEADER + "\n,,,,\n" + ROW + "  \n" + ROW + "\n\x1a",
    "joined files": HEADER + ROW + "\ufeff" + HEADER + ROW,
    "no last line end": CLEAN.rstrip(),
    "totals": HEADER + ROW + ",,Subtotal,1,\n" + ROW + "TOTAL GERAL:,,,2,\n,,,2,Total do mês\n",
    "count": CLEAN + "Total de registros: 2",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_events_of_a_clean_one(form):
    loaded = load(SAVED[form])
    assert (loaded.values, loaded.rejected) == (load(CLEAN).values, {})


@pytest.mark.parametrize(
    "line", ["Total,2025-12-01,,1,", f"{ANA},,,1,Total", ",,,2,", "Total,2025-12-01,compra"]
)
def test_a_row_that_may_be_an_event_is_never_dropped_as_a_total(line):
    assert list(load(f"{CLEAN}{line}\n").rejected) == [4]


def test_a_header_alone_is_a_file_without_events():
    assert load(HEADER + "\n").events == []


def test_lines_are_numbered_as_an_editor_shows_them():
    loaded = load(f'Título\n\n{HEADER}\n{START}1,"a\n\nb"\n{START}?,x\n{ROW}')
    assert (loaded["line"], list(loaded.rejected)) == ([5, 9], [8])
    assert loaded["description"] == ["a\n\nb", "x"]


@pytest.mark.parametrize("between", ["", ROW, "\n" + ROW])
def test_stray_quotes_do_not_swallow_the_rows_between_them(between):
    loaded = load(f'{HEADER}{START}1,"TV\n{between}{START}1,tela de 50"\n')
    assert loaded.rejected == {2: "as aspas abertas nesta linha não se fecham"}
    assert len(loaded.events) == 1 + between.count(ANA)


@pytest.mark.parametrize("line", [f"{START}1,x,y", f"{ANA},2025-12-01,compra", "Gerado por ERP"])
def test_a_ragged_row_is_kept_whole_while_the_rest_loads(line):
    text = f"{HEADER}{line}\n{ROW}"
    assert cells(text)[0][1]["texto"] == line
    assert "o cabeçalho tem 5" in load(text).rejected[2]
    assert load(text)["line"] == [3]


def test_a_row_may_leave_out_a_description_but_not_a_status():
    assert load(f"{HEADER}{START}1\n")["amount"] == [100]
    assert list(load(f"cpf,data,tipo,valor,status\n{START}1\n").rejected) == [2]


@pytest.mark.parametrize("text", [f"{HEADER}{START}12", f'cpf,data,tipo,valor\n{START}"12'])
def test_a_last_line_cut_inside_its_amount_is_rejected(text):
    assert list(load(text).rejected) == [2]


@pytest.mark.parametrize("rest", ["100,50,", "1.100,50,", "100,50,x"])
def test_an_unquoted_decimal_comma_does_not_lose_the_cents(rest):
    assert "vírgula do valor" in load(f"{HEADER}{START}{rest}\n").rejected[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "vazio"),
        ("cpf,data,valor\n", 'a coluna de tipo_evento; a linha 1 traz "cpf", "data", "valor"'),
        ("cpf,data,tipo,valor,valor\n", 'repete a coluna "valor"'),
        ("cpf,data,tipo,valor,VALOR\n", 'repete a coluna "valor"'),
        ("título\n" * 100 + CLEAN, "nenhum cabeçalho"),
        (HEADER.strip() + ",x" * 500, "limite de 500 colunas"),
        (CLEAN + "x" * (2**20 + 1) + "\n" + ROW, "linha 4: passa do limite de 1048576 caracteres"),
        ("x" * 2**21, "linha 1: passa do limite"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnreadableError, match=cause):
        load(text)


def test_a_file_without_a_header_does_not_show_its_first_cpf():
    with pytest.raises(UnreadableError, match="nenhum cabeçalho") as refusal:
        load(ROW.replace(ANA, "1234567890"))
    assert "1234567890" not in str(refusal.value)


@pytest.mark.parametrize("form", ["semicolons", "trailing separators on rows", "totals", "no last line end"])
def test_a_regular_file_is_not_read_line_by_line(form, monkeypatch):
    monkeypatch.delattr(delimited, "_irregular")
    assert len(load(SAVED[form]).events) == 2


PIECES = st.sampled_from([ROW, START, "1", "50", "a", ",", ",,,,", '"', '""', '"a,b"', " ", "\n", "\ufeff"])
BODIES = st.lists(st.lists(PIECES, max_size=5).map("".join), max_size=6).map("\n".join)
FIELDS = st.lists(st.text('a1" ', max_size=4), min_size=5, max_size=6).map(",".join)


@settings(max_examples=200)
@given(BODIES | st.lists(FIELDS, max_size=3).map("\n".join), st.integers(1, 80))
def test_neither_the_chunk_size_nor_arrow_changes_what_is_read(body, chunk_size):
    found = cells(HEADER + body)
    assert cells(HEADER + body, chunk_size) == found
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_regular", lambda *_: None)
        assert cells(HEADER + body) == found


@settings(max_examples=60)
@given(st.lists(st.text('aç";,\t\n ', max_size=6), max_size=5), st.sampled_from(",;\t"), st.integers(1, 200))
def test_what_the_csv_module_writes_is_read_back(descriptions, separator, chunk_size):
    rows = [[ANA, "2025-12-01", "compra", "1", f"<{text}>"] for text in descriptions]
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows([HEADER.strip().split(","), *rows])
    assert [list(found.values()) for _, found in cells(file.getvalue(), chunk_size)] == rows
