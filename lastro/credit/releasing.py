"""Which holds a replay releases."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lastro.core.errors import SourceError
from lastro.credit.reading import files
from lastro.credit.request import Request
from lastro.credit.source import Source, fingerprint
from lastro.credit.store import holds, reads


def approved(request: Request, source: Source, held: Sequence[Any]) -> list[Any]:
    """A hold of the quality gate doubles nothing, so it needs neither `replace` nor `append`."""
    return [
        hold
        for hold in held
        if request.covers(hold.hold_id)
        and (request.holds or (holds.is_odd(hold.hold_id) and not _may_be_corrected(source, hold)))
    ]


def _may_be_corrected(source: Source, hold: Any) -> bool:
    """Whoever mends the file or the mapping and then replays wants the mended rows, not the held ones."""
    mapping = fingerprint(source.mapping)
    with suppress(SourceError, OSError):
        if source.config.tipo_fonte == "arquivo" and (path := source.folder / hold.name).is_file():
            content, known = (files.digest(path), mapping), source.files.get(hold.name)
            if content not in source.withheld and not (
                known and (known.digest, known.fingerprint) == content
            ):
                return True
    return fingerprint(reads.mapping_of(hold)) != mapping
