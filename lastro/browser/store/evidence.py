"""Screenshots on disk: a folder for each day, so that old ones are simple to remove."""

import base64
import hashlib
import shutil
from datetime import timedelta

from data_contracts.browser import EvidenceFile
from data_contracts.browser_steps import Observation
from lastro.browser.command import Command
from lastro.core.errors import StoreError
from lastro.core.settings import write_private
from lastro.core.times import now


def save(command: Command, step: int, seen: Observation) -> list[EvidenceFile]:
    files = []
    for moment, data in seen.screenshots.items():
        content = base64.b64decode(data)
        folder = command.settings.folder("browser", "evidence", f"{now():%Y-%m-%d}", command.run_id)
        try:
            write_private(path := folder / f"{step:02}-{moment}.png", content)
        except OSError as error:
            raise StoreError(f"cannot keep a screenshot in {folder}: {error.strerror}") from None
        digest = hashlib.sha256(content).hexdigest()
        files.append(
            EvidenceFile(
                kind=moment, path=str(path), sha256=digest, bytes=len(content), personal=seen.personal
            )
        )
    return files


def expire(command: Command) -> None:
    """The rows stay, with each screenshot's hash."""
    oldest = f"{now() - timedelta(days=command.browser_settings.evidence_days):%Y-%m-%d}"
    for day in command.settings.folder("browser", "evidence").glob("????-??-??"):
        if day.name < oldest:
            shutil.rmtree(day, ignore_errors=True)
