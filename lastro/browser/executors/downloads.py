"""Moves finished downloads into the user's folder, under a safe name."""

import hashlib
import re
import shutil
from itertools import count
from pathlib import Path

from data_contracts.browser_steps import SavedFile

MAX_DOWNLOAD_BYTES = 512 * 2**20
_NEVER_HTML = (".pdf", ".csv", ".zip", ".gz", ".xlsx", ".docx", ".json", ".xml", ".ofx", ".png", ".jpg")
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)


def is_page_in_disguise(file: SavedFile) -> bool:
    """Sites do export HTML as .xls or .doc, so only the kinds that are never HTML are checked."""
    with Path(file.path).open("rb") as content:
        return file.name.lower().endswith(_NEVER_HTML) and bool(_HTML.match(content.read(512)))


def keep(source: Path, name: str, folder: Path) -> SavedFile:
    """A file that is there already is never replaced."""
    safe = Path(re.sub(r"[^\w.() -]", "_", re.split(r"[/\\]", name)[-1]).strip(". ")[-100:] or "download")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number in count(1):
        path = folder / (safe if number == 1 else f"{safe.stem} ({number}){safe.suffix}")
        try:
            path.touch(mode=0o600, exist_ok=False)
            break
        except FileExistsError:
            continue
    shutil.copyfile(source, path)
    source.unlink()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return SavedFile(name=path.name, path=str(path), size=path.stat().st_size, sha256=digest)
