"""An empty Prefect database, migrated by the first server that needed one and copied for the others."""

import os
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

_KEPT = Path(__file__).parents[2] / ".pytest_cache" / f"prefect-{version('prefect')}.db"


def copy_to(home):
    """Gives a Prefect home that has no database the kept one, if there is one yet."""
    if _KEPT.exists() and not (home / "prefect.db").exists():
        home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.mkdir(mode=0o700, exist_ok=True)
        shutil.copyfile(_KEPT, home / "prefect.db")


def keep_from(home):
    """Call it when a server has just created the database, and has been asked nothing."""
    if not _KEPT.exists():
        _KEPT.parent.mkdir(exist_ok=True)
        draft = _KEPT.with_suffix(f".{os.getpid()}")
        with closing(sqlite3.connect(home / "prefect.db")) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(_KEPT)
