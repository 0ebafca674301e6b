"""Finds a source's files, and reads one as whatever its content shows it to be."""

import glob
import hashlib
import os.path
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from lastro.core.errors import UnreadableError
from lastro.core.text import open_text
from lastro.credit.parsing.layout import Layout
from lastro.credit.reading.delimited import read_delimited
from lastro.credit.reading.json_files import looks_like_json, read_json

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
    with _explained(), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_file(path: Path, layout: Layout, batch_rows: int) -> Generator[pa.Table]:
    """Raw tables of about `batch_rows` rows, or an `UnreadableError` that names the cause and the line."""
    with _explained(), open_text(path) as file:
        reader = read_json if looks_like_json(file.read(4096)) else read_delimited
        file.seek(0)
        yield from reader(file, layout, batch_rows * _CHARACTERS_PER_ROW)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableError(f"não foi possível ler o arquivo: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise UnreadableError(f"o arquivo está cortado ou não é {error.encoding} válido") from None
