"""Text as people write and save it."""

import codecs
import io
import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from lastro.core.errors import UnreadableError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY = {
    b"PK\x03\x04": "uma planilha xlsx ou um zip",
    b"\xd0\xcf\x11\xe0": "uma planilha xls",
    b"\x1f\x8b": "um gzip",
    b"PAR1": "um Parquet",
    b"%PDF": "um PDF",
}


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """A name without case, accents, punctuation or "de": `Alteração de Limite` is `alteracaolimite`."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = re.findall(r"^[+-](?=[0-9])|[^\W_]+", plain.strip().casefold())
    return "".join(word for word in words if word not in ("de", "do", "da")) or plain.strip().casefold()


def open_text(path: Path) -> io.TextIOWrapper:
    """Opens UTF-8, UTF-16, UTF-32 or Windows-1252, told by content, with every line ending as `\\n`."""
    with path.open("rb") as file:
        head = file.read(4096)
    encoding = _encoding(head)
    errors = "lastro-windows-1252" if encoding == "utf-8-sig" else "strict"
    return path.open(encoding=encoding, errors=errors)


def _encoding(head: bytes) -> str:
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    for mark, kind in _BINARY.items():
        if head.startswith(mark):
            raise UnreadableError(f"o arquivo é {kind}; salve-o como CSV ou JSON")
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    if b"\0" in head.split(b"\n", 1)[0]:
        raise UnreadableError("o arquivo é binário; salve-o como CSV ou JSON")
    return "utf-8-sig"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Reads a byte that is not UTF-8 as Windows-1252, so a file that mixes the two also loads."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.start + 1].decode("cp1252", "replace"), error.start + 1


codecs.register_error("lastro-windows-1252", _as_windows_1252)
