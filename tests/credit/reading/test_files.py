"""Finding files, and telling their encoding and kind by content."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.core.errors import UnreadableError
from lastro.credit.reading.files import digest, find_files
from tests.credit.parsing.support import load
from tests.support.office import ANA, row

HEADER = "CPF;Data;Tipo;Valor;Situação;Descrição\n"
LINE = f"{ANA};01/12/2025;compra;1,50;cancelado;Pão e café\n"
CSV = HEADER + LINE
JSON = json.dumps(row("1,50", situação="cancelado", descrição="Pão e café"), ensure_ascii=False) + "\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252", "cp850", "mac-roman"])
@pytest.mark.parametrize(("text", "ending"), [(CSV, "\r\n"), (CSV, "\r"), (JSON, "\r\n")], ids=range(3))
def test_the_encoding_and_line_ends_are_told_by_content(text, ending, encoding):
    assert load(text.replace("\n", ending).encode(encoding)).values == load(CSV).values != []


def test_a_file_may_mix_utf_8_and_windows_1252_anywhere():
    mixed = (
        HEADER.encode() + (LINE.encode("cp1252") * 2 + LINE.encode()) * 700 + LINE.strip().encode("cp1252")
    )
    assert load(mixed, batch_rows=500)["description"] == ["Pão e café"] * 2101


def test_a_column_is_still_found_after_a_spreadsheet_garbled_its_accents():
    assert load(CSV.encode().decode("cp1252"))["status"] == ["cancelado"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "planilha xlsx"),
        (gzip.compress(CSV.encode(), mtime=0)[:-3], "gzip está cortado"),
        (b"%PDF-1.7", "PDF"),
        (b"\x7fELF\x02\x01\x01\x00\x00", "binário"),
        (CSV.encode("utf-16")[:-1], "cortado"),
    ],
    ids=range(5),
)
def test_what_is_not_text_is_refused_by_name(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        load(content)


def touch(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).touch()
    return folder


def test_a_glob_gives_files_in_natural_order_without_excels_locks(tmp_path):
    folder = touch(tmp_path / "mês [1]", "dia10.csv", "dia2.csv", "~$dia2.csv", "nota.txt")
    assert list(find_files("*.csv", folder)) == ["dia2.csv", "dia10.csv"]


@pytest.mark.parametrize("name", ["extrato [1].csv", "~extrato.csv"])
def test_a_name_that_exists_is_taken_as_written(tmp_path, name):
    assert find_files(name, touch(tmp_path, name)) == {name: tmp_path / name}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("a.csv", "não encontrado"),
        ("a/*.csv", "não encontrado"),
        (".", "é uma pasta"),
        ("a" * 300, "não foi possível"),
    ],
    ids=range(4),
)
def test_a_path_that_leads_to_no_file_is_refused(tmp_path, pattern, cause):
    with pytest.raises(UnreadableError, match=cause):
        find_files(pattern, tmp_path)


def test_a_file_that_vanished_is_no_traceback():
    with pytest.raises(UnreadableError, match="não foi possível ler"):
        digest(Path("sumiu.csv"))


SAMPLES = [
    (CSV + LINE).encode(),
    CSV.encode("utf-16"),
    JSON.encode() * 2,
    f'{{"data": [\n{JSON}]}}'.encode(),
    b"",
]
NOISE = st.binary(max_size=20) | st.text('";,{}[]:\\\n\r\0\x1e', max_size=4).map(str.encode)


@settings(max_examples=300)
@given(
    st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 250), st.integers(0, 9), NOISE), max_size=3)
)
def test_any_bytes_give_rows_or_a_refusal_and_never_show_a_cpf(content, damage):
    for at, lost, noise in damage:
        content = content[:at] + noise + content[at + lost :]
    try:
        messages = list(load(content).rejected.values())
    except UnreadableError as refusal:
        messages = [str(refusal)]
    assert all(message and ANA not in message for message in messages)
