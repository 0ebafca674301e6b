"""Uploaded files: a private folder for each request, named after its job."""

import os
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from lastro.core.database import reading
from lastro.core.settings import Settings
from lastro.service.tables import jobs

_credit_sources = sa.table("credit_sources", sa.column("folder", sa.Text))


def folder_of(settings: Settings, job_id: str) -> Path:
    return settings.folder("uploads") / job_id


def flush(folder: Path) -> None:
    """Once this returns, the files outlive a power cut."""
    for path in (*folder.rglob("*"), folder, folder.parent):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_old_uploads(settings: Settings, before: datetime) -> int:
    """Keeps those of work that has not ended, and each source's latest, which a replay reads."""
    with reading(settings) as connection:
        # In this order, since a run names its folder in the source before its job ends.
        needed = set(connection.scalars(sa.select(jobs.c.id).where(jobs.c.ended_at.is_(None))))
        needed |= {Path(folder).name for folder in connection.scalars(sa.select(_credit_sources.c.folder))}
    removed = 0
    for folder in settings.folder("uploads").iterdir():
        with suppress(FileNotFoundError, NotADirectoryError):
            if folder.name not in needed and folder.stat().st_mtime < before.timestamp():
                shutil.rmtree(folder)
                removed += 1
    return removed
