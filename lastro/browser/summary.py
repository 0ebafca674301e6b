"""A command's result as a Prefect artifact, with its evidence."""

import base64
from pathlib import Path

from data_contracts.browser import EvidenceFile, SessionResult
from lastro.core.markdown import escaped, section

_PICTURE_BYTES = 1_500_000


def data_url(file: EvidenceFile) -> str | None:
    """None once the file has expired."""
    try:
        return f"data:image/png;base64,{base64.b64encode(Path(file.path).read_bytes()).decode()}"
    except OSError:
        return None


def markdown(result: SessionResult) -> str:
    """It has the last pictures that fit. One that shows a CPF stays on disk, and only its hash is here."""
    lines = [
        f"**{result.status}**",
        "",
        *(f"{escaped(line.strip())}  " for line in result.report.split("\n")),
    ]
    files = [(number, file) for number, each in enumerate(result.results, 1) for file in each.files]
    lines += section(
        "Screenshots", ("Step", "Moment", "SHA-256"), [(str(n), f.kind, f.sha256) for n, f in files]
    )
    room, pictures = _PICTURE_BYTES, []
    for number, file in reversed(files):
        if file.kind == "after" and not file.personal and file.bytes <= room and (url := data_url(file)):
            room -= file.bytes
            pictures.append(f"\n## After step {number}\n\n![After step {number}]({url})")
    return "\n".join(lines + pictures[::-1])
