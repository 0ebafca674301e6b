"""What wraps a file's content, and the kinds of file that are not read."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lastro.core.errors import UnreadableError

MAX_UNPACKED_BYTES = 2**30
GZIP, ZIP, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
_BLOCK = 2**20
_EXPORT = "peça ao banco o extrato em OFX, CSV ou xlsx"
_UNPACK = "extraia os arquivos que ele contém"
_UNKNOWN = {
    rb"\xd0\xcf\x11\xe0|\x09[\x00\x02\x04\x08][\x04-\x10]\x00": (
        "uma planilha xls antiga, ou uma com senha; salve-a como xlsx ou CSV, sem senha"
    ),
    rb"\s*%PDF-": f"um PDF; {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|....ftyp|BM....\0\0\0\0": (
        f"uma imagem; {_EXPORT}"
    ),
    rb"Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": f"compactado, mas não com gzip; {_UNPACK}",
    rb"PK\x05\x06": "um zip vazio",
    rb"\x1f\x8b": "um gzip dentro de outro; descompacte-o uma vez",
    rb"SQLite format 3": "um banco de dados SQLite; leia-o com uma fonte sql",
}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|!--|html|head|body|table|meta|div|style)\b", re.IGNORECASE)


def too_large(limit: int) -> UnreadableError:
    return UnreadableError(f"descompactado, o arquivo passa do limite de {limit // 2**20} MiB; divida-o")


def refuse_unknown(start: bytes) -> None:
    for signature, what in _UNKNOWN.items():
        if re.match(signature, start, re.DOTALL):
            raise UnreadableError(f"o arquivo é {what}")


def refuse_markup(head: str) -> None:
    if _MARKUP.match(head):
        raise UnreadableError(
            "o arquivo é uma página HTML ou um XML, mesmo que se chame .xls; "
            "se for uma planilha, abra-a e salve-a como xlsx ou CSV"
        )


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    """A file's bytes, inflated if it is a gzip."""
    if not _is_gzip(file):
        yield from iter(lambda: file.read(_BLOCK), b"")
        return
    size = 0
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as inflated:
            while block := inflated.read(_BLOCK):
                if (size := size + len(block)) > MAX_UNPACKED_BYTES:
                    raise too_large(MAX_UNPACKED_BYTES)
                yield block
    except EOFError:
        raise UnreadableError("o gzip está cortado; obtenha-o de novo") from None
    except (gzip.BadGzipFile, zlib.error):
        raise UnreadableError("o gzip está corrompido; obtenha-o de novo") from None


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The content, able to seek. A gzip is inflated once to no place, so that a bomb fills no disk."""
    with path.open("rb") as file:
        if not _is_gzip(file):
            yield file
            return
        for _ in blocks(file):
            pass
        with tempfile.TemporaryFile() as copy:
            copy.writelines(blocks(file))
            copy.seek(257)
            if copy.read(6) in (b"ustar\0", b"ustar "):
                raise UnreadableError(f"o arquivo é um tar; {_UNPACK}")
            copy.seek(0)
            yield copy


def _is_gzip(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(2)
    file.seek(0)
    return start == GZIP
