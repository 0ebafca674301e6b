"""Stage 2 for portals: what the browser is asked to do, and the statements that it brought.

Downloads are kept in a folder of the source's own, one subfolder a visit, before they are read. So a run that
dies loses none, though the portal may never offer it again.
"""

import hashlib
import re
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from data_contracts.base import dumps, loads
from data_contracts.browser import SessionResult
from data_contracts.credit_source_kinds import NAME_THE_PASSWORD, WINDOW_MARK, steps_of, types_a_password
from data_contracts.credit_sources import Fonte
from lastro.core.errors import RefusedError, SourceError, UnreadableError
from lastro.core.masking import printable
from lastro.core.text import open_text
from lastro.core.times import EPOCH, now
from lastro.credit import client_list
from lastro.credit.parsing.layout import Layout
from lastro.credit.reading import files
from lastro.credit.run import Run
from lastro.credit.source import Source
from lastro.credit.stages.collect_files import take
from lastro.credit.stages.collect_versions import reject_the_outdated

_KEPT_FOR = timedelta(days=90)
_MAX_PLAN_CHARACTERS = 1_000_000
_COPY_NUMBER = re.compile(r" \([0-9]+\)(?=(\.[^.]*)?$)")  # the browser never replaces a file


@dataclass(frozen=True)
class Errand:
    """The arguments of a browser session. A plan is its JSON text."""

    instruction: str | None
    plan: str | None
    allow: list[str]


class Visit:
    """A session's outcome: why it failed, or the files that it downloaded."""

    def __init__(self) -> None:
        self.began = now()
        self.failure: str | None = None
        self.downloads: list[Path] = []

    def conclude(self, result: SessionResult) -> None:
        self.downloads = [
            Path(file["path"]) for step in result.results for file in step.result.get("files", [])
        ]
        if result.status == "verified":
            return
        last = result.results[-1] if result.results else None
        if last and not last.verification.verified:
            cause = f"passo {len(result.results)} ({last.action}): {last.verification.evidence}"
        else:
            cause = " ".join(result.report.split())
        outcome = "falhou" if result.status == "failed" else "não foi verificada"
        left = f"; o que ela baixou ficou em {self.downloads[0].parent}" if self.downloads else ""
        self.failure = printable(f"a sessão do navegador {outcome}: {cause[:600]}{left}")


def errand(config: Fonte, folder: Path, start: datetime, end: datetime) -> Errand:
    """`endpoint_ou_url` is opened first, unless the plan or the instruction opens a page itself."""
    assert config.navegador
    settings, portal = config.navegador, config.endpoint_ou_url
    allow = [urlsplit(portal).netloc, *settings.hosts] if portal else settings.hosts

    def day(mark: re.Match[str]) -> str:
        if mark[1] == "inicio" and start <= EPOCH:
            raise RefusedError("{{inicio}} precisa de uma primeira data: informe inicio")
        moment = start if mark[1] == "inicio" else end
        return moment.astimezone(ZoneInfo(config.timezone)).strftime((mark[2] or "%d/%m/%Y").strip())

    if text := settings.instrucao:
        opening = f"Abra {portal}\n" if portal and not _begins_at(urlsplit(portal).netloc, text) else ""
        return Errand(opening + WINDOW_MARK.sub(day, text), None, allow)
    plan = _plan_in(folder, settings.plano) if isinstance(settings.plano, str) else settings.plano
    steps = list(steps_of(plan))
    if portal and steps and "NAVIGATE" not in str(steps[0].get("action")).upper():
        whole = plan if isinstance(plan, dict) and "actions" in plan else {"actions": [plan]}
        given = plan if isinstance(plan, list) else whole["actions"]
        plan = whole | {"actions": [{"action": "BROWSER_NAVIGATE", "params": {"url": portal}}, *given]}
    return Errand(None, WINDOW_MARK.sub(day, dumps(plan).decode()), allow)


def _begins_at(host: str, instruction: str) -> bool:
    """Not where the host is in a user's e-mail address, or in the link of a later step."""
    return bool(re.match(rf"\W*(\w+\s+){{0,4}}\W?(https?://)?{re.escape(host)}", instruction))


def _plan_in(folder: Path, name: str) -> Any:
    try:
        with open_text(folder / name) as file:
            if len(text := file.read(_MAX_PLAN_CHARACTERS + 1)) > _MAX_PLAN_CHARACTERS:
                raise UnreadableError(f"passa de {_MAX_PLAN_CHARACTERS} caracteres")
        dumps(plan := loads(text))
    except OSError as error:
        raise UnreadableError(f"navegador.plano: {name}: {error.strerror}") from None
    except (UnreadableError, ValueError, TypeError, RecursionError) as error:
        raise UnreadableError(f"navegador.plano: {name} não é um plano em JSON: {error}") from None
    if types_a_password(plan):
        raise RefusedError(f"navegador.plano: {name}: {NAME_THE_PASSWORD}")
    return plan


def collect_downloads(run: Run, source: Source, visit: Visit | None) -> None:
    if visit and visit.failure:
        raise RefusedError(visit.failure)
    inbox = run.settings.home / "statements" / hashlib.sha256(source.id.encode()).hexdigest()[:16]
    if run.request.dry_run and run.request.kind != "replay":
        run.warn(source.id, "uma simulação não abre o portal; só os extratos já baixados foram lidos")
    try:
        fresh = _keep(source, visit, inbox) if visit else None
        kept = _kept(run, source, inbox, tidy=bool(visit))
    except OSError as error:
        raise UnreadableError(f"não foi possível guardar o extrato baixado: {error.strerror}") from None
    for name, (path, digest) in kept.items():
        if run.request.kind == "replay" and name not in source.troubled:
            continue
        tables = partial(files.read_file, path, Layout(source.mapping), run.settings.batch_rows)
        try:
            take(run, source, name, digest, tables)
        except SourceError as error:
            if path.parent == fresh:
                source.failures.append(f"{name}: {error}")
            else:
                run.warn(source.id, f"{path}, baixado antes, segue sem ser lido: {error}")
        # With `clientes`, only `take` knows the digest under which an earlier version was stored.
        if visit and name != path.name and name in source.unchanged:
            _delete(path)
    reject_the_outdated(run, source.reads)


def _keep(source: Source, visit: Visit, inbox: Path) -> Path:
    """A download goes under the portal's own name for it, so that the next is its next version."""
    assert source.config.navegador
    pattern = source.config.navegador.padrao
    named = [(_COPY_NUMBER.sub("", path.name), path) for path in visit.downloads]
    if not (wanted := [(name, path) for name, path in named if fnmatch(name.lower(), pattern.lower())]):
        others = f" que corresponda a {pattern}, só {', '.join(name for name, _ in named)}" if named else ""
        raise RefusedError(f"a sessão do navegador terminou sem baixar nenhum arquivo{others}")
    folder = inbox / f"{visit.began:%Y%m%dT%H%M%S.%fZ}"
    folder.mkdir(mode=0o700, parents=True)
    seen: Counter[str] = Counter()
    contents: set[str] = set()
    for name, path in wanted:
        if (digest := files.digest(path)) in contents:
            path.unlink()
            continue
        contents.add(digest)
        seen[name] += 1
        mark = f" ({seen[name]})" if seen[name] > 1 else ""
        if source.config.arquivos == "incrementais":
            mark = f" {digest[:12]}"
        shutil.move(path, folder / f"{Path(name).stem}{mark}{Path(name).suffix}")
    return folder


def _kept(run: Run, source: Source, inbox: Path, *, tidy: bool) -> dict[str, tuple[Path, str]]:
    """The files to read by name, oldest first. An earlier version that was never stored has its own name."""
    digests = {path: files.digest(path) for path in sorted(inbox.glob("*/*"))}
    latest = {path.name: path for path in digests}
    last_copy = {(path.name, digest): path for path, digest in digests.items()}
    stored = source.contents.keys() | {digest for digest, _ in source.withheld}
    expired = f"{now() - _KEPT_FOR:%Y%m%d}"
    kept = {}
    for path, digest in digests.items():
        is_latest = latest[path.name] == path
        spent = (not is_latest or path.parent.name < expired) and _stored_as(run, source, path) in stored
        if not spent and last_copy[path.name, digest] == path:
            kept[path.name if is_latest else f"{path.parent.name}/{path.name}"] = path, digest
        elif tidy:
            _delete(path)
    return kept


def _stored_as(run: Run, source: Source, path: Path) -> str | None:
    with suppress(SourceError):  # reading it will say why
        return client_list.stored_digest(source, run.settings, path)
    return None


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        path.parent.rmdir()
