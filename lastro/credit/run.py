"""One run's shared state: its store, locks, scratch folder and running totals."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from data_contracts.credit import Aviso, ItemReprocessamento
from lastro.core.database import Store, open_store
from lastro.core.errors import BusyError, StoreError, disk_errors
from lastro.core.masking import mask, printable
from lastro.core.retry import RetryPolicy
from lastro.core.settings import Settings, load
from lastro.core.spool import Spool
from lastro.core.times import to_micros
from lastro.credit.connections import SavedSecret
from lastro.credit.fixing import Checked
from lastro.credit.request import Request, Undo
from lastro.credit.rules.relevance import RelevanceRules
from lastro.credit.source import Source
from lastro.credit.store import runs
from lastro.credit.store.locks import posting_lock, source_lock
from lastro.credit.tally import Tally

MOST_ITEMS = 100


class Run:
    """A plain class, so that Prefect passes it between tasks without walking it."""

    def __init__(
        self,
        name: str,
        request: Request,
        settings: Settings,
        store: Store,
        folder: Path,
        secrets: Mapping[str, SavedSecret],
    ) -> None:
        self.name, self.request, self.settings, self.store = name, request, settings, store
        self.folder, self.secrets = folder, secrets
        self.until = to_micros(request.until)
        self.window = (to_micros(request.start), self.until) if request.start else None  # of a backfill
        self.retries = RetryPolicy.of(settings)
        self.relevance = load(RelevanceRules)
        self.number = 0  # its id in the store, unless it is a dry run
        self.correction: Checked | None = None
        self.tally = Tally()
        self.named = Spool(folder)  # clients and currencies of settled rows, which get a record too
        self.redoing: Sequence[Any] = ()  # the undos that this replay takes back
        self.marked = Spool(folder)  # ids in the log, and whether each is now undone
        self.has_instalments = False
        self.as_of = self.until  # of days late
        self.standings = Spool(folder)  # those that change
        self.stage_changes = 0
        self.warnings: list[Aviso] = []
        self.to_reprocess: list[ItemReprocessamento] = []
        self.posting = ExitStack()

    @property
    def sources(self) -> list[Source]:
        """The sources whose lock this run holds."""
        return [source for source in self.request.sources if source.locked]

    @property
    def undo(self) -> Undo | None:
        """The run that it takes back. With a source busy, it takes back nothing."""
        return self.request.undo if len(self.sources) == len(self.request.sources) else None

    def warn(self, source: str, message: str) -> None:
        if len(self.warnings) < MOST_ITEMS:
            self.warnings.append(Aviso(id_fonte=source, mensagem=printable(mask(message))))

    def needs_attention(self, key: str, reason: str, advice: str) -> None:
        if len(self.to_reprocess) < MOST_ITEMS:
            reason = printable(mask(reason))
            self.to_reprocess.append(
                ItemReprocessamento(idempotency_key=key, motivo_falha=reason, recomendacao_acao=advice)
            )

    def begin_posting(self) -> None:
        """Runs read at the same time, but take turns from comparing with the store until they commit."""
        self.posting.enter_context(posting_lock(self.store))


@contextmanager
def open_run(
    name: str, request: Request, settings: Settings, secrets: Mapping[str, SavedSecret]
) -> Iterator[Run]:
    """Holds each source's lock until the block ends. A source that stays busy fails by itself."""
    with (
        disk_errors(f"during the run (LASTRO_HOME is {settings.home})"),
        open_store(settings) as store,
        _scratch(settings) as folder,
        ExitStack() as locks,
    ):
        run = Run(name, request, settings, store, folder, secrets)
        for source in sorted(request.sources, key=lambda source: source.id):
            try:
                locks.enter_context(source_lock(store, source.id, settings))
                source.locked = True
            except BusyError as error:
                source.failures.append(str(error))
        try:
            with run.posting:
                yield run
        except BaseException:
            with suppress(StoreError), store.writing() as connection:
                runs.interrupt(connection, run.number)
            raise


@contextmanager
def _scratch(settings: Settings) -> Iterator[Path]:
    """A folder for the run's batches. The folders that dead runs left are removed first."""
    parent = settings.folder("scratch")
    with FileLock(parent / "lock"):
        for left in parent.glob("run-*"):
            with suppress(Timeout, OSError), FileLock(left / "lock", blocking=False):
                shutil.rmtree(left, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=parent))
        in_use = FileLock(folder / "lock")
        in_use.acquire()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        in_use.release()
