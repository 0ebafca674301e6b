"""What a run is asked to do, checked before anything is changed."""

import os.path
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from data_contracts.base import loads
from data_contracts.service_credit import PedidoCorrecao
from lastro.core.database import open_store
from lastro.core.errors import UsageError
from lastro.core.masking import printable, quote
from lastro.core.settings import Settings
from lastro.core.times import now, parse_time, shared_zone
from lastro.credit import sources_file
from lastro.credit.handoffs import FILE_NAMES
from lastro.credit.source import CONFINED, Source
from lastro.credit.sources_file import SourcesFile
from lastro.credit.store import fixes, pending, runs, sources

Time = str | datetime
Only = Sequence[str] | None  # ids of the sources to take from a file; all of them, if empty
_SHORTEST_RUN_ID = 4


@dataclass(frozen=True)
class Undo:
    """The run to take back."""

    number: int
    name: str


@dataclass(frozen=True)
class Request:
    """Only an `update` moves checkpoints. A `backfill` has a `start`, and a `replay` may have the rest."""

    kind: Literal["update", "backfill", "replay"]
    sources: list[Source]
    until: datetime
    lone_file: bool = False
    dry_run: bool = False
    handoffs: Path | None = None
    start: datetime | None = None
    holds: Literal["replace", "append"] | None = None
    items: frozenset[str] | None = None  # the only holds and updates to release
    fix: tuple[str, PedidoCorrecao] | None = None  # the only rejected row to take up, and its correction
    undo: Undo | None = None  # it reads nothing and releases nothing

    def covers(self, item: str) -> bool:
        return self.items is None or item in self.items


def update(
    file: SourcesFile, until: Time | None, dry_run: bool, handoffs: str | Path | None, only: Only = None
) -> Request:
    end = now() if until is None else parse_time(until, "until", end_of_day=True, zone=_zone(file))
    return Request("update", _picked(file, only), end, file.lone, dry_run, _handoffs_folder(handoffs))


def backfill(
    file: SourcesFile, start: Time, end: Time, dry_run: bool, handoffs: str | Path | None, only: Only = None
) -> Request:
    zone = _zone(file)
    first, last = parse_time(start, "from", zone=zone), parse_time(end, "to", end_of_day=True, zone=zone)
    if first > last:
        raise UsageError("from: must not be later than to")
    return Request(
        "backfill", _picked(file, only), last, file.lone, dry_run, _handoffs_folder(handoffs), start=first
    )


def replay(
    settings: Settings, targets: Sequence[str], *, replace: bool, append: bool, files: bool = True
) -> Request:
    """Each target is a pending item's id, a source's id or a sources file. None means every source."""
    if replace and append:
        raise UsageError("choose --replace or --append, not both")
    targets = list(map(printable, targets))
    with open_store(settings) as store, store.reading() as connection:
        known = sources.stored(connection)
        found = {target: item for target in targets if (item := pending.find(connection, target))}
        backlog = pending.counts(connection)
    given: dict[str, Source] = {}
    whole = {name for name in targets if name in known} if targets else set(backlog)
    for target in targets:
        if target not in known and target not in found:
            if not files:
                raise UsageError(f"targets: no pending item or source is named {quote(target)}")
            file = sources_file.load_sources(target) if os.path.isfile(target) else None  # noqa: PTH113
            if not file or file.lone:
                raise UsageError(f"{target}: no pending item, source or sources file has this name")
            given |= {source.id: source for source in _sources(file)}
    whole |= set(given)
    if whole and found:
        raise UsageError("give either pending items or whole sources, not both")
    names = whole | {item.id_fonte for item in found.values()}
    chosen = [given.get(name) or _as_last_run(known[name]) for name in known | given if name in names]
    for source in chosen:
        source.planned_end = (source.id in known and known[source.id].planned_end) or now()
    until = max(filter(None, (source.planned_end for source in chosen)), default=now())
    holds: Literal["replace", "append"] | None = "replace" if replace else "append" if append else None
    items = frozenset(item.id for item in found.values()) or None
    return Request("replay", chosen, until, holds=holds, items=items)


def fix(settings: Settings, item: str, asked: PedidoCorrecao) -> Request | None:
    """A replay of one rejected row, as corrected. None if no row has or had this id."""
    item = printable(item)
    with open_store(settings) as store, store.reading() as connection:
        found = pending.find(connection, item)
        if not found and (audit := fixes.audit_of(connection, item)):
            found = audit.original
        if not found:
            return None
        stored = sources.stored(connection)[found.id_fonte]
    if found.tipo != "rejeitado":
        raise UsageError("id: only a rejected row has cells to fix; replay or discard this item")
    source = _as_last_run(stored)
    source.planned_end = until = stored.planned_end or now()
    return Request("replay", [source], until, items=frozenset([item]), fix=(item, asked))


def undo(settings: Settings, run: str, dry_run: bool = False) -> Request:
    """`run` is a run's id, or enough of its start. Sources that share its sources' references join it."""
    run = printable(run).strip()
    with open_store(settings) as store, store.reading() as connection:
        found = runs.starting_with(connection, run) if len(run) >= _SHORTEST_RUN_ID else []
        known, groups = sources.stored(connection), sources.groups(connection)
    if len(found) != 1:
        problem = "several runs have an id that starts with" if found else "no run has the id"
        raise UsageError(f"run: {problem} {quote(run)}; `lastro credit status` lists the latest")
    (target,) = found
    if target.kind == "undo":
        raise UsageError("run: that run is itself an undo; `lastro credit replay` posts its events again")
    shared = {groups[name] for name in target.sources} - {None}
    chosen = [_as_last_run(known[name]) for name in known if name in target.sources or groups[name] in shared]
    for source in chosen:
        source.planned_end = known[source.id].planned_end
    until = max(filter(None, (source.planned_end for source in chosen)), default=now())
    return Request(
        "replay", chosen, until, dry_run=dry_run, items=frozenset(), undo=Undo(target.id, target.name)
    )


def _as_last_run(row: Any) -> Source:
    """From the sources file as it is now, so that a corrected mapping counts; else as it was last run."""
    if row.path and Path(row.path).is_file():
        for source in _sources(sources_file.load_sources(row.path)):
            if source.id == row.id:
                return source
    return as_stored(row)


def as_stored(row: Any) -> Source:
    """As its latest run defined it, which is the same on every host."""
    document = loads(row.document)
    confined = document.pop(CONFINED, False)
    file = SourcesFile(sources_file.validate(document, row.id), Path(row.folder), confined=confined)
    (source,) = _sources(file)
    source.group_rank = row.group_rank
    return source


def _zone(file: SourcesFile) -> str:
    return shared_zone(config.timezone for config in file.document.fontes)


def _picked(file: SourcesFile, only: Only) -> list[Source]:
    """A picked source keeps the rank that the whole file gives it in its group."""
    listed = _sources(file)
    if not only:
        return listed
    wanted, names = [only] if isinstance(only, str) else only, [source.id for source in listed]
    for name in wanted:
        if name not in names:
            known = quote(", ".join(names), 400)
            raise UsageError(f"only: no source is named {quote(str(name))}; the file has {known}")
    return [source for source in listed if source.id in wanted]


def _sources(file: SourcesFile) -> list[Source]:
    destination = file.document.destino
    if destination and destination.tipo == "local":
        destination = None
    groups = [config.grupo_referencia for config in file.document.fontes]
    return [
        Source(
            config,
            destination,
            file.folder,
            file.path,
            groups[:position].count(config.grupo_referencia),
            file.confined,
        )
        for position, config in enumerate(file.document.fontes)
    ]


def _handoffs_folder(given: str | Path | None) -> Path | None:
    if given is None:
        return None
    folder = sources_file.user_path(given)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"handoffs: cannot create files in {folder}: {error.strerror}") from None
    if taken := [name for name in FILE_NAMES if (folder / name).is_dir()]:
        raise UsageError(f"handoffs: {folder / taken[0]} is a folder")
    return folder
