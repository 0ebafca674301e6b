"""Finds a source's files, and reads one as whatever its content shows it to be."""

import glob
import hashlib
import os.path
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from lastro.core.errors import UnreadableError
from lastro.core.text import as_text
from lastro.credit import raw
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.notes import Notes
from lastro.credit.reading import containers
from lastro.credit.reading.cnab import looks_like_cnab, read_cnab
from lastro.credit.reading.delimited import read_delimited
from lastro.credit.reading.json_files import looks_like_json, read_json
from lastro.credit.reading.ofx import looks_like_ofx, read_ofx
from lastro.credit.reading.parquet import read_parquet
from lastro.credit.reading.sheets import event_rows
from lastro.credit.reading.workbooks import read_workbook

_CHARACTERS_PER_ROW = 80


def find_files(pattern: str, folder: Path) -> dict[str, Path]:
    """A path's or a glob's files by name, in natural order: `dia2` comes before `dia10`."""
    expanded = os.path.expanduser(pattern)  # noqa: PTH111  # Path's would raise on `~a.csv`
    path = folder / expanded
    with _explained():
        if path.is_file():
            return {str(Path(pattern)): path}
    if path.is_dir():
        raise UnreadableError(f"{pattern} é uma pasta; para ler seus arquivos, use {Path(pattern, '*.csv')}")
    fixed = next(parent for parent in path.parents if parent == folder or not glob.has_magic(str(parent)))
    if not glob.has_magic(pattern) or not fixed.is_dir():
        raise UnreadableError(f"arquivo não encontrado: {path}")
    names = glob.glob(str(Path(expanded)), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [name for name in names if (folder / name).is_file() and not Path(name).name.startswith("~$")]
    return {name: folder / name for name in sorted(files, key=_natural)}


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"([0-9]+)", name)]


def state(path: Path) -> tuple[int, int, int]:
    """Differs if the file was written or replaced between two calls."""
    with _explained():
        status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def digest(path: Path) -> str:
    """Of the content, so that compressing a file again makes no other file of it."""
    found = hashlib.sha256()
    with _explained(), path.open("rb") as file:
        for block in containers.blocks(file):
            found.update(block)
    return found.hexdigest()


def read_file(path: Path, layout: Layout, batch_rows: int) -> Generator[pa.Table]:
    """Raw tables of about `batch_rows` rows, or an `UnreadableError` that names the cause and the line.

    If the file has `Notes`, they follow in an empty table.
    """
    notes, schema = Notes(), pa.schema({raw.LINE: pa.int64()})
    with _explained(), containers.unpacked(path) as file:
        for table in _tables(file, layout, batch_rows, notes):
            schema = table.schema
            yield table
    if notes:
        yield notes.as_table(schema)


def _tables(file: IO[bytes], layout: Layout, batch_rows: int, notes: Notes) -> Iterator[pa.Table]:
    start = file.read(64)
    file.seek(0)
    containers.refuse_unknown(start)
    if start.startswith(containers.ZIP):
        yield from read_workbook(file, layout, batch_rows, notes)
        return
    if start.startswith(containers.PARQUET):
        yield from event_rows(read_parquet(file, layout, batch_rows), layout, notes)
        return
    with as_text(file) as text:
        head, size = text.read(4096), batch_rows * _CHARACTERS_PER_ROW
        text.seek(0)
        if looks_like_json(head):
            yield from read_json(text, layout, size)
        elif looks_like_ofx(head):
            yield from read_ofx(text, layout, batch_rows, notes)
        elif looks_like_cnab(head):
            yield from read_cnab(text, layout, batch_rows, notes)
        else:
            containers.refuse_markup(head)
            yield from event_rows(read_delimited(text, layout, size), layout, notes)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableError(f"não foi possível ler o arquivo: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise UnreadableError(f"o arquivo está cortado ou não é {error.encoding} válido") from None
