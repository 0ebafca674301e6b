"""What the service watches of credit: its runs, its holds, and when each source last had news."""

import glob
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lastro.core.figures import Outcomes
from lastro.credit.store.reads import HELD
from lastro.credit.store.sources import config_of
from lastro.credit.store.tables import reads, runs, sources, spans


def outcomes(connection: sa.Connection, start: datetime) -> list[Outcomes]:
    ended = sa.func.coalesce(runs.c.ended_at, runs.c.started_at)
    query = sa.select(ended, runs.c.state).where(ended >= start, runs.c.state != "em_andamento")
    return [Outcomes(at, state == "concluida") for at, state in connection.execute(query)]


def held(connection: sa.Connection) -> list[tuple[str, str, str]]:
    """The source, the file and the reason of each held read."""
    query = sa.select(reads.c.source, reads.c.name, reads.c.hold_reason).filter_by(state=HELD)
    return [(source, name, reason) for source, name, reason in connection.execute(query.order_by("read_at"))]


def recurring(connection: sa.Connection, uploads: Path) -> list[Any]:
    """The sources of which more is expected: all but lone files, uploads and inline rows."""

    def recurs(source: Any) -> bool:
        if source.kind != "arquivo":
            return True
        pattern = config_of(source)["endpoint_ou_url"]
        path = Path(source.folder, pattern)
        is_glob = glob.has_magic(pattern) and not path.is_file()
        return bool(source.path or is_glob) and not path.is_relative_to(uploads)

    query = sa.select(sources).where(sources.c.kind != "inline").order_by(sources.c.id)
    return list(filter(recurs, connection.execute(query)))


@dataclass
class Arrivals:
    """When each source brought new events. Keep one, and it reads each span of the log only once."""

    times: dict[str, set[datetime]] = field(default_factory=lambda: defaultdict(set))
    _last_event: int = -1

    def catch_up(self, connection: sa.Connection) -> None:
        """Runs post one at a time, so no event is ever committed below the highest id."""
        query = sa.select(spans.c.source, runs.c.started_at, spans.c.last_event)
        query = query.join(runs, runs.c.id == spans.c.run_id).where(spans.c.last_event > self._last_event)
        for source, at, event in connection.execute(query).all():
            self.times[source].add(at)
            self._last_event = max(self._last_event, event)
